"""Store drift watch's baseline, and what was accepted where an event wrote over drift.

Only an undo asks for the latter. It is filed apart, as the baseline is read at every write and must
not grow with history.
"""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path

import msgspec

from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.store.ledger import Bookmark


class Overwrite(Record, frozen=True):
    files: dict[str, tuple[str | None, str | None]] = msgspec.field(default_factory=dict)
    """The accepted hash before and after the event, where those are not the file's own."""
    entries: dict[str, str | None] = msgspec.field(default_factory=dict)
    """Each unaccepted entry that it took out, with the accepted one that it was an edit of."""


class _Shard(Record, frozen=True):
    events: dict[str, Overwrite]


def read_overwrite(host: Host, event_id: str) -> Overwrite:
    return _read_shard(_shard_path(host, event_id)).get(event_id) or Overwrite()


def save_overwrites(host: Host, overwrites: Mapping[str, Overwrite]) -> None:
    shards: defaultdict[Path, dict[str, Overwrite]] = defaultdict(dict)
    for event_id, overwrite in overwrites.items():
        shards[_shard_path(host, event_id)][event_id] = overwrite
    for path, events in shards.items():
        save_record(path, _Shard(_read_shard(path) | events))


def _read_shard(path: Path) -> dict[str, Overwrite]:
    shard = load_record(path, _Shard)
    return shard.events if shard else {}


def _shard_path(host: Host, event_id: str) -> Path:
    return host.state / "overwrites" / f"{digest(event_id)[:2]}.json"


class Sighting(Record, frozen=True, omit_defaults=True):
    store: str
    index: int
    at: datetime
    path: str | None = None
    """The stored path of the file, if that may be no document."""


class Reversal(Record, frozen=True):
    """An undo's event, with the hashes of the text that it undid and of the one before that."""

    event: str
    undone: str
    earlier: str | None


class Baseline(Record, frozen=True):
    memory: dict[str, list[str]]
    """The hashes of each file's title and entries."""
    skills: dict[str, str]
    """The hash of each file, by its stored path."""
    ledger_size: int
    """The events up to this byte are included."""
    sighted: dict[str, Sighting]
    """Each entry that we saw and no event took out, so that recall finds one that vanished."""
    since: dict[str, datetime]
    """When each drift that still waits was first noticed."""
    overwritten: dict[str, str | None]
    """By path and hash, what is accepted in place of a text that was archived unaccepted.

    Earlier releases also kept here what is now in `overwrites` and `reversals`.
    """
    reverts: list[str]
    """Events that only moved between the baseline and a drift, and so never change it."""
    archived: list[str] = msgspec.field(default_factory=list)
    """The hash of each SKILL.md that was accepted when it was archived or left the watch."""
    create_dir: str | None = None
    """The stored path of the folder that is watched beside skills/."""
    inherited: list[str] = msgspec.field(default_factory=list)
    """Runnable skills that it held when the watch began. They wait, but no revert deletes them."""
    notes: dict[str, str] | None = None
    """The hash of each topic note, by its stored path. None until they are first looked at."""
    modes: dict[str, int] = msgspec.field(default_factory=dict)
    """Of the accepted files, and the folders around them."""
    copied: dict[str, tuple[str, int]] = msgspec.field(default_factory=dict)
    """The hash and size that each drifted file had when it was last copied."""
    is_slim: bool = False
    """False if `sighted` is an earlier release's, which holds every entry ever seen."""
    bookmark: Bookmark | None = None
    """Finds the place of `ledger_size` again, should the ledger be merged or cut."""
    overwrites: dict[str, Overwrite] = msgspec.field(default_factory=dict)
    """Of the events included since it was stored, by their id. Saving files them elsewhere."""
    reversals: dict[str, list[Reversal]] = msgspec.field(default_factory=dict)
    """By path, each undone change that an older text may bring back with it."""
    touched: dict[str, str | None] = msgspec.field(default_factory=dict)
    """The earlier hash of each note or document that changed while any waited, to tell a move."""
    other_roots: list[str] = msgspec.field(default_factory=list)
    """The stored path of each further folder of the owner's skills. One that goes stays listed."""

    @property
    def skill_roots(self) -> list[str]:
        """The stored path of each watched folder of skills."""
        return ["skills", *filter(None, [self.create_dir]), *self.other_roots]

    @property
    def files(self) -> dict[str, str]:
        return self.skills | (self.notes or {})
