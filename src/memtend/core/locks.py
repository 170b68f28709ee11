"""Exclusive file locks of the kind that Hermes takes: flock on a file that is never removed."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import copy_owner, make_folder, open_private

_POLL_SECONDS = 0.005

if sys.platform == "win32":
    import msvcrt

    def _try_lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _try_lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(
    path: Path, seconds: float | None = None, busy: MemtendError | None = None
) -> Iterator[None]:
    """`busy` is raised if it is still held after so many seconds."""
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
