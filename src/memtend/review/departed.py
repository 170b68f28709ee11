"""The texts that recorded changes took out of memory and skills, as an index for recall."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec

from memtend.core.records import FORMAT, Record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.review.recall_skills import lost_passages
from memtend.search.shortlist import Text, Update, shortlist
from memtend.store import ledger
from memtend.store.bookmark import ending_at
from memtend.store.copies import stored_copy
from memtend.store.ledger import Event


class Departed(Record, frozen=True):
    key: str
    """The hash of an entry, or of a skill's passage and its file."""
    text: str
    source: str
    at: datetime
    event: str | None
    pointer: str | None = None
    """The hash of the pointer that took the place of an entry which moved."""


def index_path(host: Host) -> Path:
    return host.cache / f"recall.v{FORMAT}.sqlite"


def departed_like(host: Host, query: str, size: int) -> list[Departed]:
    """Give the texts that match best, newest first. Each is as it last left, and not redacted."""
    if not ledger.ledger_size(host):
        return []
    notes = shortlist(index_path(host), partial(_catch_up, host), query, size)
    return [msgspec.json.decode(note, type=Departed) for note in notes]


def _catch_up(host: Host, mark: str) -> Update:
    """The mark is a place in the ledger and the hash of what ends there.

    So a repair voids it, and so does the rollback of an append that was under way.
    """
    offset = int(mark.partition(" ")[0] or 0)
    ending = ending_at(host, offset)
    is_anew = mark != f"{offset} {digest(ending)}" or not ending.endswith(b"\n")
    size = ledger.ledger_size(host)
    new_mark = f"{size} {digest(ending_at(host, size))}"
    return Update(_texts(host, 0 if is_anew else offset), new_mark, is_anew)


def _texts(host: Host, offset: int) -> Iterator[Text]:
    for block in ledger.blocks(host, offset):
        for found in _departed(host, ledger.parse(block.splitlines())):
            yield Text(found.key, found.text, msgspec.json.encode(found))


def _departed(host: Host, events: Iterable[Event]) -> Iterator[Departed]:
    for event in events:
        for entry in reversed(event.entries):
            if entry.before and (data := stored_copy(host, entry.before)) is not None:
                source = f"{event.target} §{entry.index} ({entry.verdict or event.action})"
                has_moved = entry.verdict == "MOVE" and not entry.group and not event.undoes
                pointer = entry.after if has_moved else None
                text = data.decode(errors="replace")
                yield Departed(entry.before, text, source, event.at, event.id, pointer)
        for text, path in lost_passages(host, event):
            source = f"{path} ({event.action})"
            yield Departed(digest(f"{path}\n{text}"), text, source, event.at, event.id)
