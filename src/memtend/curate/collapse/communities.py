"""Join groups of records along the strongest edges of a similarity graph.

Modularity methods such as Leiden cannot be told that two records must stay apart, and they pull in
whatever is loosely attached. Here every join is checked, and the order is fixed by the weights.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, product
from statistics import fmean

from memtend.corpus.memory import Memory
from memtend.curate.collapse.neighbours import Wording, pairs_by_meaning
from memtend.curate.collapse.plan import Tuning
from memtend.curate.collapse.vetoes import disagree, may_differ
from memtend.curate.slots import in_other_projects
from memtend.judge.relation import Judge

_ALIKE_IN_MEANING = 0.85
_REFUSALS = 4
"""A group that could join none of its closest neighbours is not tried with the rest."""
_SAMPLED = 64
_BY_MODELS = 4
"""The rules see every pair of a join. Models take 200 times as long, and see this many more."""


def communities(
    groups: Sequence[Sequence[Memory]], judge: Judge, tuning: Tuning
) -> list[list[int]]:
    """The records of a group already agree. Gives each community as positions in `groups`."""
    return _Graph(groups, judge, tuning).communities()


class _Graph:
    def __init__(self, groups: Sequence[Sequence[Memory]], judge: Judge, tuning: Tuning) -> None:
        self._groups = groups
        self._judge = judge
        self._tuning = tuning
        self._claims = [group[0].statement for group in groups]
        self._wording = Wording(self._claims)

    def communities(self) -> list[list[int]]:
        tuning, community = self._tuning, [[at] for at in range(len(self._groups))]
        edges = self._wording.pairs(tuning.knn, tuning.similarity_floor)
        if len(self._claims) > 1 and (vectors := self._judge.vectors(self._claims)) is not None:
            for pair, cosine in pairs_by_meaning(
                vectors, tuning.knn, _ALIKE_IN_MEANING, tuning.seed
            ).items():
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
        """The cheap tests come first."""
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
        """On average, so that a chain of near neighbours does not join strangers."""
        mean = fmean(self._wording.cosine(*pair) for pair in across[:_SAMPLED])
        return mean >= self._tuning.similarity_floor

    def _relations(self, judge: Judge, pairs: Sequence[tuple[int, int]]) -> list[str]:
        texts = [(self._claims[a], self._claims[b]) for a, b in pairs]
        return [comparison.relation for comparison in judge.compare_all(texts)]
