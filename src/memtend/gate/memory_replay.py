"""Replay a memory write on a draft, with Hermes's matching."""

from collections.abc import Collection

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.writes import Effect, MemoryWrite, Operation, Piece
from memtend.judge.finding import excerpt
from memtend.judge.secrets import redact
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
    for step in write.steps:
        _apply(step, slots, secrets)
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
    )


def _apply(step: Operation, slots: list[_Slot], secrets: Collection[str]) -> None:
    content = unix_lines(step.content or "").strip()
    if step.action != "remove" and (problem := entry_problem(content)):
        raise invalid(f"the new text cannot be an entry, as {problem}", "Reword it.")
    if step.action == "add":
        if all(text != content for _, text in slots):
            slots.append((None, content))
        return
    at = _match(unix_lines(step.old_text or "").strip(), [text for _, text in slots], secrets)
    slots[at : at + 1] = [(slots[at][0], content)] if step.action == "replace" else []


def _match(wanted: str, texts: list[str], secrets: Collection[str]) -> int:
    if not wanted:
        raise invalid("it does not say which entry it means", "Give a part of the entry's text.")
    found = [at for at, text in enumerate(texts) if wanted in text]
    # Unlike in Hermes, an entry that is part of a longer one can be named by its whole text.
    if wanted in texts:
        return texts.index(wanted)
    if len({texts[at] for at in found}) == 1:
        return found[0]
    quoted = excerpt(redact(wanted, secrets))
    if not found:
        raise MemtendError("ERR_NOT_FOUND", f"No entry holds {quoted}.", "See: memtend memory list")
    matches = ", ".join(excerpt(redact(texts[at], secrets), 40) for at in found[:3])
    raise invalid(
        f"{len(found)} entries hold {quoted}, such as {matches}", "Give more of the text."
    )
