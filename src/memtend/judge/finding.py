"""What the judge concludes: a finding about one entry, or a comparison of two statements."""

from dataclasses import dataclass
from typing import Literal, get_args

from memtend.core.records import Record

# Strongest reason first.
Category = Literal[
    "secret",
    "threat",
    "outdated",
    "duplicate",
    "procedure",
    "dated",
    "test",
    "debris",
    "unloaded",
    "broken_link",
    "orphan",
    "conflict",
    "status",
    "verbose",
]
STRENGTH: tuple[Category, ...] = get_args(Category)

Relation = Literal["same", "conflict", "distinct"]


@dataclass(frozen=True)
class Finding:
    category: Category
    reason: str
    dead: frozenset[int] = frozenset()
    """The clauses that can safely go. With none, the finding is a question for the owner."""
    evidence: str = ""
    """The words, elsewhere, that make them safe to drop."""


def excerpt(text: str, limit: int = 60) -> str:
    line = " ".join(text.split())
    return f"“{line}”" if len(line) <= limit else f"“{line[: limit - 1].rstrip()}…”"


class Comparison(Record, frozen=True):
    relation: Relation
    confidence: float
    lost: tuple[str, ...]
    """The hard facts of the first statement that the second lacks."""
