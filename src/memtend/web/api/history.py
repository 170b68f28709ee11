from typing import Annotated

from msgspec import Meta

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.profile.ledger import Event
from memtend.review import stamps
from memtend.review.event_diff import diff_of_event
from memtend.review.history import read_history
from memtend.review.undo import Undone, undo
from memtend.web.desk import Desk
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
def list_events(desk: Desk, given: HistoryQuery) -> HistoryPage:
    """List the changes, newest first, and check the chain."""
    history, profile = read_history(*desk.stores), desk.profile_if_any
    events = list(history.events[given.offset :][: given.limit])
    stamp = profile and stamps.of_decisions(profile)
    return HistoryPage(
        events=events,
        total=len(history.events),
        undone=sorted({event.id for event in events}.intersection(history.undone)),
        broken=desk.remembered("chain", stamp, lambda: _break_in_chain(desk)),
    )


@route("GET", "history/diff", "log.diff")
def show_event(desk: Desk, given: OneEvent) -> EventDiff:
    """Give what an event changed in the profile."""
    return EventDiff(diff_of_event(desk.profile, given.event))


@route("POST", "undo", "undo.done")
def undo_event(desk: Desk, given: OneEvent) -> Undone:
    """Reverse an event, and keep what was written since."""
    return undo(desk.stores.profile, given.event, desk.stores.corpus)


def _break_in_chain(desk: Desk) -> str | None:
    try:
        read_history(desk.profile_if_any, verify=True)
    except MemtendError as error:
        if error.code != "ERR_LEDGER":
            raise
        return " ".join((error.message, *error.suggestions))
    return None
