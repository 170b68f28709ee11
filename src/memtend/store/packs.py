"""Many copies in one compressed file. Versions of one file differ little, so they shrink a lot.

A pack is a tar archive in zstd, which `tar --zstd -xf` unpacks. Before that stands a frame that
zstd skips, with a line for each copy: its key, and its place in the archive. A pack never changes.
"""

import io
import os
import struct
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import write_atomically
from memtend.core.records import FORMAT
from memtend.core.text import digest

_SUFFIX = f".v{FORMAT}.tar.zst"
_FRAME = struct.Struct("<II")
_SKIPPED_FRAME = 0x184D2A50
_WINDOW_LOG = 23  # 8 MiB, so that a copy can refer to any other in its pack

_last_used: dict[Path, Path] = {}
"""For each folder, the pack that answered last. Copies read together were made together."""


def packs_in(folder: Path) -> list[Path]:
    """List the packs, newest first."""
    names = os.listdir(folder) if folder.is_dir() else []
    return [folder / name for name in sorted(names, reverse=True) if name.endswith(_SUFFIX)]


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
    path = folder / f"{number}-{digest(body)[:16]}{_SUFFIX}"
    write_atomically(path, _FRAME.pack(_SKIPPED_FRAME, len(contents)) + contents + body)
    if read_pack(path) != copies:
        raise MemtendError(
            "ERR_STORAGE",
            f"{path} did not read back as written.",
            "Check the disk, then try again.",
        )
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
