"""Keep exact copies of what we changed, named by their hash, for rollback, undo and recall.

A new copy is a plain file. Once there are many, they move into a pack: a tar archive in zstd, which
`tar --zstd -xf` unpacks. Before that stands a frame that zstd skips, with a line for each copy: its
key, and its place in the archive. A pack never changes.
"""

import io
import os
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import (
    copy_owner,
    locked,
    make_folder,
    open_private,
    read_bytes,
    write_atomically,
)
from memtend.core.records import FORMAT
from memtend.core.text import digest
from memtend.hosts.host import Host

_SUFFIX = f".v{FORMAT}"
_PACK_COPIES = 1000
_PACK_BYTES = 4 * 1024 * 1024
_MOST_SAVED_SINGLY = 50
_PACK_SUFFIX = f".v{FORMAT}.tar.zst"
_FRAME = struct.Struct("<II")
_SKIPPED_FRAME = 0x184D2A50
_WINDOW_LOG = 23  # 8 MiB, so that a copy can refer to any other in its pack

_last_used: dict[Path, Path] = {}
"""For each folder, the pack that answered last. Copies read together were made together."""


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
    with suppress(FileExistsError, PermissionError):  # a read-only host can still be read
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


def repacking(host: Host, seconds: float | None = None) -> AbstractContextManager[None]:
    """Shut out others who move or purge copies. Take it before the host's lock, never after."""
    return locked(host.state / "copies.lock", seconds)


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


def packs_in(folder: Path) -> list[Path]:
    """List the packs, newest first."""
    names = os.listdir(folder) if folder.is_dir() else []
    return [folder / name for name in sorted(names, reverse=True) if name.endswith(_PACK_SUFFIX)]


def write_pack(folder: Path, copies: Mapping[str, bytes], replacing: Path | None = None) -> None:
    """Add a pack and read it back. One that it is `replacing` gives it its place in the order."""
    import tarfile

    import zstandard

    archive, lines = io.BytesIO(), []
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.USTAR_FORMAT) as tar:
        for key, data in copies.items():
            member = tarfile.TarInfo(f"{key}.v{FORMAT}")
            member.size, member.mode = len(data), 0o600
            lines.append(f"{key} {tar.offset + tarfile.BLOCKSIZE} {len(data)}\n")
            tar.addfile(member, io.BytesIO(data))
    settings = zstandard.ZstdCompressionParameters.from_level(
        3, window_log=_WINDOW_LOG, enable_ldm=True, write_checksum=True
    )
    body = zstandard.ZstdCompressor(compression_params=settings).compress(archive.getvalue())
    contents = "".join(lines).encode()
    number = replacing.name.partition("-")[0] if replacing else f"{len(packs_in(folder)):08}"
    path = folder / f"{number}-{digest(body)[:16]}{_PACK_SUFFIX}"
    write_atomically(path, _FRAME.pack(_SKIPPED_FRAME, len(contents)) + contents + body)
    if read_pack(path) != copies:
        raise read_back_error(path)
    if replacing and replacing != path:
        replacing.unlink()


def read_pack(path: Path) -> dict[str, bytes]:
    """Give its copies by key. A damaged pack has none, just as if they were lost one by one."""
    import zstandard

    contents = _contents(path)
    try:
        archive = zstandard.decompress(path.read_bytes()[_FRAME.size + len(contents) :])
        places = (line.split() for line in contents.decode().splitlines())
        return {key: archive[int(at) : int(at) + int(size)] for key, at, size in places}
    except (zstandard.ZstdError, ValueError):
        return {}


def packed(folder: Path, key: str) -> Iterator[bytes]:
    """Give the copy from each pack that holds one. They differ if a purge changed some."""
    try:
        last = _last_used.get(folder)
        if last and last.exists() and key in _recently_read(last):
            yield _recently_read(last)[key]
        for path in packs_in(folder):
            if key.encode() in _contents(path) and key in _recently_read(path):
                _last_used[folder] = path
                yield _recently_read(path)[key]
    except FileNotFoundError:  # a purge has just replaced that pack
        yield from packed(folder, key)


_recently_read = lru_cache(maxsize=4)(read_pack)


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        mark, size = _FRAME.unpack(file.read(_FRAME.size).ljust(_FRAME.size))
        is_whole = mark == _SKIPPED_FRAME and size <= os.fstat(file.fileno()).st_size
        return file.read(size) if is_whole else b""


def read_back_error(path: Path) -> MemtendError:
    problem = f"{path} did not read back as written."
    return MemtendError("ERR_STORAGE", problem, "Check the disk, then try again.")
