"""Put a memory file's entries back as they were before an event."""

from collections.abc import Collection, Sequence

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.store.copies import exact_copy, stored_copy
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange, Event

_PURGED = "its text held a credential and was purged, or its copy is lost; try: memtend recall"
_BACK = "it is already back"
_MERGED = "a merge is undone whole, and a part of this one cannot be; try: memtend recall"


def stuck_merges(draft: Draft, events: Sequence[Event]) -> set[str]:
    """Find the merges of these events that have a member which cannot be put back."""
    stuck = set()
    for event in events:
        groups = {entry.index: entry.group for entry in event.entries if entry.group}
        if groups and event.target in draft.host.documents:
            _, problems = reverse_entries(draft.fork(), event, event.target, [])
            stuck |= {groups[at] for at, why in problems if at in groups and why != _BACK}
    return stuck


def reverse_entries(
    draft: Draft, event: Event, store: str, warnings: list[str], stuck: Collection[str] = ()
) -> tuple[list[EntryChange], list[tuple[int, str]]]:
    """The changes made, and the number and reason of each entry that stays as it is."""
    host, path = draft.host, draft.host.documents[store].path
    file = draft.read_memory(store)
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
            file, change = outcome
            changes.append(change)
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
        like = (earlier, entry.position) if entry.position < len(then) else None
        change = EntryChange(None, draft.keep(text), entry.index, position, group=entry.group)
        return file.inserted(position, text, like), change
    places = [at for at, current in enumerate(entries) if digest(current) == entry.after]
    if not places:
        return "it has changed again since; memtend recall finds the earlier text"
    position = min(places, key=lambda at: abs(at - entry.position))
    leaving = draft.keep(entries[position])
    change = EntryChange(leaving, draft.keep(text), entry.index, position, group=entry.group)
    return file.edited({position: text}), change


def _place_after(earlier: Sequence[str], entries: Sequence[str]) -> int:
    """Just behind the last of its former predecessors that is still there."""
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
        f"{host.agent.title()} still loads all of it, but can add nothing until it is trimmed."
    )
    return [warning] if host.enforces_ceilings and file.chars > ceiling else []
