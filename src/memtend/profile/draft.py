"""Changes to a profile that are not on disk yet. Nothing here writes."""

import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from memtend.core import clock, limits
from memtend.core.files import PRIVATE_FILE, read_bytes
from memtend.core.records import Record, encode_record, new_id
from memtend.core.text import digest
from memtend.judge.secrets import purge_needles
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.ledger import EntryChange, Event
from memtend.profile.memory_file import MemoryFile, parse_memory


class FileChange(Record, frozen=True):
    """A file's mode, and its hash on each side: None where the file does not exist."""

    path: str
    before: str | None
    after: str | None
    mode: int


class Manifest(Record, frozen=True):
    files: tuple[FileChange, ...]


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
    _content: dict[Path, bytes | None] = field(default_factory=dict)
    _unrecorded: dict[Path, FileChange] = field(default_factory=dict)

    def read(self, path: Path, limit: int = limits.STATE_FILE_BYTES) -> bytes | None:
        if path not in self._content:
            self._content[path] = read_bytes(path, limit)
        return self._content[path]

    def write(self, path: Path, data: bytes | None, mode: int = PRIVATE_FILE) -> None:
        """Replace a file, or with None delete it. `mode` is for a file that is new."""
        earlier = self._unrecorded.get(path)
        before = earlier.before if earlier else self.keep(self.read(path))
        if path.exists():
            mode = stat.S_IMODE(path.stat().st_mode)
        self._content[path] = data
        self._unrecorded[path] = FileChange(
            self.profile.name_of(path), before, self.keep(data), mode
        )

    def read_memory(self, store: Store) -> MemoryFile:
        path = self.profile.memory_path(store)
        return parse_memory(self.read(path, limits.MEMORY_FILE_BYTES), path)

    def write_memory(self, store: Store, memory: MemoryFile) -> None:
        self.write(self.profile.memory_path(store), memory.text.encode())

    def keep(self, content: str | bytes | None) -> str | None:
        """Keep a copy for undo and recall, and give its hash."""
        if content is None:
            return None
        data = content.encode() if isinstance(content, str) else content
        key = digest(data)
        self.copies[key] = data
        return key

    def purge_secrets_of(self, text: str, known: Iterable[str] = ()) -> None:
        self.needles.update(purge_needles(text, known))

    def record(
        self,
        action: str,
        target: str,
        *,
        entries: Sequence[EntryChange] = (),
        proposal: str | None = None,
        undoes: str | None = None,
    ) -> Event:
        """Close the writes since the last event into a new one."""
        stores = {store: self.profile.memory_path(store) for store in STORES}
        main = self._unrecorded.get(stores[target]) if target in stores else None
        manifest = Manifest(tuple(self._unrecorded.values()))
        event = Event(
            id=new_id(),
            at=clock.now(),
            action=action,
            target=target,
            approval=self.approval,
            proposal=proposal,
            before=main.before if main else None,
            after=main.after if main else None,
            entries=tuple(entries),
            manifest=self.keep(encode_record(manifest)),
            undoes=undoes,
        )
        self._unrecorded = {}
        self.events.append(event)
        self.manifests.append(manifest)
        return event

    def net_changes(self) -> list[FileChange]:
        """Each recorded file's change from first to last, in the order of first writing."""
        net: dict[str, FileChange] = {}
        for manifest in self.manifests:
            for change in manifest.files:
                first = net.get(change.path, change)
                net[change.path] = FileChange(change.path, first.before, change.after, change.mode)
        return [change for change in net.values() if change.before != change.after]
