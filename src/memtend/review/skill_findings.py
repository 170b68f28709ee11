"""The panel's report on the skills' faults, their overlaps and what depends on each."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property

from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.hosts.skills.dependants import Dependants
from memtend.skills.check import Finding, Overlap, check_skills
from memtend.skills.library import Library
from memtend.skills.tidy.source import why_not_rewritten


class Member(Record, frozen=True):
    name: str
    description: str
    why_not_merged: str | None


class Pair(Record, frozen=True):
    """Two skills that may do one job."""

    members: tuple[Member, ...]
    score: float


class Need(Record, frozen=True):
    """Something that depends on a skill."""

    kind: str
    name: str
    words: str
    """Such as "the job billing"."""


class SkillCheck(Record, frozen=True):
    findings: list[Finding]
    pairs: list[Pair]
    dependants: list[Need]
    warnings: list[str]
    """One for each place that could not be read, and may hold more dependants."""


class CheckPage(Record, frozen=True):
    findings: tuple[Finding, ...]
    """Those of names that are no skill's come first, as no list of skills shows them."""
    finding_count: int
    fixable_count: int
    pairs: list[Pair]
    pair_count: int
    tally: dict[str, int]
    """The number of findings of each skill of the library that has any."""
    warnings: tuple[str, ...]


class CheckReport:
    """One check of the whole library, which is read by the page or by the skill."""

    def __init__(self, host: Host, now: datetime) -> None:
        self._library, self._checked = Library(host), check_skills(host, now)
        self._entries = {entry.name: entry for entry in self._library.entries}
        found = self._checked.findings
        self._findings = tuple(sorted(found, key=lambda one: one.skill in self._entries))
        self.tally = dict(Counter(one.skill for one in found if one.skill in self._entries))

    def page(self, offset: int, limit: int, pair_offset: int, pair_limit: int) -> CheckPage:
        overlaps = self._checked.overlaps
        return CheckPage(
            findings=self._findings[offset:][:limit],
            finding_count=len(self._findings),
            fixable_count=sum(finding.fixable for finding in self._findings),
            pairs=self._pairs(overlaps[pair_offset:][:pair_limit]),
            pair_count=len(overlaps),
            tally=self.tally,
            warnings=self._checked.warnings,
        )

    def of(self, name: str) -> SkillCheck:
        entry = self._entries.get(name) or self._library.find(name)
        return SkillCheck(
            [finding for finding in self._findings if finding.skill == entry.name],
            self._pairs(pair for pair in self._checked.overlaps if entry.name in pair.skills),
            [Need(one.kind, one.name, str(one)) for one in self._dependants.of(entry)],
            [error.message for error in self._dependants.errors],
        )

    @cached_property
    def _dependants(self) -> Dependants:
        library = self._library
        return Dependants(library.host, library.host_library, library.on_disk)

    def _pairs(self, overlaps: Iterable[Overlap]) -> list[Pair]:
        # The check reads the library for itself, and may have seen a skill that came just after.
        known = (pair for pair in overlaps if all(name in self._entries for name in pair.skills))
        return [Pair(tuple(map(self._member, pair.skills)), pair.score) for pair in known]

    def _member(self, name: str) -> Member:
        entry = self._entries[name]
        problem = why_not_rewritten(self._library, entry)
        return Member(name, entry.description, problem and f"{name} {problem}.")
