"""The records of one commit, and the look-ups that checks need."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from memtend.corpus import paths
from memtend.corpus.git import REGULAR, Commit, File
from memtend.corpus.memory import Memory

Changes = Mapping[str, Memory | None]
"""None where a path is vacated."""

Keys = Callable[[Memory], Iterable[str | None]]


class Lookup:
    """From a key to the records that have it."""

    def __init__(self, keys: Keys, memories: Iterable[Memory]) -> None:
        self._keys = keys
        self._paths: defaultdict[str, list[str]] = defaultdict(list)
        for memory in memories:
            self.add(memory)

    def __getitem__(self, key: str | None) -> list[str]:
        return sorted(set(self._paths.get(key or "", ())))

    def shared(self) -> Iterator[str]:
        return (key for key, holders in self._paths.items() if len(holders) > 1)

    def add(self, memory: Memory) -> None:
        for key in self._keys(memory):
            if key:
                self._paths[key].append(memory.path)

    def remove(self, memory: Memory) -> None:
        for key in filter(None, self._keys(memory)):
            self._paths[key].remove(memory.path)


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
        self._lookups: dict[Keys, Lookup] = {}

    def active(self) -> list[Memory]:
        return [memory for memory in self.memories.values() if not memory.archived]

    def live(self, path: str) -> Memory | None:
        memory = self.memories.get(path)
        return None if memory is None or memory.archived else memory

    def lookup(self, keys: Keys) -> Lookup:
        """Built on first use, and then kept up to date."""
        if keys not in self._lookups:
            self._lookups[keys] = Lookup(keys, self.memories.values())
        return self._lookups[keys]

    def with_hash(self, content_hash: str) -> list[str]:
        return self.lookup(_hash_if_active)[content_hash]

    def with_frame(self, key: str | None) -> list[str]:
        return self.lookup(_frame_if_active)[key]

    def linking_to(self, path: str, rel: str | None = None) -> list[str]:
        """Active records only."""
        holders = self.lookup(_targets_if_active)[path]
        return [p for p in holders if rel is None or path in self.memories[p].targets(rel)]

    def archived_copies(self, path: str) -> list[str]:
        """The newest last."""
        return sorted(self.lookup(_former_path)[path], key=_slot_order)

    def is_blocked(self, path: str) -> bool:
        """Whether a file there would overwrite something, on a disk that ignores case too."""
        segments = path.split("/")
        parents = ("/".join(segments[:end]) for end in range(1, len(segments)))
        return path.lower() in self._names or any(parent in self.files for parent in parents)

    def commit_for(self, message: str, changes: Changes, origins: Mapping[str, str]) -> Commit:
        """`origins` says where a moved file came from, so that it keeps its mode."""
        files: dict[str, tuple[str, bytes | str] | None] = {}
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
                for lookup in self._lookups.values():
                    lookup.remove(old)
            if memory and (file := commit.files[path]):
                data = memory.html.encode()
                blob = algorithm(b"blob %d\0%s" % (len(data), data)).hexdigest()
                self.files[path] = File(file[0], blob)
                self.memories[path] = replace(memory, blob_sha=blob)
                names.add(path.lower())
                for lookup in self._lookups.values():
                    lookup.add(memory)

    def copy(self) -> "Version":
        return Version(self.sha, dict(self.files), dict(self.memories), dict(self.skipped))

    @cached_property
    def _names(self) -> set[str]:
        names = set(map(str.lower, self.files))
        folders = (name[: name.index(".html/") + 5] for name in names if ".html/" in name)
        return names | set(folders)


def _hash_if_active(memory: Memory) -> Iterable[str]:
    return () if memory.archived else (memory.content_hash,)


def _frame_if_active(memory: Memory) -> Iterable[str | None]:
    return () if memory.archived else (memory.frame_key,)


def _targets_if_active(memory: Memory) -> Iterable[str]:
    return [edge.target for edge in memory.links] if memory.links and not memory.archived else ()


def _former_path(memory: Memory) -> Iterable[str]:
    origin = paths.archived_from(memory.path) if memory.archived else None
    return origin[1:] if origin else ()


def _slot_order(slot: str) -> list[int]:
    return [int(number) for number in slot.split("/")[1].split(".")]
