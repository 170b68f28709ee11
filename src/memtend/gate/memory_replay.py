"""Replay a memory write on a draft, with Hermes's matching."""

from collections.abc import Collection, Sequence

from memtend.core.text import unix_lines
from memtend.gate.entry_match import find_entry, patched_entry, pinned
from memtend.gate.writes import Effect, MemoryWrite, Operation, Piece
from memtend.hosts.contents import Contents
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange
from memtend.store.skill_folders import invalid


class _Entries:
    """The entries as the steps leave them. Only those that a step touches are looked at."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.texts = list(dict.fromkeys(entries))  # Hermes drops exact repeats as it reads
        self._originals = self.texts.copy()  # shorter than `texts` by the new ones at its end
        self.changed: dict[str, str | None] = {}
        """What has become of each original that was touched."""

    def change(self, at: int, text: str | None) -> None:
        is_original = at < len(self._originals)
        if is_original:
            self.changed[self._originals[at]] = text and text.strip()
        if text is not None:
            self.texts[at] = text
            return
        del self.texts[at]
        if is_original:
            del self._originals[at]

    def added(self) -> list[tuple[int, None, str]]:
        start = len(self._originals)
        return [(at, None, text.strip()) for at, text in enumerate(self.texts[start:], start)]


def replay_memory(draft: Draft, write: MemoryWrite, secrets: Collection[str]) -> Effect:
    """The ceiling is left to the caller: a write that only lacks room can still be reviewed."""
    if not write.steps:
        raise invalid("the batch is empty", "Give at least one operation.")
    file = draft.read_memory(write.store)
    entries = _Entries(file.entries)
    steps = tuple(_apply(step, file, entries, secrets) for step in write.steps)
    changes = sorted(
        (file.entries.index(old), old, new) for old, new in entries.changed.items() if new != old
    )
    added = entries.added()
    after = file.with_entries(map(str.strip, entries.texts))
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
        path=draft.host.path_of(write.store),
        size=after.chars if write.action != "remove" and (changes or added) else 0,
        portable=_with_steps(write, steps),
    )


def _apply(
    step: Operation, file: Contents, entries: _Entries, secrets: Collection[str]
) -> Operation:
    """Gives the step, pinned to the entry that it changed."""
    content = unix_lines(step.content or "").strip()
    if step.action in ("add", "replace"):
        _check_entry(file, content)
    if step.action == "add":
        if content not in entries.texts:
            entries.texts.append(content)
        return step
    at = find_entry(step, entries.texts, secrets)
    entry = entries.texts[at]
    if step.action == "patch":
        content = patched_entry(step, entry)
        _check_entry(file, content.strip())
    entries.change(at, None if step.action == "remove" else content)
    return pinned(step, entry)


def _check_entry(file: Contents, text: str) -> None:
    if problem := file.problem(None, text):
        raise invalid(f"the new text cannot be an entry, as {problem}", "Reword it.")


def _with_steps(write: MemoryWrite, steps: tuple[Operation, ...]) -> MemoryWrite:
    target = write.target or "memory"  # a newer Hermes demands it
    if write.action == "batch":
        return MemoryWrite("batch", target, operations=steps)
    [step] = steps
    return MemoryWrite(step.action, target, step.content, step.old_text, None, step.matched_entry)
