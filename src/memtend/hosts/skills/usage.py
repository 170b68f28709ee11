"""Read and update a skill's usage record: its counters, pin, author mark and state.

The fields are those of our JSON. A host's `UsageFile` stores them, and keeps any others.
"""

from datetime import datetime
from typing import Any

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.hosts.library import Usage

ARCHIVED_FROM = "archived_from"
"""The folder, seen from skills/, that a restore goes back to."""
_DELETED_AT = "deleted_at"
_PREDECESSOR = "predecessor"


def new_record() -> dict[str, Any]:
    unset = ("created_by", "last_used_at", "last_viewed_at", "last_patched_at", "archived_at")
    return {
        **dict.fromkeys(unset),
        **dict.fromkeys(("use_count", "view_count", "patch_count"), 0),
        "created_at": clock.now().isoformat(),
        "state": "active",
        "pinned": False,
    }


def key_of(usage: Usage, names: list[str]) -> str:
    """Choose the name that a skill's record is under: its front matter's, or its folder's."""
    return next((name for name in names if name in usage), names[0])


def count_in(record: dict[str, Any], counter: str) -> int:
    value = record.get(counter)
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
            ours = (key for key, value in new.items() if usage[name].get(key) == value)
            usage[name] = usage[name] | {k: defaults.get(k) for k in ours if k != "created_at"}
    return usage
