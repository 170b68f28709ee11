"""Search what left memory or a skill, what is parked, waits or was rejected, and the corpus."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import FORMAT, Record
from memtend.core.text import digest, is_storable, readable
from memtend.corpus.store import Corpus
from memtend.gate.drift_vanished import vanished_entries
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import Staged, stated_target
from memtend.review.unapproved import new_texts, passages, rejected_write, waiting_writes
from memtend.store import ledger
from memtend.store.approved_notes import ApprovedNote
from memtend.store.baseline import live_parts
from memtend.store.copies import stored_copy
from memtend.store.draft import FileChange, read_manifest
from memtend.store.ledger import Event
from memtend.store.ledger_mark import events_since
from memtend.store.note_index import matching, notes_of
from memtend.store.watched import is_watched
from memtend.text.search.rank import rank
from memtend.text.search.shortlist import Text, Update, shortlist
from memtend.text.secrets.find import find_secrets, redact
from memtend.text.threats import injection, invisible_positions

_SHORTLIST = 300
_WITHHELD = "[A write on this waits for the user. Its text is withheld until they approve it.]"
_WRITES = ("skills.write", "skills.approve", "tidy.approve")

State = Literal["live", "parked", "waiting", "rejected", "removed"]


class Hit(Record, frozen=True):
    text: str
    source: str
    removed_at: datetime | None
    """None for what never left memory or the queue, such as a record of the corpus."""
    event: str | None
    state: State


class Recall(Record, frozen=True):
    hits: tuple[Hit, ...]


class Departed(Record, frozen=True):
    """A text that a change took out, as the index keeps it. It is not redacted."""

    key: str
    """The hash of an entry, or of a skill's passage and its file."""
    text: str
    source: str
    at: datetime
    event: str | None
    pointer: str | None = None
    """The hash of the pointer that took the place of an entry which moved."""
    has_moved: bool = False
    is_rejected: bool = False
    """It left the queue, and not memory."""


def recall(
    host: Host | None,
    query: str,
    limit: int = 10,
    corpus: Corpus | None = None,
    *,
    for_agent: bool = False,
) -> Recall:
    """Give the best hits. `for_agent` leaves out rejected text, and hides a waiting order."""
    if not query.strip() or not is_storable(query) or limit < 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "recall needs words to look for, and a limit above zero.",
            'Try: memtend recall "staging port"',
        )
    # Redacted before the search, so that a query cannot probe for a secret.
    known = secrets_of(host)
    found = _candidates(host, query, limit) if host else []
    moves = {str(d.event) for d in found if d.has_moved}
    notes = [*matching(host, query, limit + _SHORTLIST), *notes_of(host, moves)] if host else []
    records = list(_records(corpus, query, limit, known, notes)) if corpus else []
    departed, others, waiting = {}, [], {}
    if host:
        waiting = dict(_waiting(host, known))
        others = [*_parked(notes, moves, records, known), *waiting]
        departed = _departed(host, found, notes, {hit.text for hit in others}, known)
    if for_agent:
        withheld = {d.key for d in found if d.is_rejected}
        departed = {key: hit for key, hit in departed.items() if key not in withheld}
    hits = [*departed.values(), *others, *records]
    ranked = [hits[at] for at in rank(query, [hit.text for hit in hits], len(hits))]
    # A pointer is short, so it outranks the entry that it stood for, which takes its place.
    pointed = (d for d in found if d.key in departed)
    entries = {departed[d.pointer]: departed[d.key] for d in pointed if d.pointer in departed}
    matches = set(ranked)
    best = (entries[hit] if entries.get(hit) in matches else hit for hit in ranked)
    chosen = list(dict.fromkeys(best))[:limit]
    if host and for_agent:
        held = {hit for hit in chosen if hit in waiting and _may_steer(host, waiting[hit], known)}
        chosen = [replace(hit, text=_WITHHELD) if hit in held else hit for hit in chosen]
    return Recall(tuple(dict.fromkeys(chosen)))


def _departed(
    host: Host,
    found: Sequence[Departed],
    notes: Sequence[ApprovedNote],
    elsewhere: set[str],
    known: frozenset[str],
) -> dict[str, Hit]:
    """Give each text once, by its key, with its last fate. Those `elsewhere` have a hit already."""
    live = {text for parts in live_parts(host).values() for text in parts}
    undone = ledger.undone_ids(host) if any(d.is_rejected for d in found) else set()
    standing = [d for d in found if not (d.is_rejected and d.event in undone)]
    last = {d.text: d for d in sorted(standing, key=lambda d: d.at)}
    filing = {note.event for note in notes}
    hits = {}
    for d in standing:
        text, state = redact(d.text, known), _state(d, live, filing)
        is_outdone = last[d.text] is not d and (d.is_rejected or last[d.text].is_rejected)
        if not is_outdone and (text not in elsewhere or state == "live"):
            hits[d.key] = Hit(text, d.source, d.at, d.event, state)
    return hits


def _state(departed: Departed, live: set[str], filing: set[str]) -> State:
    if departed.text in live:
        return "live"
    if departed.has_moved and departed.event in filing:
        return "parked"
    return "rejected" if departed.is_rejected else "removed"


def _parked(
    notes: Sequence[ApprovedNote], moves: set[str], records: Sequence[Hit], known: frozenset[str]
) -> Iterator[Hit]:
    """Give the notes that are not found as the entry that moved, or as a record of the corpus."""
    recorded = {hit.event for hit in records}
    for note in notes:
        if note.is_edited or not (note.event in moves or note.event in recorded):
            yield Hit(redact(note.text, known), note.path, None, note.event, "parked")


def _waiting(host: Host, known: frozenset[str]) -> Iterator[tuple[Hit, Staged]]:
    for record in waiting_writes(host):
        source = f"write {record.id} to {stated_target(record)}"
        for text in new_texts(host, record):
            yield Hit(redact(text, known), source, None, None, "waiting"), record


def _may_steer(host: Host, record: Staged, known: frozenset[str]) -> bool:
    """Whether a write gives orders, as any to a skill does, or has grounds for a warning of harm.

    The gate keeps those from later conversations, and recall must not undo that.
    """
    from memtend.gate.memo import Memo
    from memtend.gate.traits import Rank, Reader

    if record.subsystem != "memory":
        return True
    reader = Reader(known, Memo())
    for text in new_texts(host, record):
        if injection(text) or invisible_positions(text) or find_secrets(text, known):
            return True
        traits = reader.traits(text, stated_target(record))
        is_harmful = traits.addresses or traits.commands or traits.waiver or traits.permits
        if is_harmful or traits.rank != Rank.DETAIL:
            return True
    return False


def _records(
    corpus: Corpus, query: str, limit: int, known: frozenset[str], notes: Sequence[ApprovedNote]
) -> Iterator[Hit]:
    from memtend.corpus.inspection import read_memories
    from memtend.corpus.search import search_commit

    filed = {note.path: note.event for note in notes}
    if sha := corpus.head_if_any():
        paths = [hit.path for hit in search_commit(corpus, sha, query, limit)]
        for memory in read_memories(corpus, sha, paths):
            text = memory.prose()
            if not text.startswith(memory.title.rstrip("…")):
                text = f"{memory.title}\n{text}"
            event = filed.get((corpus.root / memory.path).as_posix())
            state: State = "parked" if event else "live"
            yield Hit(redact(text, known), f"corpus {memory.path}", None, event, state)


def _candidates(host: Host, query: str, limit: int) -> list[Departed]:
    """Give the recorded texts that are worth ranking, and all that vanished with no record."""
    found = {}
    if ledger.ledger_size(host):
        notes = shortlist(index_path(host), partial(_catch_up, host), query, limit + _SHORTLIST)
        found = {d.key: d for d in (msgspec.json.decode(note, type=Departed) for note in notes)}
    with suppress(MemtendError):  # a damaged baseline, which status reports, must not hide the rest
        for key, text, seen in vanished_entries(host):
            source = f"{seen.store} §{seen.index} (removed outside memtend)"
            found.setdefault(key, Departed(key, text, source, seen.at, None))
    return list(found.values())


def index_path(host: Host) -> Path:
    return host.cache / f"recall.v{FORMAT}.sqlite"


def _catch_up(host: Host, mark: str) -> Update:
    """Give the texts that the index lacks."""
    events, new_mark, is_anew = events_since(host, mark)
    texts = (Text(d.key, d.text, msgspec.json.encode(d)) for e in events for d in _left_in(host, e))
    return Update(texts, new_mark, is_anew)


def _left_in(host: Host, event: Event) -> Iterator[Departed]:
    """Give each entry, and each passage of a skill, that the event took out or rejected."""
    for entry in reversed(event.entries):
        if entry.before and (data := stored_copy(host, entry.before)) is not None:
            source = f"{event.target} §{entry.index} ({entry.verdict or event.action})"
            has_moved = entry.verdict == "MOVE" and not entry.group and not event.undoes
            text, pointer = data.decode(errors="replace"), entry.after if has_moved else None
            yield Departed(entry.before, text, source, event.at, event.id, pointer, has_moved)
    if record := rejected_write(host, event):
        source = f"write {event.pending} to {event.target} ({event.action})"
        for text in new_texts(host, record):
            key = f"rejected {digest(text)}"
            yield Departed(key, text, source, event.at, event.id, is_rejected=True)
    files = _files_written(host, event)
    staying = {line for file in files for line in _lines(host, file.after)}
    for file in files:
        if file.before:
            source = f"{host.short_name(file.path)} ({event.action})"
            for text in passages(_lines(host, file.before), staying):
                yield Departed(digest(f"{file.path}\n{text}"), text, source, event.at, event.id)


def _files_written(host: Host, event: Event) -> list[FileChange]:
    """List the files of skills and memory that it wrote, but for one whose entries it names."""
    if event.action in _WRITES:
        roots = list(map(host.name_of, host.library.own_roots()))
        return [f for f in read_manifest(host, event).all_files if is_watched(f.path, roots)]
    if event.action != "memory.approve" or host.staging:
        return []
    files = (file for file in read_manifest(host, event).files if file.path.endswith(".md"))
    return [f for f in files if not (event.entries and host.short_name(f.path) == event.target)]


def _lines(host: Host, key: str | None) -> list[str]:
    return ((key and readable(stored_copy(host, key))) or "").split("\n")
