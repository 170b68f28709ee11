"""How large each memory file has been, as far as the saved audits and the ledger tell."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record
from memtend.profile.copies import stored_copy
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.ledger import newest_first
from memtend.profile.memory_file import parse_memory
from memtend.trim.audit import Audit

_MOST_OF_EACH = 200


class SizeAt(Record, frozen=True):
    at: datetime
    chars: int


def sizes_over_time(profile: Profile) -> dict[Store, list[SizeAt]]:
    """The oldest first."""
    sizes: dict[Store, list[SizeAt]] = {store: [] for store in STORES}
    found = [*_audited(profile), *_written(profile)]
    for store, size in sorted(found, key=lambda pair: pair[1].at):
        sizes[store].append(size)
    return sizes


def _audited(profile: Profile) -> Iterator[tuple[Store, SizeAt]]:
    for path in sorted(profile.state.glob("audits/*.json"))[-_MOST_OF_EACH:]:
        with suppress(MemtendError):
            if audit := load_record(path, Audit):
                yield from ((s, SizeAt(audit.at, usage.chars)) for s, usage in audit.stores.items())


def _written(profile: Profile) -> Iterator[tuple[Store, SizeAt]]:
    for store in STORES:
        events = (e for e in newest_first(profile) if e.target == store and e.entries)
        for event in islice(events, _MOST_OF_EACH):
            with suppress(MemtendError):
                if event.after and (data := stored_copy(profile, event.after)) is not None:
                    file = parse_memory(data, profile.memory_path(store))
                    yield store, SizeAt(event.at, file.chars)
