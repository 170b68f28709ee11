"""Find the skills that may do one job, without comparing all with all.

Similarity can only shortlist: the closest texts are often siblings made from one template.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from heapq import nlargest
from itertools import chain
from math import hypot, log, sqrt
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.judge.candidates import TermIndex
from memtend.text.front_matter import split_front_matter
from memtend.text.search.index import words_of
from memtend.text.search.terms import telling_words

_CODE = lazy_pattern(r"^```.*\n(?:(?!```).*\n)*+|`[^`\n]++`|(?<!\S)[~/]\S++|https?://\S++", re.M)
_CHARS_READ = 12_000
_WEIGHTS = (0.35, 0.45, 0.2)
"""Of name and description, of the whole text, and of the code, which crosses languages."""
_TERMS_KEPT = 120
_TERMS_SEARCHED = 40
_BUDGET = 600
_CANDIDATES = 12
_NEIGHBOURS = 4
_FLOOR = 0.08
_A_COPY = 0.25
_PRIOR = 8
"""Skills that are imagined besides, so that a word is telling even in a library of two."""

_Vector = dict[str, float]


class Described(NamedTuple):
    name: str
    description: str
    text: str


class Pair(NamedTuple):
    first: int
    second: int
    score: float


def likely_pairs(skills: Iterable[Described], changeable: Container[int]) -> list[Pair]:
    """List the likeliest pairs by position, best first and no more than there are skills."""
    counts = [_counted(skill) for skill in skills]
    scale = _Scale(counts)
    vectors = [scale.vector(views, least_holders=2) for views in counts]
    index = TermIndex(map(_weightiest, vectors), budget=_BUDGET)
    scores: dict[tuple[int, int], float] = {}
    best: defaultdict[int, float] = defaultdict(float)
    for at, vector in enumerate(vectors):
        others = index.neighbours(at, _CANDIDATES)
        useful = (other for other in others if at in changeable or other in changeable)
        scored = ((_cosine(vector, vectors[other]), other) for other in useful)
        for score, other in nlargest(_NEIGHBOURS, scored):
            if score >= _FLOOR:
                scores[min(at, other), max(at, other)] = score
                best[at], best[other] = max(best[at], score), max(best[other], score)
    # A skill's nearest comes before another's fourth, so that one family cannot fill the list.
    chosen = nlargest(
        len(vectors),
        (Pair(*pair, score) for pair, score in scores.items()),
        key=lambda pair: pair.score / sqrt(min(best[pair.first], best[pair.second])),
    )
    return sorted(chosen, key=lambda pair: -pair.score)


class CopyFinder:
    """Finds the skill of a library that a new one may be a reworded copy of."""

    def __init__(self, skills: Iterable[Described]) -> None:
        counts = [_counted(skill) for skill in skills]
        self._scale = _Scale(counts)
        self._vectors = [self._scale.vector(views, least_holders=1) for views in counts]
        self._index = TermIndex(self._vectors, budget=_BUDGET)

    def original_of(self, skill: Described) -> int | None:
        vector = self._scale.vector(_counted(skill), least_holders=1)
        candidates = self._index.search(_weightiest(vector))[:_CANDIDATES]
        scored = ((_cosine(vector, self._vectors[at]), at) for at, _ in candidates)
        score, at = max(scored, default=(0, None))
        return at if score >= _A_COPY else None


class _Scale:
    """Weighs terms by how rare they are in a library."""

    def __init__(self, counts: Sequence[Sequence[Mapping[str, int]]]) -> None:
        self._holders = Counter(chain.from_iterable(chain.from_iterable(counts)))
        size = len(counts) + _PRIOR
        self._rarity = [log(size / max(1, held)) for held in range(len(counts) + 1)]

    def vector(self, views: Sequence[Mapping[str, int]], *, least_holders: int) -> _Vector:
        """Join the views so that a dot product is the weighted mean of their cosines."""
        holders, rarity = self._holders, self._rarity
        vector: _Vector = {}
        for share, counts in zip(_WEIGHTS, views, strict=True):
            weights = {term: sqrt(n) * rarity[holders[term]] for term, n in counts.items()}
            factor = sqrt(share) / (hypot(*weights.values()) or 1)
            useful = [term for term in weights if holders[term] >= least_holders]
            useful.sort(key=weights.__getitem__, reverse=True)
            vector |= {term: weights[term] * factor for term in useful[:_TERMS_KEPT]}
        return vector


def _counted(skill: Described) -> list[dict[str, int]]:
    head = f"{skill.name} {skill.description}"
    body = split_front_matter(skill.text).body[:_CHARS_READ]
    views = telling_words(head), f"{head}\n{body}", " ".join(_CODE.findall(body))
    return [
        {f"{view}{word}": count for word, count in Counter(words_of(text)).items()}
        for view, text in enumerate(views)
    ]


def _weightiest(vector: _Vector) -> list[str]:
    return sorted(vector, key=vector.__getitem__, reverse=True)[:_TERMS_SEARCHED]


def _cosine(one: _Vector, other: _Vector) -> float:
    return sum(one[term] * other[term] for term in one.keys() & other.keys())
