"""Find the skills that may do one job, without comparing all with all.

Similarity can only shortlist: the closest texts are often siblings made from one template.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence, Sized
from functools import cache, lru_cache
from heapq import nlargest
from itertools import chain, combinations
from math import hypot, log, sqrt
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.judge.candidates import TermIndex
from memtend.judge.skills.cues import phrases
from memtend.text.front_matter import split_front_matter
from memtend.text.search.index import words_of

_CODE = lazy_pattern(r"^```.*\n(?:(?!```).*\n)*+|`[^`\n]++`|(?<!\S)[~/]\S++|https?://\S++", re.M)
_ACCENT = lazy_pattern(r"[\u0300-\u036f]")
_ROOT_CHARS = 6
_LEAST_CHARS, _MOST_CHARS, _CHARS_IN_ALL = 1_500, 12_000, 3_600_000
_WEIGHTS = (0.35, 0.45, 0.2)
"""Of name and description, of the whole text, and of the code, which crosses languages."""
_TERMS_KEPT = 120
_TERMS_SEARCHED = 40
_BUDGET = 600
_CANDIDATES = 12
_NEIGHBOURS = 6
_FLOOR = 0.07
_FLOOR_OF_NEAREST = 0.045
_LEAST_SHARED = 12
"""Of terms. Two skills of a line each are alike by chance."""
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


def likely_pairs(skills: Sequence[Described], changeable: Container[int]) -> list[Pair]:
    """List the likeliest pairs by position, best first and no more than there are skills."""
    counts = [_counted(skill, _chars_of_each(skills)) for skill in skills]
    scale = _Scale(counts)
    vectors = [scale.vector(views, least_holders=2) for views in counts]
    index = TermIndex(map(_weightiest, vectors), budget=_BUDGET)
    nearest = []
    for at, vector in enumerate(vectors):
        others = index.neighbours(at, _CANDIDATES)
        useful = (other for other in others if at in changeable or other in changeable)
        scored = ((_cosine(vector, vectors[other]), other) for other in useful)
        nearest.append(nlargest(_NEIGHBOURS, scored))
    claims = _claims(nearest)
    useful_pairs = (pair for pair in claims if any(at in changeable for at in pair))
    chosen = nlargest(len(vectors), useful_pairs, key=claims.__getitem__)
    pairs = (Pair(a, b, _cosine(vectors[a], vectors[b])) for a, b in chosen)
    return sorted(pairs, key=lambda pair: -pair.score)


def _claims(nearest: Sequence[Sequence[tuple[float, int]]]) -> dict[tuple[int, int], float]:
    """Rate each pair's claim to a place, from each skill's neighbours with their scores."""
    claims: defaultdict[tuple[int, int], float] = defaultdict(float)

    def claim(a: int, b: int, strength: float) -> None:
        claims[min(a, b), max(a, b)] = max(claims[min(a, b), max(a, b)], strength)

    for at, neighbours in enumerate(nearest):
        for rank, (score, other) in enumerate(neighbours):
            # One skill's nearest comes before another's fifth, or one family would fill the list.
            if score >= (_FLOOR if rank else _FLOOR_OF_NEAREST):
                claim(at, other, score / sqrt(neighbours[0][0]))
        # Two skills in two languages may share nothing but the one that is nearest to both.
        followers = [
            (score, other)
            for score, other in neighbours
            if score >= _FLOOR and nearest[other] and nearest[other][0][1] == at
        ]
        for (_, a), (weaker, b) in combinations(followers, 2):
            claim(a, b, sqrt(weaker) / 2)
    return claims


class CopyFinder:
    """Finds the skill of a library that a new one may be a reworded copy of."""

    def __init__(self, skills: Sequence[Described]) -> None:
        self._chars = _chars_of_each(skills)
        counts = [_counted(skill, self._chars) for skill in skills]
        self._scale = _Scale(counts)
        self._vectors = [self._scale.vector(views, least_holders=1) for views in counts]
        self._index = TermIndex(self._vectors, budget=_BUDGET)

    def original_of(self, skill: Described) -> int | None:
        vector = self._scale.vector(_counted(skill, self._chars), least_holders=1)
        candidates = self._index.search(_weightiest(vector))[:_CANDIDATES]
        scored = ((_cosine(vector, self._vectors[at]), at) for at, _ in candidates)
        score, at = max(scored, default=(0, None))
        if at is None or len(vector.keys() & self._vectors[at].keys()) < _LEAST_SHARED:
            return None
        # The larger the library, the nearer the nearest skill is by chance.
        return at if score >= 0.1 + 0.025 * log(len(self._vectors) + _PRIOR) else None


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


def _chars_of_each(skills: Sized) -> int:
    """Read less of each skill in a large library. Its opening says most of what it does."""
    return max(_LEAST_CHARS, min(_MOST_CHARS, _CHARS_IN_ALL // max(1, len(skills))))


def _counted(skill: Described, chars: int) -> list[Mapping[str, int]]:
    """Count the terms of each view. A mark keeps the views' terms apart."""
    head = f"{skill.name} {skill.description}"
    body = split_front_matter(skill.text).body[:chars]
    code = " ".join(_CODE.findall(body))
    return [
        _roots("^", words_of(head)),
        _roots("", words_of(f"{head}\n{body}")),
        {f"`{word}": count for word, count in Counter(words_of(code)).items()},
    ]


def _roots(mark: str, words: Iterable[str]) -> Mapping[str, int]:
    """Count words by their starts, which related languages share: subtitle, subtítulo."""
    roots: defaultdict[str, int] = defaultdict(int)
    for word, count in Counter(words).items():
        if root := _root(word):
            roots[mark + root] += count
    return roots


@lru_cache(maxsize=1 << 16)
def _root(word: str) -> str:
    """Give nothing for a function word, or for a lone character of an unspaced script."""
    if len(word) == 1 or word in _function_words():
        return ""
    if word.isascii():
        return word[:_ROOT_CHARS]
    return _ACCENT.sub("", unicodedata.normalize("NFD", word))[:_ROOT_CHARS]


@cache
def _function_words() -> set[str]:
    """Give them as stems. They are rare where few skills are in their language."""
    return set(words_of(" ".join(phrases("function"))))


def _weightiest(vector: _Vector) -> list[str]:
    return sorted(vector, key=vector.__getitem__, reverse=True)[:_TERMS_SEARCHED]


def _cosine(one: _Vector, other: _Vector) -> float:
    return sum(one[term] * other[term] for term in one.keys() & other.keys())
