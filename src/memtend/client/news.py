"""Follow the queue, whoever stages or decides."""

from collections.abc import Iterator
from typing import Literal

from msgspec.structs import replace

from memtend.client import records as r
from memtend.client.live import LiveClient
from memtend.core.records import Record
from memtend.review.history import all_events
from memtend.review.kinds import Kind

Outcome = Literal["approved", "rejected", "gone"]

_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("approve", "accept", "apply", "merge", "park"), "approved"),
    **dict.fromkeys(("reject", "revert", "drop", "discard"), "rejected"),
}


class Resolved(Record, frozen=True):
    kind: str
    id: str
    outcome: Outcome
    """gone: it left with no event, as a branch that git deleted does."""
    event: str | None


class Follower:
    """Tells what has joined the queue and what has left it since its last look."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[r.KindName, str], tuple[Kind, r.Change]] | None = None
        self._earlier: set[str] = set()

    def news(self, client: LiveClient) -> Iterator[Resolved | r.Change]:
        """Give nothing the first time. A repeat counts too, as it has an id of its own."""
        events = {event.id for event in all_events(*client.stores)}
        waiting = {
            (change.kind, id_): (kind, change)
            for kind, change in client.waiting()
            for id_ in (change.id, *change.repeats)
        }
        if self._waiting is not None:
            left = [
                (kind, key[1]) for key, (kind, _) in self._waiting.items() if key not in waiting
            ]
            yield from self._resolved(client, left)
            for key, (_, change) in waiting.items():
                if key not in self._waiting:
                    yield change if key[1] == change.id else replace(change, id=key[1], repeats=())
        self._waiting, self._earlier = waiting, events

    def _resolved(self, client: LiveClient, left: list[tuple[Kind, str]]) -> Iterator[Resolved]:
        kinds: dict[str, Kind] = {kind.name: kind for kind, _ in left}
        decisions: dict[tuple[str, str | None], tuple[Outcome, str | None]] = {}
        for event in all_events(*client.stores) if left else ():
            name, _, verb = event.action.partition(".")
            if name in kinds and verb in _OUTCOMES and event.id not in self._earlier:
                decisions[name, kinds[name].id_in(event)] = _OUTCOMES[verb], event.id
        for kind, id_ in left:
            yield Resolved(kind.name, id_, *decisions.get((kind.name, id_), ("gone", None)))
