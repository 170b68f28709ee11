"""A place in the ledger that still means the same after a merge or a truncation has changed it."""

from collections.abc import Sequence
from datetime import datetime

from memtend.core.records import Record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.store import ledger
from memtend.store.ledger import Event

_ENDING_BYTES = 100  # enough for the hash with which an event ends


class Bookmark(Record, frozen=True):
    ending: str
    """The hash of the last bytes before the place, to tell that the file is as it was."""
    event: str | None = None
    at: datetime | None = None
    """The hash and time of the last event before the place."""


def bookmark_end(host: Host) -> tuple[int, Bookmark]:
    size, last = ledger.ledger_size(host), next(ledger.newest_first(host), None)
    ending = digest(ending_at(host, size))
    return size, Bookmark(ending, last.hash, last.at) if last else Bookmark(ending)


def ending_at(host: Host, offset: int) -> bytes:
    if not (offset and ledger.ledger_size(host)):
        return b""
    with ledger.ledger_path(host).open("rb") as file:
        return file.read(offset - file.seek(max(0, offset - _ENDING_BYTES)))


def events_after(host: Host, offset: int, mark: Bookmark | None) -> list[Event]:
    """Give the events that were not there when the place was marked. Old releases left no mark."""
    if mark is None or mark.ending == digest(ending_at(host, offset)):
        return ledger.read_events(host, offset)
    events = list({event.hash: event for event in ledger.read_events(host)}.values())
    seen = _leading_to(mark.event, events)
    reached, new = set(seen), []
    for event in (event for event in events if event.hash not in seen):
        # A branch off what we saw is another machine's. After a gap, only the time can tell.
        if event.prev in reached or mark.at is None or event.at > mark.at:
            reached.add(event.hash)
            new.append(event)
    return new


def _leading_to(last: str | None, events: Sequence[Event]) -> set[str | None]:
    """Give the hashes of the chain that ends in `last`, as far back as it holds."""
    chain, is_sealed = {last}, False
    for event in reversed(events):
        if is_sealed or event.hash in chain:
            chain.update([event.hash, event.prev])
            is_sealed = is_sealed or event.action == ledger.REPAIR  # linked to all before it
    return chain
