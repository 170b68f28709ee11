"""Reverse a recorded change, and leave alone whatever was written since."""

from collections.abc import Sequence

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landings import read_landings
from memtend.corpus.store import Corpus
from memtend.profile import ledger
from memtend.profile.draft import Draft
from memtend.profile.governor import RECEIPT
from memtend.profile.home import Profile
from memtend.profile.ledger import Event
from memtend.profile.writer import change
from memtend.review.history import all_events
from memtend.review.undo_entries import stuck_merges
from memtend.review.undo_event import NotUndone, reverse_event


class Undone(Record, frozen=True):
    events: tuple[str, ...]
    undone: tuple[str, ...]
    held: tuple[NotUndone, ...]
    warnings: tuple[str, ...]


def undo(
    profile: Profile | None, event_id: str | None = None, corpus: Corpus | None = None
) -> Undone:
    """With no id, the last decision that stands, in every file that it changed."""
    if corpus and (landings := {landing.id: landing for landing in read_landings(corpus)}):
        events = all_events(profile, corpus)
        chosen = _last(events)[0] if event_id is None else _named(events, event_id)
        if chosen.id in landings:
            from memtend.corpus.revert import revert

            return Undone((revert(corpus, landings[chosen.id]).id,), (chosen.id,), (), ())
    if profile is None:
        raise _nothing_to_undo()
    return _undo_in_profile(profile, event_id)


def _nothing_to_undo() -> MemtendError:
    return MemtendError("ERR_NOT_FOUND", "There is nothing to undo.", "See: memtend log")


def _undo_in_profile(profile: Profile, event_id: str | None) -> Undone:
    held: list[NotUndone] = []
    warnings: list[str] = []

    def reverse(draft: Draft) -> None:
        held.clear()  # this may run twice
        warnings.clear()
        events = ledger.read_events(profile)
        chosen = _last(events) if event_id is None else _whole(events, _named(events, event_id))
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

    written = change(profile, reverse)
    return Undone(
        events=tuple(event.id for event in written.events),
        undone=tuple(str(event.undoes) for event in written.events),
        held=tuple(held),
        warnings=(*warnings, *written.warnings),
    )


def _last(events: Sequence[Event]) -> list[Event]:
    """Newest first."""
    standing = [e for e in reversed(ledger.standing(events)) if _is_change(e) and not e.undoes]
    if not standing:
        raise _nothing_to_undo()
    return [event for event in standing if event.approval == standing[0].approval]


def _is_change(event: Event) -> bool:
    is_idle_sweep = event.action == "skills.sweep" and event.before == event.after
    return event.action != RECEIPT and not is_idle_sweep


def _named(events: Sequence[Event], event_id: str) -> Event:
    prefix = event_id.strip().lower()
    matches = [e for e in events if prefix and e.id.startswith(prefix) and e.action != RECEIPT]
    if len(matches) != 1:
        problem = f"{len(matches)} events start with" if matches else "No event has the id"
        raise MemtendError("ERR_NOT_FOUND", f"{problem} {event_id!r}.", "See: memtend log")
    if all(event.id != matches[0].id for event in ledger.standing(events)):
        raise MemtendError(
            "ERR_STALE", f"Event {matches[0].id} is already undone.", "See: memtend log"
        )
    return matches[0]


def _whole(events: Sequence[Event], named: Event) -> list[Event]:
    """Give the event, and that of the other file if a merge spans the two. Newest first."""
    groups = {entry.group for entry in named.entries if entry.group}
    return [
        event
        for event in reversed(ledger.standing(events))
        if event is named
        or (event.approval == named.approval and any(e.group in groups for e in event.entries))
    ]
