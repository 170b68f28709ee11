from typing import Annotated

from msgspec import Meta

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.review import stamps
from memtend.review.event_diff import diff_of_event
from memtend.review.history import read_history
from memtend.review.undo import Undone, undo
from memtend.store.ledger import Event
from memtend.web.context import Context
from memtend.web.route import Given, Limit, Offset, route


class HistoryQuery(Given, frozen=True):
    offset: Offset = 0
    limit: Limit = 100


class HistoryPage(Record, frozen=True):
    events: list[Event]
    total: int
    undone: list[str]
    broken: str | None
    """Where the ledger's chain stops holding."""


class OneEvent(Given, frozen=True):
    event: Annotated[str, Meta(min_length=8, max_length=64)]


class EventDiff(Record, frozen=True):
    diff: str


@route("GET", "history", "log.events")
def list_events(context: Context, given: HistoryQuery) -> HistoryPage:
    """List the changes, newest first, and check the chain."""
    history, host = read_history(*context.stores), context.host_if_any
    events = list(history.events[given.offset :][: given.limit])
    stamp = host and stamps.of_decisions(host)
    return HistoryPage(
        events=events,
        total=len(history.events),
        undone=sorted({event.id for event in events}.intersection(history.undone)),
        broken=context.remembered("chain", stamp, lambda: _break_in_chain(context)),
    )


@route("GET", "history/diff", "log.diff")
def show_event(context: Context, given: OneEvent) -> EventDiff:
    """Give what an event changed in the profile."""
    return EventDiff(diff_of_event(context.host, given.event))


@route("POST", "undo", "undo.done")
def undo_event(context: Context, given: OneEvent) -> Undone:
    """Reverse an event, and keep what was written since."""
    return undo(context.stores.host, given.event, context.stores.corpus)


def _break_in_chain(context: Context) -> str | None:
    try:
        read_history(context.host_if_any, verify=True)
    except MemtendError as error:
        if error.code != "ERR_LEDGER":
            raise
        return " ".join((error.message, *error.suggestions))
    return None
