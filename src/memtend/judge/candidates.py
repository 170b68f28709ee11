"""Find the few texts that are worth comparing with one, without comparing all with all.

Texts are known by their positions. They are matched by the terms that they share, or by their
vectors where local models are installed.
"""

import sys
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    from memtend.models.local.network import Rows

Term = TypeVar("Term", bound=Hashable)
Candidate = tuple[int, float]
"""A text's position, and how many terms it shares, or their weight."""
Pairs = dict[tuple[int, int], float]

_NEARBY = 4
_WORTH_COMPARING = 0.55
_LEAF = 256
_TREES = 4


class TermIndex(Generic[Term]):
    """Texts by their terms. A search reads who holds each of its terms, the rarest term first.

    It ends at a term that more than `most_holders` texts have, or that would take it past `budget`
    holders in all. A candidate shares `least_terms` of the terms that were read, or all of them.
    """

    def __init__(
        self,
        texts: Iterable[Iterable[Term]] = (),
        *,
        most_holders: int = sys.maxsize,
        budget: int = sys.maxsize,
        least_terms: int = 1,
    ) -> None:
        self._most_holders, self._budget, self._least_terms = most_holders, budget, least_terms
        self._holders: defaultdict[Term, list[int]] = defaultdict(list)
        self._holders_by_text: list[list[list[int]]] = []
        for terms in texts:
            self.add(terms)

    def add(self, terms: Iterable[Term]) -> int:
        """Add a text by its distinct terms, and give its position."""
        at = len(self._holders_by_text)
        self._holders_by_text.append(lists := [self._holders[term] for term in terms])
        for holders in lists:
            holders.append(at)
        return at

    def search(
        self, terms: Iterable[Term], weigh: Callable[[Term], float] | None = None
    ) -> list[Candidate]:
        """Find the texts that share some of these terms, closest first."""
        known = sorted(filter(self._holders.get, terms), key=lambda term: len(self._holders[term]))
        read = self._affordable(self._holders[term] for term in known)
        shared = self._counted(read)
        if weigh:
            weights: defaultdict[int, float] = defaultdict(float)
            for weight, holders in zip(map(weigh, known), read, strict=False):
                for at in holders:
                    weights[at] += weight
            shared = [(at, weights[at]) for at, _ in shared]
        return sorted(shared, key=itemgetter(1), reverse=True)

    def neighbours(self, at: int, limit: int) -> list[int]:
        """Find the other texts that share most terms with an added one, closest first."""
        lists = sorted(self._holders_by_text[at], key=len)
        del lists[: bisect(lists, 1, key=len)]  # the terms that only it has
        if read := self._affordable(lists):
            shared = sorted(self._counted(read), key=itemgetter(1), reverse=True)
            return [other for other, _ in shared[: limit + 1] if other != at][:limit]
        # Even its rarest term is common, so take a few that were added at about the same time.
        holders = lists[0] if lists else []
        start = max(0, min(bisect(holders, at), len(holders) - _NEARBY))
        return [other for other in holders[start : start + _NEARBY] if other != at][:limit]

    def _affordable(self, rarest_first: Iterable[list[int]]) -> list[list[int]]:
        read, left = [], self._budget
        for holders in rarest_first:
            left -= len(holders)
            if left < 0 or len(holders) > self._most_holders:
                break
            read.append(holders)
        return read

    def _counted(self, read: list[list[int]]) -> list[Candidate]:
        least = min(self._least_terms, len(read))
        return [found for found in Counter(chain.from_iterable(read)).items() if found[1] >= least]


def closest_by_meaning(vector: "Rows", vectors: "Rows", limit: int) -> list[int]:
    """Find the positions of the unit vectors that are close to one, closest first."""
    cosines = vectors @ vector
    best = (-cosines).argsort(kind="stable")[:limit].tolist()
    return [number for number in best if cosines[number] >= _WORTH_COMPARING]


def pairs_by_meaning(vectors: "Rows", most: int, floor: float, seed: int) -> Pairs:
    """Find close pairs among many vectors, by comparing within the leaves of random splits."""
    import numpy as np

    found: Pairs = {}
    for leaf in _leaves(vectors, seed):
        cosines = np.triu(vectors[leaf] @ vectors[leaf].T, 1)
        for row in np.flatnonzero(cosines.max(axis=1) >= floor).tolist():
            for column in (-cosines[row]).argsort(kind="stable")[:most].tolist():
                if (cosine := float(cosines[row, column])) >= floor:
                    found[leaf[row], leaf[column]] = round(cosine, 4)
    return found


def _leaves(vectors: "Rows", seed: int) -> Iterator[list[int]]:
    import numpy as np

    if len(vectors) <= _LEAF * _TREES:
        yield list(range(len(vectors)))
        return
    rng, parts = np.random.default_rng(seed), [np.arange(len(vectors))] * _TREES
    while parts:
        if len(part := parts.pop()) <= _LEAF:
            yield sorted(part.tolist())
        else:
            one, other = vectors[rng.choice(part, 2, replace=False)]
            parts += np.array_split(part[(vectors[part] @ (one - other)).argsort(kind="stable")], 2)
