"""The judge's answer for one pair of statements."""

from typing import Literal

from memtend.core.records import Record

Relation = Literal["same", "conflict", "distinct"]


class Comparison(Record, frozen=True):
    relation: Relation
    confidence: float
    lost: tuple[str, ...]
    """The hard facts of the first statement that the second lacks."""
