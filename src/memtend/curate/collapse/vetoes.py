"""What keeps two records apart, although their words are alike and the judge sees no conflict."""

import re
from functools import lru_cache
from itertools import product

from memtend.corpus.memory import Memory
from memtend.curate.facts import sentences_of
from memtend.judge import hints
from memtend.judge.contrast import Contrast
from memtend.judge.language import is_readable
from memtend.judge.passage import Passage
from memtend.judge.reading import read
from memtend.judge.relation import Judge
from memtend.judge.twins import rival_facts
from memtend.search.terms import is_unspaced
from memtend.text.terms import terms_in

_SMALL_EDIT = 2
_SHORT = 12
_PARTICLE = 4
_SENTENCES = 8
# Where and when a thing was noted differs from copy to copy, and is no disagreement.
_PROVENANCE = re.compile(
    r"\b(?:sources?|sessions?|said|not(?:e|ed)|seen|cop(?:y|ies)|mention\w*|record\w*|repeat\w*"
    r"|restate\w*|duplicates?|conversations?|confirmed|observ\w+|variant|entry)\b",
    re.IGNORECASE,
)


def disagree(a: Memory, b: Memory) -> bool:
    """By what the records say of each other, or in the detail below their claims."""
    if b.path in a.targets("contradicts") or a.path in b.targets("contradicts"):
        return True
    if any(memory.body_text == memory.statement for memory in (a, b)):
        return False
    ours, theirs = _details(a), _details(b)
    pairs = product((s for s in ours if s not in theirs), (s for s in theirs if s not in ours))
    return any(c.relation == "conflict" for c in Judge().compare_all(list(pairs)))


def may_differ(a: Memory, b: Memory) -> bool:
    """Two claims in one form of words, with the one part changed that a claim turns on."""
    ours, theirs = _passage(a.statement), _passage(b.statement)
    if rival_facts(ours, theirs) or Contrast(read(ours.text), read(theirs.text)).is_negated:
        return True
    is_foreign = not (is_readable(ours.text) and is_readable(theirs.text))
    if is_foreign and any(len(word) <= _PARTICLE for word in {*ours.words} ^ {*theirs.words}):
        return True  # it may be a negation that the rules do not know
    (start, end), (one, other) = _edit(_units(ours), _units(theirs))
    if max(len(one), len(other)) > _SMALL_EDIT or not (one or other):
        return False
    here, there = ("".join(Passage(" ".join(units)).sequence) for units in (one, other))
    is_respelled = here in there or there in here
    return is_foreign or (not is_respelled and (start + end < _SHORT or not start or not end))


def _details(memory: Memory) -> list[str]:
    """The sentences that state something: with a verb of being, a rule, or a word of the claim."""
    topic = terms_in(memory.statement)
    stating = (
        sentence.text
        for sentence in sentences_of(memory)[1:]
        if sentence.has(hints.PRESENT) or sentence.polarity or not topic.isdisjoint(sentence.terms)
    )
    return [text for text in stating if not _PROVENANCE.search(text)][:_SENTENCES]


def _units(passage: Passage) -> list[str]:
    return [unit for word in passage.words for unit in (word if is_unspaced(word) else [word])]


def _edit(a: list[str], b: list[str]) -> tuple[tuple[int, int], tuple[list[str], list[str]]]:
    """How many units both start and end with, and what each has in between."""
    start = _agreeing(a, b)
    end = _agreeing(a[start:][::-1], b[start:][::-1])
    return (start, end), (a[start : len(a) - end], b[start : len(b) - end])


def _agreeing(a: list[str], b: list[str]) -> int:
    differences = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


@lru_cache(maxsize=4096)
def _passage(text: str) -> Passage:
    return Passage(text)
