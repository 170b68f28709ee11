"""Enforce what memhtml only asks of its curator: keep both sides, spare people, lose no fact."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memtend.core.records import Record
from memtend.corpus.batch import Batch
from memtend.corpus.memory import Memory
from memtend.corpus.operations import Label, Move, Operation, Put, Violation
from memtend.corpus.search import Search
from memtend.curate.claims import (
    facts_lost,
    in_other_projects,
    is_rivalry,
    sentences_of,
    slot_keys,
    slot_of,
)
from memtend.judge.by_rules import are_near_twins
from memtend.judge.passage import Passage
from memtend.judge.relation import Judge
from memtend.text.secrets.find import PLACEHOLDER
from memtend.text.secrets.redactor import Redactor
from memtend.text.terms import coverage, terms_in

_NEIGHBOURS = 5
_SLOT_MATES = 40
_SENTENCES = 40
_RELATED = 0.5
_NAMED = 30
_HOLDS_A_SECRET = "it holds a credential, or the mark of one"
# memhtml 0.15 names the spellings in the claim alone.
_ASKED = re.compile(r'are "([^"]+)" and "([^"]+)" the same (\w+)')


class Loss(Record, frozen=True):
    path: str
    facts: tuple[str, ...]


class Moot(NamedTuple):
    reason: str
    entities: tuple[str, ...]
    """Those that no active record carries."""


class Findings(NamedTuple):
    violations: list[Violation]
    losses: list[Loss]
    """Those that were allowed."""


@dataclass(frozen=True)
class Guard:
    judge: Judge
    search: Search
    """Over the base."""
    redactor: Redactor
    """Knows the profile's secrets, which no record may gain and no report may name."""
    allow_loss: bool = False
    ruled: Collection[str] = ()
    """Records whose archiving the owner has ordered."""

    def review(self, batch: Batch) -> Findings:
        return _Review(self, batch).findings()


def loss_lines(losses: Sequence[Loss]) -> list[str]:
    """List the lost facts, for the end of a report."""
    lines = [f"- {loss.path}: {', '.join(loss.facts)}" for loss in losses]
    return ["", "Facts that no active record keeps:", *lines] if lines else []


def _new_names(operation: Operation) -> list[str]:
    """Give the paths and entities that the operation adds to the corpus."""
    match operation:
        case Put():
            return [operation.path]
        case Move():
            return [operation.to]
        case Label():
            return [operation.entity]
    return []


class _Review:
    def __init__(self, guard: Guard, batch: Batch) -> None:
        self._guard = guard
        self._batch = batch
        self._base = batch.base
        origins = {batch.follow(path): path for path in batch.departures if batch.base.live(path)}
        self._heirs: dict[str, list[Memory]] = {}
        for heir in filter(None, map(batch.live, batch.changes)):
            for path in map(batch.follow, heir.targets("supersedes")):
                self._heirs.setdefault(origins.get(path, path), []).append(heir)
        # A supersedes link lets a later session archive freely, so it is judged like an archive.
        archived = (path for path in origins.values() if not self._now(path))
        self._retiring = {p: old for p in (*archived, *self._heirs) if (old := self._base.live(p))}
        self._leaving = set(map(batch.follow, self._retiring))
        self._changed = [old for path in batch.changes if (old := self._base.live(path))]

    def findings(self) -> Findings:
        found = Findings([*self._secrets(), *self._touched(), *self._cut_contradictions()], [])
        for old in self._retiring.values():
            is_ruled = old.path in self._guard.ruled
            if self._is_superseded(old.path) or (old.is_protected and not is_ruled):
                continue
            if not is_ruled and (rival := self._unanswered_rival(old)):
                reason = f"it contradicts {rival.path}, and both sides stay until a person decides"
                found.violations.append(Violation("contradiction", old.path, (reason,)))
            elif (lost := self._lost(old)) and (is_ruled or self._guard.allow_loss):
                found.losses.append(Loss(old.path, tuple(lost)))
            elif lost:
                reason = f"no active record keeps these facts of it: {', '.join(lost[:_NAMED])}"
                found.violations.append(Violation("fact-loss", old.path, (reason,)))
        return found

    def _now(self, path: str) -> Memory | None:
        """Give the record that had this path in the base, if it is still active."""
        return self._batch.live(self._batch.follow(path))

    def _staying(self, paths: Iterable[str]) -> list[Memory]:
        return [now for p in paths if p not in self._retiring and (now := self._now(p))]

    def _secrets(self) -> Iterator[Violation]:
        redactor = self._guard.redactor
        for put in filter(None, map(self._batch.get, self._batch.puts.values())):
            text = "\n".join([put.title, put.prose(), *put.tags, *put.entities])
            is_marked = PLACEHOLDER in text
            if is_marked or redactor.hides_any(text) or redactor.name(put.html) != put.html:
                yield Violation("format", put.path, (_HOLDS_A_SECRET,))
        for operation in self._batch.operations:
            if any(redactor.name(name) != name for name in _new_names(operation)):
                yield Violation("format", operation.path, (_HOLDS_A_SECRET,))

    def _touched(self) -> Iterator[Violation]:
        """Refuse changes to people and tasks. A link may follow its target, as it must."""
        for old in {m.path: m for m in (*self._changed, *self._retiring.values())}.values():
            if not old.is_protected or old.path in self._guard.ruled:
                continue
            now = self._batch.live(old.path)
            if now and self._links(now) == self._links(old) and {*old.entities} <= {*now.entities}:
                is_allowed = old.path not in self._retiring or self._is_superseded(old.path)
            else:
                is_allowed = not self._now(old.path) and bool(moot(old, self._carriers))
            if not is_allowed:
                reason = "a person's record or a task may gain an entity, and nothing else"
                yield Violation("protected", old.path, (reason,))

    def _links(self, memory: Memory) -> set[tuple[str, str]]:
        return {(edge.rel, self._batch.follow(edge.target)) for edge in memory.links}

    def _carriers(self, entity: str) -> list[Memory]:
        paths = (*self._base.lookup(entity_keys, entity), *self._batch.changes)
        return [m for m in map(self._batch.get, paths) if m and entity in entity_keys(m)]

    def _cut_contradictions(self) -> Iterator[Violation]:
        for old in self._changed:
            now = self._now(old.path)
            for rel, target in self._links(old) - self._links(now) if now else ():
                if rel == "contradicts" and self._batch.live(target):
                    reason = f"its contradicts link to {target} stays until a person decides"
                    yield Violation("contradiction", old.path, (reason,))

    def _is_superseded(self, path: str) -> bool:
        """Whether the base has it superseded, by a record not itself superseded in a circle."""
        seen, ahead = {path}, [path]
        while ahead:
            heirs = self._base.linking_to(current := ahead.pop(), "supersedes")
            if not heirs and current != path:
                return True
            ahead += (heir for heir in heirs if heir not in seen)
            seen.update(heirs)
        return False

    def _named_heirs(self, old: Memory) -> list[Memory]:
        return [heir for heir in self._heirs.get(old.path, ()) if heir.path not in self._leaving]

    def _nearby(self, old: Memory) -> list[str]:
        """Find the base's records that fill its slot, and those that a search for it finds."""
        key, value = slot_of(old.statement)
        mates = self._base.lookup(slot_keys, key)
        mates.sort(key=lambda path: slot_of(self._base.memories[path].statement).value != value)
        hits = self._guard.search(f"{old.title} {old.statement}", _NEIGHBOURS + 1)
        found = (*mates[:_SLOT_MATES], *mates[-_SLOT_MATES:], *(hit.path for hit in hits))
        live = filter(None, map(self._base.live, dict.fromkeys(found)))
        return [m.path for m in live if m.path != old.path and not in_other_projects(m, old)]

    def _keepers(self, old: Memory) -> list[Memory]:
        """Find the records that could keep its facts. One about something else keeps nothing."""
        terms = terms_in(old.statement)
        others = self._staying([*self._batch.puts.values(), *self._nearby(old)])
        related = [
            m for m in others if coverage(terms, terms_in(f"{m.title} {m.body_text}")) >= _RELATED
        ]
        claim, relations = Passage(old.statement), self._relations(old, related)
        on_its_subject = (
            memory
            for memory, relation in zip(related, relations, strict=True)
            if relation == "same" or not are_near_twins(claim, Passage(memory.statement))
        )
        return list({m.path: m for m in (*self._named_heirs(old), *on_its_subject)}.values())

    def _relations(self, old: Memory, others: list[Memory]) -> list[str]:
        slot = slot_of(old.statement)
        unclear = [other for other in others if slot_of(other.statement) != slot]
        compared = self._guard.judge.compare_all([(old.statement, m.statement) for m in unclear])
        relations = {}
        for other, comparison in zip(unclear, compared, strict=True):
            is_mate = slot.key in slot_keys(other) and slot.key in slot_keys(old)
            is_rival = is_mate and is_rivalry(slot.key, comparison.relation)
            relations[other.path] = "conflict" if is_rival else comparison.relation
        return [relations.get(other.path, "same") for other in others]

    def _unanswered_rival(self, old: Memory) -> Memory | None:
        """Find a record that contradicts it, unless one that stays takes its side."""
        if "same" in self._relations(old, self._named_heirs(old)):
            return None
        linked = (*old.targets("contradicts"), *self._base.linking_to(old.path, "contradicts"))
        nearby = [self._base.memories[path] for path in self._nearby(old)]
        relations = self._relations(old, nearby)
        judged = (m.path for m, r in zip(nearby, relations, strict=True) if r == "conflict")
        rivals = (self._base.live(p) for p in (*linked, *judged) if not self._is_superseded(p))
        rival = next(filter(None, rivals), None)
        if rival is None or "same" in self._relations(old, keepers := self._keepers(old)):
            return None
        is_quoted = any(self._says(m, old) and not self._says(m, rival) for m in keepers)
        return None if is_quoted else rival

    def _says(self, keeper: Memory, old: Memory) -> bool:
        """Whether one of its sentences is the other's claim."""
        if f" {old.statement} " in f" {keeper.body_text} ":
            return True
        pairs = [(old.statement.rstrip("."), s.text) for s in sentences_of(keeper)[:_SENTENCES]]
        return any(c.relation == "same" for c in self._guard.judge.compare_all(pairs))

    def _lost(self, old: Memory) -> list[str]:
        for find in (self._named_heirs, self._keepers):
            keepers = find(old)
            relations = self._relations(old, keepers)
            agreeing = (m for m, r in zip(keepers, relations, strict=True) if r != "conflict")
            if not (lost := facts_lost(old, agreeing, self._guard.redactor.secrets)):
                break
        return lost


def entity_keys(memory: Memory) -> Iterable[str]:
    """Give the entities that a record carries. A question about them does not count."""
    return () if memory.is_entity_question else memory.entities


def moot(question: Memory, carriers: Callable[[str], Sequence[Memory]]) -> Moot | None:
    if not question.is_entity_question:
        return None
    asked = _ASKED.search(question.statement)
    named = [f"{asked[3]}:{name}" for name in asked.groups()[:2]] if asked else []
    holders = {entity: carriers(entity) for entity in question.entities or named}
    unused = tuple(e for e, found in holders.items() if all(m.archived for m in found))
    if not unused:
        return None
    are_archived = len(unused) == len(holders) and any(holders.values())
    reason = "records-archived" if are_archived else "spelling-unused"
    return Moot(reason, unused)
