"""Compare an entry with the host's skills, notes and instruction files."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from memtend.core.text import digest
from memtend.hosts.notes import Reference
from memtend.judge.finding import Finding
from memtend.judge.passage import Passage, Statement
from memtend.judge.rot.procedure import Manual, Window, find_pointer, find_procedure, skim_keys
from memtend.judge.rot.repetition import claims_of, find_conflict, find_repeat
from memtend.judge.rot.supersession import CHANGE, find_replaced
from memtend.store.judged import Judged
from memtend.text.facts import LOCATORS, QUANTITIES, address_of
from memtend.text.search.terms import fold
from memtend.text.vocabulary import SCOPES

_SEARCHED = 3
_READ = 2
_LEAST_KEYS = 3
_LONG_CLAUSE = 6
_ENTRY_SHARE = 0.5
_CLAUSE_SHARE = 0.65
_PASSAGE_BYTES = 700
_LINE_BYTES = 120
_LINES_READ = 12
_CLAUSES_COMPARED = 20

Match = tuple[Finding, Reference]


class References:
    def __init__(
        self, documents: Sequence[Reference], redact: Callable[[str], str], cache: Path
    ) -> None:
        self._manuals = {document: Manual(document.name, document.text) for document in documents}
        self._skills, self._notes, self._instructions = (
            {document: m for document, m in self._manuals.items() if document.kind == kind}
            for kind in ("skill", "note", "instruction file")
        )
        self._redact = redact
        self._skills_digest = digest(repr([(s.name, digest(s.text)) for s in self._skills]))
        self._windows = Judged(cache / "judged-windows.json", list[tuple[int, Window]])
        kind: Any = Finding | None
        self._procedures: Judged[Finding | None] = Judged(cache / "judged-procedures.json", kind)

    def save(self) -> None:
        """Remember what was found in the skills, which holds until one of them changes."""
        self._windows.save()
        self._procedures.save()

    def matches(self, entry: Statement) -> Iterator[Match]:
        """Find the skill that holds the entry, and a line that corrects or repeats it."""
        if procedure := self._procedure(entry):
            yield procedure
        yield from islice(chain(self._replacing(entry), self._differing(entry)), 1)

    def _procedure(self, entry: Statement) -> Match | None:
        """Find the skill that holds the entry, or to which the entry only points."""
        found = [(find_pointer(entry, manual), skill) for skill, manual in self._skills.items()]
        skills, inputs = list(self._skills), (self._skills_digest, entry.text)
        for at, window in self._windows.recall(inputs, lambda: self._worth_reading(entry)):
            manual = self._skills[skills[at]]
            text = self._redact(manual.read(window))
            read = partial(find_procedure, entry, manual, text)
            found.append((self._procedures.recall((*inputs, at, text), read), skills[at]))
        matches = [(finding, skill) for finding, skill in found if finding]
        return max(matches, key=lambda m: (bool(m[0].dead), bool(m[0].evidence)), default=None)

    def _worth_reading(self, entry: Statement) -> list[tuple[int, Window]]:
        """Find the stretches of skills that may hold the entry. A skill is given by its place."""
        return [
            (list(self._skills).index(skill), window)
            for skill, window in _closest(self._skills, skim_keys(entry), _PASSAGE_BYTES)
            if window.keys >= _LEAST_KEYS
            and _is_worth_reading(self._skills[skill].read(window), entry)
        ]

    def _replacing(self, entry: Statement) -> Iterator[Match]:
        values = [
            address_of(fact) if fact.kind in LOCATORS else fact.text
            for fact in entry.facts
            if fact.kind in LOCATORS or (fact.kind in QUANTITIES and len(fact.text) > 3)
        ]
        lines = (
            (document, line)
            for value in filter(None, values)
            for document, manual in self._manuals.items()
            for line in manual.lines_with(value)
        )
        for document, line in islice(lines, _LINES_READ):
            if Passage(line).has(CHANGE):
                new = Statement(self._redact(line))
                if finding := find_replaced(entry, new, f"The {document}", must_name_it=True):
                    yield finding, document

    def _differing(self, entry: Statement) -> Iterator[Match]:
        """Find lines that contradict or repeat it. Not in skills, which are full of examples."""
        repeats = []
        for claim in (Statement(claim.text) for claim in claims_of(entry)[:_CLAUSES_COMPARED]):
            for document, line in self._lines_like(claim):
                if finding := find_conflict(claim, line, f"the {document}"):
                    yield finding, document
                elif document in self._instructions and (
                    repeat := find_repeat(claim, line, document.name, ())
                ):
                    # What the agent is shown depends on where it runs, so this only asks.
                    repeats.append((replace(repeat.finding, dead=frozenset()), document))
        yield from repeats

    def _lines_like(self, claim: Passage) -> Iterator[tuple[Reference, Statement]]:
        """Give the lines of notes and instruction files that have most of the claim's words."""
        for manuals in filter(None, (self._instructions, self._notes)):
            keys = skim_keys(claim)
            for document, window in _closest(manuals, keys, _LINE_BYTES):
                if window.keys >= len(keys) / 3:
                    manual = manuals[document]
                    text = self._redact(f"# {manual.heading(window)}\n{manual.read(window)}")
                    yield from ((document, line) for line in _lines_about(claim, text))


def _lines_about(claim: Passage, text: str) -> Iterator[Statement]:
    """Give the lines under no heading of another scope, also with a heading as their subject."""
    heading = Passage("")
    for line in text.splitlines()[:_LINES_READ]:
        if line.startswith("#"):
            heading = Passage(line.strip("# "))
        elif SCOPES.isdisjoint(heading.terms - claim.terms):
            statement = Statement(line.lstrip("-*•> \t").replace("**", ""))
            yield statement
            if heading.terms and heading.terms <= claim.terms - statement.terms:
                yield Statement(f"{heading.text} {statement.text}")


def _is_worth_reading(text: str, entry: Statement) -> bool:
    """Whether it has many words of the entry, or of a long clause. Reading is the slow part."""
    lowered = fold(text).encode()
    clauses = (keys for keys in map(skim_keys, entry.clauses) if len(keys) >= _LONG_CLAUSE)
    needs = [(skim_keys(entry), _ENTRY_SHARE), *((keys, _CLAUSE_SHARE) for keys in clauses)]
    return any(sum(key in lowered for key in keys) >= share * len(keys) for keys, share in needs)


def _closest(
    manuals: Mapping[Reference, Manual], keys: frozenset[bytes], size: int
) -> list[tuple[Reference, Window]]:
    """Find the few documents with a stretch that has most of the keys, or nearly."""
    # Of two that have as many of the keys, the shorter is more likely to be about them.
    likely = sorted(manuals, key=lambda d: len(d.text) ** 0.25 / 2 - manuals[d].skim(keys))
    windows = [(d, manuals[d].densest(keys, size)) for d in likely[:_SEARCHED]]
    best = sorted(windows, key=lambda pair: -pair[1].keys)[:_READ]
    return [pair for pair in best if pair[1].keys >= max(1, best[0][1].keys - 1)]
