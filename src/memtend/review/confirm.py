"""Erase what only looked like a credential, once the owner confirms that it is one."""

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.hosts.state import own_files
from memtend.store import ledger
from memtend.store.credentials import note_confirmed
from memtend.store.guesses import guesses_that_left
from memtend.store.purge import purge


class Purged(Record, frozen=True):
    event: str
    purged: int
    """How many values were erased. One that is also a file's name is not."""


def purge_event(host: Host, event_id: str) -> Purged:
    """Erase from all our files whatever is hidden in the text that this event took out."""
    prefix = event_id.strip().lower()
    events = ledger.search(host, "id", prefix) if prefix else []
    if len(events) != 1:
        problem = f"{len(events)} events start with" if events else "No event has the id"
        raise MemtendError("ERR_NOT_FOUND", f"{problem} {event_id[:40]!r}.", "See: memtend log")
    [erasures] = guesses_that_left(host, events)
    with own_files(host):
        note_confirmed(host, erasures)
    return Purged(events[0].id, purge(host))
