"""What was accepted where an event wrote over drift. Only the event's undo asks for it.

It is filed apart from the baseline, which is read at every write and must not grow with history.
"""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import msgspec

from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host


class Overwrite(Record, frozen=True):
    files: dict[str, tuple[str | None, str | None]] = msgspec.field(default_factory=dict)
    """The accepted hash before and after the event, where those are not the file's own."""
    entries: dict[str, str | None] = msgspec.field(default_factory=dict)
    """Each unaccepted entry that it took out, with the accepted one that it was an edit of."""


class _Shard(Record, frozen=True):
    events: dict[str, Overwrite]


def read_overwrite(host: Host, event_id: str) -> Overwrite:
    return _read(_path(host, event_id)).get(event_id) or Overwrite()


def save_overwrites(host: Host, overwrites: Mapping[str, Overwrite]) -> None:
    shards: defaultdict[Path, dict[str, Overwrite]] = defaultdict(dict)
    for event_id, overwrite in overwrites.items():
        shards[_path(host, event_id)][event_id] = overwrite
    for path, events in shards.items():
        save_record(path, _Shard(_read(path) | events))


def _read(path: Path) -> dict[str, Overwrite]:
    shard = load_record(path, _Shard)
    return shard.events if shard else {}


def _path(host: Host, event_id: str) -> Path:
    return host.state / "overwrites" / f"{digest(event_id)[:2]}.json"
