"""Describe what an agent really loads of a document, and when."""

from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Literal, NamedTuple

from memtend.core.records import Record
from memtend.hosts.contents import Hidden

Unit = Literal["characters", "lines", "bytes"]

PERSONAL = "for one person"
"""The condition of a file that the rest of a team does not have."""


class Gauge(Record, frozen=True):
    """How much of one of the agent's caps is used, counted as the agent counts."""

    used: int
    cap: int
    unit: Unit
    shared_by: tuple[str, ...] = ()
    """The documents that count against it together. Empty if it is one document's own."""

    @property
    def percent(self) -> float:
        return self.used * 100 / self.cap if self.cap else 100


class Loading(NamedTuple):
    """What the agent is shown of one version of a document."""

    gauges: tuple[Gauge, ...] = ()
    shown: tuple[str, ...] = ()
    """The pieces of text that reach the model, in order."""
    hidden: Mapping[int, Hidden] = MappingProxyType({})
    """The entries that are cut, whole or in part, by position."""
    why_not: Hidden | None = None
    """Why none of the file loads. Its reason is a sentence about "it"."""

    @property
    def tightest(self) -> Gauge | None:
        return max(self.gauges, key=lambda gauge: gauge.percent, default=None)


class Reach(NamedTuple):
    """The conversations in which a document loads."""

    folder: Path | None = None
    """It loads for work in this folder or below. None for everywhere."""
    conditions: frozenset[str] = frozenset()
    """What else must hold, such as `PERSONAL` or a rule's `paths`."""

    def covers(self, other: "Reach") -> bool:
        """Tell whether it loads whenever the other does."""
        return self._surrounds(other) and self.conditions <= other.conditions

    def meets(self, other: "Reach") -> bool:
        """Tell whether the two load together in the ordinary course of things."""
        mine, theirs = self.conditions - {PERSONAL}, other.conditions - {PERSONAL}
        is_nested = self._surrounds(other) or other._surrounds(self)
        return is_nested and (mine <= theirs or theirs <= mine)

    def _surrounds(self, other: "Reach") -> bool:
        if self.folder is None or other.folder is None:
            return self.folder is None
        return other.folder.is_relative_to(self.folder)


class Fault(NamedTuple):
    """Something wrong with a document or a note that only its host can see."""

    store: str
    """The file's short name."""
    entry: int
    """The entry's number, from 1. For the whole file, 0."""
    category: Literal["unloaded", "orphan", "broken_link", "outdated", "debris"]
    reason: str
