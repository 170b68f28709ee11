"""Index the approved notes, so that a turn can search thousands of them. It is only a cache.

What is approved changes only with an event. So the index follows the ledger, and reads again just
the files that an event touched.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from memtend.core.records import FORMAT
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store import hot_changes, ledger
from memtend.store.approved_notes import ApprovedNote, as_accepted, filed_by, is_still_there
from memtend.store.baseline import read_baseline
from memtend.store.draft import read_manifest
from memtend.store.hot_changes import HotChange
from memtend.store.ledger_mark import Unread, events_since
from memtend.text.search.database import any_of, in_database, read_mark, write_mark
from memtend.text.search.relevance import Question, key_terms
from memtend.text.search.terms import distinct, fold
from memtend.text.secrets.find import redact

T = TypeVar("T")
_TABLES = (
    "CREATE TABLE IF NOT EXISTS filed (path TEXT, event TEXT, note BLOB, UNIQUE (path, note))",
    "CREATE TABLE IF NOT EXISTS notes (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    " path TEXT, event TEXT, store TEXT, stems TEXT, folded TEXT, stated INT, note BLOB)",
    "CREATE TABLE IF NOT EXISTS undone (event TEXT)",
    "CREATE INDEX IF NOT EXISTS notes_by_path ON notes (path)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(stems, content='', tokenize='ascii')",
    "CREATE VIRTUAL TABLE IF NOT EXISTS counts USING fts5vocab(terms, row)",
    *hot_changes.TABLES,
)
_BEST = "SELECT rowid FROM terms(?) ORDER BY rank, rowid DESC LIMIT ?"
_CANDIDATES = 100
_CLOSEST = 5
_DECODER = msgspec.json.Decoder(ApprovedNote)


class Later(NamedTuple):
    """The texts that came after a note and are closest to it in words."""

    stated: list[str]
    """Other notes, and entries that came into hot memory."""
    removed: list[HotChange]


def note_index_path(host: Host) -> Path:
    return host.cache / f"notes.ordered.v{FORMAT}.sqlite"


def update_index(host: Host) -> None:
    """Index what was just filed, so that no turn has to wait for a large batch."""
    _with_index(host, lambda db: None)


def bearing_on(host: Host, message: str, is_shown: Callable[[str], bool]) -> Iterator[ApprovedNote]:
    """Give the notes from the shown documents that bear on a message: best first, then newest."""

    def search(db: sqlite3.Connection) -> list[bytes]:
        [count] = db.execute("SELECT count(*) FROM notes").fetchone()
        question = Question(message, count, lambda term: _holders(db, term))
        if not question.terms:
            return []
        found = db.execute(
            f"SELECT store, stems, note FROM notes WHERE id IN ({_BEST})",
            [any_of(question.terms), _CANDIDATES],
        )
        rows = [row for row in found if is_shown(row[0])]
        rows.sort(key=lambda row: _DECODER.decode(row[2]).at, reverse=True)
        return [rows[at][2] for at in question.best([row[1].split() for row in rows])]

    return _still_there(host, _with_index(host, search) if ledger.ledger_size(host) else ())


def has_filed(host: Host) -> bool:
    """Tell cheaply whether anything may ever have been parked or moved."""
    return any(b"MOVE" in block or ledger.PARK.encode() in block for block in ledger.blocks(host))


def later_than(host: Host, note: ApprovedNote) -> Later:
    """Give what may have overtaken a note. What was undone does not count."""
    terms = distinct(key_terms(note.text))

    def search(db: sqlite3.Connection) -> Later:
        stated, filed = hot_changes.places_of(db, note.event, digest(note.text))
        # Common terms are slow to rank, and a note with half of the terms has one of these.
        rarest = sorted(terms, key=lambda term: _holders(db, term))[: len(terms) // 2 + 1]
        notes = db.execute(
            "SELECT note FROM terms(?) JOIN notes ON id = terms.rowid"
            " WHERE stated > ? ORDER BY rank, stated DESC LIMIT ?",
            [any_of(rarest), stated, _CLOSEST],
        )
        texts = [other.text for other in _still_there(host, (row[0] for row in notes))]
        undone = {event for (event,) in db.execute("SELECT event FROM undone")}

        def standing(place: int, *, is_gone: bool) -> list[HotChange]:
            found = hot_changes.changes_after(host, db, place, terms, is_gone=is_gone)
            return list(islice((one for one in found if one.event not in undone), _CLOSEST))

        texts += (one.text for one in standing(stated, is_gone=False))
        return Later(texts, standing(filed, is_gone=True))

    return _with_index(host, search) if terms else Later([], [])


def matching(host: Host, query: str, size: int) -> list[ApprovedNote]:
    """Give the notes that are worth ranking for a query."""

    def search(db: sqlite3.Connection) -> list[bytes]:
        holding = "SELECT note FROM notes WHERE instr(folded, ?) ORDER BY id DESC LIMIT ?"
        rows = db.execute(holding, [fold(query).strip(), size]).fetchall()
        if terms := distinct(key_terms(query)):
            best = f"SELECT note FROM notes WHERE id IN ({_BEST})"
            rows += db.execute(best, [any_of(terms), size])
        return list(dict.fromkeys(note for (note,) in rows))

    return list(_still_there(host, _with_index(host, search))) if ledger.ledger_size(host) else []


def notes_of(host: Host, events: Collection[str]) -> list[ApprovedNote]:
    """Give the notes that these events filed, as far as they stand."""
    if not events:
        return []
    select = f"SELECT note FROM notes WHERE event IN ({', '.join('?' * len(events))})"
    rows = _with_index(host, lambda db: db.execute(select, list(events)).fetchall())
    return list(_still_there(host, (note for (note,) in rows)))


def _still_there(host: Host, encoded: Iterable[bytes]) -> Iterator[ApprovedNote]:
    return (note for note in map(_DECODER.decode, encoded) if is_still_there(host, note))


def _holders(db: sqlite3.Connection, term: str) -> int:
    [count] = db.execute("SELECT doc FROM counts WHERE term = ?", [term]).fetchone() or [0]
    return int(count)


def _with_index(host: Host, work: Callable[[sqlite3.Connection], T]) -> T:
    def updated(db: sqlite3.Connection) -> T:
        for table in _TABLES:
            db.execute(table)
        mark = read_mark(db)
        unread = events_since(host, mark)
        if unread.mark != mark:
            _index_files(host, db, _take_in(host, db, unread))
            if db.execute("SELECT 1 FROM notes").fetchone():  # with none, no entry need be read
                hot_changes.index_texts(host, db)
            write_mark(db, unread.mark)
        return work(db)

    return in_database(note_index_path(host), updated)


def _take_in(host: Host, db: sqlite3.Connection, unread: Unread) -> list[str]:
    """Enter what these events filed. Give the files whose approved notes may have changed."""
    if unread.is_anew:
        db.execute("DELETE FROM filed")
        db.execute("DELETE FROM notes")
        db.execute("INSERT INTO terms (terms) VALUES ('delete-all')")
        hot_changes.clear(db)
    secrets, touched, has_undos = secrets_of(host), list[str](), False
    for event in unread.events:
        hot_changes.enter(db, event)
        has_undos = has_undos or bool(event.undoes)
        for note in filed_by(host, event):
            encoded = msgspec.json.encode(replace(note, text=redact(note.text, secrets)))
            db.execute("REPLACE INTO filed VALUES (?, ?, ?)", [note.path, event.id, encoded])
            touched.append(note.path)
        is_only_hot = event.action.startswith("memory.") and not host.keeps_layout
        if not (unread.is_anew or is_only_hot):
            touched += (file.path for file in read_manifest(host, event).all_files)
    if has_undos or unread.is_anew:
        db.execute("DELETE FROM undone")
        db.executemany("INSERT INTO undone VALUES (?)", zip(ledger.undone_ids(host)))
    if has_undos:  # an undo may have had to leave the file itself alone
        undone = {event.undoes for event in ledger.search(host, "undoes")}
        touched += (
            p for p, event in db.execute("SELECT path, event FROM filed") if event in undone
        )
    known = "SELECT 1 FROM filed WHERE path = ?"
    return [path for path in dict.fromkeys(touched) if db.execute(known, [path]).fetchone()]


def _index_files(host: Host, db: sqlite3.Connection, paths: Collection[str]) -> None:
    if not paths:
        return
    accepted = read_baseline(host, only_memory=True).files
    undone, secrets = ledger.undone_ids(host), secrets_of(host)
    for path in paths:
        for old in db.execute("SELECT id, stems FROM notes WHERE path = ?", [path]).fetchall():
            db.execute("INSERT INTO terms (terms, rowid, stems) VALUES ('delete', ?, ?)", old)
        db.execute("DELETE FROM notes WHERE path = ?", [path])
        filed = db.execute("SELECT event, note FROM filed WHERE path = ?", [path])
        standing = [_DECODER.decode(note) for event, note in filed if event not in undone]
        for note in as_accepted(host, standing, accepted):
            _add(db, replace(note, text=redact(note.text, secrets)) if note.is_edited else note)


def _add(db: sqlite3.Connection, note: ApprovedNote) -> None:
    stems = " ".join(key_terms(note.text))
    stated, _ = hot_changes.places_of(db, note.event, digest(note.text))
    values = [note.path, note.event, note.store, stems, fold(note.text), stated]
    insert = "INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)"
    row = db.execute(insert, [*values, msgspec.json.encode(note)])
    db.execute("INSERT INTO terms (rowid, stems) VALUES (?, ?)", [row.lastrowid, stems])
