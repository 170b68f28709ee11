"""Judge whether two statements say the same, contradict each other, or say different things."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtend.judge.finding import Comparison

if TYPE_CHECKING:
    from memtend.models.local.network import Rows

RULES = "rules"


class Judge:
    """A judge by rules alone. `open_judge` gives the best one that is installed."""

    name = RULES

    def __init__(self, warning: str | None = None) -> None:
        self.warning = warning
        """Why models that were fetched are not in use."""

    @property
    def label(self) -> str:
        """Its name, short enough for a sentence."""
        return RULES if self.name == RULES else "local models"

    def compare(self, a: str, b: str) -> Comparison:
        return self.compare_all([(a, b)])[0]

    def compare_all(self, pairs: Sequence[tuple[str, str]]) -> list[Comparison]:
        if not pairs:
            return []
        # Its word tables take 15 ms to load, and many an audit has no pair to judge.
        from memtend.judge.by_rules import by_rules

        return [by_rules(a, b) for a, b in pairs]

    def covers(self, pairs: Sequence[tuple[str, str]]) -> list[bool]:
        """Whether the first text seems to say all that the second does. Grounds for a question."""
        return [False] * len(pairs)

    def entailment(self, pairs: Sequence[tuple[str, str]]) -> "Rows | None":
        """Give each pair's chances that the first text entails and contradicts the second.

        Both are 0 for a pair that is too long to read. Without models it gives None.
        """
        return None

    def vectors(self, texts: Sequence[str]) -> "Rows | None":
        """Give a unit vector for each text, or None without models."""
        return None
