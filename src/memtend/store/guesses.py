"""Find what looks like a credential in the text that an event took out. Nothing here erases it."""

from collections.abc import Iterable, Iterator

from memtend.core import limits
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.store.copies import stored_copy
from memtend.store.credentials import Erasures, confirmed_in, text_of
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event


def guesses_that_left(host: Host, events: Iterable[Event]) -> Iterator[Erasures]:
    """Give, for each event, what a purge would erase if the owner confirmed it."""
    known = secrets_of(host)
    for event in events:
        sides = [(entry.before, entry.after) for entry in event.entries]
        files = read_manifest(host, event).files
        sides += [(f.before, f.after) for f in files if not _is_covered(host, f.path, event)]
        before, after = (_text(host, (side[at] for side in sides)) for at in (0, 1))
        yield {old: new for old, new in confirmed_in(before, known).items() if old not in after}


def _is_covered(host: Host, path: str, event: Event) -> bool:
    """Whether to pass a file over: entries stand for their document, and counters hold no text."""
    usage = host.library.usage_file
    return bool(
        (event.entries and host.is_document(path)) or (usage and host.home / path == usage.path)
    )


def _text(host: Host, keys: Iterable[str | None]) -> str:
    copies = (stored_copy(host, key) or b"" for key in keys if key)
    texts = (text_of(data) for data in copies if len(data) <= limits.PENDING_BYTES)
    return "\n".join(text for text in texts if "\0" not in text)
