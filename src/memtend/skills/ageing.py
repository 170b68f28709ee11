"""Tell which skills age, and how long each has gone unused."""

from datetime import UTC, datetime
from typing import Any

from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import PLAIN
from memtend.skills.library import Library
from memtend.store.counters import may_age, time_in

_EARLIEST_YEAR = 2000
"""An earlier time is a placeholder, or a count of milliseconds that happens to read as a date."""


def is_ours(library: Library, entry: Entry) -> bool:
    """Tell whether it is the owner's or the agent's, and in the host's own folder."""
    return library.is_local(entry) and not library.host_library.installer(entry.name, entry.folder)


def ages(library: Library, entry: Entry) -> bool:
    """Tell whether it is the sweep's to age: the agent's own, or handed over by the owner."""
    return may_age(library.record(entry)) and is_ours(library, entry)


def last_use(entry: Entry, record: dict[str, Any]) -> datetime | None:
    """Find a skill's last use. None if a time cannot be read, as that one may be the latest.

    Patching a skill is not using it, and nor is looking at one that is meant to be run.
    """
    fields = ["created_at", "last_used_at", "restored_at"]
    if entry.kind == PLAIN:
        fields.append("last_viewed_at")
    written = [time_in(record, field) for field in fields if record.get(field) is not None]
    times = [time for time in written if time and time.year >= _EARLIEST_YEAR]
    if len(times) < len(written):
        return None
    return max(times) if times else datetime.fromtimestamp(entry.path.lstat().st_mtime, UTC)
