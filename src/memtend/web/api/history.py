"""The routes for the history and for undo."""

from typing import Annotated

from msgspec import Meta

from memtend.client import records as r
from memtend.client.live import LiveClient, diff_of_event
from memtend.core.records import Record
from memtend.web.route import Given, Limit, Offset, route


class HistoryQuery(Given, frozen=True):
    offset: Offset = 0
    limit: Limit = 100


class HistoryPage(Record, frozen=True):
    events: list[r.Event]
    total: int
    undone: list[str]
    broken: str | None
    """Where the ledger's chain stops holding."""


class OneEvent(Given, frozen=True):
    event: Annotated[str, Meta(min_length=8, max_length=64)]


class EventDiff(Record, frozen=True):
    diff: str


@route("GET", "history", "log.events")
def list_events(client: LiveClient, given: HistoryQuery) -> HistoryPage:
    """List the changes, newest first, and check the chain."""
    history = client.history.log()
    events = list(history.events[given.offset :][: given.limit])
    return HistoryPage(
        events=events,
        total=len(history.events),
        undone=sorted({event.id for event in events}.intersection(history.undone)),
        broken=client.break_in_chain(),
    )


@route("GET", "history/diff", "log.diff")
def show_event(client: LiveClient, given: OneEvent) -> EventDiff:
    """Give what an event changed in the agent's files."""
    return EventDiff(diff_of_event(client.host, given.event))


@route("POST", "undo", "undo.done")
def undo_event(client: LiveClient, given: OneEvent) -> r.Undone:
    """Reverse an event, and keep what was written since."""
    return client.history.undo(given.event, or_refuse=False)
