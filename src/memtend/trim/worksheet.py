"""What an author of verdicts works from: the profile, and what the rules made of it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from memtend.judge.relation import Judge
from memtend.text.threats import injection
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.guidance import Guidance
from memtend.trim.proposal import Item
from memtend.trim.snapshot import Entry, Snapshot


@dataclass(frozen=True)
class Worksheet:
    snapshot: Snapshot
    guidance: Guidance
    judge: Judge
    cases: Mapping[Entry, Diagnosis]
    verdicts: Mapping[Entry, Item]
    """The rules' own."""
    spared: Collection[Entry]
    """Pinned or kept by the owner."""
    percent: float
    """The target, as a share of each ceiling."""

    @cached_property
    def named(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.cases}

    def is_withheld(self, entry: Entry) -> bool:
        """Whether it holds a credential or an injection, so that no model may read or edit it.

        Not even with the credential cut out: a part of it may have gone unnoticed.
        """
        is_threat = "threat" in self.cases[entry].categories
        if entry in self.spared:  # what the owner keeps has no findings
            is_threat = bool(injection(entry.body.text))
        return is_threat or bool(entry.secret_kinds)

    def is_open(self, entry: Entry) -> bool:
        """Whether an author may change it."""
        return entry not in self.spared and not self.is_withheld(entry)
