"""Read the ledger and the corpus's landings as one history."""

from datetime import UTC, datetime
from heapq import merge

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landings import Landing, read_landings
from memtend.corpus.messages import summary_in
from memtend.corpus.store import Corpus
from memtend.hosts.host import Host
from memtend.hosts.state import own_files
from memtend.store import ledger
from memtend.store.governor import RECEIPT
from memtend.store.ledger import first_break


class History(Record, frozen=True):
    events: tuple[ledger.Event, ...]
    """Newest first."""
    undone: tuple[str, ...]
    verified: bool


def read_history(
    host: Host | None, corpus: Corpus | None = None, *, verify: bool = False
) -> History:
    if verify and host:
        _verify(host)
    events = all_events(host, corpus)
    receipts = {event.target: event.governor for event in events if event.action == RECEIPT}
    changes = [
        replace(event, governor=receipts.get(event.id, event.governor))
        for event in reversed(events)
        if event.action != RECEIPT
    ]
    standing = {event.id for event in ledger.standing(events)}
    undone = tuple(event.id for event in changes if event.id not in standing)
    return History(tuple(changes), undone, verify)


def all_events(host: Host | None, corpus: Corpus | None) -> list[ledger.Event]:
    """Merge the events, oldest first. Each store keeps its own order, whatever the clock did."""
    events = ledger.read_events(host) if host else ()
    return list(merge(events, landed_events(corpus), key=place_in_time))


def place_in_time(event: ledger.Event) -> datetime:
    """Give the time to order it by. One that is dated ahead must not stay the latest."""
    return datetime.min.replace(tzinfo=UTC) if clock.is_future(event.at) else event.at


def landed_events(corpus: Corpus | None) -> list[ledger.Event]:
    return [_as_event(landing) for landing in read_landings(corpus)] if corpus else []


def _as_event(landing: Landing) -> ledger.Event:
    summary = summary_in(landing.reason)
    return ledger.Event(
        landing.id,
        landing.at,
        landing.action,
        landing.target,
        approval=landing.id,
        before=landing.before or None,
        after=landing.after or None,
        undoes=landing.undoes,
        by=landing.by,
        reason=f"{landing.ref}: {summary}" if landing.ref else summary,
    )


def _verify(host: Host) -> None:
    if first_break(host) is None:
        return
    # Another process may have been halfway through an append: wait for it, and look again.
    with own_files(host):
        pass
    if problem := first_break(host):
        raise MemtendError(
            "ERR_LEDGER",
            f"The ledger's chain is broken: {problem}.",
            f"Compare {ledger.ledger_path(host)} with a backup, or with your governor's copy.",
            ledger.REPAIR_ADVICE,
        )
