"""Load a commit's records. Only a file that no snapshot holds is parsed.

A snapshot is an Arrow file of parsed records, in the columns that memhtml reads. It is a cache.
"""

import os
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain, islice, starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from arro3.core import (
    Array,
    DataType,
    Field,
    RecordBatch,
    Schema,
    Table,
    list_array,
    list_flatten,
    list_offsets,
    struct_array,
    struct_field,
)
from arro3.io import read_ipc, write_ipc

from memtend.core.errors import MemtendError
from memtend.core.files import TEMPORARY_SUFFIX, copy_owner, open_private, staging_path
from memtend.core.records import FORMAT, Record
from memtend.core.text import is_storable, printable
from memtend.corpus import paths
from memtend.corpus.git import File
from memtend.corpus.memory import Edge, Facet, InvalidMemoryError, Memory, decode_memory
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version

_WORTH_A_SNAPSHOT = 500
_PARSED_AT_ONCE = 500
_NAMED = 3
_KEPT = 4
_ROWS_AT_ONCE = 1000
_ABANDONED_SECONDS = 3600
_TEXT = DataType.utf8()
_PAIRS: dict[str, type[Edge] | type[Facet]] = {"links": Edge, "facets": Facet}
_NAMES = Memory.__struct_fields__[: Memory.__struct_fields__.index("archived") + 1]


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
    for path, (file, _) in corpus.git.changes(sha, near.sha).items():
        for held in (version.files, version.memories, version.skipped):
            held.pop(path, None)
        if file:
            arrived[path] = version.files[path] = file
    list(_add_records(corpus, version, arrived))
    return version


def skipped_warnings(version: Version) -> list[str]:
    broken = version.broken()
    named = [f"{printable(p)} is left alone: {broken[p]}." for p in islice(broken, _NAMED)]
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


class Saved(Record, frozen=True):
    sha: str
    path: str
    bytes: int
    rows: int
    ms: int
    pruned: tuple[str, ...]


class _Extras(msgspec.Struct):
    """What we need beyond memhtml's columns, kept in the schema's metadata."""

    format: int
    rows: int
    statements: dict[int, str]
    authors: dict[int, str]


def _field(name: str, column: str) -> Field:
    if name in _PAIRS:
        parts = [Field(part, _TEXT, nullable=False) for part in _PAIRS[name].__struct_fields__]
        kind = DataType.list(Field("item", DataType.struct(parts), nullable=False))
    elif name in ("tags", "entities"):
        kind = DataType.list(Field("item", _TEXT, nullable=False))
    else:
        numbers = dict.fromkeys(("confidence", "importance"), DataType.float64())
        kind = (numbers | {"archived": DataType.bool()}).get(name, _TEXT)
    is_optional = name in ("frame_key", "event_at", "confidence", "importance")
    return Field(column, kind, nullable=is_optional)


_FIELDS = list(map(_field, _NAMES, Memory.__struct_encode_fields__))


def snapshots_of(corpus: Corpus) -> list[Path]:
    """List the snapshots, the newest first."""
    times = {}
    for path in corpus.snapshots.glob("*.arrow"):
        with suppress(OSError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def read_snapshot(path: Path) -> dict[str, Memory] | None:
    """Read a snapshot. Gives None if it is damaged, or if memhtml wrote it, without our extras."""
    try:
        reader = read_ipc(str(path))
        metadata = reader.schema.metadata_str
        extras = msgspec.json.decode(metadata["memtend"], type=_Extras)
        is_ours = extras.format == FORMAT and metadata["sha"] == path.stem
        if not is_ours or reader.schema.types != [field.type for field in _FIELDS]:
            return None
        memories: list[Memory] = []
        for batch in reader:
            columns = list(map(_from_arrow, _NAMES, batch.columns))
            rows = range(len(memories), len(memories) + batch.num_rows)
            statements = map(extras.statements.get, rows, columns[_NAMES.index("claim")])
            memories += map(Memory, *columns, statements, map(extras.authors.get, rows))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException:  # Arrow raises a bare Exception for a damaged file, or panics
        return None
    return {memory.path: memory for memory in memories} if len(memories) == extras.rows else None


def save_snapshot(corpus: Corpus, version: Version, *, is_saved: bool = False) -> Saved | None:
    """Make this version's snapshot the newest. Gives None if that fails, which only costs time.

    With `is_saved`, the caller has just read it, so it need not be written again.
    """
    started, path = time.monotonic(), corpus.snapshots / f"{version.sha}.arrow"
    staged, memories = staging_path(path), list(version.memories.values())
    try:
        if is_saved:
            os.utime(path)
        else:
            corpus.prepare(corpus.snapshots)
            open(staged, "xb", opener=open_private).close()
            write_ipc(_table(version.sha, memories), str(staged), compression=None)
            copy_owner(corpus.snapshots, staged)
            staged.replace(path)
        size, pruned = path.stat().st_size, _prune(corpus, path)
    except (MemtendError, Exception):  # Arrow reports a full disk as a bare Exception
        with suppress(OSError):
            staged.unlink()
        return None
    elapsed = round((time.monotonic() - started) * 1000)
    return Saved(version.sha, str(path), size, len(memories), elapsed, pruned)


def _prune(corpus: Corpus, newest: Path) -> tuple[str, ...]:
    old = [path for path in snapshots_of(corpus) if path != newest][_KEPT - 1 :]
    unfinished = corpus.snapshots.glob(f"*{TEMPORARY_SUFFIX}")
    abandoned = [p for p in unfinished if time.time() - os.path.getmtime(p) > _ABANDONED_SECONDS]
    for path in (*old, *abandoned):
        path.unlink(missing_ok=True)
    return tuple(path.stem for path in old)


def _table(sha: str, memories: Sequence[Memory]) -> Table:
    statements = {at: m.statement for at, m in enumerate(memories) if m.statement != m.claim}
    authors = {at: m.author for at, m in enumerate(memories) if m.author}
    extras = msgspec.json.encode(_Extras(FORMAT, len(memories), statements, authors)).decode()
    schema = Schema(_FIELDS, metadata={"sha": sha, "format": "1", "memtend": extras})
    batches = []
    for start in range(0, len(memories), _ROWS_AT_ONCE):
        rows = memories[start : start + _ROWS_AT_ONCE]
        columns = (list(map(attrgetter(name), rows)) for name in _NAMES)
        batches.append(RecordBatch(list(map(_to_arrow, _NAMES, _FIELDS, columns)), schema=schema))
    return Table.from_batches(batches, schema=schema)


def _to_arrow(name: str, field: Field, values: list[Any]) -> Array:
    if not DataType.is_list(field.type):
        return Array(values, field.type)
    offsets = Array([0, *accumulate(map(len, values))], DataType.int32())
    items = list(chain.from_iterable(values))
    if name not in _PAIRS:
        return list_array(offsets, Array(items, _TEXT), type=field.type)
    parts = _PAIRS[name].__struct_fields__
    arrays = [Array(list(map(attrgetter(part), items)), _TEXT) for part in parts]
    pairs = struct_array(arrays, fields=[Field(part, _TEXT, nullable=False) for part in parts])
    return list_array(offsets, pairs, type=field.type)


def _from_arrow(name: str, column: Array) -> list[Any]:
    if not DataType.is_list(column.type):
        return column.to_pylist()
    flat, offsets = list_flatten(column), list_offsets(column).to_pylist()
    if name in _PAIRS:
        halves = (struct_field(flat, at).to_pylist() for at in (0, 1))
        items = tuple(starmap(_PAIRS[name], zip(*halves, strict=True)))
    else:
        items = tuple(flat.to_pylist())
    return [items[span] for span in map(slice, offsets, offsets[1:])]
