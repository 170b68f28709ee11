"""What a recorded event changed, from the copies that undo would use."""

from collections.abc import Iterable

from memtend.core.errors import MemtendError
from memtend.core.text import readable
from memtend.hosts.host import Host
from memtend.hosts.secrets import known_secrets
from memtend.hosts.staged import SUBSYSTEMS
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event, search
from memtend.text.diff import entries_diff, text_diff

_FILES_SHOWN = 50


def diff_of_event(host: Host, event_id: str) -> str:
    """Empty if it changed no memory, note or skill, as a rejection or a pin does."""
    event = next((event for event in search(host, "id", event_id) if event.id == event_id), None)
    if event is None:
        raise MemtendError(
            "ERR_NOT_FOUND", f"No event has the id {event_id[:40]!r}.", "See: memtend log"
        )

    def text(key: str | None) -> str | None:
        return key and readable(stored_copy(host, key))

    def texts(keys: Iterable[str | None]) -> list[str]:
        return list(filter(None, map(text, keys)))

    before, after = texts(e.before for e in event.entries), texts(e.after for e in event.entries)
    known = known_secrets(host, [*before, *after])
    files = [
        file for file in read_manifest(host, event).all_files if _is_shown(host, event, file.path)
    ]
    path = host.path_of(event.target) if event.target in host.documents else event.target
    diffs = [
        entries_diff(before, after, path, known),
        *(text_diff(text(f.before), text(f.after), f.path, known) for f in files[:_FILES_SHOWN]),
    ]
    return "\n".join(filter(None, diffs))


def _is_shown(host: Host, event: Event, name: str) -> bool:
    """Leave out bookkeeping, and a document whose change the event's entries already show."""
    path = host.home / name
    queues = map(host.staging.folder, SUBSYSTEMS) if host.staging else ()
    is_bookkeeping = path.parent in (host.state, *queues) or path.name.startswith(".")
    return not is_bookkeeping and not (event.entries and host.is_document(name))
