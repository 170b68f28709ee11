"""Show a branch as operations in plain words, with its report and what the gate would say."""

from collections.abc import Collection, Iterator
from typing import TypeGuard

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.corpus import paths
from memtend.corpus.harvest import Rejected
from memtend.corpus.loading import load, load_from
from memtend.corpus.memory import Memory
from memtend.corpus.messages import cut, report_between
from memtend.corpus.operations import Archive, Label, Link, Move, Operation, Put, Unlink, tally
from memtend.corpus.settings import read_settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import short_name
from memtend.curate.candidate import candidate_for, fork_point, operations_between, target_of
from memtend.curate.head_gate import Gate, judge_landing
from memtend.text.secrets.find import redact

_TEXT_CHARS = 2000


class Member(Record, frozen=True):
    path: str
    title: str
    text: str


class Step(Record, frozen=True):
    kind: str
    path: str
    words: str
    text: str | None = None
    """What a new or archived record says."""
    members: tuple[Member, ...] = ()
    """The records that a new one supersedes."""


class Shown(Record, frozen=True, kw_only=True):
    ref: str
    into: str
    tip: str
    into_tip: str
    """The target's commit, for which `landing` and `gate` hold."""
    landing: str
    """fast-forward, replay, refused or landed."""
    problem: str | None = None
    report: str
    ops: dict[str, int]
    operations: list[Step]
    rejected: list[Rejected]
    gate: Gate | None = None


def show(corpus: Corpus, ref: str, into: str | None = None, *, secrets: Collection[str]) -> Shown:
    """Describe a branch. A long record is cut, and the `secrets` are redacted from it first."""
    ref, (into, target_tip), git = short_name(ref), target_of(corpus, into), corpus.git
    tip = corpus.resolve(ref)
    branch = load(corpus, tip).version
    target = load_from(corpus, branch, target_tip)
    start = fork_point(corpus, target.sha, tip)
    landing, problem, gate = "landed", None, None
    if start == tip:
        start = git.commit_of(f"{tip}^") or tip
    else:
        try:
            candidate = candidate_for(corpus, target, branch, start, read_settings(corpus))
            landing = "replay" if candidate.commit else "fast-forward"
            gate = judge_landing(corpus, target, candidate.version)
        except MemtendError as error:
            landing, problem = "refused", error.message
    fork = load_from(corpus, target, start)
    operations, rejected = operations_between(fork, branch)
    return Shown(
        ref=ref,
        into=into,
        tip=tip,
        into_tip=target_tip,
        landing=landing,
        problem=problem,
        report=printable(report_between(git, start, tip)),
        ops=tally(operations),
        operations=list(_Narrator(fork, branch, operations, secrets).steps()),
        rejected=[Rejected(printable(r.path), r.reason) for r in rejected],
        gate=gate,
    )


def as_diff(shown: Shown) -> str:
    """Give each operation in words, over the text that it adds or archives."""
    lines = []
    for step in shown.operations:
        texts = [("-", member.text) for member in step.members]
        if step.text:
            texts.append(("-" if step.kind == "archive" else "+", step.text))
        lines.append(f"@@ {step.words}")
        lines += [sign + line for sign, text in texts for line in text.split("\n")]
    return "\n".join(lines)


def objections(shown: Shown) -> Iterator[str]:
    """Say what stands against landing it."""
    if shown.problem:
        yield shown.problem
    if shown.gate and not shown.gate.passed:
        yield f"It fails the search gate. See: memtend curate show {shown.ref}"
    yield from (f"{file.path} is no operation: {file.reason}" for file in shown.rejected)


class _Narrator:
    def __init__(
        self, fork: Version, tip: Version, operations: list[Operation], secrets: Collection[str]
    ) -> None:
        self._secrets = secrets
        self._fork = fork
        self._tip = tip
        self._operations = operations
        self._went = {o.path: o.to for o in operations if isinstance(o, Archive | Move)}
        self._slots = {o.to for o in operations if isinstance(o, Archive)}

    def steps(self) -> Iterator[Step]:
        """Tell the operations. A link that follows goes with its record, a member with its fold."""
        unlinks = (o for o in self._operations if isinstance(o, Unlink))
        followed = (o for o in unlinks if paths.target_of(o.href) in self._went)
        silent = {(o.path, o.rel, paths.target_of(o.href)) for o in followed}
        silent |= {(path, rel, self._went[target]) for path, rel, target in silent}
        silent |= {(o.path, o.rel, o.href[1:]) for o in self._operations if self._retires(o)}
        puts = (self._tip.memories[o.path] for o in self._operations if isinstance(o, Put))
        folded = {slot for put in puts for slot in put.targets("supersedes")}
        order = (Put, Archive, Move)
        for o in sorted(self._operations, key=lambda o: (*order, type(o)).index(type(o))):
            if isinstance(o, Archive) and o.to in folded:
                continue
            if isinstance(o, Link | Unlink) and (o.path, o.rel, paths.target_of(o.href)) in silent:
                continue
            yield self._step(o)

    def _retires(self, operation: Operation) -> TypeGuard[Link]:
        """Whether it links an heir to an archived record, which the archive's own step tells."""
        if not isinstance(operation, Link):
            return False
        return operation.rel == "supersedes" and operation.href[1:] in self._slots

    def _step(self, operation: Operation) -> Step:
        kind, path, name = operation.kind, operation.path, self._name(operation.path)
        if isinstance(operation, Put):
            new = self._tip.memories[path]
            olds = filter(None, map(self._tip.memories.get, new.targets("supersedes")))
            members = tuple(Member(old.path, old.title, self._text(old)) for old in olds)
            instead = f", in place of {len(members)}" if members else ""
            return Step(kind, path, f"Add {name}{instead}.", self._text(new), members)
        if isinstance(operation, Archive):
            heirs = " and ".join(map(self._name, self._tip.linking_to(operation.to, "supersedes")))
            why = f", which {heirs} supersedes" if heirs else ""
            words = f"Archive {name}{why}.{self._followers(path)}"
            return Step(kind, path, words, self._text(self._fork.memories[path]))
        if isinstance(operation, Move):
            folder = operation.to.rpartition("/")[0]
            return Step(kind, path, f"Move {name} to {folder}/.{self._followers(path)}")
        if isinstance(operation, Link | Unlink):
            target = self._name(paths.target_of(operation.href))
            edge = f"{name} {operation.rel.replace('_', ' ')} {target}"
            return Step(kind, path, f"{'Link' if kind == 'link' else 'Drop the link'}: {edge}.")
        verb, joint = ("Add", "to") if isinstance(operation, Label) else ("Take", "off")
        return Step(kind, path, f"{verb} the entity {operation.entity} {joint} {name}.")

    def _name(self, path: str) -> str:
        memory = self._fork.memories.get(path) or self._tip.memories.get(path)
        return f"“{memory.title}”" if memory else f"{path} (no such record)"

    def _followers(self, path: str) -> str:
        count = len(self._fork.linking_to(path))
        if count > 1:
            return f" {count} links follow it."
        return " 1 link follows it." if count else ""

    def _text(self, memory: Memory) -> str:
        return cut(redact(memory.prose(), self._secrets), _TEXT_CHARS)
