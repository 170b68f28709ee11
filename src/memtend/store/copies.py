"""Exact copies of what we changed, named by their hash. Rollback, undo and recall read them.

A new copy is a plain file. Once there are many, they move into a pack.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.files import copy_owner, make_folder, open_private, read_bytes, write_atomically
from memtend.core.locks import locked
from memtend.core.records import FORMAT
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.store.packs import packed, write_pack

_SUFFIX = f".v{FORMAT}"
_PACK_COPIES = 1000
_PACK_BYTES = 4 * 1024 * 1024
_MOST_SAVED_SINGLY = 50


def copy_path(host: Host, key: str) -> Path:
    # The version is in the name, so that the content stays a plain backup.
    return host.state / "copies" / f"{Path(key).name}{_SUFFIX}"


def pack_folder(host: Host) -> Path:
    return host.state / "packs"


def save_copies(host: Host, copies: Mapping[str, bytes]) -> None:
    """Save them durably. Those of a large batch go straight into packs, one flush for each."""
    single = dict(copies)
    if len(copies) > _MOST_SAVED_SINGLY:
        for group in _groups((key, len(data)) for key, data in copies.items()):
            write_pack(pack_folder(host), {key: single.pop(key) for key in group})
    for key, data in single.items():
        if _loose(host, key) != data:
            write_atomically(copy_path(host, key), data)


def jot_copy(host: Host, key: str, data: bytes) -> None:
    """Save without waiting for the disk, for copies by the hundred. A torn one fails its hash."""
    path = copy_path(host, key)
    with suppress(FileExistsError, PermissionError):  # a read-only profile can still be read
        make_folder(path.parent)
        with open(path, "xb", opener=open_private) as file:
            file.write(data)
        copy_owner(path.parent, path)


def stored_copy(host: Host, key: str) -> bytes | None:
    """Give the copy as it is now, perhaps with a credential purged from it. For reading only."""
    return next(_versions(host, key), None)


def exact_copy(host: Host, key: str) -> bytes | None:
    """Give the copy if it still matches its hash. Only this may be written back."""
    return next((data for data in _versions(host, key) if digest(data) == key), None)


def loose_copies(host: Host) -> Iterator[tuple[str, int]]:
    """Give the key and size of each copy that is a file of its own."""
    with suppress(FileNotFoundError), os.scandir(host.state / "copies") as files:
        for file in files:
            if file.name.endswith(_SUFFIX) and file.is_file():
                yield file.name.removesuffix(_SUFFIX), file.stat().st_size


@contextmanager
def repacking(host: Host, seconds: float | None = None) -> Iterator[None]:
    """Shut out others who move or purge copies. Take it before the profile's lock, never after."""
    with locked(host.state / "copies.lock", seconds):
        yield


def pack_some(host: Host) -> int:
    """Move one pack's worth of loose copies into a pack, if there are so many. Give their number.

    The caller is `repacking`. A reader finds each copy at every moment, in one place or both.
    """
    groups = _groups(loose_copies(host))
    full = next(groups, [])
    if next(groups, None) is None:
        return 0
    copies = {key: data for key in full if (data := _loose(host, key)) is not None}
    write_pack(pack_folder(host), copies)
    for key, data in copies.items():
        if _loose(host, key) == data:  # or a writer has just made a purged one exact again
            copy_path(host, key).unlink()
    return len(copies)


def _groups(sizes: Iterable[tuple[str, int]]) -> Iterator[list[str]]:
    """Divide the keys into packs. A copy that would fill a pack alone belongs in none."""
    group, total = list[str](), 0
    for key, size in sizes:
        if size < _PACK_BYTES:
            group.append(key)
            total += size
        if len(group) >= _PACK_COPIES or total >= _PACK_BYTES:
            yield group
            group, total = [], 0
    if group:
        yield group


def _versions(host: Host, key: str) -> Iterator[bytes]:
    if (data := _loose(host, key)) is not None:
        yield data
    yield from packed(pack_folder(host), key)


def _loose(host: Host, key: str) -> bytes | None:
    return read_bytes(copy_path(host, key), limits.STATE_FILE_BYTES)
