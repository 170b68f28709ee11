"""Keep a note and its pointer together through an undo, in whatever order moves are undone."""

from collections.abc import Sequence

from memtend.store import ledger
from memtend.store.copies import exact_copy
from memtend.store.draft import Draft, read_manifest
from memtend.store.ledger import EntryChange, Event
from memtend.store.notes import add_to_note


def follow_notes(draft: Draft, event: Event, changes: Sequence[EntryChange]) -> list[EntryChange]:
    """Mend the draft in which an event was reversed, and give the entries' changes as they end up.

    A note that stays, as more was written to it, keeps its pointer. A move that is made again has
    its text in its note, whatever became of that.
    """
    host, store, made = draft.host, event.target, list(changes)
    if host.placing is None or not changes:
        return made
    is_redo = False
    while event.undoes and (earlier := ledger.search(host, "id", event.undoes)):
        event, is_redo = earlier[0], not is_redo
    # From the last, so that the positions of the others still hold.
    for filed in reversed(read_manifest(host, event).filed):
        path = host.home / filed.path
        text, opening, pointer = (
            _text(draft, k) for k in (filed.text, filed.opening, filed.pointer)
        )
        if is_redo and text and opening:
            add_to_note(draft, path, text, opening=opening, like=host.documents[store].path)
        file = draft.read_memory(store)
        if not pointer or not draft.exists(path):
            continue
        removal = next((c for c in made if c.before == filed.pointer and not c.after), None)
        if (removal or is_redo) and path not in host.placing.targets(store, file.entries):
            position = min((removal or changes[0]).position, len(file.entries))
            draft.write_memory(store, file.inserted(position, pointer))
            if removal:
                made.remove(removal)
            else:
                made.append(EntryChange(None, filed.pointer, changes[0].index, position))
    return made


def _text(draft: Draft, key: str | None) -> str | None:
    data = exact_copy(draft.host, key) if key else None
    return data.decode() if data else None
