"""The records of one commit, and the look-ups that checks need."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from msgspec.structs import replace

from memtend.corpus import paths
from memtend.corpus.git import REGULAR, Commit, File
from memtend.corpus.memory import Memory

Changes = Mapping[str, Memory | None]
"""None where a path is vacated."""

Keys = Callable[[Memory], Iterable[str]]
"""Gives the keys by which a record is looked up."""


class Version:
    def __init__(
        self, sha: str, files: dict[str, File], memories: dict[str, Memory], skipped: dict[str, str]
    ) -> None:
        self.sha = sha
        self.files = files
        """Every tracked file, record or not."""
        self.memories = memories
        self.skipped = skipped
        """Why each file that should be a record is none."""
        self._lookups: dict[Keys, defaultdict[str, list[str]]] = {}

    def active(self) -> list[Memory]:
        return [memory for memory in self.memories.values() if not memory.archived]

    def broken(self) -> dict[str, str]:
        """Give the files that were skipped, and why, but for the README, which is no record."""
        return {path: why for path, why in self.skipped.items() if path != paths.README}

    def live(self, path: str) -> Memory | None:
        memory = self.memories.get(path)
        return None if memory is None or memory.archived else memory

    def lookup(self, keys: Keys, key: str | None) -> list[str]:
        """Give the paths of the records that have this key, in order."""
        return sorted(set(self._table(keys).get(key or "", ())))

    def shared(self, keys: Keys) -> list[str]:
        """Give the keys that several records have, in order."""
        return sorted(key for key, holders in self._table(keys).items() if len(holders) > 1)

    def with_hash(self, content_hash: str) -> list[str]:
        return self.lookup(_hash_if_active, content_hash)

    def with_frame(self, key: str | None) -> list[str]:
        return self.lookup(_frame_if_active, key)

    def linking_to(self, path: str, rel: str | None = None) -> list[str]:
        """Give the active records that link to this path."""
        holders = self.lookup(_targets_if_active, path)
        return [p for p in holders if rel is None or path in self.memories[p].targets(rel)]

    def archived_copies(self, path: str) -> list[str]:
        """Give the archive slots of the records that had this path, the newest last."""
        return sorted(self.lookup(_former_path, path), key=_slot_order)

    def is_blocked(self, path: str) -> bool:
        """Whether a file there would overwrite something, on a disk that ignores case too."""
        segments = path.split("/")
        parents = ("/".join(segments[:end]) for end in range(1, len(segments)))
        return path.lower() in self._names or any(parent in self.files for parent in parents)

    def commit_for(self, message: str, changes: Changes, origins: Mapping[str, str]) -> Commit:
        """Make a commit. `origins` says where a moved file came from, so that it keeps its mode."""
        files: dict[str, tuple[str, bytes] | None] = {}
        for path, memory in changes.items():
            was = self.files.get(origins.get(path, path))
            files[path] = (was.mode if was else REGULAR, memory.html.encode()) if memory else None
        return Commit(message, files)

    def advance(self, commit: Commit, changes: Changes) -> None:
        """Become the version that the commit makes. The caller sets `sha` once it is written."""
        algorithm = hashlib.sha1 if len(self.sha) == 40 else hashlib.sha256
        names = self._names  # one that is vacated stays blocked, so that a branch can be replayed
        for path, memory in changes.items():
            self.files.pop(path, None)
            if old := self.memories.pop(path, None):
                for keys, table in self._lookups.items():
                    for key in keys(old):
                        table[key].remove(path)
            if memory and isinstance(file := commit.files[path], tuple):
                mode, data = file
                blob = algorithm(b"blob %d\0%s" % (len(data), data)).hexdigest()
                self.files[path] = File(mode, blob)
                self.memories[path] = replace(memory, blob_sha=blob)
                names.add(path.lower())
                for keys, table in self._lookups.items():
                    for key in keys(memory):
                        table[key].append(path)

    def copy(self) -> "Version":
        return Version(self.sha, dict(self.files), dict(self.memories), dict(self.skipped))

    def _table(self, keys: Keys) -> Mapping[str, list[str]]:
        """Build the table from keys to paths on first use. `advance` keeps it up to date."""
        if keys not in self._lookups:
            table = defaultdict(list)
            for path, memory in self.memories.items():
                for key in keys(memory):
                    table[key].append(path)
            self._lookups[keys] = table
        return self._lookups[keys]

    @cached_property
    def _names(self) -> set[str]:
        names = set(map(str.lower, self.files))
        folders = (name[: name.index(".html/") + 5] for name in names if ".html/" in name)
        return names | set(folders)


def _hash_if_active(memory: Memory) -> Iterable[str]:
    return () if memory.archived else (memory.content_hash,)


def _frame_if_active(memory: Memory) -> Iterable[str]:
    return () if memory.archived or not memory.frame_key else (memory.frame_key,)


def _targets_if_active(memory: Memory) -> Iterable[str]:
    return [edge.target for edge in memory.links] if memory.links and not memory.archived else ()


def _former_path(memory: Memory) -> Iterable[str]:
    origin = paths.archived_from(memory.path) if memory.archived else None
    return origin[1:] if origin else ()


def _slot_order(slot: str) -> list[int]:
    return [int(number) for number in slot.split("/")[1].split(".")]
