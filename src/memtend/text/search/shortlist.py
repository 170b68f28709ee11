"""A growing list of texts on disk, which gives the few that are worth ranking. It is only a cache.

It is SQLite, as the texts and the mark of how far they go must be saved in one step.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from memtend.text.search.database import any_of, in_database, read_mark, write_mark
from memtend.text.search.terms import fold, index_terms, sought_terms

_TABLES = (
    "CREATE TABLE IF NOT EXISTS texts"
    " (id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT UNIQUE, folded TEXT, note BLOB)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(stems, content='', tokenize='ascii')",
)


class Text(NamedTuple):
    key: str
    """A text replaces an earlier one with the same key."""
    text: str
    note: bytes
    """What a search gives back for it."""


class Update(NamedTuple):
    texts: Iterable[Text]
    mark: str
    is_anew: bool
    """The texts that it had are void."""


CatchUp = Callable[[str], Update]
"""From the mark of the last update, which at first is empty, to the next update."""


def shortlist(path: Path, catch_up: CatchUp, query: str, size: int) -> list[bytes]:
    """Give the notes of the best texts by BM25 and of those that hold the query, newest first.

    The newest texts come too. Among matches alone, a ranking would take every word for common.
    """

    def search(db: sqlite3.Connection) -> list[bytes]:
        _update(db, catch_up)
        return [note for _, note in sorted(set(_candidates(db, query, size)), reverse=True)]

    return in_database(path, search)


def _update(db: sqlite3.Connection, catch_up: CatchUp) -> None:
    for table in _TABLES:
        db.execute(table)
    mark = read_mark(db)
    update = catch_up(mark)
    if update.mark == mark:
        return
    if update.is_anew:
        db.execute("DELETE FROM texts")
        db.execute("INSERT INTO terms (terms) VALUES ('delete-all')")
    for key, text, note in update.texts:
        for old in db.execute("SELECT id, folded FROM texts WHERE key = ?", [key]).fetchall():
            forget = "INSERT INTO terms (terms, rowid, stems) VALUES ('delete', ?, ?)"
            db.execute(forget, [old[0], _terms(old[1])])
        row = db.execute("REPLACE INTO texts VALUES (NULL, ?, ?, ?)", [key, fold(text), note])
        db.execute("INSERT INTO terms (rowid, stems) VALUES (?, ?)", [row.lastrowid, _terms(text)])
    write_mark(db, update.mark)


def _candidates(db: sqlite3.Connection, query: str, size: int) -> Iterator[tuple[int, bytes]]:
    yield from db.execute("SELECT id, note FROM texts ORDER BY id DESC LIMIT ?", [size])
    holding = "SELECT id, note FROM texts WHERE instr(folded, ?) ORDER BY id DESC LIMIT ?"
    yield from db.execute(holding, [fold(query).strip(), size])
    best = "SELECT rowid FROM terms(?) ORDER BY rank, rowid DESC LIMIT ?"
    if terms := sought_terms(query):
        any_term = any_of(terms)
        yield from db.execute(f"SELECT id, note FROM texts WHERE id IN ({best})", [any_term, size])


def _terms(text: str) -> str:
    return " ".join(index_terms(text))
