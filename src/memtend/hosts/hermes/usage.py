"""skills/.usage.json: Hermes's counters, pins and author marks. A damaged one is never replaced."""

import json
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.text import decode
from memtend.hosts.host import Host
from memtend.store.draft import Draft

Usage = dict[str, dict[str, Any]]


class _Drafted(NamedTuple):
    """The counters as a draft last wrote them."""

    event: int
    at_start: Usage | None
    """As that event found them. None in the first event that writes them."""
    now: Usage


def usage_path(host: Host) -> Path:
    return host.skills / ".usage.json"


def read_usage(draft: Draft) -> Usage:
    """Give the counters. To change a record, replace it: its fields are shared."""
    path = usage_path(draft.host)
    drafted: _Drafted | None = draft.parsed.get(path)
    return dict(drafted.now) if drafted else parse_usage(draft.read(path), path)


def parse_usage(data: bytes | None, path: Path) -> Usage:
    try:
        usage = {} if data is None else json.loads(decode(data, path))
    except (ValueError, RecursionError, MemtendError):
        usage = None
    if not isinstance(usage, dict) or not all(isinstance(r, dict) for r in usage.values()):
        raise MemtendError(
            "ERR_STORAGE", f"{path} is damaged.", "Mend it, or restore it from a backup."
        )
    return usage


def write_usage(draft: Draft, usage: Usage) -> None:
    """Write them. In a batch, each event after the first keeps only the records that it changed."""
    path, event, now = usage_path(draft.host), len(draft.events), dict(usage)
    drafted: _Drafted | None = draft.parsed.get(path)
    start = drafted and (drafted.at_start if drafted.event == event else drafted.now)
    if start is None:
        draft.write(path, encode_usage(now))
    else:
        changed = [name for name, record in now.items() if start.get(name) is not record]
        changed += start.keys() - now.keys()
        before, after = ({n: side[n] for n in changed if n in side} for side in (start, now))
        draft.write_part(path, encode_usage(before), encode_usage(after), lambda: encode_usage(now))
    draft.parsed[path] = _Drafted(event, start, now)


def encode_usage(usage: Usage) -> bytes:
    try:
        text = msgspec.json.format(json.dumps(usage, sort_keys=True, ensure_ascii=False), indent=2)
    except ValueError:  # NaN, or a name that is not text; this way is several times slower
        text = json.dumps(usage, indent=2, sort_keys=True, ensure_ascii=False)
    return text.encode(errors="backslashreplace")


def key_of(usage: Usage, names: list[str]) -> str:
    """Hermes files a record under the front matter's name, or for some writes the folder's."""
    return next((name for name in names if name in usage), names[0])


def bumped(record: dict[str, Any], counter: str, time: str) -> dict[str, Any]:
    return record | {counter: count_in(record, counter) + 1, time: clock.now().isoformat()}


def as_patched(record: dict[str, Any]) -> dict[str, Any]:
    """A newer Hermes also tells by the generation whether a skill was used since its last edit."""
    generation = {"patch_generation": count_in(record, "patch_generation") + 1}
    return bumped(record, "patch_count", "last_patched_at") | generation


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


def new_record() -> dict[str, Any]:
    unset = ("created_by", "last_used_at", "last_viewed_at", "last_patched_at", "archived_at")
    return {
        **dict.fromkeys(unset),
        **dict.fromkeys(("use_count", "view_count", "patch_count"), 0),
        "created_at": clock.now().isoformat(),
        "state": "active",
        "pinned": False,
    }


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
