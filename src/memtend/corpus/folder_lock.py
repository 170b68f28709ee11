"""memhtml's kind of lock: a folder, which its holder keeps touching. flock would not exclude it.

Such a lock outlives a holder that is killed. So we hold an flock too, and leave a mark while the
folder is ours: whoever then gets the flock and finds the mark need not wait for it to lapse.
"""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder
from memtend.core.locks import locked
from memtend.corpus.store import Corpus

_REFRESH_SECONDS = 2


@contextmanager
def folder_lock(
    corpus: Corpus, path: Path, stale: float, wait: float, busy: MemtendError
) -> Iterator[None]:
    make_folder(path.parent)
    own = corpus.prepare(corpus.state) / "locks" / path.name
    mark, released = own.with_suffix(".held"), threading.Event()

    def refresh() -> None:
        while not released.wait(_REFRESH_SECONDS):
            with suppress(OSError):
                os.utime(mark)
                os.utime(path)

    with locked(own, wait, busy):
        deadline, pause = time.monotonic() + wait, 0.01
        while not _take(path, mark, stale):
            if time.monotonic() >= deadline:
                raise busy
            time.sleep(pause)
            pause = min(pause * 2, 0.25)
        threading.Thread(target=refresh, daemon=True).start()
        try:
            yield
        finally:
            released.set()
            with suppress(OSError):
                path.rmdir()
                mark.unlink()


def is_held(path: Path, stale: float) -> bool:
    return abs(time.time() - _touched_at(path)) <= stale


def _take(path: Path, mark: Path, stale: float) -> bool:
    was_ours = abs(_touched_at(path) - _touched_at(mark)) <= _REFRESH_SECONDS + 1
    if path.exists() and not was_ours and is_held(path, stale):
        return False
    with suppress(FileNotFoundError):
        path.rmdir()
    mark.touch()
    try:
        path.mkdir()
    except FileExistsError:
        mark.unlink()
        return False
    return True


def _touched_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0
