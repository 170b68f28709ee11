"""Decide which notes bear on a message, if any do.

A search always has a best hit. Here silence is the usual answer, so a note must also account for
a good share of what one of the message's sentences is about.
"""

import math
import re
import tomllib
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from memtend.text.search.terms import bigrams, distinct, is_unspaced, split_words, stems

_SMALL_TALK = tomllib.loads(Path(__file__).with_name("small_talk.toml").read_text("utf-8"))
_IDLE_WORDS = frozenset(f"{_SMALL_TALK['en']} {_SMALL_TALK['ru']}".split())
_IDLE_RUNS = "|".join(sorted(_SMALL_TALK["unspaced"].split(), key=len, reverse=True))
_SENTENCE_END = re.compile(r"[.!?;,:\]]\s|[\n。！？；，]")
_STEM_CHARS = 5
"""A stemmer leaves "expiry" apart from "expire", and "паспортный" from "паспорт"."""
_PHANTOM_NOTES = 50
"""Counted with the real ones. Among a few notes, every word would otherwise seem common."""
_LEAST_SHARE = 0.35
_LEAST_OF_BEST = 0.6
_LENGTH_EFFECT = 0.3
_USUAL_TERMS = 10
_FEW_PARTS = 6


def key_terms(text: str) -> list[str]:
    """List what a text is about: stems, and in unspaced scripts pairs of characters."""
    words, pairs = list[str](), list[str]()
    for word in split_words(text):
        if is_unspaced(word):
            pairs += (pair for run in re.split(_IDLE_RUNS, word) if run for pair in bigrams(run))
        elif (bare := word.partition("'")[0]) not in _IDLE_WORDS:
            words.append(bare)
    roots = (stem[:_STEM_CHARS] if stem.isalpha() else stem for stem in stems(words))
    return list(dict.fromkeys([*roots, *pairs]))


class Question:
    """A message, weighed against `count` notes. `holders` counts the notes that have a term."""

    def __init__(self, message: str, count: int, holders: Callable[[str], int]) -> None:
        held = {term: holders(term) for term in distinct(key_terms(message))}
        self.terms = [term for term in held if held[term]]
        self._weights = {term: _weight(held[term], count) for term in held}
        sentences = (set(key_terms(part)) & held.keys() for part in _SENTENCE_END.split(message))
        self._parts = [set(held), *(terms for terms in sentences if len(terms) > 1)]

    def best(self, notes: Sequence[Collection[str]]) -> list[int]:
        """Give the positions of the notes that bear on it, best first. A note is its terms."""
        shared = [self._weights.keys() & note for note in notes]
        scores = {
            at: self._sum(shared[at]) / (1 + _LENGTH_EFFECT * math.log1p(len(note) / _USUAL_TERMS))
            for at, note in enumerate(notes)
        }
        ranked = sorted((at for at in scores if shared[at]), key=lambda at: -scores[at])
        fitting = [at for at in ranked if self._share(shared[at]) >= _LEAST_SHARE]
        if not fitting:
            return []
        least = _LEAST_OF_BEST * scores[ranked[0]]
        return [at for at in ranked if at in fitting or scores[at] >= least]

    def _share(self, shared: set[str]) -> float:
        # A long text has so many clauses that one of them matches a single word by chance.
        least = 1 if len(self._parts) <= _FEW_PARTS else 2
        met = (part for part in self._parts if len(shared & part) >= least)
        return max((self._sum(shared & part) / self._sum(part) for part in met), default=0)

    def _sum(self, terms: Collection[str]) -> float:
        return math.fsum(self._weights[term] for term in terms)


def _weight(holders: int, count: int) -> float:
    """Weigh a term by its rarity. That no note has it says more, the more notes there are."""
    if holders:
        return math.log((count + _PHANTOM_NOTES) / holders)
    return math.log(5 * (count + 2))


def excerpt_for(message: str, text: str, size: int) -> str:
    """Cut a long text to the stretch that shares most with the message."""
    if len(text) <= size:
        return text
    wanted = set(key_terms(message))
    starts = [0]
    for end in _SENTENCE_END.finditer(text):
        if end.end() - starts[-1] >= size // 4:
            starts.append(end.end())
    start = max(starts, key=lambda at: len(wanted.intersection(key_terms(text[at : at + size]))))
    before = "…" if start else ""
    after = "…" if start + size < len(text) else ""
    return f"{before}{text[start : start + size].strip()}{after}"
