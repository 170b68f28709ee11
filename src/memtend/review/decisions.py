"""Tell the history as a person made it: one decision at a time, in words."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Literal

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import readable
from memtend.corpus.messages import cut
from memtend.hosts.contents import file_name
from memtend.hosts.host import Host
from memtend.hosts.secrets import known_secrets, secrets_of
from memtend.hosts.staged import safe_label
from memtend.review.history import History
from memtend.review.outcomes import change_in_words, decided_record
from memtend.review.undo import why_not_undone
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.store.ledger import PARK, REPAIR, Event
from memtend.text.secrets.find import redact

Fate = Literal["added", "removed", "approved", "rejected", "parked", "dropped", "waits again"]

_LINE_CHARS = 200
_FATES: dict[str, Fate] = {
    "approve": "approved",
    "park": "parked",
    "reject": "rejected",
    "drop": "dropped",
}
# By the whole action, or else by its last word.
_TITLES = {
    "approve": "Approved a write to {}",
    "reject": "Rejected a write to {}",
    "drop": "Dropped a repeated write to {}",
    "park": "Parked text for {}",
    "write": "Wrote to {}",
    "rewrite": "Rewrote an entry of {}",
    "remove": "Removed an entry of {}",
    "request": "Asked the agent to change {}",
    "apply": "Trimmed {}",
    "accept": "Accepted an outside change to {}",
    "revert": "Reverted an outside change to {}",
    "sweep": "Swept the skills",
    "pin": "Pinned {}",
    "unpin": "Unpinned {}",
    "age": "Turned on ageing for {}",
    "unage": "Turned off ageing for {}",
    "restore": "Restored {}",
    "revive": "Revived {}",
    "install": "Installed {}",
    "uninstall": "Uninstalled {}",
    "memory.request": "Asked the agent to change {}",
    "trim.reject": "Rejected a trim proposal",
    "trim.keep": "Kept {}",
    "trim.split": "Split {} into entries",
    "tidy.approve": "Approved a tidying of {}",
    "tidy.reject": "Rejected a tidying of {}",
    "tidy.repoint": "Renamed a merged skill in {}",
    "corpus.write": "Wrote to the corpus",
    "corpus.archive": "Archived a record of the corpus",
    "contradiction.approve": "Settled a contradiction in the corpus",
    "contradiction.reject": "Kept two records of the corpus as both true",
    "curate.merge": "Merged a branch into the corpus's {}",
    "curate.discard": "Discarded the corpus's branch {}",
    REPAIR: "Recorded a break in the ledger",
}
_OF_WHOLE_SKILLS = {"create": "the new skill", "delete": "the deletion of"}


class Line(Record, frozen=True):
    fate: Fate
    text: str


class Decision(Record, frozen=True):
    """The events that one answer, or one call, recorded."""

    event: Event
    """The first of them."""
    size: int
    title: str
    lines: tuple[Line, ...]
    is_cut: bool
    """It has more lines than these."""
    is_undone: bool
    undo: str | None
    """The event to name in undoing all of it. None if nothing of it can be undone."""


class Decisions:
    """The history at one moment. Only the decisions that are asked for are put into words."""

    def __init__(self, host: Host | None, history: History) -> None:
        self._host, self._undone = host, set(history.undone)
        self._secrets = secrets_of(host)
        self._by_id = {event.id: event for event in history.events}
        self._of_approval: dict[str, list[Event]] = {}
        for event in self._own_events(history.events[::-1]):
            self._of_approval.setdefault(event.approval, []).append(event)

    def all(self) -> list[list[Event]]:
        """Give the events of each decision, the newest decision first."""
        return list(reversed(self._of_approval.values()))

    def about(self, name: str) -> list[list[Event]]:
        """Give the decisions that answered the change with this id."""
        return [own for own in self.all() if any(name in _names(event) for event in own)]

    def holding(self, event_id: str) -> list[Event]:
        if (event := self._by_id.get(event_id)) is None:
            message = f"No event has the id {safe_label(event_id)!r}."
            raise MemtendError("ERR_NOT_FOUND", message, "See: memtend log")
        return self._of_approval.get(event.approval, [event])

    def told(self, events: Sequence[Event], most_lines: int = 3) -> Decision:
        lines = list(islice(self._lines(events), most_lines + 1))
        standing = [event for event in events if event.id not in self._undone]
        return Decision(
            event=events[0],
            size=len(events),
            title=self._title(events),
            lines=tuple(lines[:most_lines]),
            is_cut=len(lines) > most_lines,
            is_undone=not standing,
            undo=next((event.id for event in standing if self._can_undo(event)), None),
        )

    def _own_events(self, events: Sequence[Event]) -> Iterator[Event]:
        """Leave out the corpus's side of a park, which comes and goes with the park itself."""
        commits: set[str | None] = set()
        if self._host and any(event.action == "corpus.write" for event in events):
            for park in (event for event in events if event.action == PARK):
                with suppress(MemtendError):
                    commits |= {f.commit for f in read_manifest(self._host, park).filed if f.commit}
        hidden: set[str | None] = set()
        for event in events:
            if event.after in commits or event.undoes in hidden:
                hidden.add(event.id)
            else:
                yield event

    def _can_undo(self, event: Event) -> bool:
        try:
            return event.action != REPAIR and not (self._host and why_not_undone(self._host, event))
        except MemtendError:
            return False

    def _original(self, event: Event) -> tuple[Event, int]:
        """Follow an undo back to the change that it concerns, and count the undos on the way."""
        seen = {event.id}
        while event.undoes in self._by_id and event.undoes not in seen:
            event = self._by_id[event.undoes]
            seen.add(event.id)
        return event, len(seen) - 1

    def _title(self, events: Sequence[Event]) -> str:
        if not (undos := self._original(events[0])[1]):
            return self._summary(events)
        originals = [self._original(event)[0] for event in events]
        own = self._of_approval.get(originals[0].approval, originals)
        summary = self._summary([event for event in own if event in originals] or originals)
        return f"{'Undid' if undos % 2 else 'Redid'}: {summary}"

    def _summary(self, events: Sequence[Event]) -> str:
        # What a group's winner settles, and what a tidying renames, only comes with the answer.
        groups: dict[str, Event] = {}
        for event in sorted(events, key=lambda event: _verb(event) == "drop"):
            if not groups or event.action != "tidy.repoint":
                groups.setdefault(event.group or event.id, event)
        main = [e for e in groups.values() if _verb(e) != "drop"] or list(groups.values())
        if len(main) > 1 and all(event.pending and _verb(event) in _FATES for event in main):
            tally = Counter(_FATES[_verb(event)] for event in events if _verb(event) in _FATES)
            counts = ", ".join(f"{size:,} {fate}" for fate, size in tally.items())
            return f"Answered {tally.total():,} writes: {counts}"
        titles = list(dict.fromkeys(map(self._title_of, main)))
        return "; ".join(titles[:3]) + (f"; and {len(titles) - 3:,} more" if titles[3:] else "")

    def _title_of(self, event: Event) -> str:
        host, target = self._host, event.target
        if host and event.action in ("skills.approve", "skills.reject"):
            record = decided_record(host, event, "skills")
            if record and (what := _OF_WHOLE_SKILLS.get(str(record.payload.get("action")))):
                return f"{_FATES[_verb(event)].capitalize()} {what} {target}"
        title = _TITLES.get(event.action) or _TITLES.get(_verb(event)) or "Changed {}"
        return title.format(file_name(target) if host and target in host.documents else target)

    def _lines(self, events: Iterable[Event]) -> Iterator[Line]:
        said: set[str] = set()  # a write's repeats say nothing new
        for event in sorted(events, key=lambda event: _verb(event) == "drop"):
            for line in self._lines_of(self._host, event) if self._host else ():
                if line.text not in said:
                    said.add(line.text)
                    yield line

    def _lines_of(self, host: Host, event: Event) -> Iterator[Line]:
        original, undos = self._original(event)
        kind, fate = original.action.partition(".")[0], _FATES.get(_verb(original))
        is_told_by_entries = event.entries and fate != "parked"
        if original.pending and fate and kind in ("memory", "skills") and not is_told_by_entries:
            record = decided_record(host, original, "memory" if kind == "memory" else "skills")
            if words := change_in_words(host, record, self._secrets):
                yield Line("waits again" if undos % 2 else fate, words)
        gone: Fate = "parked" if event.action == PARK and not event.pending else "removed"
        for entry in event.entries:
            sides: list[tuple[Fate, str | None]] = [(gone, entry.before), ("added", entry.after)]
            texts = [(f, readable(stored_copy(host, key))) for f, key in sides if key]
            secrets = known_secrets(host, [text for _, text in texts if text])
            for side, text in texts:
                if text:
                    yield Line(side, cut(" ".join(redact(text, secrets).split()), _LINE_CHARS))


def _verb(event: Event) -> str:
    return event.action.rpartition(".")[2]


def _names(event: Event) -> tuple[str | None, ...]:
    """Give all that may name the change that it answered. A branch's name starts the reason."""
    ref = (event.reason or "").partition(":")[0]
    return event.pending, event.proposal, event.target, ref
