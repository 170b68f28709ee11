"""The pairs of texts that are alike, found without comparing all with all."""

import math
import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from memtend.search.index import words_of

if TYPE_CHECKING:
    from memtend.models.local.network import Rows

Pairs = dict[tuple[int, int], float]

_POSTINGS = 120
"""How many entries of its rarest words' lists are read for one text."""
_DIGIT = re.compile(r"\d")
_NEXT = 4
_LEAF = 256
_TREES = 4


class Wording:
    """Texts as TF-IDF vectors of their stems."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._words = [words_of(text) for text in texts]
        counts = Counter(chain.from_iterable(map(set, self._words)))
        # A word that only one text has would outweigh all that it shares with its rewording.
        idf = {word: 1 + math.log((len(texts) + 1) / (max(n, 2) + 1)) for word, n in counts.items()}
        self._vectors = []
        for words in self._words:
            weights = {word: idf[word] for word in words}
            length = math.hypot(*weights.values())
            self._vectors.append({word: weight / length for word, weight in weights.items()})

    def cosine(self, a: int, b: int) -> float:
        ours, theirs = self._vectors[a], self._vectors[b]
        return math.fsum([ours[word] * theirs[word] for word in ours.keys() & theirs.keys()])

    def differ_in_numbers(self, a: int, b: int) -> bool:
        ours, theirs = self._vectors[a].keys(), self._vectors[b].keys()
        return all(any(map(_DIGIT.search, own)) for own in (ours - theirs, theirs - ours))

    def pairs(self, most: int, floor: float) -> Pairs:
        """Each text is compared with the `most` that share the most of its rarest words."""
        postings: defaultdict[object, list[int]] = defaultdict(list)
        lists = []
        for at, words in enumerate(self._words):
            # Where the vocabulary is small, only pairs of words are rare.
            own = [postings[feature] for feature in dict.fromkeys((*words, *pairwise(words)))]
            lists.append(own)
            for holders in own:
                holders.append(at)
        found: Pairs = {}
        for at, own in enumerate(lists):
            for other in _candidates(at, sorted(own, key=len), most):
                if (pair := (at, other) if at < other else (other, at)) not in found:
                    found[pair] = self.cosine(at, other)
        return {pair: cosine for pair, cosine in found.items() if cosine >= floor}


def _candidates(at: int, lists: Sequence[list[int]], most: int) -> list[int]:
    """`lists` hold the texts that have each of its words, the rarest first."""
    met, read = list[int](), 0
    for holders in lists[bisect(lists, 1, key=len) :]:
        if len(met) + len(holders) > _POSTINGS:
            if not met:  # even its rarest word is common, so take the next few that have it
                return holders[(start := bisect(holders, at)) : start + _NEXT]
            break
        met += holders
        read += 1
    shared = Counter(met)
    others = [other for other, count in shared.items() if count >= min(read, 2) and other != at]
    return sorted(others, key=shared.__getitem__, reverse=True)[:most]


def pairs_by_meaning(vectors: "Rows", most: int, floor: float, seed: int) -> Pairs:
    """Vectors are compared within the leaves of a few random splits."""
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

    rng, is_small = np.random.default_rng(seed), len(vectors) <= _LEAF * _TREES
    if is_small:
        yield list(range(len(vectors)))
    parts = [] if is_small else [np.arange(len(vectors))] * _TREES
    while parts:
        if len(part := parts.pop()) <= _LEAF:
            yield sorted(part.tolist())
        else:
            one, other = vectors[rng.choice(part, 2, replace=False)]
            parts += np.array_split(part[(vectors[part] @ (one - other)).argsort(kind="stable")], 2)
