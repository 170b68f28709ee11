"""Find whether new text repeats or contradicts an entry, or brings back what was turned away."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.gate.memo import Memo, Warnings
from memtend.gate.traits import Reader
from memtend.gate.writes import MemoryWrite, SkillWrite, Write, write_of
from memtend.hosts.notes import note_files
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import SUBSYSTEMS
from memtend.judge import hints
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
from memtend.store.pending import holding_of
from memtend.text.secrets.find import find_secrets
from memtend.text.terms import coverage

_WORTH_COMPARING = 0.33
_THE_SAME = 0.75
_CLOSEST = 2


class Match(NamedTuple):
    """A stored entry that a new text repeats or contradicts."""

    kind: str
    entry: str
    message: str
    is_sure: bool = False
    """The entry says all that the text does."""


class _Texts:
    """Named texts, to be searched for the few that are closest to a new one."""

    def __init__(self, texts: Iterable[tuple[str, str]], reader: Reader) -> None:
        self._named = [(name, text, reader.statement(text)) for name, text in texts]
        self._terms = [reader.terms(text) for _, text, _ in self._named]
        self._index = TermIndex(self._terms)

    def closest_in_words(
        self, terms: Sequence[int], without: Collection[str | None] = ()
    ) -> list[tuple[str, Statement]]:
        found = []
        hits = self._index.search(terms) if self._named else []
        for at, shared in hits[: _CLOSEST + len(without)]:
            name, text, other = self._named[at]
            least = _WORTH_COMPARING * min(len(terms), len(self._terms[at]))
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


def _by_rules(new: Statement, old: Statement) -> Warnings:
    """Give the kind of warning and its verb, if the new text repeats or contradicts the old."""
    if find_conflict(new, old, "") or find_replaced(old, new, ""):
        return [("conflict", "contradicts")]
    repeats = (find_repeat(a, b, "", ()) for a, b in ((new, old), (old, new)))
    found = [r.finding for r in repeats if r and r.finding.category == "duplicate"]
    if not found:
        return []
    return [
        ("duplicate", "repeats" if any(finding.dead for finding in found) else "seems to repeat")
    ]


def _is_return(new: Statement, old: Statement) -> bool:
    likeness = min(coverage(new.terms, old.terms), coverage(old.terms, new.terms))
    return likeness >= _THE_SAME and not lost_facts(old, new) and not rival_facts(new, old)


class RepeatFinder:
    def __init__(
        self, draft: Draft, reader: Reader | None = None, memo: Memo | None = None
    ) -> None:
        self._draft, self._memo = draft, memo or Memo()
        self._reader = reader or Reader(self._secrets, self._memo)
        self._matches: dict[tuple[str | None, ...], list[Match]] = {}

    def matches(self, text: str, leaving: Sequence[str | None]) -> list[Match]:
        """Find each entry that it repeats or contradicts, but for those that leave with it."""
        if (key := (text, *leaving)) not in self._matches:
            skipped = {*leaving, *self._with_other_credentials(text)}
            self._matches[key] = list(self._compare(text, skipped))
        return self._matches[key]

    def rule_near(self, text: str, leaving: Sequence[str | None]) -> str | None:
        """Name an entry on the same subject that forbids or demands something."""
        close = self._live.closest_in_words(self._reader.terms(text), leaving)
        return next((name for name, other in close if other.has(hints.RULE)), None)

    def says_no_more(self, text: str, entry: str) -> bool:
        return self._is_covered(*map(self._reader.statement, (text, entry)))

    def has_kin(self, text: str) -> bool:
        """Whether an entry may be another wording of it."""
        new = self._reader.statement(text)
        close = self._live.closest_in_words(self._reader.terms(text))
        close += self._live.closest_in_meaning(new, (), self.judge)
        return any(self._memo.kinship(old, new, self.judge) != "distinct" for _, old in close)

    @cached_property
    def by_digest(self) -> dict[str | None, tuple[str, str]]:
        """The name and the text of each live entry."""
        return {digest(text): (name, text) for name, text in self._entries()}

    def _with_other_credentials(self, text: str) -> list[str]:
        """Give the live entries that hold other credentials, and so cannot repeat this text."""
        if self._reader.statement(text).text == text or not (own := self._credentials(text)):
            return []
        held = ((entry, self._credentials(entry)) for _, entry in self._entries())
        return [entry for entry, others in held if not (own <= others or others <= own)]

    def _credentials(self, text: str) -> set[str]:
        return {text[start:end] for start, end, _ in find_secrets(text, self._secrets)}

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return secrets_of(self._draft.host)

    def _is_covered(self, new: Statement, old: Statement) -> bool:
        return self._memo.kinship(old, new, self.judge) in ("same", "older_says_more")

    def _compare(self, text: str, skipped: set[str | None]) -> Iterator[Match]:
        new, doubts = self._reader.statement(text), {}
        close = dict(self._live.closest_in_words(self._reader.terms(text), skipped))
        for name, other in close.items():
            inputs = "repeats", new.text, other.text
            found = self._memo.warnings.recall(inputs, partial(_by_rules, new, other))
            for kind, verb in found:
                if kind == "conflict":
                    yield Match(kind, name, f"It {verb} {name}, which would stay.")
                else:
                    yield Match(kind, name, f"It {verb} {name}.", self._is_covered(new, other))
            if not found:
                doubts[name] = other
        judge = self.judge
        alike = dict(self._live.closest_in_meaning(new, skipped, judge))
        doubts |= {name: other for name, other in alike.items() if name not in close}
        for name, other in doubts.items():
            inputs = "judged", new.text, other.text
            ask = partial(self._by_judge, new, other, name in alike)
            for kind, by in self._memo.warnings.recall((*inputs, judge.name, name in alike), ask):
                if kind == "conflict":
                    yield Match(kind, name, f"It contradicts {name}, which would stay {by}.")
                else:
                    yield Match(
                        kind, name, f"It repeats {name} {by}.", self._is_covered(new, other)
                    )

    def _by_judge(self, new: Statement, old: Statement, is_alike: bool) -> Warnings:
        judge, pair = self.judge, (old.text, new.text)
        relation = judge.compare(*pair).relation
        is_repeat = relation == "same" or (
            relation != "conflict" and is_alike and judge.covers([pair])[0]
        )
        if not (is_repeat or relation == "conflict"):
            return []
        return [("duplicate" if is_repeat else "conflict", f"(judged by {judge.label})")]

    def returning_text(self, text: str) -> str | None:
        """Say what became of the text that it brings back."""
        new = self._reader.statement(text)
        for fate, old in self._departed.closest_in_words(self._reader.terms(text)):
            if self._memo.answers.recall((new.text, old.text), partial(_is_return, new, old)):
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
        return _Texts(self._entries(), self._reader)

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
        return _Texts(texts, self._reader)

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
                    record = holding_of(host).parse(text, subsystem, Path(file.path))
                    write = write_of(record, host)
                    steps = write.steps if isinstance(write, SkillWrite) else [write]
                    found += [(fate, step) for step in steps]
        return found


class NoteRepeatFinder(RepeatFinder):
    """Compares with the passages of the agent's notes, in place of the entries that it loads."""

    def _entries(self) -> Iterator[tuple[str, str]]:
        host = self._draft.host
        for path in note_files(host):
            with suppress(MemtendError):
                name = host.short_name(host.name_of(path))
                note = host.parse(name, self._draft.read(path, limits.MEMORY_FILE_BYTES))
                yield from ((f"{name} §{at}", text) for at, text in enumerate(note.entries, 1))
