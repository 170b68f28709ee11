"""memhtml's kind of lock: a folder, which its holder keeps touching. flock would not exclude it."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder

_REFRESH_SECONDS = 2


@contextmanager
def folder_lock(path: Path, stale: float, wait: float, busy: MemtendError) -> Iterator[None]:
    make_folder(path.parent)
    deadline, pause = time.monotonic() + wait, 0.01
    while not _take(path, stale):
        if time.monotonic() >= deadline:
            raise busy
        time.sleep(pause)
        pause = min(pause * 2, 0.25)
    released = threading.Event()

    def refresh() -> None:
        while not released.wait(_REFRESH_SECONDS):
            with suppress(OSError):
                os.utime(path)

    threading.Thread(target=refresh, daemon=True).start()
    try:
        yield
    finally:
        released.set()
        with suppress(OSError):
            path.rmdir()


def is_held(path: Path, stale: float) -> bool:
    try:
        return abs(time.time() - path.stat().st_mtime) <= stale
    except FileNotFoundError:
        return False


def _take(path: Path, stale: float) -> bool:
    if path.exists() and not is_held(path, stale):
        with suppress(OSError):
            path.rmdir()
    try:
        path.mkdir()
    except FileExistsError:
        return False
    return True
