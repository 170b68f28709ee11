"""Reverse a recorded change, and leave alone whatever was written since."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.corpus.landings import Landing, read_landings
from memtend.corpus.store import Corpus
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.review.history import landed_events, place_in_time
from memtend.review.undo_files import FileUndo
from memtend.review.undo_moves import follow_notes
from memtend.review.undo_records import event_that_parked, follow_undos
from memtend.store import ledger
from memtend.store.copies import exact_copy, stored_copy
from memtend.store.draft import Draft, FileChange, read_manifest
from memtend.store.governor import RECEIPT
from memtend.store.ledger import EntryChange, Event
from memtend.store.writer import change
from memtend.trim.choices import reverse_keeps

_NOTES = (RECEIPT, ledger.REPAIR)
"""The actions that record something about the ledger, and change nothing."""
_PURGED = "its text held a credential and was purged, or its copy is lost; try: memtend recall"
_BACK = "it is already back"
_MERGED = "a merge is undone whole, and a part of this one cannot be; try: memtend recall"


class NotUndone(Record, frozen=True):
    target: str
    index: int | None
    reason: str


class Undone(Record, frozen=True):
    events: tuple[str, ...]
    undone: tuple[str, ...]
    held: tuple[NotUndone, ...]
    warnings: tuple[str, ...]


def undo(
    host: Host | None,
    event_id: str | None = None,
    corpus: Corpus | None = None,
    *,
    whole: bool = False,
) -> Undone:
    """Undo an event, or with no id the last decision that stands, in every file it changed.

    With `whole`, the rest of the named event's decision is undone with it.
    """
    if corpus and (landings := {landing.id: landing for landing in read_landings(corpus)}):
        landed = landed_events(corpus)
        chosen = _last(host, landed) if event_id is None else _named(host, landed, event_id)
        if landing := landings.get(chosen.id):
            if not (host and (park := event_that_parked(host, landing))):
                return Undone((_undo_in_corpus(corpus, landing),), (chosen.id,), (), ())
            event_id, whole = park.id, whole or event_id is None
    if host is None:
        raise MemtendError("ERR_NOT_FOUND", "There is nothing to undo.", "See: memtend log")
    written = change(host, lambda draft: _reverse(draft, _chosen(host, event_id, whole)))
    held, warnings = written.result
    warnings += follow_undos(host, written.events)
    events, undone = (e.id for e in written.events), (str(e.undoes) for e in written.events)
    return Undone(tuple(events), tuple(undone), tuple(held), (*warnings, *written.warnings))


def why_not_undone(host: Host, event: Event) -> str | None:
    """Say why an undo could never work: all that the event took out has been purged or lost."""
    if event.entries:
        keys = [entry.before for entry in event.entries]
    elif event.action.endswith((".reject", ".drop")):
        keys = [file.before for file in read_manifest(host, event).files]
    else:
        return None
    return _PURGED if keys and all(key and exact_copy(host, key) is None for key in keys) else None


def _undo_in_corpus(corpus: Corpus, landing: Landing) -> str:
    from memtend.corpus.revert import revert
    from memtend.curate.branches import reverse

    return reverse(corpus, landing) if landing.is_of_whole_branch else revert(corpus, landing).id


def _last(host: Host | None, landed: Sequence[Event]) -> Event:
    """Find the newest change that stands, in the ledger or among the corpus's landings."""
    stores = (reversed(landed), ledger.newest_first(host) if host else iter(()))
    newest = [next(filter(_is_change, ledger.in_force(events)), None) for events in stores]
    if not any(newest):
        raise MemtendError("ERR_NOT_FOUND", "There is nothing to undo.", "See: memtend log")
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
    named = matches[0]
    undone = {event.undoes for event in ledger.standing(landed)}
    if named.id in undone or (host and named.id in ledger.undone_ids(host)):
        raise MemtendError("ERR_STALE", f"Event {named.id} is already undone.", "See: memtend log")
    return named


def _chosen(host: Host, event_id: str | None, whole: bool) -> list[Event]:
    """Give the last decision's changes, or the named one and any that is one change with it."""
    event = _last(host, ()) if event_id is None else _named(host, (), event_id)
    groups = {entry.group for entry in event.entries if entry.group}
    is_tidying = _is_tidying(host, event)
    if event_id is not None and not (whole or groups or event.group or is_tidying):
        return [event]
    found = ledger.search(host, "approval", event.approval)
    undone = ledger.undone_ids(host) if len(found) > 1 else set()
    beside = [e for e in reversed(found) if e.approval == event.approval and e.id not in undone]
    if is_tidying:  # the skills first, as the entries that name them follow
        return sorted(beside, key=lambda event: bool(event.entries))
    if event_id is None:
        return list(filter(_is_change, beside))
    if whole:
        return [e for e in beside if e.action not in _NOTES]
    if event.group:
        return [e for e in beside if e.group == event.group]
    return [e for e in beside if any(entry.group in groups for entry in e.entries)]


def _is_tidying(host: Host, event: Event) -> bool:
    """Tell whether it is a part of a tidying of skills, or of the undo of one."""
    while event.undoes and (earlier := ledger.search(host, "id", event.undoes)):
        event = earlier[0]
    return event.action in ("tidy.approve", "tidy.repoint")


def _reverse(draft: Draft, events: Sequence[Event]) -> tuple[list[NotUndone], list[str]]:
    """Reverse the chosen events, newest first. Give what stays as it is, and the warnings."""
    held, warnings = list[NotUndone](), list[str]()
    stuck = _stuck_merges(draft, events)
    for event in events:
        fork = draft.fork()
        try:
            held.extend(_reverse_event(fork, event, warnings, stuck))
            draft.adopt(fork)
        except MemtendError as error:
            if error.code != "ERR_STALE":
                raise
            is_write = event.action.endswith((".reject", ".drop"))
            target = f"Write {event.pending}" if is_write else event.target
            held.append(NotUndone(target, None, why_not_undone(draft.host, event) or error.message))
            if _is_tidying(draft.host, event):
                break
    return held, warnings


def _reverse_event(
    draft: Draft, event: Event, warnings: list[str], stuck: Collection[str]
) -> Iterator[NotUndone]:
    """Record the undo on the draft, and give each part that stays as it is."""
    manifest, target = read_manifest(draft.host, event), event.target
    record = partial(
        draft.record,
        undoes=event.id,
        proposal=event.proposal,
        pending=event.pending,
        group=event.group,
    )
    if event.proposal and not event.entries:  # a rejection or a keep, which changed no document
        for file in manifest.files:
            reverse_keeps(draft, file)
        record("undo", target)
        return
    if manifest.is_witnessed:
        # Only the acceptance is taken back: the outside change stays, and waits again.
        files = [FileChange(f.path, f.after, f.before, f.mode) for f in manifest.files]
        swapped = [EntryChange(e.after, e.before, e.index, e.position) for e in event.entries]
        record("undo", target, files, entries=swapped)
        return
    if event.action == "memory.approve" and not draft.host.staging:
        event = replace(event, entries=())  # a write of files may change more than entries
    changes: list[EntryChange] = []
    if event.entries:
        if target not in draft.host.documents:
            yield NotUndone(target, None, "the file is gone; memtend drift can bring it back")
            return
        changes, problems = _reverse_entries(draft, event, warnings, stuck)
        yield from (NotUndone(target, index, reason) for index, reason in problems)
        if not changes:
            return
    if event.action == "skills.sweep" and (manifest.files or manifest.moves):
        staying = FileUndo(draft, warnings).reverse_sweep(manifest)
        yield from (NotUndone(skill, None, reason) for skill, reason in staying.items())
        if staying and not draft.has_unrecorded:
            return
    elif len(changes) == len(event.entries) or _are_moves_back(event, changes):
        FileUndo(draft, warnings).reverse(event, manifest)
    record("undo", target, entries=follow_notes(draft, event, changes))


def _are_moves_back(event: Event, changes: Sequence[EntryChange]) -> bool:
    """Whether it moved entries to notes, and all those are back. Then the notes may go."""
    moved = {entry.before for entry in event.entries if entry.verdict == "MOVE" and not entry.group}
    return bool(moved) and moved <= {change.after for change in changes}


def _stuck_merges(draft: Draft, events: Sequence[Event]) -> set[str]:
    """Find the merges of these events that have a member which cannot be put back."""
    stuck = set()
    for event in events:
        groups = {entry.index: entry.group for entry in event.entries if entry.group}
        if groups and event.target in draft.host.documents:
            _, problems = _reverse_entries(draft.fork(), event, [], ())
            stuck |= {groups[at] for at, why in problems if at in groups and why != _BACK}
    return stuck


def _reverse_entries(
    draft: Draft, event: Event, warnings: list[str], stuck: Collection[str]
) -> tuple[list[EntryChange], list[tuple[int, str]]]:
    """Put entries back. Give the changes made, and each entry's number and reason that stays."""
    host, store = draft.host, event.target
    path, file = host.documents[store].path, draft.read_memory(store)
    earlier = host.parse(store, stored_copy(host, event.before) if event.before else None)
    # Only a reverted drift can have changed a title, which it counts as one of the entries.
    titles = {digest(title) for title in (file.title, earlier.title) if title}
    has_title = any(titles & {entry.before, entry.after} for entry in event.entries)
    if has_title:
        file, earlier = file.with_entries(file.parts), earlier.with_entries(earlier.parts)
    changes, problems = [], []
    # A merged text goes first: it may read just like a member, which would then seem to be back.
    for entry in sorted(event.entries, key=lambda e: (not (e.group and e.after), e.position)):
        outcome = _MERGED if entry.group in stuck else _reverse_entry(draft, entry, file, earlier)
        if isinstance(outcome, str):
            problems.append((entry.index, outcome))
        else:
            file, made = outcome
            changes.append(made)
    if changes:
        restored = file.with_parts(file.entries) if has_title else file
        is_untouched = not problems and digest(draft.read(path) or b"") == event.after
        original = exact_copy(host, event.before) if is_untouched and event.before else None
        if is_untouched and event.before is None:
            draft.write(path, None)
        else:
            draft.write(path, restored.data if original is None else original)
        warnings += _over_ceiling(host, store, restored)
    return changes, problems


def _reverse_entry(
    draft: Draft, entry: EntryChange, file: Contents, earlier: Contents
) -> tuple[Contents, EntryChange] | str:
    """Change one entry back, or say why not. `earlier` is the document before the event."""
    data = exact_copy(draft.host, entry.before) if entry.before else None
    if entry.before and data is None:
        return _PURGED
    text, entries, then = data.decode() if data else None, file.entries, earlier.entries
    if entry.after is None:
        if text is None or entries.count(text) >= max(1, then.count(text)):
            return _BACK
        position = _place_after(then[: entry.position], entries)
        former = [at for at, old in enumerate(then) if old == text]
        like = (earlier, min(former, key=lambda at: abs(at - entry.position))) if former else None
        made = EntryChange(None, draft.keep(text), entry.index, position, group=entry.group)
        try:
            return file.inserted(position, text, like), made
        except MemtendError as error:
            return f"{error.message}; memtend recall finds its text"
    places = [at for at, current in enumerate(entries) if digest(current) == entry.after]
    if not places:
        return "it has changed again since; memtend recall finds the earlier text"
    position = min(places, key=lambda at: abs(at - entry.position))
    leaving = draft.keep(entries[position])
    made = EntryChange(leaving, draft.keep(text), entry.index, position, group=entry.group)
    return file.edited({position: text}), made


def _place_after(earlier: Sequence[str], entries: Sequence[str]) -> int:
    """Find the place behind the last of its former predecessors that is still there."""
    position = 0
    for text in earlier:
        if text in entries[position:]:
            position = entries.index(text, position) + 1
    return position


def _over_ceiling(host: Host, store: str, file: Contents) -> list[str]:
    try:
        ceiling = host.settings().ceiling(store)
    except MemtendError:
        return []
    warning = (
        f"{file_name(store)} is now over its ceiling ({file.chars:,} of {ceiling:,} characters). "
        f"{host.title} still loads all of it, but can add nothing until it is trimmed."
    )
    return [warning] if host.enforces_ceilings and file.chars > ceiling else []
