"""Store the writes that the agent may apply without us, and their targets as we last saw them."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import FORMAT, Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.staged import SUBSYSTEMS, Subsystem
from memtend.store import pending


class Note(Record, frozen=True):
    id: str
    subsystem: Subsystem
    target: str
    """The key of its base."""
    record: str
    """The hash of the write, in the form of a staged record."""
    called_at: datetime | None = None
    """Set for a tool call under way. Any other note is of a staged write."""


class Base(Record, frozen=True):
    files: dict[str, tuple[str, int] | None]
    """Each file's hash and mode, by its stored path. None if it did not exist."""
    ledger_size: int


class Expected(Record, frozen=True):
    notes: tuple[Note, ...]
    bases: dict[str, Base]


def waiting_ids(host: Host) -> set[tuple[Subsystem, str]]:
    return {(s, id_) for s in SUBSYSTEMS for id_ in pending.record_ids(host, s)}


def read_expected(host: Host) -> Expected:
    """Read the expected writes. If the file is damaged, they show as drift."""
    with suppress(MemtendError):
        return load_record(_index(host), Expected) or Expected((), {})
    return Expected((), {})


def save_expected(host: Host, expected: Expected) -> None:
    """Save them, and delete each copy that no note needs, as it may hold a credential."""
    if expected != read_expected(host):
        save_record(_index(host), expected)
    files = (file for base in expected.bases.values() for file in base.files.values())
    _keep_only(host, {n.record for n in expected.notes} | {file[0] for file in files if file})


def stash(host: Host, data: bytes) -> str:
    key = digest(data)
    if stashed(host, key) is None:
        write_atomically(_copy(host, key), data)
    return key


def stashed(host: Host, key: str) -> bytes | None:
    data = read_bytes(_copy(host, key), limits.STATE_FILE_BYTES)
    return data if data is not None and digest(data) == key else None


def _keep_only(host: Host, keys: Collection[str]) -> None:
    for path in _index(host).parent.glob(f"*.v{FORMAT}"):
        if path.stem not in keys:
            path.unlink()


def _copy(host: Host, key: str) -> Path:
    return _index(host).with_name(f"{Path(key).name}.v{FORMAT}")


def _index(host: Host) -> Path:
    return host.state / "foreseen" / "index.json"
