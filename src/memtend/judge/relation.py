"""Do two statements say the same, contradict each other, or say different things?"""

from collections.abc import Sequence
from typing import Literal

from memtend.core.records import Record
from memtend.judge.clauses import Statement
from memtend.judge.compare import are_opposites, is_swapped, lost_facts, rival_facts
from memtend.judge.meaning import terms_in

Relation = Literal["same", "conflict", "distinct"]


class Comparison(Record, frozen=True):
    relation: Relation
    confidence: float
    lost: tuple[str, ...]
    """The hard facts of the first statement that the second lacks."""


class Judge:
    name = "rules"

    def compare(self, a: str, b: str) -> Comparison:
        return self.compare_all([(a, b)])[0]

    def compare_all(self, pairs: Sequence[tuple[str, str]]) -> list[Comparison]:
        return [_by_rules(Statement(a), Statement(b)) for a, b in pairs]


def open_judge() -> Judge:
    return Judge()


def _by_rules(a: Statement, b: Statement) -> Comparison:
    lost, rivals = tuple(lost_facts(a, b)), rival_facts(a, b)
    values = {term for pair in rivals for fact in pair for term in terms_in(fact.text)}
    if are_opposites(a, b) or (len(rivals) == 1 and a.terms - values == b.terms - values):
        return Comparison("conflict", 0.8, lost)
    is_same = a.terms == b.terms and not (lost or lost_facts(b, a) or is_swapped(a, b))
    return Comparison("same" if is_same else "distinct", 0.8, lost)
