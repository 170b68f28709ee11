"""Work on a SQLite file that is only a cache."""

import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from memtend.core import limits
from memtend.core.files import PRIVATE_FILE, copy_owner, make_folder

T = TypeVar("T")


def in_database(path: Path, work: Callable[[sqlite3.Connection], T]) -> T:
    """Do the work in one transaction. If the file cannot be used, an empty database stands in."""
    try:
        make_folder(path.parent)
        path.touch(PRIVATE_FILE)
        copy_owner(path.parent, path)
        return _in_transaction(path, work)
    except (OSError, sqlite3.OperationalError):
        pass  # read-only, full, or busy for too long
    except sqlite3.DatabaseError:
        with suppress(OSError):
            path.unlink()  # damaged: the next use makes it anew
    return _in_transaction(":memory:", work)


def _in_transaction(place: Path | str, work: Callable[[sqlite3.Connection], T]) -> T:
    with closing(sqlite3.connect(place, limits.LOCK_SECONDS, isolation_level=None)) as db, db:
        db.execute("BEGIN IMMEDIATE")
        return work(db)


def read_mark(db: sqlite3.Connection) -> str:
    """Give the mark of how far the contents go. At first it is empty."""
    db.execute("CREATE TABLE IF NOT EXISTS mark (mark TEXT)")
    [mark] = db.execute("SELECT mark FROM mark").fetchone() or [""]
    return str(mark)


def write_mark(db: sqlite3.Connection, mark: str) -> None:
    db.execute("DELETE FROM mark")
    db.execute("INSERT INTO mark VALUES (?)", [mark])


def any_of(terms: list[str]) -> str:
    """Make a full-text query. Each term is quoted, and none holds a quote: it is never syntax."""
    return " OR ".join(f'"{term}"' for term in terms)
