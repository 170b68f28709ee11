"""Give the new text of writes that wait or were turned down, for recall to search."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.writes import FileStep, FileWrite, MemoryWrite, write_of
from memtend.hosts.host import Host
from memtend.hosts.staged import SUBSYSTEMS, Staged, Subsystem
from memtend.store import pending
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event

_PASSAGE_CHARS = 1000


def waiting_writes(host: Host) -> list[Staged]:
    return [record for kind in SUBSYSTEMS for record in pending.read_queue(host, kind)[0]]


def rejected_write(host: Host, event: Event) -> Staged | None:
    """Give the write that an event rejected or dropped, if it did."""
    kind, _, verb = event.action.partition(".")
    if verb not in ("reject", "drop") or kind not in SUBSYSTEMS:
        return None
    subsystem: Subsystem = "memory" if kind == "memory" else "skills"
    with suppress(MemtendError):  # an unreadable record can be rejected too
        for file in read_manifest(host, event).files:
            if file.before and (data := stored_copy(host, file.before)):
                text = data.decode("utf-8-sig", "replace")
                return pending.holding_of(host).parse(text, subsystem, Path(file.path))
    return None


def new_texts(host: Host, record: Staged) -> list[str]:
    """Give a write's entries, or the passages that it has for a skill."""
    try:
        write = write_of(record, host)
    except MemtendError:
        return []
    if isinstance(write, MemoryWrite):
        texts = (step.content or "" for step in write.steps if step.action != "remove")
        return list(filter(None, map(str.strip, texts)))
    if isinstance(write, FileWrite):
        return [text for step in write.steps for text in _added_by(step)]
    files = (step.content or step.file_content or step.new_string or "" for step in write.steps)
    return [passage for text in files for passage in passages(text.split("\n"), set())]


def _added_by(step: FileStep) -> Iterator[str]:
    before, after = (unix_lines(text or "").split("\n") for text in (step.before, step.after))
    return passages(after, set(before))


def passages(lines: Sequence[str], staying: set[str]) -> Iterator[str]:
    """Group all lines but the `staying` into runs, parted at a blank line once they are long."""
    run = ""
    for line in lines:
        is_gone = bool(line.strip()) and line not in staying
        # Half a key block would not be recognised, and so not redacted.
        may_grow = len(run) < _PASSAGE_CHARS or run.count("-----BEGIN") > run.count("-----END")
        if is_gone or (run and not line.strip() and may_grow):
            run += f"{line}\n"
        elif run:
            yield run.strip()
            run = ""
    if run:
        yield run.strip()
