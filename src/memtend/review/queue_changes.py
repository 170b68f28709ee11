"""What has joined the queue and what has left it, whoever staged or decided it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from memtend.core.records import Record
from memtend.review.history import all_events
from memtend.review.queue import Inbox, Item
from memtend.review.stores import Stores

Outcome = Literal["approved", "rejected", "gone"]
Census = Mapping[tuple[str, str], Item]

_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("approve", "accept", "apply", "merge"), "approved"),
    **dict.fromkeys(("reject", "revert", "drop", "discard"), "rejected"),
}


class Resolved(Record, frozen=True):
    kind: str
    id: str
    outcome: Outcome
    """gone: it left with no event, as a branch that git deleted does."""
    event: str | None


def census(inbox: Inbox) -> Census:
    """By kind and id. A repeat counts too, as it has an id of its own."""
    return {(item.kind, id_): item for item in inbox.items for id_ in (item.id, *item.repeats)}


def event_ids(stores: Stores) -> set[str]:
    return {event.id for event in all_events(*stores)}


def resolutions(
    stores: Stores, left: Iterable[tuple[str, str]], earlier: set[str]
) -> Iterator[Resolved]:
    """`earlier` are the events from before those items were last seen waiting."""
    decisions: dict[tuple[str, str | None], tuple[Outcome, str]] = {}
    for event in all_events(*stores):
        kind, _, verb = event.action.partition(".")
        if verb in _OUTCOMES and event.id not in earlier:
            names = {
                "trim": event.proposal,
                "drift": event.target,
                "curate": event.target
                if verb == "discard"
                else (event.reason or "").partition(":")[0],
            }
            decisions[kind, names.get(kind, event.pending)] = _OUTCOMES[verb], event.id
    for kind, item_id in left:
        decision = decisions.get((kind, item_id))
        yield (
            Resolved(kind, item_id, *decision)
            if decision
            else Resolved(kind, item_id, "gone", None)
        )
