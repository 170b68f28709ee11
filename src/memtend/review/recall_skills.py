"""Find the text that writes have taken out of skills."""

from collections.abc import Iterator, Sequence

from memtend.core.text import readable
from memtend.hosts.host import Host
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event
from memtend.store.watched import is_watched

_WRITES = ("skills.write", "skills.approve")
_PASSAGE_CHARS = 1000


def lost_passages(host: Host, event: Event) -> Iterator[tuple[str, str]]:
    """Give each passage that the event removed, with its file."""
    for file in read_manifest(host, event).all_files if event.action in _WRITES else ():
        if file.before and is_watched(file.path):
            before, after = (_lines(host, key) for key in (file.before, file.after))
            yield from ((passage, file.path) for passage in _passages(before, set(after)))


def _lines(host: Host, key: str | None) -> list[str]:
    return ((key and readable(stored_copy(host, key))) or "").split("\n")


def _passages(lines: Sequence[str], staying: set[str]) -> Iterator[str]:
    """Group the lines that left into runs, parted at a blank line once they are long."""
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
