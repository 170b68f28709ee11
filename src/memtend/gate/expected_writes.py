"""Writes that Hermes may apply without us, and their targets as we last saw them."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import FORMAT, Record, load_record, save_record
from memtend.core.text import digest
from memtend.profile import pending
from memtend.profile.home import Profile


class Note(Record, frozen=True):
    id: str
    subsystem: pending.Subsystem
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


def waiting_ids(profile: Profile) -> set[tuple[pending.Subsystem, str]]:
    return {(s, id_) for s in pending.SUBSYSTEMS for id_ in pending.record_ids(profile, s)}


def read_expected(profile: Profile) -> Expected:
    """If the file is damaged, its writes show as drift."""
    with suppress(MemtendError):
        return load_record(_index(profile), Expected) or Expected((), {})
    return Expected((), {})


def save_expected(profile: Profile, expected: Expected) -> None:
    """Copies go as soon as no note needs them: they may hold a credential."""
    if expected != read_expected(profile):
        save_record(_index(profile), expected)
    files = (file for base in expected.bases.values() for file in base.files.values())
    _keep_only(profile, {n.record for n in expected.notes} | {file[0] for file in files if file})


def stash(profile: Profile, data: bytes) -> str:
    key = digest(data)
    if stashed(profile, key) is None:
        write_atomically(_copy(profile, key), data)
    return key


def stashed(profile: Profile, key: str) -> bytes | None:
    data = read_bytes(_copy(profile, key), limits.STATE_FILE_BYTES)
    return data if data is not None and digest(data) == key else None


def _keep_only(profile: Profile, keys: Collection[str]) -> None:
    for path in _index(profile).parent.glob(f"*.v{FORMAT}"):
        if path.stem not in keys:
            path.unlink()


def _copy(profile: Profile, key: str) -> Path:
    return _index(profile).with_name(f"{Path(key).name}.v{FORMAT}")


def _index(profile: Profile) -> Path:
    return profile.state / "foreseen" / "index.json"
