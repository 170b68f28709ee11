"""How large each memory file has been, as far as the saved audits and the ledger tell."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record
from memtend.hosts.host import Host
from memtend.store.copies import stored_copy
from memtend.store.ledger import newest_first
from memtend.trim.audit import Audit

_MOST_OF_EACH = 200


class SizeAt(Record, frozen=True):
    at: datetime
    chars: int


def sizes_over_time(host: Host) -> dict[str, list[SizeAt]]:
    """The oldest first."""
    sizes: dict[str, list[SizeAt]] = {store: [] for store in host.documents}
    found = [*_audited(host), *_written(host)]
    for store, size in sorted(found, key=lambda pair: pair[1].at):
        sizes.setdefault(store, []).append(size)
    return sizes


def _audited(host: Host) -> Iterator[tuple[str, SizeAt]]:
    for path in sorted(host.state.glob("audits/*.json"))[-_MOST_OF_EACH:]:
        with suppress(MemtendError):
            if audit := load_record(path, Audit):
                yield from ((s, SizeAt(audit.at, usage.chars)) for s, usage in audit.stores.items())


def _written(host: Host) -> Iterator[tuple[str, SizeAt]]:
    for store in host.documents:
        events = (e for e in newest_first(host) if e.target == store and e.entries)
        for event in islice(events, _MOST_OF_EACH):
            with suppress(MemtendError):
                if event.after and (data := stored_copy(host, event.after)) is not None:
                    file = host.parse(store, data)
                    yield store, SizeAt(event.at, file.chars)
