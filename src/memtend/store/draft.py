"""Collect changes to a host's files that are not on disk yet. Nothing here writes."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, TEMPORARY_SUFFIX, mode_of, read_bytes
from memtend.core.records import Record, decode_record, encode_record, new_id
from memtend.core.text import digest
from memtend.hosts.contents import Contents
from memtend.hosts.host import Host
from memtend.store.copies import copy_path, stored_copy
from memtend.store.ledger import REQUEST, Event

_SHARED = ("host", "_disk")


class FileChange(Record, frozen=True, omit_defaults=True):
    """A file's mode, and its hash on each side: None where the file does not exist."""

    path: str
    before: str | None
    after: str | None
    mode: int
    mode_before: int | None = None
    """Only if the change gave the file another mode."""
    reverses: tuple[str | None, str | None] | None = None
    """In an undo, the two hashes of the undone change. Hand edits make them differ from ours."""
    is_part: bool = False
    """The two copies hold only the records that changed, and not the whole file."""


class FolderChange(Record, frozen=True):
    """A folder that was made or removed. Files alone do not tell its mode, or that it was empty."""

    path: str
    mode: int
    is_made: bool


class FolderMove(Record, frozen=True):
    """A folder that was renamed with all that it holds."""

    source: str
    target: str
    files: dict[str, tuple[str, int]]
    """The hash and mode of the files in it that drift watch follows. There may be no copies."""

    def as_changes(self) -> Iterator[FileChange]:
        for name, (key, mode) in self.files.items():
            yield FileChange(f"{self.target}/{name}", None, key, mode)
            yield FileChange(f"{self.source}/{name}", key, None, mode)


class Filed(Record, frozen=True):
    """A text that the owner approved into a note or the corpus."""

    path: str
    text: str
    """The hash of its copy."""
    form: Literal["file", "paragraph", "record"]
    commit: str | None = None
    """The corpus's commit that an undo takes back."""
    opening: str | None = None
    """The hash of a copy of the text that its note starts with."""
    pointer: str | None = None
    """The hash of a copy of the entry that leads to its note."""


class Manifest(Record, frozen=True):
    files: tuple[FileChange, ...] = ()
    is_witnessed: bool = False
    """Someone else made these changes, and the event only records them."""
    is_landed: bool = False
    """The agent made these changes. Unlike witnessed ones, an undo takes them back."""
    is_unaccepted: bool = False
    """They are to a runnable skill, and recording them approves nothing."""
    moves: tuple[FolderMove, ...] = ()
    folders: tuple[FolderChange, ...] = ()
    filed: tuple[Filed, ...] = ()

    @property
    def all_files(self) -> list[FileChange]:
        """Its changes, with each moved file as one that arrived and one that left."""
        return [*(change for move in self.moves for change in move.as_changes()), *self.files]


class Rename(NamedTuple):
    source: str
    target: str
    event: int
    """The number of its event in the draft."""
    is_on_disk: bool
    """False for a folder that only the draft holds."""


def read_manifest(host: Host, event: Event) -> Manifest:
    data = stored_copy(host, event.manifest) if event.manifest else None
    if data is None:
        return Manifest()
    return decode_record(data, Manifest, copy_path(host, str(event.manifest)))


@dataclass
class Draft:
    """An overlay on a host's files: reads see earlier writes, and `record` makes them an event."""

    host: Host
    approval: str = field(default_factory=new_id)
    events: list[Event] = field(default_factory=list)
    manifests: list[Manifest] = field(default_factory=list)
    copies: dict[str, bytes] = field(default_factory=dict)
    confirmed: dict[str, str] = field(default_factory=dict)
    """What the owner has confirmed as credentials, to be purged once the change has landed."""
    emptied: dict[str, str] = field(default_factory=dict)
    """Folders to remove if they end up empty, each with the root that stays."""
    written: dict[Path, bytes | None] = field(default_factory=dict)
    uncopied: dict[str, Path] = field(default_factory=dict)
    """Files to copy as the change lands, by their hash, so that no draft has to hold them."""
    renames: list[Rename] = field(default_factory=list)
    origins: dict[Path, Path | None] = field(default_factory=dict)
    """Where on disk each moved folder still is. None for the place that one has left."""
    parsed: dict[Path, Any] = field(default_factory=dict)
    """What the writer of a file has left for its next reader. The next write drops it."""
    _unmade: dict[Path, Callable[[], bytes]] = field(default_factory=dict)
    _unrecorded: dict[Path, FileChange] = field(default_factory=dict)
    _unrecorded_moves: list[FolderMove] = field(default_factory=list)
    _unrecorded_folders: list[FolderChange] = field(default_factory=list)
    _unrecorded_filed: list[Filed] = field(default_factory=list)
    _disk: dict[Path, bytes | None] = field(default_factory=dict)

    @property
    def has_unrecorded(self) -> bool:
        return bool(self._unrecorded or self._unrecorded_moves)

    def on_disk(self, path: Path) -> Path | None:
        """Find where a path is until the draft's moves have landed. None in a folder that left."""
        for folder in (path, *path.parents) if self.origins else ():
            if folder in self.origins:
                origin = self.origins[folder]
                return origin and origin / path.relative_to(folder)
        return path

    def read(self, path: Path, limit: int = limits.STATE_FILE_BYTES) -> bytes | None:
        if path in self._unmade:
            self.written[path] = self._unmade.pop(path)()
        if path in self.written:
            return self.written[path]
        if (real := self.on_disk(path)) is None:
            return None
        if real not in self._disk:
            self._disk[real] = read_bytes(real, limit)
        return self._disk[real]

    def exists(self, path: Path) -> bool:
        real = self.on_disk(path)
        if path in self.written or real is None or real in self._disk:
            return self.read(path) is not None
        return real.exists()

    def mode(self, path: Path) -> int | None:
        real = self.on_disk(path)
        return mode_of(real) if real else None

    def write(
        self,
        path: Path,
        data: bytes | None,
        mode: int = PRIVATE_FILE,
        *,
        sets_mode: bool = False,
        reverses: FileChange | None = None,
    ) -> None:
        """Replace a file, or with None delete it. Only `sets_mode` changes the mode that it has."""
        earlier, present = self._unrecorded.get(path), self.mode(path)
        before = earlier.before if earlier else self.keep(self.read(path))
        self.written[path] = data
        self.parsed.pop(path, None)
        mode = mode if sets_mode else present or mode
        self._unrecorded[path] = FileChange(
            self.host.name_of(path),
            before,
            self.keep(data),
            mode,
            mode_before=None if present == mode else present,
            reverses=(reverses.before, reverses.after) if reverses else None,
        )

    def write_part(
        self, path: Path, before: bytes, after: bytes, whole: Callable[[], bytes]
    ) -> None:
        """Change part of a file that an earlier event of this draft wrote, and this one has not.

        The file is put together only when it is read, so a long batch does not do so each time.
        """
        self._unmade[path] = whole
        name, mode = self.host.name_of(path), self.mode(path) or PRIVATE_FILE
        keys = self.keep(before), self.keep(after)
        self._unrecorded[path] = FileChange(name, *keys, mode, is_part=True)

    def delete_unread(self, path: Path, key: str) -> None:
        """Delete a file that is on disk with this hash, and that the draft has not written."""
        self.uncopied[key] = self.on_disk(path) or path
        self.written[path] = None
        mode = self.mode(path) or PRIVATE_FILE
        self._unrecorded[path] = FileChange(self.host.name_of(path), key, None, mode)

    def change_folder(self, folder: Path, mode: int, *, is_made: bool) -> None:
        """Have a folder with this mode, or remove it if it ends up empty."""
        self._unrecorded_folders.append(FolderChange(self.host.name_of(folder), mode, is_made))

    def note_filed(self, filed: Filed) -> None:
        self._unrecorded_filed.append(filed)

    def move(self, move: FolderMove) -> None:
        """Rename a folder, before its event writes in it. The target must hold no file by now."""
        source, target = self.host.home / move.source, self.host.home / move.target
        if self.origins.get(source) or self.origins.get(target):
            raise MemtendError(
                "ERR_STALE", f"{source} has to wait for another move.", "Run the command again."
            )
        if (occupant := self.on_disk(target)) and os.path.lexists(occupant):
            # Renames land first, so what the draft deletes there has to make way until then.
            aside = target.with_name(f".{new_id()}{TEMPORARY_SUFFIX}")
            self._rename(move.target, self.host.name_of(aside))
        self._rename(move.source, move.target)
        self.record_move(move)

    def record_move(self, move: FolderMove) -> None:
        """Add a move to the next event. Called alone, it is for one that was made by hand."""
        self._unrecorded_moves.append(move)

    def _rename(self, source: str, target: str) -> None:
        home, name_of = self.host.home, self.host.name_of
        origin = self.on_disk(home / source)
        is_on_disk = origin is not None and origin.exists()
        self.renames.append(Rename(source, target, len(self.events), is_on_disk))
        self.origins[home / source] = None
        self.origins[home / target] = origin if is_on_disk else None
        places = {source: target}
        inside = tuple(f"{home / folder}{os.sep}" for folder in (source, target))
        if touched := {path for path in self.written if str(path).startswith(inside)}:
            moved = {
                home / _moved(name_of(path), places): self.written[path]
                for path in touched
                if path.is_relative_to(home / source)
            }
            self.written = {p: data for p, data in self.written.items() if p not in touched} | moved
        for folder in [name for name in self.emptied if name.startswith(f"{source}/")]:
            del self.emptied[folder]
            self.emptied[_moved(folder, places)] = target

    def fork(self) -> "Draft":
        """Make a copy to try something on. `adopt` takes over what was done to it."""
        fields: dict[str, Any] = {
            name: value if isinstance(value, str) else value.copy()
            for name, value in vars(self).items()
            if name not in _SHARED
        }
        return Draft(**fields, host=self.host, _disk=self._disk)

    def adopt(self, fork: "Draft") -> None:
        vars(self).update(vars(fork))

    def read_memory(self, store: str) -> Contents:
        path = self.host.documents[store].path
        return self.host.parse(store, self.read(path, limits.MEMORY_FILE_BYTES))

    def write_memory(self, store: str, memory: Contents) -> None:
        self.write(self.host.documents[store].path, memory.data)

    def keep(self, content: str | bytes | None) -> str | None:
        """Keep a copy for undo and recall, and give its hash."""
        if content is None:
            return None
        data = content.encode() if isinstance(content, str) else content
        key = digest(data)
        self.copies[key] = data
        return key

    def remove_if_empty(self, folder: Path, root: Path) -> None:
        self.emptied[self.host.name_of(folder)] = self.host.name_of(root)

    def record(
        self, action: str, target: str, witnessed: Sequence[FileChange] | None = None, **fields: Any
    ) -> None:
        """Close the writes since the last event into a new one, with any more of its `fields`."""
        # An approval lands what the agent itself wrote, and an undo takes back what is there.
        is_ours = not any(map(fields.get, ("pending", "undoes", "manifest")))
        if is_ours and self._request_instead():
            action, fields = REQUEST, {}
        changes = tuple(self._unrecorded.values() if witnessed is None else witnessed)
        document = self.host.documents.get(target)
        main = self._unrecorded.get(document.path) if document else next(iter(changes), None)
        moves, folders = tuple(self._unrecorded_moves), tuple(self._unrecorded_folders)
        manifest = fields.pop("manifest", None) or Manifest(
            changes,
            is_witnessed=witnessed is not None,
            moves=moves,
            folders=folders,
            filed=tuple(self._unrecorded_filed),
        )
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
        self._unrecorded, self._unrecorded_moves, self._unrecorded_folders = {}, [], []
        self._unrecorded_filed = []
        self.events.append(event)
        self.manifests.append(manifest)

    def _request_instead(self) -> bool:
        """Put one request in the place of the writes to files that the agent regenerates."""
        if (requests := self.host.requests) is None:
            return False
        from memtend.store.requests import wishes_for

        wishes = []
        for path, change in list(self._unrecorded.items()):
            if requests.covers(change.path):
                before = self.copies[change.before] if change.before else None
                wishes += wishes_for(self.host, change.path, before, self.written[path])
                self.written[path] = before
                del self._unrecorded[path]
        if wishes:
            self._unrecorded_filed = [
                f for f in self._unrecorded_filed if not requests.covers(f.path)
            ]
            self.write(*requests.note(wishes))
        return bool(wishes)

    def record_landed(self, action: str, target: str, manifest: Manifest, **fields: Any) -> None:
        """Add an event for changes that are on disk already."""
        self._unrecorded = {self.host.home / change.path: change for change in manifest.files}
        self.record(action, target, manifest=manifest, **fields)

    def as_landing(self) -> list[Manifest]:
        """Give each event's manifest, with the paths as they are once all the renames are made."""
        places: dict[str, str] = {}
        renames, landing = list(self.renames), []
        for number, manifest in reversed(list(enumerate(self.manifests))):
            while renames and renames[-1].event > number:
                rename = renames.pop()
                places[rename.source] = _moved(rename.target, places)
                places.pop(rename.target, None)
            files = tuple(replace(f, path=_moved(f.path, places)) for f in manifest.files)
            folders = tuple(replace(f, path=_moved(f.path, places)) for f in manifest.folders)
            landing.append(replace(manifest, files=files, folders=folders))
        return landing[::-1]

    def net_changes(self) -> list[FileChange]:
        """List each recorded file's change from first to last, in the order of first writing."""
        net: dict[str, FileChange] = {}
        for manifest in self.as_landing():
            for change in () if manifest.is_witnessed or manifest.is_landed else manifest.files:
                net[change.path] = replace(change, before=net.get(change.path, change).before)
        for name in (name for name, change in net.items() if change.is_part):
            whole = self.keep(self.read(self.host.home / name))
            net[name] = replace(net[name], after=whole, is_part=False)
        return [change for change in net.values() if change.before != change.after]


def _moved(name: str, places: Mapping[str, str]) -> str:
    """Give the stored path after the folders in `places` have gone to theirs."""
    folder = name
    while places and folder:
        if folder in places:
            return places[folder] + name.removeprefix(folder)
        folder = folder.rpartition("/")[0]
    return name
