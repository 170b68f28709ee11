"""Keep the standings of the last listing, so that one write can be looked at without the rest.

A decision changes little of the queue. A standing is used again as long as nothing has arrived,
and the write, its own warnings and the writes that it rests on are as they were.
"""

from collections.abc import Sequence, Set
from contextlib import suppress
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import Record, decode_record, encode_record
from memtend.core.text import digest
from memtend.gate.cautions import Caution
from memtend.gate.standings import Standing
from memtend.hosts.host import Host


class Listed(Record, frozen=True):
    digest: str
    own_warnings: str
    """Their `fingerprint`."""
    standing: Standing
    repeat_of: str | None
    warnings: tuple[Caution, ...]
    """That it collides with other writes, or builds on one."""

    def needs(self, listed: Set[str]) -> set[str]:
        """Give the writes that must still wait for this to hold."""
        if any(one.kind != "collision" for one in self.warnings):
            return set(listed)
        named = {word.strip(",.") for one in self.warnings for word in one.message.split()}
        return (named | {self.standing.rests_on or ""}) & set(listed)


class _Listing(Record, frozen=True):
    writes: dict[str, Listed | None]
    """None for a record that cannot be read."""


def fingerprint(warnings: Sequence[Caution]) -> str:
    """Identify a write's own warnings. Every approval changes the one about the ceiling."""
    return digest(msgspec.json.encode([one for one in warnings if one.kind != "ceiling"]))[:12]


def save_listing(host: Host, writes: dict[str, Listed | None]) -> None:
    data = encode_record(_Listing(writes))
    with suppress(OSError, MemtendError):  # a cache that cannot be saved only costs time
        if data != read_bytes(_path(host), limits.STATE_FILE_BYTES) and (
            writes or _path(host).exists()
        ):
            write_atomically(_path(host), data)


def last_listing(host: Host) -> dict[str, Listed | None]:
    with suppress(MemtendError):
        if data := read_bytes(_path(host), limits.STATE_FILE_BYTES):
            return decode_record(data, _Listing, _path(host)).writes
    return {}


def forget_listing(host: Host) -> None:
    _path(host).unlink(missing_ok=True)


def _path(host: Host) -> Path:
    return host.cache / "listed-memory.json"
