"""Read a commit's records. Only a file that no snapshot holds is parsed."""

import time
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Literal, NamedTuple

from memtend.core.records import Record
from memtend.core.text import is_storable, printable
from memtend.corpus import paths
from memtend.corpus.git import File
from memtend.corpus.memory import InvalidMemoryError, Memory, decode_memory
from memtend.corpus.snapshot import read_snapshot, save_snapshot, snapshots_of
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version

README = "README.html"
_WORTH_A_SNAPSHOT = 500
_PARSED_AT_ONCE = 500
_NAMED = 3


class Head(Record, frozen=True):
    """How a version was loaded."""

    sha: str
    records: int
    skipped: int | None
    load_ms: int
    source: Literal["git", "snapshot", "snapshot+advance"]
    snapshot_path: str | None = None
    ancestor_sha: str | None = None
    reparsed: int | None = None


class Loaded(NamedTuple):
    version: Version
    head: Head


def load(
    corpus: Corpus, sha: str, on_parsed: Callable[[list[Memory]], None] = lambda _: None
) -> Loaded:
    """Load a commit. `on_parsed` is given the records that no snapshot held, some at a time."""
    started = time.monotonic()
    # A row is trusted only for the very blob that it was parsed from, so any snapshot will do.
    nearest = sorted(snapshots_of(corpus), key=lambda path: path.stem != sha)
    readable = ((path, read_snapshot(path)) for path in nearest)
    path, known = next(((p, rows) for p, rows in readable if rows is not None), (None, {}))
    version, unknown, parsed = Version(sha, corpus.git.tree(sha), {}, {}), {}, 0
    for name, file in version.files.items():
        if (memory := known.get(name)) and memory.blob_sha == file.blob:
            version.memories[name] = memory
        else:
            unknown[name] = file
    records = _add_records(corpus, version, unknown)
    while some := list(islice(records, _PARSED_AT_ONCE)):
        parsed += len(some)
        on_parsed(some)
    size, elapsed = len(version.memories), round((time.monotonic() - started) * 1000)
    if path is None:
        return Loaded(version, Head(sha, size, len(version.skipped), elapsed, "git"))
    if path.stem == sha:
        return Loaded(version, Head(sha, size, None, elapsed, "snapshot", str(path)))
    head = Head(sha, size, None, elapsed, "snapshot+advance", str(path), path.stem, parsed)
    return Loaded(version, head)


def load_and_remember(corpus: Corpus, sha: str) -> Version:
    loaded = load(corpus, sha)
    remember(corpus, loaded)
    return loaded.version


def remember(corpus: Corpus, loaded: Loaded) -> None:
    """Save a snapshot if the load had much to parse, to spare the next command that."""
    parsed = loaded.head.records if loaded.head.source == "git" else loaded.head.reparsed
    if (parsed or 0) >= _WORTH_A_SNAPSHOT and not corpus.is_read_only:
        save_snapshot(corpus, loaded.version)


def load_from(corpus: Corpus, near: Version, sha: str) -> Version:
    """Load another commit, at the cost of what differs."""
    version, arrived = near.copy(), {}
    version.sha = sha
    for path, (_, file) in corpus.git.changes(near.sha, sha).items():
        for held in (version.files, version.memories, version.skipped):
            held.pop(path, None)
        if file:
            arrived[path] = version.files[path] = file
    list(_add_records(corpus, version, arrived))
    return version


def skipped_warnings(version: Version) -> list[str]:
    broken = [path for path in version.skipped if path != README]
    named = [f"{printable(p)} is left alone: {version.skipped[p]}." for p in broken[:_NAMED]]
    if len(broken) > _NAMED:
        named.append(f"So are {len(broken) - _NAMED} more. See: memtend corpus check")
    return named


def _add_records(corpus: Corpus, version: Version, files: Mapping[str, File]) -> Iterator[Memory]:
    """Parse these files into the version, and give each record as it is added."""
    blobs = {}
    for path in filter(paths.is_candidate, files):
        if files[path].mode.startswith("100") and (path.isascii() or is_storable(path)):
            blobs[path] = files[path].blob
        else:
            version.skipped[path] = "it is a link or a submodule, or its name is not UTF-8"
    for path, data in zip(blobs, corpus.git.blobs([*blobs.values()]), strict=True):
        try:
            memory = version.memories[path] = decode_memory(path, data, blobs[path])
        except InvalidMemoryError as error:
            version.skipped[path] = str(error)
        else:
            yield memory
