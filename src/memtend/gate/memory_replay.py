"""Replay a memory write on a draft, and pin each step to the entry that it changes."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.writes import Effect, MemoryWrite, Operation, Piece
from memtend.hosts.contents import Contents
from memtend.hosts.staged import Staging, invalid
from memtend.judge.finding import excerpt
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange
from memtend.store.pending import staging_of
from memtend.text.secrets.find import redact


class _Entries:
    """The entries as the steps leave them. Only those that a step touches are looked at."""

    def __init__(self, entries: Sequence[str]) -> None:
        self.texts = list(dict.fromkeys(entries))  # the agent drops exact repeats as it reads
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
    """Make the write on the draft. It may pass the ceiling, so that it can still be reviewed."""
    if not write.steps:
        raise invalid("the batch is empty", "Give at least one operation.")
    staging, file = staging_of(draft.host), draft.read_memory(write.store)
    entries = _Entries(file.entries)
    steps = tuple(_apply(staging, step, file, entries, secrets) for step in write.steps)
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
    staging: Staging, step: Operation, file: Contents, entries: _Entries, secrets: Collection[str]
) -> Operation:
    """Make one step. Give it pinned to the entry that it changed."""
    content = unix_lines(step.content or "").strip()
    if step.action in ("add", "replace"):
        _check_entry(file, content)
    if step.action == "add":
        if content not in entries.texts:
            entries.texts.append(content)
        return step
    at = _find_entry(staging, step, entries.texts, secrets)
    entry = entries.texts[at]
    if step.action == "patch":
        content = _patched_entry(step, entry)
        _check_entry(file, content.strip())
    entries.change(at, None if step.action == "remove" else content)
    return _pinned(step, entry)


def _check_entry(file: Contents, text: str) -> None:
    if problem := file.problem(None, text):
        raise invalid(f"the new text cannot be an entry, as {problem}", "Reword it.")


def _with_steps(write: MemoryWrite, steps: tuple[Operation, ...]) -> MemoryWrite:
    target = write.target or "memory"  # a newer agent demands it
    if write.action == "batch":
        return MemoryWrite("batch", target, operations=steps)
    [step] = steps
    return MemoryWrite(step.action, target, step.content, step.old_text, None, step.matched_entry)


def _find_entry(
    staging: Staging, step: Operation, texts: Sequence[str], secrets: Collection[str]
) -> int:
    if step.matched_entry:
        return _find_pinned(unix_lines(step.matched_entry).strip(), texts, secrets)
    wanted = _wanted(step)
    if not wanted.strip():
        raise invalid("it does not say which entry it means", "Give a part of the entry's text.")
    found = staging.entries_meant(wanted, texts)
    if len({texts[at] for at in found}) == 1:
        return found[0]
    quoted = excerpt(redact(wanted, secrets))
    if not found:
        raise MemtendError("ERR_NOT_FOUND", f"No entry holds {quoted}.", "See: memtend memory list")
    matches = ", ".join(excerpt(redact(texts[at], secrets), 40) for at in found[:3])
    raise invalid(
        f"{len(found)} entries hold {quoted}, such as {matches}", "Give more of the text."
    )


def _patched_entry(step: Operation, entry: str) -> str:
    """Swap one span of the entry. Spaces count, and the span must be there literally."""
    old, new = _wanted(step), unix_lines(step.content or "")
    if not (old.strip() and new.strip()) or old == new:
        raise invalid("a patch needs text to find, and other text to put there", "Give both.")
    if old not in entry:
        raise invalid("the text to replace is not in the entry word for word", "Copy it exactly.")
    if entry.find(old) != entry.rfind(old):
        raise invalid("the text to replace occurs more than once in the entry", "Give more of it.")
    return entry.replace(old, new)


def _pinned(step: Operation, entry: str) -> Operation:
    """Tie the step to its entry, in a form that any version of the agent can replay.

    A newer agent demands the pin. An older one knows no patch, and finds the entry only by a
    literal part of it.
    """
    whole = entry.strip()
    if step.action == "patch":
        return Operation("replace", _patched_entry(step, entry).strip(), whole, whole)
    is_literal = _wanted(step) and (step.old_text or "").strip() in whole
    return replace(step, old_text=step.old_text if is_literal else whole, matched_entry=whole)


def is_staged_as(staging: Staging, step: Operation, staged: Operation) -> bool:
    """Tell whether staging the step would have given that one, whatever memory holds by now."""
    entry = staged.matched_entry
    if not (entry and staging.entries_meant(_wanted(step), [entry])):
        return step == staged
    try:
        return _pinned(step, entry) == staged
    except MemtendError:
        return False


def _wanted(step: Operation) -> str:
    text = unix_lines(step.old_text or "")
    return text if step.action == "patch" else text.strip()


def _find_pinned(pin: str, texts: Sequence[str], secrets: Collection[str]) -> int:
    for at, text in enumerate(texts):
        if text.strip() == pin:
            return at
    raise MemtendError(
        "ERR_NOT_FOUND",
        f"It was staged for the entry {excerpt(redact(pin, secrets))}, which has changed or gone.",
        "Reject it, and make the change anew.",
    )
