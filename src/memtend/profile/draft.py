"""Changes to a profile that are not on disk yet. Nothing here writes."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memtend.core import clock, limits
from memtend.core.files import PRIVATE_FILE, mode_of, read_bytes
from memtend.core.records import Record, decode_record, encode_record, new_id
from memtend.core.text import digest
from memtend.judge.secrets import purge_needles
from memtend.profile.copies import copy_path, stored_copy
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.ledger import Event
from memtend.profile.memory_file import MemoryFile, parse_memory

_SHARED = ("profile", "_disk")


class FileChange(Record, frozen=True):
    """A file's mode, and its hash on each side: None where the file does not exist."""

    path: str
    before: str | None
    after: str | None
    mode: int


class Manifest(Record, frozen=True):
    files: tuple[FileChange, ...] = ()
    is_witnessed: bool = False
    """Someone else made these changes, and the event only records them."""
    is_landed: bool = False
    """Hermes made these changes. Unlike witnessed ones, an undo takes them back."""
    is_unaccepted: bool = False
    """They are to a runnable skill, and recording them approves nothing."""


def read_manifest(profile: Profile, event: Event) -> Manifest:
    data = stored_copy(profile, event.manifest) if event.manifest else None
    if data is None:
        return Manifest()
    return decode_record(data, Manifest, copy_path(profile, str(event.manifest)))


@dataclass
class Draft:
    """An overlay on the profile: reads see earlier writes, and `record` makes them an event."""

    profile: Profile
    approval: str = field(default_factory=new_id)
    events: list[Event] = field(default_factory=list)
    manifests: list[Manifest] = field(default_factory=list)
    copies: dict[str, bytes] = field(default_factory=dict)
    needles: set[str] = field(default_factory=set)
    """What to purge from our own files once the change has landed."""
    emptied: dict[str, str] = field(default_factory=dict)
    """Folders to remove if they end up empty, each with the root that stays."""
    written: dict[Path, bytes | None] = field(default_factory=dict)
    _unrecorded: dict[Path, FileChange] = field(default_factory=dict)
    _disk: dict[Path, bytes | None] = field(default_factory=dict)

    def read(self, path: Path, limit: int = limits.STATE_FILE_BYTES) -> bytes | None:
        if path in self.written:
            return self.written[path]
        if path not in self._disk:
            self._disk[path] = read_bytes(path, limit)
        return self._disk[path]

    def exists(self, path: Path) -> bool:
        is_known = path in self.written or path in self._disk
        return self.read(path) is not None if is_known else path.exists()

    def write(self, path: Path, data: bytes | None, mode: int = PRIVATE_FILE) -> None:
        """Replace a file, or with None delete it. `mode` is for a file that is new."""
        earlier = self._unrecorded.get(path)
        before = earlier.before if earlier else self.keep(self.read(path))
        self.written[path] = data
        name, mode = self.profile.name_of(path), mode_of(path) or mode
        self._unrecorded[path] = FileChange(name, before, self.keep(data), mode)

    def fork(self) -> "Draft":
        """A copy to try something on. `adopt` takes over what was done to it."""
        fields = {
            name: copy.copy(value) for name, value in vars(self).items() if name not in _SHARED
        }
        return Draft(**fields, profile=self.profile, _disk=self._disk)

    def adopt(self, fork: "Draft") -> None:
        vars(self).update(vars(fork))

    def read_memory(self, store: Store) -> MemoryFile:
        path = self.profile.memory_path(store)
        return parse_memory(self.read(path, limits.MEMORY_FILE_BYTES), path)

    def write_memory(self, store: Store, memory: MemoryFile) -> None:
        self.write(self.profile.memory_path(store), memory.data)

    def keep(self, content: str | bytes | None) -> str | None:
        """Keep a copy for undo and recall, and give its hash."""
        if content is None:
            return None
        data = content.encode() if isinstance(content, str) else content
        key = digest(data)
        self.copies[key] = data
        return key

    def purge_secrets_of(self, text: str, known: Iterable[str] = (), keeping: str = "") -> None:
        self.needles.update(n for n in purge_needles(text, known) if n not in keeping)

    def remove_if_empty(self, folder: Path, root: Path) -> None:
        self.emptied[self.profile.name_of(folder)] = self.profile.name_of(root)

    def record(
        self, action: str, target: str, witnessed: Sequence[FileChange] | None = None, **fields: Any
    ) -> None:
        """Close the writes since the last event into a new one, with any more of its `fields`."""
        stores: dict[str, Path] = {store: self.profile.memory_path(store) for store in STORES}
        changes = tuple(self._unrecorded.values() if witnessed is None else witnessed)
        main = (
            self._unrecorded.get(stores[target]) if target in stores else next(iter(changes), None)
        )
        manifest = fields.pop("manifest", Manifest(changes, is_witnessed=witnessed is not None))
        event = Event(
            id=new_id(),
            at=clock.now(),
            action=action,
            target=target,
            approval=self.approval,
            before=main.before if main else None,
            after=main.after if main else None,
            entries=tuple(fields.pop("entries", ())),
            manifest=self.keep(encode_record(manifest)),
            **fields,
        )
        self._unrecorded = {}
        self.events.append(event)
        self.manifests.append(manifest)

    def record_landed(self, action: str, target: str, manifest: Manifest, **fields: Any) -> None:
        """An event for changes that are on disk already."""
        self._unrecorded = {self.profile.home / change.path: change for change in manifest.files}
        self.record(action, target, manifest=manifest, **fields)

    def net_changes(self) -> list[FileChange]:
        """Each recorded file's change from first to last, in the order of first writing."""
        net: dict[str, FileChange] = {}
        for manifest in self.manifests:
            for change in () if manifest.is_witnessed or manifest.is_landed else manifest.files:
                first = net.get(change.path, change)
                net[change.path] = FileChange(change.path, first.before, change.after, change.mode)
        return [change for change in net.values() if change.before != change.after]
