"""Read and update the usage records of skills: counters, pins, author marks and states.

The fields are those of our JSON. A host's `UsageFile` stores them, and keeps any others. A host
that has none has none written.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import make_folder, read_bytes, write_atomically
from memtend.hosts.host import Host
from memtend.hosts.library import Usage
from memtend.store.draft import Draft
from memtend.store.writer import exclusive

ARCHIVED_FROM = "archived_from"
"""The folder, seen from skills/, that a restore goes back to."""
HANDED_OVER = "handed_over"
"""True if the owner lets the sweep age a skill that is not marked as the agent's."""
_COUNTS = ("use_count", "view_count", "patch_count")
_DELETED_AT = "deleted_at"
_PREDECESSOR = "predecessor"


def new_record() -> dict[str, Any]:
    unset = ("created_by", "last_used_at", "last_viewed_at", "last_patched_at", "archived_at")
    return {
        **dict.fromkeys(unset),
        **dict.fromkeys(_COUNTS, 0),
        "created_at": clock.now().isoformat(),
        "state": "active",
        "pinned": False,
    }


def key_of(usage: Usage, names: list[str]) -> str:
    """Choose the name that a skill's record is under: its front matter's, or its folder's."""
    return next(filter(usage.__contains__, names), names[0])


def count_in(record: dict[str, Any], counter: str) -> int:
    value = record.get(counter, 0)
    if type(value) is int:
        return value
    digits = str(value).removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 20 else 0


def time_in(record: dict[str, Any], field: str) -> datetime | None:
    try:
        return clock.parse_time(record[field]) if isinstance(record.get(field), str) else None
    except MemtendError:
        return None


def bumped(record: dict[str, Any], counter: str, time: str) -> dict[str, Any]:
    return record | {counter: count_in(record, counter) + 1, time: clock.now().isoformat()}


def as_patched(record: dict[str, Any]) -> dict[str, Any]:
    """Count a patch. The generation lets a host tell whether the skill was used since."""
    generation = {"patch_generation": count_in(record, "patch_generation") + 1}
    return bumped(record, "patch_count", "last_patched_at") | generation


def as_archived(record: dict[str, Any], place: str, *, is_deleted: bool) -> dict[str, Any]:
    now = clock.now().isoformat()
    marks = {_DELETED_AT: now} if is_deleted else {}
    return record | {"state": "archived", "archived_at": now, ARCHIVED_FROM: place, **marks}


def as_restored(record: dict[str, Any]) -> dict[str, Any]:
    now = clock.now().isoformat()
    kept = {key: value for key, value in record.items() if key not in (ARCHIVED_FROM, _DELETED_AT)}
    # A host's own curator knows no restored_at, and would archive it again but for the view.
    return kept | {
        "state": "active",
        "archived_at": None,
        "restored_at": now,
        "last_viewed_at": now,
    }


def as_successor(record: dict[str, Any]) -> dict[str, Any]:
    """Make the record of a new skill that takes a used name. It keeps an archived skill's."""
    kept = {_PREDECESSOR: record} if record.get("state") == "archived" else {}
    return new_record() | {"pinned": record.get("pinned", False), **kept}


def is_agents(record: dict[str, Any]) -> bool:
    return record.get("created_by") == "agent" or record.get("agent_created") is True


def may_age(record: dict[str, Any]) -> bool:
    return is_agents(record) or record.get(HANDED_OVER) is True


def as_heir(record: dict[str, Any], absorbed: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Add the counters of absorbed skills to the heir's. Their failures stay with their text.

    An empty record is that of an owner's skill, so mark a new heir as the agent's: it stays so
    only if every member was.
    """
    members = [record, *absorbed]
    heir = new_record() | record | {"state": "active"}
    heir |= {count: sum(count_in(member, count) for member in members) for count in _COUNTS}
    heir["pinned"] = any(member.get("pinned") for member in members)
    for field in ("created_at", "last_used_at", "last_viewed_at", "last_patched_at", "restored_at"):
        written = [member for member in members if member.get(field) is not None]
        times = {time: m[field] for m in written if (time := time_in(m, field))}
        unreadable = [m[field] for m in written if not time_in(m, field)]
        if field == "created_at" and times:
            heir[field] = times[min(times)]
        elif written:  # a time that cannot be read may be the latest
            heir[field] = unreadable[0] if unreadable else times[max(times)]
    if not all(map(is_agents, members)):
        if is_agents(heir):
            heir |= dict.fromkeys(heir.keys() & {"created_by", "agent_created"})
        if (is_handed_over := all(map(may_age, members))) or HANDED_OVER in heir:
            heir[HANDED_OVER] = is_handed_over
    return heir


def predecessor(record: dict[str, Any]) -> dict[str, Any] | None:
    earlier = record.get(_PREDECESSOR)
    return earlier if isinstance(earlier, dict) else None


def was_deleted(record: dict[str, Any]) -> bool:
    """Tell whether it was archived on request and not by age. Only a restore undoes that."""
    return bool(record.get(_DELETED_AT)) and record[_DELETED_AT] == record.get("archived_at")


def reverse_usage(current: Usage, before: Usage, after: Usage) -> Usage:
    """Take back what changed from `before` to `after`, and keep all that was counted since."""
    usage = dict(current)
    for name in before.keys() | after.keys():
        old, new = before.get(name), after.get(name)
        if usage.get(name) == new:
            usage.pop(name, None)
            usage.update({} if old is None else {name: old})
        elif new is not None and name in usage:
            defaults = old or new_record()
            record = usage[name]
            ours = [key for key, value in new.items() if record.get(key) == value]
            usage[name] = record | {k: defaults.get(k) for k in ours if old or k != "created_at"}
            for key in _COUNTS:
                added = count_in(new, key) - count_in(defaults, key)
                if key not in ours and 0 < added <= count_in(record, key):
                    usage[name][key] = count_in(record, key) - added
    return usage


class _Drafted(NamedTuple):
    """The counters as a draft last wrote them."""

    event: int
    at_start: Usage | None
    """As that event found them. None in the first event that writes them."""
    now: Usage


def read_usage(draft: Draft) -> Usage:
    """Give the counters. To change a record, replace it: its fields are shared."""
    if (file := draft.host.library.usage_file) is None:
        return {}
    drafted: _Drafted | None = draft.parsed.get(file.path)
    return dict(drafted.now) if drafted else file.parse(draft.read(file.path))


def write_usage(draft: Draft, usage: Usage) -> None:
    """Write them. In a batch, each event after the first keeps only the records that it changed."""
    if (file := draft.host.library.usage_file) is None:
        return
    path, event, now = file.path, len(draft.events), dict(usage)
    drafted: _Drafted | None = draft.parsed.get(path)
    start = None
    if drafted:
        start = drafted.at_start if drafted.event == event else drafted.now
    if start is None:
        draft.write(path, file.encode(now))
    else:
        changed = [name for name, record in now.items() if start.get(name) is not record]
        changed += start.keys() - now.keys()
        before, after = ({n: side[n] for n in changed if n in side} for side in (start, now))
        draft.write_part(path, file.encode(before), file.encode(after), lambda: file.encode(now))
    draft.parsed[path] = _Drafted(event, start, now)


def count(
    host: Host, names: list[str], update: Callable[[dict[str, Any]], dict[str, Any]]
) -> list[str]:
    """Update one record under the lock, outside the ledger. A failure is only a warning."""
    if (file := host.library.usage_file) is None:
        return []
    try:
        make_folder(file.path.parent)  # or the usage file would go unlocked
        with exclusive(host):
            usage = file.parse(read_bytes(file.path, limits.STATE_FILE_BYTES))
            key = key_of(usage, names)
            usage[key] = update(usage.get(key) or new_record())
            write_atomically(file.path, file.encode(usage))
    except (MemtendError, OSError) as error:
        return [f"{error} It was left alone, so this is not counted in it."]
    return []
