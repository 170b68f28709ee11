"""Join groups of records along the strongest edges of a similarity graph.

Modularity methods such as Leiden cannot be told that two records must stay apart, and they pull in
whatever is loosely attached. Here every join is checked, and the order is fixed by the weights.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise, product
from statistics import fmean

from memtend.corpus.memory import Memory
from memtend.curate.claims import in_other_projects, sentences_of
from memtend.curate.collapse.plan import Tuning
from memtend.judge import hints
from memtend.judge.by_rules import Contrast, rival_facts
from memtend.judge.candidates import Pairs, TermIndex, pairs_by_meaning
from memtend.judge.passage import Passage, is_readable
from memtend.judge.reading import read
from memtend.judge.relation import Judge
from memtend.text.search.index import words_of
from memtend.text.search.terms import is_unspaced
from memtend.text.terms import terms_in

_ALIKE_IN_MEANING = 0.85
_REFUSALS = 4
"""A group that could join none of its closest neighbours is not tried with the rest."""
_SAMPLED = 64
_BY_MODELS = 4
"""The rules see every pair of a join. Models take 200 times as long, and see this many more."""

_POSTINGS = 120
"""How many entries of its rarest words' lists are read for one text."""
_DIGIT = re.compile(r"\d")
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


class Graph:
    """Groups of records that already agree, and how alike their claims are."""

    def __init__(self, groups: Sequence[Sequence[Memory]], judge: Judge, tuning: Tuning) -> None:
        self._groups = groups
        self._judge = judge
        self._tuning = tuning
        self._claims = [group[0].statement for group in groups]
        self._wording = Wording(self._claims)

    def communities(self) -> list[list[int]]:
        """Join the groups, and give each community as the positions of its groups."""
        tuning, community = self._tuning, [[at] for at in range(len(self._groups))]
        edges = self._wording.pairs(tuning.knn, tuning.similarity_floor)
        if len(self._claims) > 1 and (vectors := self._judge.vectors(self._claims)) is not None:
            close = pairs_by_meaning(vectors, tuning.knn, _ALIKE_IN_MEANING, tuning.seed)
            for pair, cosine in close.items():
                edges[pair] = max(cosine, edges.get(pair, 0))
        refusals = Counter[int]()
        for a, b in sorted(edges, key=lambda pair: (-round(edges[pair], 6), pair)):
            ours, theirs = community[a], community[b]
            if ours is theirs or max(refusals[a], refusals[b]) >= _REFUSALS:
                continue
            if self._may_join(a, b, ours, theirs):
                ours += theirs
                for at in theirs:
                    community[at] = ours
            else:
                refusals.update((a, b))
        return [sorted(members) for at, members in enumerate(community) if members[0] == at]

    def _may_join(self, a: int, b: int, ours: list[int], theirs: list[int]) -> bool:
        """Whether two communities may become one. The cheap tests come first."""
        if sum(len(self._groups[at]) for at in (*ours, *theirs)) > self._tuning.max_fold:
            return False
        across = list(product(ours, theirs))
        if any(self._wording.differ_in_numbers(*pair) for pair in across):
            return False
        firsts = [(self._groups[x][0], self._groups[y][0]) for x, y in across[:_SAMPLED]]
        if any(in_other_projects(*pair) for pair in firsts):
            return False
        is_alike = self._are_alike(across) and not any(may_differ(*pair) for pair in firsts)
        records = (product(self._groups[x], self._groups[y]) for x, y in across)
        if not (is_alike or self._relations(self._judge, [(a, b)]) == ["same"]):
            return False
        if "conflict" in self._relations(Judge(), across):
            return False
        if any(disagree(*pair) for pairs in records for pair in islice(pairs, _SAMPLED)):
            return False
        return "conflict" not in self._relations(self._judge, [(a, b), *across[:_BY_MODELS]])

    def _are_alike(self, across: Sequence[tuple[int, int]]) -> bool:
        """Whether they are alike on average, so that a chain of neighbours joins no strangers."""
        mean = fmean(self._wording.cosine(*pair) for pair in across[:_SAMPLED])
        return mean >= self._tuning.similarity_floor

    def _relations(self, judge: Judge, pairs: Sequence[tuple[int, int]]) -> list[str]:
        texts = [(self._claims[a], self._claims[b]) for a, b in pairs]
        return [comparison.relation for comparison in judge.compare_all(texts)]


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
        """Find alike texts. Each is compared with the `most` that best share its rarest words."""
        # Where the vocabulary is small, only pairs of words are rare.
        terms = (dict.fromkeys((*words, *pairwise(words))) for words in self._words)
        index = TermIndex(terms, budget=_POSTINGS, least_terms=2)
        found: Pairs = {}
        for at in range(len(self._words)):
            for other in index.neighbours(at, most):
                if (pair := (at, other) if at < other else (other, at)) not in found:
                    found[pair] = self.cosine(at, other)
        return {pair: cosine for pair, cosine in found.items() if cosine >= floor}


def disagree(a: Memory, b: Memory) -> bool:
    """Whether one record is linked as contradicting the other, or their details conflict."""
    if b.path in a.targets("contradicts") or a.path in b.targets("contradicts"):
        return True
    if any(memory.body_text == memory.statement for memory in (a, b)):
        return False
    ours, theirs = _details(a), _details(b)
    pairs = product((s for s in ours if s not in theirs), (s for s in theirs if s not in ours))
    return any(c.relation == "conflict" for c in Judge().compare_all(list(pairs)))


def may_differ(a: Memory, b: Memory) -> bool:
    """Whether two claims share a form of words, but for the one part that a claim turns on."""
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
    """Pick the sentences that state something: by a verb of being, a rule or the claim's words."""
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
    """Count the units that both start and end with, and give what each has in between."""
    start = _agreeing(a, b)
    end = _agreeing(a[start:][::-1], b[start:][::-1])
    return (start, end), (a[start : len(a) - end], b[start : len(b) - end])


def _agreeing(a: list[str], b: list[str]) -> int:
    differences = (at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y)
    return next(differences, min(len(a), len(b)))


@lru_cache(maxsize=4096)
def _passage(text: str) -> Passage:
    return Passage(text)
