"""Keep staged writes in our state, for an agent that has no queue of its own."""

from pathlib import Path
from typing import Any

from memtend.core.errors import MemtendError
from memtend.core.records import Record, decode_record, encode_record, is_newer
from memtend.hosts.staged import ANOTHER_PROGRAM, Staged, Subsystem, unreadable_record

_LATEST_TIME = 32_503_680_000  # the year 3000


class _Stored(Record, frozen=True):
    origin: str
    created_at: float
    payload: dict[str, Any]
    base_hash: str | None = None


class OwnQueue:
    def __init__(self, state: Path) -> None:
        self._root = state / "pending"

    def folder(self, subsystem: Subsystem) -> Path:
        return self._root / subsystem

    def parse(self, text: str, subsystem: Subsystem, path: Path) -> Staged:
        try:
            one = decode_record(text.encode(), _Stored, path)
        except MemtendError:
            problem = "is from a newer memtend" if is_newer(text.encode()) else "is damaged"
            raise unreadable_record(path, problem) from None
        if not 0 <= one.created_at < _LATEST_TIME:
            raise unreadable_record(path, "has no valid time")
        return Staged(
            path.stem, subsystem, "", one.origin, one.created_at, one.payload, one.base_hash
        )

    def encode(self, record: Staged) -> bytes:
        payload = dict(record.payload)
        return encode_record(_Stored(record.origin, record.created_at, payload, record.base_hash))

    def unread_fields(self, record: Staged) -> list[str]:
        return []

    def seeming_owner(self, record: Staged) -> str:
        return ANOTHER_PROGRAM
