"""Reverse one event on a draft."""

from collections.abc import Collection, Iterator
from typing import Any

from memtend.core.records import Record
from memtend.review.undo_entries import reverse_entries
from memtend.review.undo_files import reverse_files, reverse_sweep
from memtend.store.draft import Draft, FileChange, read_manifest
from memtend.store.ledger import EntryChange, Event
from memtend.trim.choices import reverse_keeps


class NotUndone(Record, frozen=True):
    target: str
    index: int | None
    reason: str


def reverse_event(
    draft: Draft, event: Event, warnings: list[str], stuck: Collection[str]
) -> Iterator[NotUndone]:
    """Record the undo on the draft, and give each part that stays as it is."""
    manifest = read_manifest(draft.host, event)
    links: dict[str, Any] = {
        "undoes": event.id,
        "proposal": event.proposal,
        "pending": event.pending,
    }
    if event.proposal and not event.entries:  # a rejection or a keep, which changed no document
        for change in manifest.files:
            reverse_keeps(draft, change)
        draft.record("undo", event.target, **links)
        return
    if manifest.is_witnessed:
        # Only the acceptance is taken back: the outside change stays, and waits again.
        files = [FileChange(f.path, f.after, f.before, f.mode) for f in manifest.files]
        swapped = [EntryChange(e.after, e.before, e.index, e.position) for e in event.entries]
        draft.record("undo", event.target, files, entries=swapped, **links)
        return
    changes: list[EntryChange] = []
    if event.entries:
        store = event.target
        if store not in draft.host.documents:
            yield NotUndone(store, None, "the file is gone; memtend drift can bring it back")
            return
        changes, problems = reverse_entries(draft, event, store, warnings, stuck)
        yield from (NotUndone(store, index, reason) for index, reason in problems)
        if not changes:
            return
    if event.action == "skills.sweep" and (manifest.files or manifest.moves):
        staying = reverse_sweep(draft, manifest, warnings)
        yield from (NotUndone(skill, None, reason) for skill, reason in staying.items())
        if staying and not draft.has_unrecorded:
            return
    elif len(changes) == len(event.entries):
        reverse_files(draft, event, manifest, warnings)
    draft.record("undo", event.target, entries=changes, **links)
