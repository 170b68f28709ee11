"""Search all text that ever left memory or a skill, and the corpus."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import FORMAT, Record
from memtend.core.text import digest, is_storable, readable
from memtend.corpus.store import Corpus
from memtend.gate.drift import vanished_entries
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store import ledger
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event, ending_at
from memtend.store.watched import is_watched
from memtend.text.search.rank import rank
from memtend.text.search.shortlist import Text, Update, shortlist
from memtend.text.secrets.find import redact

_SHORTLIST = 300
_WRITES = ("skills.write", "skills.approve", "tidy.approve")
_PASSAGE_CHARS = 1000


class Hit(Record, frozen=True):
    text: str
    source: str
    removed_at: datetime | None
    """None for a record of the corpus."""
    event: str | None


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


def recall(host: Host | None, query: str, limit: int = 10, corpus: Corpus | None = None) -> Recall:
    if not query.strip() or not is_storable(query) or limit < 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "recall needs words to look for, and a limit above zero.",
            'Try: memtend recall "staging port"',
        )
    # Redacted before the search, so that a query cannot probe for a secret.
    known = secrets_of(host)
    found = _candidates(host, query, limit) if host else []
    departed = {d.key: Hit(redact(d.text, known), d.source, d.at, d.event) for d in found}
    hits = [*departed.values(), *(_records(corpus, query, limit, known) if corpus else ())]
    ranked = [hits[at] for at in rank(query, [hit.text for hit in hits], len(hits))]
    # A pointer is short, so it outranks the entry that it stood for, which takes its place.
    entries = {departed[d.pointer]: departed[d.key] for d in found if d.pointer in departed}
    matching = set(ranked)
    best = (entries[hit] if entries.get(hit) in matching else hit for hit in ranked)
    return Recall(tuple(dict.fromkeys(best))[:limit])


def _records(corpus: Corpus, query: str, limit: int, known: frozenset[str]) -> Iterator[Hit]:
    from memtend.corpus.inspection import read_memories
    from memtend.corpus.search import search_commit

    if sha := corpus.head_if_any():
        paths = [hit.path for hit in search_commit(corpus, sha, query, limit)]
        for memory in read_memories(corpus, sha, paths):
            text = memory.prose()
            if not text.startswith(memory.title.rstrip("…")):
                text = f"{memory.title}\n{text}"
            yield Hit(redact(text, known), f"corpus {memory.path}", None, None)


def _candidates(host: Host, query: str, limit: int) -> list[Departed]:
    """Give the recorded texts that are worth ranking, and all that vanished with no record."""
    found = {}
    if ledger.ledger_size(host):
        notes = shortlist(index_path(host), partial(_catch_up, host), query, limit + _SHORTLIST)
        found = {d.key: d for d in (msgspec.json.decode(note, type=Departed) for note in notes)}
    try:
        vanished = vanished_entries(host)
    except MemtendError:
        vanished = {}  # a damaged baseline, which status reports, must not hide the rest
    for key, seen in vanished.items():
        if key not in found and (data := stored_copy(host, key)) is not None:
            source = f"{seen.store} §{seen.index} (removed outside memtend)"
            found[key] = Departed(key, data.decode(errors="replace"), source, seen.at, None)
    return list(found.values())


def index_path(host: Host) -> Path:
    return host.cache / f"recall.v{FORMAT}.sqlite"


def _catch_up(host: Host, mark: str) -> Update:
    """Give the texts that the index lacks. Its mark is a ledger offset and the hash ending there.

    So a repair voids the mark, and so does the rollback of an append that was under way.
    """
    offset = int(mark.partition(" ")[0] or 0)
    ending = ending_at(host, offset)
    is_anew = mark != f"{offset} {digest(ending)}" or not ending.endswith(b"\n")
    size = ledger.ledger_size(host)
    new_mark = f"{size} {digest(ending_at(host, size))}"
    blocks = ledger.blocks(host, 0 if is_anew else offset)
    events = (event for block in blocks for event in ledger.parse(block.splitlines()))
    texts = (Text(d.key, d.text, msgspec.json.encode(d)) for e in events for d in _left_in(host, e))
    return Update(texts, new_mark, is_anew)


def _left_in(host: Host, event: Event) -> Iterator[Departed]:
    """Give each entry, and each passage of a skill, that the event took out."""
    for entry in reversed(event.entries):
        if entry.before and (data := stored_copy(host, entry.before)) is not None:
            source = f"{event.target} §{entry.index} ({entry.verdict or event.action})"
            has_moved = entry.verdict == "MOVE" and not entry.group and not event.undoes
            text, pointer = data.decode(errors="replace"), entry.after if has_moved else None
            yield Departed(entry.before, text, source, event.at, event.id, pointer)
    if event.action not in _WRITES:
        return
    files = [file for file in read_manifest(host, event).all_files if is_watched(file.path)]
    staying = {line for file in files for line in _lines(host, file.after)}
    for file in files:
        if file.before:
            source = f"{file.path} ({event.action})"
            for text in _passages(_lines(host, file.before), staying):
                yield Departed(digest(f"{file.path}\n{text}"), text, source, event.at, event.id)


def _lines(host: Host, key: str | None) -> list[str]:
    return ((key and readable(stored_copy(host, key))) or "").split("\n")


def _passages(lines: Sequence[str], staying: set[str]) -> Iterator[str]:
    """Group the lines that left into runs, parted at a blank line once they are long."""
    run = ""
    for line in lines:
        is_gone = bool(line.strip()) and line not in staying
        # Half a key block would not be recognised, and so not redacted.
        may_grow = len(run) < _PASSAGE_CHARS or run.count("-----BEGIN") > run.count("-----END")
        if is_gone or (run and not line.strip() and may_grow):
            run += f"{line}\n"
        elif run:
            yield run.strip()
            run = ""
    if run:
        yield run.strip()
