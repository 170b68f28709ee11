"""Read a file within a limit, replace it safely, and lock it."""

import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError, storage_error
from memtend.core.text import decode

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
TEMPORARY_SUFFIX = ".memtend-tmp"

_POLL_SECONDS = 0.005

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def read_bytes(path: Path, limit: int) -> bytes | None:
    """Read a file, or give None if there is none. Unreadable is never taken for empty."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise MemtendError(
                "ERR_STORAGE", f"{path} is not a regular file.", "Move it out of the way."
            )
        with path.open("rb", buffering=0) as file:
            too_large = os.fstat(file.fileno()).st_size > limit
            data = b"" if too_large else file.read()
    except FileNotFoundError:
        _refuse_broken_link(path)
        return None
    except OSError as error:
        raise storage_error(error) from error
    if too_large:
        raise MemtendError(
            "ERR_LIMIT",
            f"{path} is larger than the limit of {limit // 1024:,} KiB.",
            "Move the bulk of it to another file, then try again.",
        )
    return data


def _refuse_broken_link(path: Path) -> None:
    """Refuse a broken link: an unmounted volume must not pass for empty memory or an open gate."""
    for link in (path, path.parent):
        if link.is_symlink() and not link.exists():
            raise MemtendError(
                "ERR_STORAGE",
                f"{link} is a link to {link.readlink()}, which does not exist.",
                "Mount or create what it points to, or remove the link.",
            )


def read_text(path: Path, limit: int) -> str | None:
    data = read_bytes(path, limit)
    return None if data is None else decode(data, path)


def write_atomically(path: Path, data: bytes, mode: int | None = None) -> None:
    staged = staging_path(path)
    try:
        stage(staged, path, data, mode)
        land(staged, path)
    except BaseException:
        with suppress(OSError):
            staged.unlink()
        raise


def staging_path(path: Path) -> Path:
    """Name a new file beside the real one, so that a rename is atomic and a symlink survives."""
    return path.resolve().with_name(f".{os.urandom(6).hex()}{TEMPORARY_SUFFIX}")


def stage(staged: Path, path: Path, data: bytes, mode: int | None = None) -> None:
    """Write the next content of `path` to `staged`, with the mode and owner that `path` has."""
    make_folder(staged.parent)
    with open(staged, "xb", opener=open_private) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    copy_owner(path if path.exists() else staged.parent, staged)
    staged.chmod(mode or mode_of(path) or PRIVATE_FILE)


def land(staged: Path, path: Path) -> None:
    staged.replace(path.resolve())
    sync_folder(staged.parent)


def mode_of(path: Path) -> int | None:
    try:
        return stat.S_IMODE(path.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return None


def remove_empty(folder: Path, root: Path) -> None:
    """Remove `folder` and then those around it, below `root`, as far as they are empty."""
    for empty in (folder, *folder.parents):
        if root in empty.parents:
            with suppress(OSError):
                empty.rmdir()


def move_folder(source: Path, target: Path) -> None:
    make_like_parent(target.parent)
    source.rename(target)
    sync_folder(target.parent)
    sync_folder(source.parent)


def is_one_file_system(folder: Path, place: Path) -> bool:
    """Whether a rename can take `folder` to `place`, which need not exist yet."""
    nearest = next(parent for parent in place.parents if parent.exists())
    return folder.stat().st_dev == nearest.stat().st_dev


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
        copy_owner(folder.parent, folder)


def make_like_parent(folder: Path) -> None:
    """Make a folder with the mode of the one around it, so that whoever reads that can go on."""
    if not folder.is_dir():
        make_like_parent(folder.parent)
        make_folder(folder)
        folder.chmod(mode_of(folder.parent) or PRIVATE_FOLDER)


def open_private(path: str, flags: int) -> int:
    return os.open(path, flags, PRIVATE_FILE)


def copy_owner(source: Path, path: Path) -> None:
    """Give `path` the owner of `source`. A file that root made would lock the agent out."""
    if not hasattr(os, "chown"):
        return
    wanted, actual = source.stat(), path.stat()
    if (wanted.st_uid, wanted.st_gid) != (actual.st_uid, actual.st_gid):
        # Only root can give a file away, but any member of its group can keep that.
        for owner in (wanted.st_uid, -1):
            with suppress(OSError):
                os.chown(path, owner, wanted.st_gid)
                return


def sync_folder(folder: Path) -> None:
    # Windows and some network file systems cannot sync a folder.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def locked(
    path: Path, seconds: float | None = None, busy: MemtendError | None = None
) -> Iterator[None]:
    """Hold a lock as Hermes does: flock on a file that stays. Raise `busy` after `seconds`."""
    make_folder(path.parent)
    is_new = not path.exists()
    with open(path, "ab+", opener=open_private) as file:
        if is_new:
            copy_owner(path.parent, path)
        file.seek(0)
        deadline = time.monotonic() + (limits.LOCK_SECONDS if seconds is None else seconds)
        while True:
            try:
                _try_lock(file.fileno())
                break
            except (BlockingIOError, PermissionError):
                if time.monotonic() > deadline:
                    raise busy or MemtendError(
                        "ERR_LOCKED",
                        f"Another process has held {path} for {limits.LOCK_SECONDS} seconds.",
                        "Wait for the agent or the other memtend command, then try again.",
                    ) from None
                time.sleep(_POLL_SECONDS)
        yield
