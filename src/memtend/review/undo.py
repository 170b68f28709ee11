"""Reverse a recorded change, and leave alone whatever was written since."""

from collections.abc import Sequence

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landings import Landing, read_landings
from memtend.corpus.store import Corpus
from memtend.hosts.host import Host
from memtend.review.history import landed_events, place_in_time
from memtend.review.undo_entries import stuck_merges
from memtend.review.undo_event import NotUndone, reverse_event
from memtend.store import ledger
from memtend.store.draft import Draft
from memtend.store.governor import RECEIPT
from memtend.store.ledger import Event
from memtend.store.writer import change

_NOTES = (RECEIPT, ledger.REPAIR)
"""The actions that record something about the ledger, and change nothing."""


class Undone(Record, frozen=True):
    events: tuple[str, ...]
    undone: tuple[str, ...]
    held: tuple[NotUndone, ...]
    warnings: tuple[str, ...]


def undo(host: Host | None, event_id: str | None = None, corpus: Corpus | None = None) -> Undone:
    """With no id, the last decision that stands, in every file that it changed."""
    if corpus and (landings := {landing.id: landing for landing in read_landings(corpus)}):
        landed = landed_events(corpus)
        chosen = _last(host, landed) if event_id is None else _named(host, landed, event_id)
        if chosen.id in landings:
            return Undone((_undo_in_corpus(corpus, landings[chosen.id]),), (chosen.id,), (), ())
    if host is None:
        raise _nothing_to_undo()
    return _undo_in_profile(host, event_id)


def _nothing_to_undo() -> MemtendError:
    return MemtendError("ERR_NOT_FOUND", "There is nothing to undo.", "See: memtend log")


def _undo_in_corpus(corpus: Corpus, landing: Landing) -> str:
    from memtend.corpus.revert import revert
    from memtend.curate.branches import reverse

    return reverse(corpus, landing) if landing.is_of_whole_branch else revert(corpus, landing).id


def _undo_in_profile(host: Host, event_id: str | None) -> Undone:
    held: list[NotUndone] = []
    warnings: list[str] = []

    def reverse(draft: Draft) -> None:
        held.clear()  # this may run twice
        warnings.clear()
        if event_id is None:
            chosen = _decided_with(host, _last(host, ()))
        else:
            chosen = _whole(host, _named(host, (), event_id))
        stuck = stuck_merges(draft, chosen)
        for event in chosen:
            fork = draft.fork()
            try:
                held.extend(reverse_event(fork, event, warnings, stuck))
                draft.adopt(fork)
            except MemtendError as error:
                if error.code != "ERR_STALE":
                    raise
                is_reject = event.action.endswith(".reject")
                target = f"Write {event.pending}" if is_reject else event.target
                held.append(NotUndone(target, None, error.message))

    written = change(host, reverse)
    return Undone(
        events=tuple(event.id for event in written.events),
        undone=tuple(str(event.undoes) for event in written.events),
        held=tuple(held),
        warnings=(*warnings, *written.warnings),
    )


def _last(host: Host | None, landed: Sequence[Event]) -> Event:
    """Find the newest change that stands, in the ledger or among the corpus's landings."""
    stores = (reversed(landed), ledger.newest_first(host) if host else iter(()))
    newest = [next(filter(_is_change, ledger.in_force(events)), None) for events in stores]
    if not any(newest):
        raise _nothing_to_undo()
    return max(filter(None, newest), key=place_in_time)


def _is_change(event: Event) -> bool:
    is_idle_sweep = event.action == "skills.sweep" and event.before == event.after
    return event.action not in _NOTES and not is_idle_sweep and not event.undoes


def _named(host: Host | None, landed: Sequence[Event], event_id: str) -> Event:
    prefix = event_id.strip().lower()
    events = [*landed, *(ledger.search(host, "id", prefix) if host and prefix else ())]
    matches = [e for e in events if prefix and e.id.startswith(prefix) and e.action not in _NOTES]
    if len(matches) != 1:
        problem = f"{len(matches)} events start with" if matches else "No event has the id"
        raise MemtendError("ERR_NOT_FOUND", f"{problem} {event_id!r}.", "See: memtend log")
    [named] = matches
    undone = {event.undoes for event in ledger.standing(landed)}
    if named.id in undone or (host and named.id in ledger.undone_ids(host)):
        raise MemtendError("ERR_STALE", f"Event {named.id} is already undone.", "See: memtend log")
    return named


def _decided_with(host: Host, event: Event) -> list[Event]:
    """Give the changes of the event's decision that still stand, newest first."""
    return list(filter(_is_change, _standing_beside(host, event)))


def _whole(host: Host, named: Event) -> list[Event]:
    """Give the event, and that of the other file if a merge spans the two. Newest first."""
    if not (groups := {entry.group for entry in named.entries if entry.group}):
        return [named]
    beside = _standing_beside(host, named)
    return [event for event in beside if any(entry.group in groups for entry in event.entries)]


def _standing_beside(host: Host, event: Event) -> list[Event]:
    found = ledger.search(host, "approval", event.approval)
    undone = ledger.undone_ids(host) if len(found) > 1 else set()
    return [e for e in reversed(found) if e.approval == event.approval and e.id not in undone]
