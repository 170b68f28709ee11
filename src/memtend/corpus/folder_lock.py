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
from memtend.core.files import locked, make_folder
from memtend.corpus.store import Corpus

_REFRESH_SECONDS = 2
_SLACK_SECONDS = _REFRESH_SECONDS + 1
_GIT_AT_WORK_SECONDS = 60
_GIT_QUIET_SECONDS = 1
_GIT_LOCKS = ("index.lock", "HEAD.lock", "packed-refs.lock", "worktrees/*/*.lock", "refs/**/*.lock")


@contextmanager
def folder_lock(
    corpus: Corpus, path: Path, stale: float, wait: float, busy: MemtendError
) -> Iterator[None]:
    make_folder(path.parent)
    corpus.prepare(corpus.state)
    mark, released = corpus.locks / f"{path.name}.held", threading.Event()

    def refresh() -> None:
        while not released.wait(_REFRESH_SECONDS):
            with suppress(OSError):
                os.utime(mark)
                os.utime(path)

    with locked(mark.with_suffix(""), wait, busy):
        _clear_up(corpus, mark)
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


def release_dead_locks(corpus: Corpus) -> None:
    for mark in corpus.locks.glob("*.held"):
        with suppress(MemtendError, OSError), locked(mark.with_suffix(""), 0):
            _clear_up(corpus, mark)


def is_held(path: Path, stale: float) -> bool:
    return abs(time.time() - _touched_at(path)) <= stale


def _take(path: Path, mark: Path, stale: float) -> bool:
    if is_held(path, stale):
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


def _clear_up(corpus: Corpus, mark: Path) -> None:
    """Remove the locks, git's too, that date from the last moments of a holder that is gone."""
    if not (last_seen := _touched_at(mark)):
        return

    def is_its_own(lock: Path) -> bool:
        return -_GIT_AT_WORK_SECONDS <= _touched_at(lock) - last_seen <= _SLACK_SECONDS

    git_locks = [lock for pattern in _GIT_LOCKS for lock in corpus.git_folder.glob(pattern)]
    for lock in filter(is_its_own, git_locks):
        # A git that is still running lets go, or writes on.
        touched = _touched_at(lock)
        time.sleep(min(max(0, touched + _GIT_QUIET_SECONDS - time.time()), _GIT_QUIET_SECONDS))
        if _touched_at(lock) == touched:
            lock.unlink(missing_ok=True)
    for folder in (corpus.sessions, corpus.sessions.parent):
        if is_its_own(lock := folder / mark.stem):
            lock.rmdir()
    mark.unlink()


def _touched_at(path: Path) -> float:
    try:
        return path.stat().st_mtime
    except FileNotFoundError:
        return 0
