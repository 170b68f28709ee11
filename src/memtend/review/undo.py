"""Reverse a recorded change, and leave alone whatever was written since."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memtend.core.errors import MemtendError
from memtend.core.records import Record, decode_record
from memtend.core.text import digest
from memtend.profile import ledger
from memtend.profile.config import read_config
from memtend.profile.copies import copy_path, exact_copy, stored_copy
from memtend.profile.draft import Draft, FileChange, Manifest
from memtend.profile.governor import RECEIPT
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.ledger import EntryChange, Event
from memtend.profile.memory_file import parse_memory
from memtend.profile.writer import change

_PURGED = "its text held a credential and was purged, or its copy is lost; try: memtend recall"


class NotUndone(Record, frozen=True):
    target: str
    index: int
    reason: str


class Undone(Record, frozen=True):
    events: tuple[str, ...]
    undone: tuple[str, ...]
    held: tuple[NotUndone, ...]
    warnings: tuple[str, ...]


@dataclass
class _Report:
    held: list[NotUndone] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def undo(profile: Profile, event_id: str | None = None) -> Undone:
    """With no id, the last decision that stands, in every file that it changed."""
    report = _Report()

    def reverse(draft: Draft) -> None:
        for event in _chosen(ledger.read_events(profile), event_id):
            for store in STORES:
                if event.target == store:
                    _reverse_memory(draft, event, store, report)

    written = change(profile, reverse)
    return Undone(
        events=tuple(event.id for event in written.events),
        undone=tuple(str(event.undoes) for event in written.events),
        held=tuple(report.held),
        warnings=(*report.warnings, *written.warnings),
    )


def _chosen(events: Sequence[Event], event_id: str | None) -> list[Event]:
    """Newest first."""
    changes = [event for event in reversed(events) if event.action != RECEIPT]
    standing = {event.id for event in ledger.standing(events)}
    if event_id is None:
        open_ = [event for event in changes if event.id in standing and not event.undoes]
        if not open_:
            raise MemtendError("ERR_NOT_FOUND", "There is nothing to undo.", "See: memtend log")
        return [event for event in open_ if event.approval == open_[0].approval]
    prefix = event_id.strip().lower()
    matches = [event for event in changes if prefix and event.id.startswith(prefix)]
    if len(matches) != 1:
        problem = f"{len(matches)} events start with" if matches else "No event has the id"
        raise MemtendError("ERR_NOT_FOUND", f"{problem} {event_id!r}.", "See: memtend log")
    if matches[0].id not in standing:
        raise MemtendError(
            "ERR_STALE", f"Event {matches[0].id} is already undone.", "See: memtend log"
        )
    return matches


def _reverse_memory(draft: Draft, event: Event, store: Store, report: _Report) -> None:
    profile, path = draft.profile, draft.profile.memory_path(store)
    file = draft.read_memory(store)
    entries = list(file.entries)
    then = parse_memory(stored_copy(profile, event.before) if event.before else None, path).entries
    changes = []
    for entry in sorted(event.entries, key=lambda entry: entry.position):
        outcome = _reverse_entry(draft, entry, entries, then)
        if isinstance(outcome, str):
            report.held.append(NotUndone(store, entry.index, outcome))
        else:
            changes.append(outcome)
    if not changes:
        return
    is_whole = len(changes) == len(event.entries)
    if is_whole:
        for other in _other_files(profile, event):
            _reverse_note(draft, other, report)
    is_untouched = is_whole and digest(draft.read(path) or b"") == event.after
    original = exact_copy(profile, event.before) if is_untouched and event.before else None
    restored = file.with_entries(entries)
    draft.write(path, restored.text.encode() if original is None else original)
    draft.record("undo", store, entries=changes, proposal=event.proposal, undoes=event.id)
    if restored.chars > (ceiling := read_config(profile).ceiling(store)):
        report.warnings.append(
            f"{store}.md is now over its ceiling ({restored.chars:,} of {ceiling:,} characters). "
            "Hermes still loads all of it, but can add nothing until it is trimmed."
        )


def _reverse_entry(
    draft: Draft, entry: EntryChange, entries: list[str], then: Sequence[str]
) -> EntryChange | str:
    """Change `entries` back, or say why not. `then` are the entries before the event."""
    data = exact_copy(draft.profile, entry.before) if entry.before else None
    if entry.before and data is None:
        return _PURGED
    text = data.decode() if data else None
    if entry.after is None:
        if text is None or entries.count(text) >= max(1, then.count(text)):
            return "it is already back"
        position = _place_after(then[: entry.position], entries)
        entries.insert(position, text)
        return EntryChange(None, draft.keep(text), entry.index, position)
    places = [at for at, current in enumerate(entries) if digest(current) == entry.after]
    if not places:
        return "it has changed again since; memtend recall finds the earlier text"
    position = min(places, key=lambda at: abs(at - entry.position))
    leaving = draft.keep(entries[position])
    entries[position : position + 1] = [text] if text else []
    return EntryChange(leaving, draft.keep(text), entry.index, position)


def _place_after(earlier: Sequence[str], entries: list[str]) -> int:
    """Just behind the last of its former predecessors that is still there."""
    position = 0
    for text in earlier:
        if text in entries[position:]:
            position = entries.index(text, position) + 1
    return position


def _other_files(profile: Profile, event: Event) -> list[FileChange]:
    data = stored_copy(profile, event.manifest) if event.manifest else None
    if data is None:
        return []
    manifest = decode_record(data, Manifest, copy_path(profile, str(event.manifest)))
    stores = {profile.name_of(profile.memory_path(store)) for store in STORES}
    return [file for file in manifest.files if file.path not in stores]


def _reverse_note(draft: Draft, note: FileChange, report: _Report) -> None:
    path = draft.profile.home / note.path
    current = draft.read(path)
    original = exact_copy(draft.profile, note.before) if note.before else None
    is_untouched = (None if current is None else digest(current)) == note.after
    if is_untouched and (original is not None or note.before is None):
        draft.write(path, original, note.mode)
    else:
        report.warnings.append(f"{path} has changed since, so it was left as it is.")
