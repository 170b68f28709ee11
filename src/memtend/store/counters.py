"""Read and write the usage records of skills. A host that keeps none has none written."""

from collections.abc import Callable
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import make_folder, read_bytes, write_atomically
from memtend.hosts.host import Host
from memtend.hosts.library import Usage
from memtend.hosts.skills.usage import key_of, new_record
from memtend.store.draft import Draft
from memtend.store.writer import exclusive


class _Drafted(NamedTuple):
    """The counters as a draft last wrote them."""

    event: int
    at_start: Usage | None
    """As that event found them. None in the first event that writes them."""
    now: Usage


def read_usage(draft: Draft) -> Usage:
    """Give the counters. To change a record, replace it: its fields are shared."""
    if (file := draft.host.library.usage_file) is None:
        return {}
    drafted: _Drafted | None = draft.parsed.get(file.path)
    return dict(drafted.now) if drafted else file.parse(draft.read(file.path))


def write_usage(draft: Draft, usage: Usage) -> None:
    """Write them. In a batch, each event after the first keeps only the records that it changed."""
    if (file := draft.host.library.usage_file) is None:
        return
    path, event, now = file.path, len(draft.events), dict(usage)
    drafted: _Drafted | None = draft.parsed.get(path)
    start = drafted and (drafted.at_start if drafted.event == event else drafted.now)
    if start is None:
        draft.write(path, file.encode(now))
    else:
        changed = [name for name, record in now.items() if start.get(name) is not record]
        changed += start.keys() - now.keys()
        before, after = ({n: side[n] for n in changed if n in side} for side in (start, now))
        draft.write_part(path, file.encode(before), file.encode(after), lambda: file.encode(now))
    draft.parsed[path] = _Drafted(event, start, now)


def count(
    host: Host, names: list[str], update: Callable[[dict[str, Any]], dict[str, Any]]
) -> list[str]:
    """Update one record under the lock, outside the ledger. A failure is only a warning."""
    if (file := host.library.usage_file) is None:
        return []
    try:
        make_folder(file.path.parent)  # or the usage file would go unlocked
        with exclusive(host):
            usage = file.parse(read_bytes(file.path, limits.STATE_FILE_BYTES))
            key = key_of(usage, names)
            usage[key] = update(usage.get(key) or new_record())
            write_atomically(file.path, file.encode(usage))
    except (MemtendError, OSError) as error:
        return [f"{error} It was left alone, so this is not counted in it."]
    return []
