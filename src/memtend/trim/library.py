"""Compare an entry with the profile's skills and notes."""

from collections.abc import Callable, Sequence
from itertools import islice

from memtend.judge.clauses import Statement
from memtend.judge.facts import LOCATORS
from memtend.judge.finding import Finding
from memtend.judge.manual import Manual, skim_keys
from memtend.judge.procedure import find_pointer, find_procedure
from memtend.judge.supersession import find_replaced, retires_something
from memtend.profile.documents import Document

_SKILLS_SEARCHED = 4
_SKILLS_READ = 2
_LEAST_KEYS = 3
_LINES_READ = 12

Match = tuple[Finding, Document]


class Library:
    def __init__(self, documents: Sequence[Document], redact: Callable[[str], str]) -> None:
        self._manuals = {document: Manual(document.name, document.text) for document in documents}
        self._skills = {d: manual for d, manual in self._manuals.items() if d.kind == "skill"}
        self._redact = redact

    def procedure(self, entry: Statement) -> Match | None:
        """The skill that best covers the entry."""
        skills, keys = self._skills, skim_keys(entry)
        # Of two that have as many of its words, the shorter is more likely to be about it.
        likely = sorted(skills, key=lambda d: len(d.text) ** 0.25 / 2 - skills[d].skim(keys))
        windows = {
            document: skills[document].densest(keys) for document in likely[:_SKILLS_SEARCHED]
        }
        found = [(find_pointer(entry, manual), document) for document, manual in skills.items()]
        least = _least_keys(entry, max((window.keys for window in windows.values()), default=0))
        for document in sorted(windows, key=lambda d: -windows[d].keys)[:_SKILLS_READ]:
            if windows[document].keys >= least:
                text = skills[document].read(windows[document])
                found.append((find_procedure(entry, skills[document], text), document))
        matches = [(finding, document) for finding, document in found if finding]
        return max(matches, key=lambda m: (bool(m[0].dead), bool(m[0].evidence)), default=None)

    def correction(self, entry: Statement) -> Match | None:
        """A line that names one of the entry's values as replaced."""
        values = [
            fact.text.partition("://")[2].split("/")[0] if fact.kind == "url" else fact.text
            for fact in entry.facts
            if fact.kind in LOCATORS
            or (fact.kind in ("number", "code", "id") and len(fact.text) > 3)
        ]
        lines = (
            (document, line)
            for value in filter(None, values)
            for document, manual in self._manuals.items()
            for line in manual.lines_with(value)
        )
        for document, line in islice(lines, _LINES_READ):
            if retires_something(Statement(line)):
                new = Statement(self._redact(line))
                if finding := find_replaced(entry, new, f"The {document}", must_name_it=True):
                    return finding, document
        return None


def _least_keys(entry: Statement, best: int) -> float:
    """What a window needs to be worth reading: half of some clause, and nearly the best score."""
    sizes = [size for clause in entry.clauses if (size := len(skim_keys(clause))) >= _LEAST_KEYS]
    return max(_LEAST_KEYS, min(sizes, default=0) * 0.45, best - 1)
