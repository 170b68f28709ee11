"""Show the owner the skill library: how long each skill has left, and what it holds."""

import math
from datetime import datetime, timedelta

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.review.history import read_history
from memtend.skills.discover import search_library
from memtend.skills.incidents import open_incident
from memtend.skills.library import Library, Problem, Skill
from memtend.skills.reading import assets_of
from memtend.skills.settings import read_policy
from memtend.skills.sweep import last_uses
from memtend.store.ledger import Event

_LISTED = 200


class Shelved(Record, frozen=True):
    skill: Skill
    days_until_stale: int | None
    """0 if the next sweep would do it. None for a skill that does not age."""
    days_until_archived: int | None
    is_failing: bool
    """Its last run failed, and it has not changed since."""


class Opened(Record, frozen=True):
    shelved: Shelved
    text: str | None
    """Its SKILL.md. None for a new skill that still waits."""
    assets: tuple[str, ...]
    history: tuple[Event, ...]
    problems: tuple[Problem, ...]


class SkillReport:
    """One look at the library. It counts no view."""

    def __init__(self, host: Host, now: datetime) -> None:
        self._library = library = Library(host)
        self.warnings = library.warnings
        self.problems = list(library.problems())
        self._entries = {entry.name: entry for entry in (*library.entries, *library.drafts)}
        days = self._days_left(now)
        self.skills: dict[str, Shelved] = {}
        for name, entry in sorted(self._entries.items()):
            skill, (stale, archived) = library.skill(entry), days.get(name, (None, None))
            is_failing = bool(skill.error_count and open_incident(library, entry))
            self.skills[name] = Shelved(skill, stale, archived, is_failing)

    def search(self, query: str, limit: int) -> list[Shelved]:
        """Find skills, the best first, each with a snippet."""
        hits = search_library(self._library, query, limit, everything=True).skills
        return [replace(self.skills[hit.name], skill=hit) for hit in hits]

    def open(self, name: str) -> Opened:
        entry = self._entries.get(name) or self._library.find(name)
        shelved = self.skills[entry.name]
        path, names = shelved.skill.path, {*self._library.names(entry), self._library.place(entry)}
        events = read_history(self._library.host).events
        return Opened(
            shelved,
            entry.read() if path and entry.digest else None,
            tuple(sorted(assets_of(entry))[:_LISTED]) if path else (),
            tuple(event for event in events if event.target in names)[:_LISTED],
            tuple(problem for problem in self.problems if problem.path == path),
        )

    def _days_left(self, now: datetime) -> dict[str, tuple[int, int]]:
        try:
            policy = read_policy(self._library.config)
            uses = last_uses(self._library) if policy.is_enabled else {}
        except MemtendError as error:
            self.warnings.append(f"No skill ages for now. {error.message}")
            return {}

        def days(used: datetime, span: timedelta) -> int:
            return max(0, math.ceil((span - (now - used)) / timedelta(days=1)))

        return {
            name: (days(used, policy.stale_after), days(used, policy.archive_after))
            for name, used in uses.items()
        }
