"""Keep the note index's tables of what entered and left hot memory, in the ledger's order.

A *place* is an event's number in that order, which a wrong clock cannot upset.
"""

import sqlite3
from collections.abc import Collection, Iterator
from typing import NamedTuple

from memtend.core.text import readable
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store.copies import stored_copy
from memtend.store.ledger import Event
from memtend.text.search.database import any_of
from memtend.text.search.relevance import key_terms
from memtend.text.secrets.find import redact

TABLES = (
    "CREATE TABLE IF NOT EXISTS places (place INTEGER PRIMARY KEY, event TEXT UNIQUE, moves INT)",
    "CREATE TABLE IF NOT EXISTS hot (id INTEGER PRIMARY KEY,"
    " place INT, key TEXT, is_gone INT, successor TEXT, text TEXT)",
    "CREATE INDEX IF NOT EXISTS hot_by_key ON hot (key)",
    "CREATE INDEX IF NOT EXISTS hot_unread ON hot (id) WHERE text IS NULL",
    "CREATE VIRTUAL TABLE IF NOT EXISTS hot_terms USING fts5(stems, content='', tokenize='ascii')",
)
# These put back or rearrange what memory said, and so say nothing of what is true.
_REARRANGING = ("drift.revert", "trim.split", "tidy.repoint")


class HotChange(NamedTuple):
    event: str
    text: str
    successor: str
    """What took the place of an entry that left, if anything did."""


def clear(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM places")
    db.execute("DELETE FROM hot")
    db.execute("INSERT INTO hot_terms (hot_terms) VALUES ('delete-all')")


def enter(db: sqlite3.Connection, event: Event) -> None:
    """Give an event its place, and enter the hashes of the entries that it changed."""
    moves = any(entry.verdict == "MOVE" for entry in event.entries)
    place = db.execute("REPLACE INTO places VALUES (NULL, ?, ?)", [event.id, moves]).lastrowid
    if event.undoes or event.action in _REARRANGING:
        return
    insert = "INSERT INTO hot VALUES (NULL, ?, ?, ?, ?, NULL)"
    for entry in event.entries:
        if entry.before and entry.verdict != "MOVE":
            db.execute(insert, [place, entry.before, True, entry.after])
        if entry.after and not entry.verdict:  # a trim's wording is no news
            db.execute(insert, [place, entry.after, False, None])


def index_texts(host: Host, db: sqlite3.Connection) -> None:
    """Read the entries that are known only by their hashes."""
    unread = db.execute("SELECT id, key FROM hot WHERE text IS NULL").fetchall()
    secrets = secrets_of(host) if unread else frozenset()
    for id_, key in unread:
        text = redact(_copy(host, key), secrets)
        db.execute("UPDATE hot SET text = ? WHERE id = ?", [text, id_])
        stems = " ".join(key_terms(text))
        db.execute("INSERT INTO hot_terms (rowid, stems) VALUES (?, ?)", [id_, stems])


def places_of(db: sqlite3.Connection, event: str, key: str) -> tuple[int, int]:
    """Give the places at which a note was stated and filed. A moved one is as old as its entry."""
    filed, moves = db.execute("SELECT place, moves FROM places WHERE event = ?", [event]).fetchone()
    if not moves:
        return filed, filed
    arrival = "SELECT max(place) FROM hot WHERE key = ? AND NOT is_gone AND place < ?"
    return db.execute(arrival, [key, filed]).fetchone()[0] or 0, filed


def changes_after(
    host: Host, db: sqlite3.Connection, place: int, terms: Collection[str], *, is_gone: bool
) -> Iterator[HotChange]:
    """Give the entries that came or went later and have some of these terms, the closest first."""
    found = db.execute(
        "SELECT event, text, successor FROM hot_terms(?) JOIN hot ON id = hot_terms.rowid"
        " JOIN places USING (place) WHERE place > ? AND is_gone = ? ORDER BY rank, place DESC",
        [any_of(list(terms)), place, is_gone],
    )
    return (HotChange(event, text, _copy(host, successor)) for event, text, successor in found)


def _copy(host: Host, key: str | None) -> str:
    return (key and readable(stored_copy(host, key))) or ""
