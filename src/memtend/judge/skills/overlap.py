"""Find the skills that may do one job, without comparing all with all.

Similarity can only shortlist: the closest texts are often siblings made from one template.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence, Sized
from functools import cache, lru_cache
from heapq import nlargest
from itertools import chain, zip_longest
from math import hypot, log, sqrt
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.judge.candidates import TermIndex, pairs_by_meaning
from memtend.judge.relation import Judge
from memtend.judge.skills.cues import phrases
from memtend.text.front_matter import split_front_matter
from memtend.text.search.index import words_of
from memtend.text.search.terms import is_unspaced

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
_NEIGHBOURS = 5
_ALIKE, _FAINTLY_ALIKE, _BY_CHANCE = 0.07, 0.015, 0.004
_STANDS_OUT = 0.9
_AKIN = 0.4
"""The least cosine of two descriptions, by the local model."""
_LEAST_SHARED = 12
"""Of terms. Two skills of a line each are alike by chance."""
_PRIOR = 8
"""Skills that are imagined besides, so that a word is telling even in a library of two."""

_Vector = dict[str, float]
_Two = tuple[int, int]


class Described(NamedTuple):
    name: str
    description: str
    text: str


class Pair(NamedTuple):
    first: int
    second: int
    score: float


def likely_pairs(
    skills: Sequence[Described], changeable: Container[int], judge: Judge
) -> list[Pair]:
    """List the likeliest pairs by position, best first and no more than there are skills."""
    counts = [_counted(skill, _chars_of_each(skills)) for skill in skills]
    scale = _Scale(counts)
    vectors = [scale.vector(views, least_holders=2) for views in counts]
    scripts = [_is_unspaced(skill.text) for skill in skills]
    rankings = [_by_words(vectors, scripts), _by_meaning(skills, judge)]
    # The rankings take turns, as their scores do not compare.
    useful = ([p for p in ranking if any(at in changeable for at in p)] for ranking in rankings)
    chosen = list(dict.fromkeys(filter(None, chain(*zip_longest(*useful)))))[: len(skills)]
    pairs = (Pair(a, b, _cosine(vectors[a], vectors[b])) for a, b in chosen)
    return sorted(pairs, key=lambda pair: -pair.score)


def _by_words(vectors: Sequence[_Vector], scripts: Sequence[bool]) -> list[_Two]:
    """Rank pairs by how far they stand out among the neighbours of both.

    A Chinese skill shares only commands with its English twin, so neighbours are found and compared
    script by script. That also keeps one family of skills from filling the list.
    """
    terms = list(map(_weightiest, vectors))
    scores: dict[_Two, float] = {}
    usual: dict[tuple[int, bool], float] = {}
    for script in set(scripts):
        members = [at for at, own in enumerate(scripts) if own == script]
        index = TermIndex((terms[at] for at in members), budget=_BUDGET)
        for at, vector in enumerate(vectors):
            others = (members[found] for found, _ in index.search(terms[at])[: _CANDIDATES + 1])
            scored = ((_cosine(vector, vectors[other]), other) for other in others if other != at)
            nearest = nlargest(_NEIGHBOURS, scored)
            usual[at, script] = sum(score for score, _ in nearest) / _NEIGHBOURS + _BY_CHANCE
            scores |= {(min(at, other), max(at, other)): score for score, other in nearest}
    standing = {
        (a, b): score / sqrt(usual[a, scripts[b]] * usual[b, scripts[a]])
        for (a, b), score in scores.items()
    }
    likely = (
        pair
        for pair, score in scores.items()
        if score >= _ALIKE or (score >= _FAINTLY_ALIKE and standing[pair] >= _STANDS_OUT)
    )
    return sorted(likely, key=standing.__getitem__, reverse=True)


def _by_meaning(skills: Sequence[Described], judge: Judge) -> list[_Two]:
    """Rank pairs by their descriptions, if there is a local model. It reads across languages."""
    vectors = judge.vectors([skill.description for skill in skills]) if len(skills) > 1 else None
    if vectors is None:
        return []
    cosines = pairs_by_meaning(vectors, _NEIGHBOURS, _AKIN, seed=0)
    return sorted(cosines, key=cosines.__getitem__, reverse=True)


def _is_unspaced(text: str) -> bool:
    opening = text[:_LEAST_CHARS]
    return not opening.isascii() and sum(map(is_unspaced, opening)) * 10 > len(opening)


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
