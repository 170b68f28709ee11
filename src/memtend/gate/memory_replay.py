"""Replay a memory write on a draft, with Hermes's matching."""

from collections.abc import Collection

from memtend.core.text import unix_lines
from memtend.gate.entry_match import find_entry, patched_entry, pinned
from memtend.gate.writes import Effect, MemoryWrite, Operation, Piece
from memtend.profile.draft import Draft
from memtend.profile.ledger import EntryChange
from memtend.profile.memory_file import entry_problem
from memtend.profile.skill_folders import invalid

_Slot = tuple[int | None, str]
"""An entry's position before the write (None if it is new), and its text."""


def replay_memory(draft: Draft, write: MemoryWrite, secrets: Collection[str]) -> Effect:
    """The ceiling is left to the caller: a write that only lacks room can still be reviewed."""
    if not write.steps:
        raise invalid("the batch is empty", "Give at least one operation.")
    file = draft.read_memory(write.store)
    first: dict[str, int] = {}
    for position, text in enumerate(file.entries):
        first.setdefault(text, position)  # Hermes drops exact repeats as it reads
    slots: list[_Slot] = [(position, text) for text, position in first.items()]
    steps = tuple(_apply(step, slots, secrets) for step in write.steps)
    slots = [(position, text.strip()) for position, text in slots]
    now = {position: text for position, text in slots if position is not None}
    changes = [(at, text, now.get(at)) for text, at in first.items() if now.get(at) != text]
    added = [(at, None, text) for at, (was, text) in enumerate(slots) if was is None]
    after = file.with_entries(text for _, text in slots)
    if changes or added:
        draft.write_memory(write.store, after)
    return Effect(
        target=write.store,
        pieces=tuple(
            Piece(f"{write.store} §{at + 1}", old, new) for at, old, new in (*changes, *added)
        ),
        entries=tuple(
            EntryChange(draft.keep(old), draft.keep(new), at + 1, at)
            for at, old, new in (*changes, *added)
        ),
        memory=(file.entries, after.entries if changes or added else file.entries),
        size=after.chars if write.action != "remove" and (changes or added) else 0,
        portable=_with_steps(write, steps),
    )


def _apply(step: Operation, slots: list[_Slot], secrets: Collection[str]) -> Operation:
    """Gives the step, pinned to the entry that it changed."""
    content = unix_lines(step.content or "").strip()
    if step.action in ("add", "replace"):
        _check_entry(content)
    if step.action == "add":
        if all(text != content for _, text in slots):
            slots.append((None, content))
        return step
    at = find_entry(step, [text for _, text in slots], secrets)
    position, entry = slots[at]
    if step.action == "patch":
        content = patched_entry(step, entry)
        _check_entry(content.strip())
    slots[at : at + 1] = [] if step.action == "remove" else [(position, content)]
    return pinned(step, entry)


def _check_entry(text: str) -> None:
    if problem := entry_problem(text):
        raise invalid(f"the new text cannot be an entry, as {problem}", "Reword it.")


def _with_steps(write: MemoryWrite, steps: tuple[Operation, ...]) -> MemoryWrite:
    target = write.target or "memory"  # a newer Hermes demands it
    if write.action == "batch":
        return MemoryWrite("batch", target, operations=steps)
    [step] = steps
    return MemoryWrite(step.action, target, step.content, step.old_text, None, step.matched_entry)
