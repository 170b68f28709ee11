"""Propose to drop the pointer that a move left, where its note comes back by itself."""

import re
from pathlib import Path

from msgspec.structs import replace

from memtend.store import ledger
from memtend.store.approved_notes import ApprovedNote
from memtend.trim import items
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.proposal import Item, Survivor
from memtend.trim.snapshot import Snapshot

_SURE = 0.9
_AFTER_A_RULE = re.compile(r" More(?: \([^()]*\))?: see ")


def drop_pointer(snapshot: Snapshot, case: Diagnosis) -> Item | None:
    """Give a REMOVE for a pointer, or a TRIM if a rule stands before it."""
    entry = case.entry
    if ": see " not in entry.text or case.needed or entry.store not in snapshot.with_context:
        return None
    if snapshot.host.placing or (note := _note_behind(snapshot, case)) is None:
        return None
    why = "It points to a note that is handed to the agent whenever a message needs it."
    survivors = [Survivor("file", f"note {note.path}", note.path)]
    if found := list(_AFTER_A_RULE.finditer(entry.text)):
        rule = entry.text[: found[-1].start()]
        item = items.trim(case, f"{why} The rest stays word for word.", rule, survivors, _SURE)
    else:
        item = items.remove(case, why, survivors, _SURE)
    return replace(item, risk=items.WITHOUT_POINTER, dropped=(), needs_context=True)


def _note_behind(snapshot: Snapshot, case: Diagnosis) -> ApprovedNote | None:
    """Find the note of the move that wrote this very entry. Any other pointer is the owner's."""
    from memtend.store.note_index import notes_of

    key = case.entry.digest
    moves = [
        event.id
        for event in ledger.search(snapshot.host, "after", key)
        if any(e.after == key and e.verdict == "MOVE" and not e.group for e in event.entries)
    ]
    notes = notes_of(snapshot.host, moves)
    return next((note for note in notes if Path(note.path).name in case.entry.text), None)
