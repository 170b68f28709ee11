"""Replay a write of whole files on a draft, and say which entries and lines it changes."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from pathlib import Path

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import readable
from memtend.gate.writes import Effect, FileStep, FileWrite, Piece
from memtend.hosts.host import Host
from memtend.hosts.staged import Subsystem, invalid
from memtend.store.draft import Draft
from memtend.store.ledger import EntryChange
from memtend.store.notes import make_folders_for
from memtend.text.diff import changed_lines
from memtend.text.line_merge import carry_over, in_style_of

_NEW_FILE_MODE = 0o644


def replay_files(draft: Draft, write: FileWrite, subsystem: Subsystem) -> Effect:
    """Make each change in the file as it is by now."""
    host, steps, files, pieces, entries = draft.host, [], [], [], list[EntryChange]()
    if subsystem == "memory" and write.steps:  # it may have been named in another worktree
        write = replace(write, name=host.short_name(write.steps[-1].path))
    for step in write.steps:
        path, name = host.home / step.path, host.short_name(step.path)
        old = stored_text(draft, path)
        if (new := applied(host, step, old)) == old:
            continue
        steps.append(FileStep(step.path, old, new))
        make_folders_for(draft, path, _NEW_FILE_MODE)
        draft.write(path, _encoded(new), _NEW_FILE_MODE)
        file = Piece(name, readable(_encoded(old)), readable(_encoded(new)))
        changes = list(entries_of(host, steps[-1])) if subsystem == "memory" else []
        own = [Piece(f"{name} §{at + 1}", before, after) for at, before, after in changes]
        if name == write.name:
            entries += (
                EntryChange(draft.keep(a), draft.keep(b), at + 1, at) for at, a, b in changes
            )
        files.append(file)
        pieces += own or [_changed_lines(file)]
    made = replace(write, steps=tuple(steps))
    return Effect(write.name, tuple(pieces), tuple(entries), portable=made, files=tuple(files))


def with_first_file(write: FileWrite, text: str) -> FileWrite:
    """Give a write another text for its first file, which is the topic if it has one."""
    first, *others = write.steps
    step = replace(first, after=in_style_of(first.before or "", text))
    return replace(write, steps=(step, *others))


def in_place_of(host: Host, write: FileWrite, store: str, entry: str) -> FileWrite | None:
    """Give the write that puts the one entry which this adds in the place of a stored one."""
    changes = [change for step in write.steps for change in entries_of(host, step)]
    if len(write.steps) > 1 or [before for _, before, _ in changes] != [None]:
        return None
    file = host.read(store)
    if entry not in file.entries:
        raise MemtendError("ERR_STALE", "That entry has changed or gone.", "See: memtend review")
    edited = file.edited({file.entries.index(entry): changes[0][2]})
    path = host.documents[store].path
    step = FileStep(host.name_of(path), stored_text(Draft(host), path), edited.data.decode())
    return replace(write, name=store, steps=(step,))


def stored_text(draft: Draft, path: Path) -> str | None:
    """Read a file with its line ends and byte-order mark, which `decode` would drop."""
    data = draft.read(path, limits.MEMORY_FILE_BYTES)
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError:
        problem = f"{path} is not UTF-8 text."
        raise MemtendError("ERR_INVALID_MEMORY", problem, "Save it as UTF-8.") from None


def applied(host: Host, step: FileStep, current: str | None) -> str | None:
    """Give a file's text with the step made in it. Raises ERR_INVALID_WRITE if the two clash."""
    if current in (step.before, step.after):
        return step.after
    if current is None:
        fate = "has been deleted since"
    elif step.after is None:
        fate = "has changed since, and would be deleted"
    elif step.before is None and not host.is_document(step.path):
        fate = "has been made since, with another text"
    elif (merged := carry_over(step.before or "", step.after, current)) is None:
        fate = "has changed since, in the same lines"
    else:
        return merged
    way_out = "Reject it and have the agent write it again, or make the change by hand."
    raise invalid(f"the file {host.short_name(step.path)} {fate}", way_out)


def entries_of(host: Host, step: FileStep) -> Iterator[tuple[int, str | None, str | None]]:
    """Give each entry that changes: its position, before and after."""
    name = host.short_name(step.path)
    before, after = (host.parse(name, _encoded(t)).entries for t in (step.before, step.after))
    for tag, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        pairs = zip_longest(before[start:end], after[first:last]) if tag != "equal" else ()
        for offset, (leaving, arriving) in enumerate(pairs):
            yield (start if leaving else first) + offset, leaving, arriving


def _changed_lines(file: Piece) -> Piece:
    """Describe a change by its lines. One that only moves lines has an empty text on each side."""
    removed, added = map(_joined, changed_lines(file.before or "", file.after or ""))
    if not (removed or added):
        return Piece(file.name, "", "")
    return Piece(file.name, removed or None, added or None)


def _joined(lines: Sequence[str]) -> str:
    return "\n".join(lines).strip()


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()
