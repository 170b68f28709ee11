"""The routes for the history, undo, the list of profiles and the owner's switches."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta

from memtend import __version__
from memtend.client import records as r
from memtend.client.live import Decision, LiveClient, Place, Work
from memtend.core.records import Record
from memtend.web.route import Limit, Offset, Words, route

EventId = Annotated[str, Meta(min_length=8, max_length=64)]
_MOST_LINES = 500


class HistoryPage(Record, frozen=True):
    events: list[r.Event]
    total: int
    undone: list[str]
    broken: str | None
    """Where the ledger's chain stops holding."""


class EventDiff(Record, frozen=True):
    diff: str


class DecisionsPage(Record, frozen=True):
    decisions: list[Decision]
    total: int
    broken: str | None


class OpenedDecision(Record, frozen=True):
    decision: Decision
    events: list[str]
    diff: str


class Jobs(Record, frozen=True):
    jobs: list[Work]


@route("GET", "decisions", "log.decisions")
def list_decisions(
    client: LiveClient, offset: Offset = 0, limit: Limit = 100, about: Words | None = None
) -> DecisionsPage:
    """List the decisions in words, newest first, or those `about` the change with this id."""
    decisions = client.decisions()
    found = decisions.all() if about is None else decisions.about(about)
    told = list(map(decisions.told, found[offset:][:limit]))
    return DecisionsPage(told, len(found), client.break_in_chain())


@route("GET", "decision", "log.decision")
def show_decision(client: LiveClient, event: EventId) -> OpenedDecision:
    """Give the decision that an event is a part of, with what it changed."""
    decisions = client.decisions()
    events = decisions.holding(event)
    told = decisions.told(events, _MOST_LINES)
    return OpenedDecision(told, [one.id for one in events], client.diff_of(events))


@route("GET", "jobs", "panel.jobs", is_apart=True)
def list_jobs(client: LiveClient) -> Jobs:
    """Say what this server's trims, heals and requests for advice are doing."""
    return Jobs(client.jobs())


@route("GET", "history", "log.events")
def list_events(client: LiveClient, offset: Offset = 0, limit: Limit = 100) -> HistoryPage:
    """List the changes, newest first, and check the chain."""
    history = client.history.log()
    events = list(history.events[offset:][:limit])
    return HistoryPage(
        events=events,
        total=len(history.events),
        undone=sorted({event.id for event in events}.intersection(history.undone)),
        broken=client.break_in_chain(),
    )


@route("GET", "history/diff", "log.diff")
def show_event(client: LiveClient, event: EventId) -> EventDiff:
    """Give what an event changed in the agent's files."""
    return EventDiff(client.history.diff(event))


@route("POST", "undo", "undo.done")
def undo_event(client: LiveClient, event: EventId, whole: bool = False) -> r.Undone:
    """Reverse an event, or its `whole` decision, and keep what was written since."""
    return client.history.undo(event, or_refuse=False, whole=whole)


class NamedProfile(Record, frozen=True):
    name: str
    home: str
    is_current: bool


class Panel(Record, frozen=True):
    version: str
    now: datetime
    """The time that ages are judged by."""
    profiles: list[NamedProfile]
    has_skills: bool
    places: list[Place]
    """The profiles, and the other agents and projects on this machine."""
    current: str | None
    """The name of the place that was asked for."""
    own_model: str | None
    """What the agent's own model is called, if memtend can ask that."""


@route("GET", "panel", "panel.about")
def about(client: LiveClient) -> Panel:
    """List the profiles, and the other places, that `?profile=` can name."""
    host, places = client.stores.host, client.places.all()
    current = next((place.name for place in places if place.address == client.address), None)
    profiles = [NamedProfile(p.name, p.home, p.name == current) for p in places if p.is_profile]
    model = host.model_spec if host else None
    return Panel(__version__, client.now, profiles, client.has_skills, places, current, model)


@route("GET", "settings", "settings.controls")
def show_controls(client: LiveClient) -> r.Controls:
    """Give the two gate switches, the kill switch and the migration hold."""
    return client.upkeep.controls()


@route("POST", "settings", "settings.controls")
def switch(client: LiveClient, control: r.Control, on: bool, reason: Words = "") -> r.Controls:
    """Turn one of them on or off."""
    return client.upkeep.switch(control, on=on, reason=reason)
