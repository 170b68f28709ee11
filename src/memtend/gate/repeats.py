"""Find whether new text repeats or contradicts an entry, or brings back what was turned away."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.gate.writes import MemoryWrite, SkillWrite, Write, write_of
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import SUBSYSTEMS
from memtend.judge.by_rules import rival_facts
from memtend.judge.candidates import TermIndex, closest_by_meaning
from memtend.judge.choice import open_judge
from memtend.judge.passage import Statement, lost_facts
from memtend.judge.relation import RULES, Judge
from memtend.judge.rot.repetition import find_conflict, find_repeat
from memtend.judge.rot.supersession import find_replaced
from memtend.store import ledger
from memtend.store.copies import stored_copy
from memtend.store.draft import Draft, read_manifest
from memtend.store.judged import Judged
from memtend.store.pending import staging_of
from memtend.text.secrets.find import cut_secrets, find_secrets
from memtend.text.terms import coverage

_WORTH_COMPARING = 0.33
_THE_SAME = 0.75
_CLOSEST = 2

Warnings = list[tuple[str, str]]
"""The kind and the message of each."""


class _Texts:
    """Named texts, to be searched for the few that are closest to a new one."""

    def __init__(self, texts: Iterable[tuple[str, str]], secrets: Collection[str]) -> None:
        self._named = [(name, text, Statement(cut_secrets(text, secrets))) for name, text in texts]
        self._digest = digest(repr([(name, other.text) for name, _, other in self._named]))

    @cached_property
    def _index(self) -> TermIndex[str]:
        return TermIndex(statement.terms for _, _, statement in self._named)

    def identity(self, without: Collection[str | None]) -> str:
        """Give all that a search depends on besides the new text, and no credential."""
        places = [at for at, (_, text, _) in enumerate(self._named) if text in without]
        return f"{self._digest} {len(without)} {places}"

    def closest_in_words(
        self, new: Statement, without: Collection[str | None] = ()
    ) -> list[tuple[str, Statement]]:
        found = []
        hits = self._index.search(sorted(new.terms)) if self._named else []
        for at, shared in hits[: _CLOSEST + len(without)]:
            name, text, other = self._named[at]
            least = _WORTH_COMPARING * min(len(new.terms), len(other.terms))
            if text not in without and shared >= least:
                found.append((name, other))
        return found[:_CLOSEST]

    def closest_in_meaning(
        self, new: Statement, without: Collection[str | None], judge: Judge
    ) -> list[tuple[str, Statement]]:
        """Find them whatever their words. Without models there are none."""
        if judge.name == RULES:
            return []
        named = [(name, other) for name, text, other in self._named if text not in without]
        vectors = judge.vectors([new.text, *(other.text for _, other in named)])
        if vectors is None:
            return []
        return [named[at] for at in closest_by_meaning(vectors[0], vectors[1:], _CLOSEST)]


def _repeating(new: Statement, old: Statement) -> str | None:
    """Say with a verb how sure the rules are that one repeats the other."""
    repeats = (find_repeat(a, b, "", ()) for a, b in ((new, old), (old, new)))
    found = [r.finding for r in repeats if r and r.finding.category == "duplicate"]
    if not found:
        return None
    return "repeats" if any(finding.dead for finding in found) else "seems to repeat"


class RepeatFinder:
    def __init__(self, draft: Draft, judged: Judged[Warnings] | None = None) -> None:
        self._draft, self._judged = draft, judged or Judged(None, Warnings)

    def with_other_credentials(self, text: str) -> list[str]:
        """Give the live entries that hold other credentials, and so cannot repeat this text."""
        if not (own := self._credentials(text)):
            return []
        held = ((entry, self._credentials(entry)) for _, entry in self._entries())
        return [entry for entry, others in held if not (own <= others or others <= own)]

    def _credentials(self, text: str) -> set[str]:
        return {text[start:end] for start, end, _ in find_secrets(text, self._secrets)}

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return secrets_of(self._draft.host)

    def in_memory(self, new: Statement, leaving: Iterable[str | None]) -> Warnings:
        """Warn of each entry that it repeats or contradicts."""
        skipped = set(leaving)
        if self.judge.name != RULES:
            return list(self._compare(new, skipped))
        inputs = "repeats", new.text, self._live.identity(skipped)
        return self._judged.recall(inputs, lambda: list(self._compare(new, skipped)))

    def _compare(self, new: Statement, skipped: set[str | None]) -> Iterator[tuple[str, str]]:
        doubts = {}
        close = dict(self._live.closest_in_words(new, skipped))
        for name, other in close.items():
            if find_conflict(new, other, name) or find_replaced(other, new, name):
                yield "conflict", f"It contradicts {name}, which would stay."
            elif verb := _repeating(new, other):
                yield "duplicate", f"It {verb} {name}."
            else:
                doubts[name] = other
        judge = self.judge
        alike = dict(self._live.closest_in_meaning(new, skipped, judge))
        doubts |= {name: other for name, other in alike.items() if name not in close}
        for name, other in doubts.items():
            relation = judge.compare(other.text, new.text).relation
            judged = f"(judged by {judge.label})"
            if relation == "conflict":
                yield "conflict", f"It contradicts {name}, which would stay {judged}."
            elif relation == "same" or (
                name in alike and judge.covers([(other.text, new.text)])[0]
            ):
                yield "duplicate", f"It repeats {name} {judged}."

    def returning_text(self, new: Statement) -> str | None:
        """Say what became of the text that it brings back."""
        for fate, old in self._departed.closest_in_words(new):
            likeness = min(coverage(new.terms, old.terms), coverage(old.terms, new.terms))
            if likeness >= _THE_SAME and not lost_facts(old, new) and not rival_facts(new, old):
                return fate
        return None

    def returning_skill(self, write: SkillWrite) -> str | None:
        is_new = write.action == "create"
        for fate, old in self._rejected:
            is_namesake = isinstance(old, SkillWrite) and old.name == write.name
            if old == write or (is_new and is_namesake and old.action == "create"):
                return fate
        for event in self._events if is_new else ():
            is_deletion = event.target == write.name and event.before and not event.after
            if is_deletion and event.action in ("skills.write", "skills.approve"):
                return f"deleted on {event.at:%Y-%m-%d}"
        return None

    @cached_property
    def judge(self) -> Judge:
        return open_judge()

    @cached_property
    def _live(self) -> _Texts:
        return _Texts(self._entries(), self._secrets)

    def _entries(self) -> Iterator[tuple[str, str]]:
        """Yield the name and text of each entry in the documents that can be read."""
        for document in self._draft.host.documents:
            with suppress(MemtendError):
                for number, text in enumerate(self._draft.read_memory(document).entries, 1):
                    yield f"{document} §{number}", text

    @cached_property
    def _events(self) -> list[ledger.Event]:
        events = ledger.in_force(ledger.newest_first(self._draft.host))
        return list(islice(events, limits.EVENTS_RECALLED))

    @cached_property
    def _departed(self) -> _Texts:
        texts = [
            (fate, step.content)
            for fate, write in self._rejected
            for step in (write.steps if isinstance(write, MemoryWrite) else ())
            if step.content
        ]
        for event in self._events:
            verb = "trimmed" if event.action == "trim.apply" else "removed"
            for key in filter(None, (entry.before for entry in event.entries)):
                if data := stored_copy(self._draft.host, key):
                    texts.append((f"{verb} on {event.at:%Y-%m-%d}", data.decode(errors="replace")))
        return _Texts(texts, self._secrets)

    @cached_property
    def _rejected(self) -> list[tuple[str, Write]]:
        host, found = self._draft.host, []
        rejections = ((e, s) for e in self._events for s in SUBSYSTEMS if e.action == f"{s}.reject")
        for event, subsystem in rejections:
            fate = f"rejected on {event.at:%Y-%m-%d}"
            if event.reason:
                fate += f" ({event.reason})"
            for file in read_manifest(host, event).files:
                text = (stored_copy(host, str(file.before)) or b"").decode("utf-8-sig", "replace")
                with suppress(MemtendError):
                    record = staging_of(host).parse(text, subsystem, Path(file.path))
                    write = write_of(record, host)
                    steps = write.steps if isinstance(write, SkillWrite) else [write]
                    found += [(fate, step) for step in steps]
        return found
