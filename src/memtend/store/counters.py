"""Count what happens to a skill, under Hermes's lock. Counts are not in the ledger."""

from collections.abc import Callable
from typing import Any

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import make_folder, read_bytes, write_atomically
from memtend.hosts.hermes.usage import encode_usage, key_of, new_record, parse_usage, usage_path
from memtend.hosts.host import Host
from memtend.store.writer import exclusive


def count(
    host: Host, names: list[str], update: Callable[[dict[str, Any]], dict[str, Any]]
) -> list[str]:
    """A count that fails must not fail the work that it counts, so it gives warnings instead."""
    path = usage_path(host)
    try:
        make_folder(host.skills)  # or the usage file would go unlocked
        with exclusive(host):
            usage = parse_usage(read_bytes(path, limits.STATE_FILE_BYTES), path)
            key = key_of(usage, names)
            usage[key] = update(usage.get(key) or new_record())
            write_atomically(path, encode_usage(usage))
    except (MemtendError, OSError) as error:
        return [f"{error} It was left alone, so this is not counted in it."]
    return []
