"""Frozen values that become JSON, and the versioned files that hold them."""

import os
from pathlib import Path
from typing import TypeVar

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically

FORMAT = 1


class Record(msgspec.Struct, frozen=True, rename="camel"):
    """Base of every value that is stored or shown as JSON."""


class _Versioned(Record, frozen=True):
    format: int


R = TypeVar("R", bound=Record)


def new_id() -> str:
    return os.urandom(4).hex()


def encode_record(record: Record) -> bytes:
    fields = {"format": FORMAT, **msgspec.to_builtins(record)}
    return msgspec.json.format(msgspec.json.encode(fields), indent=2) + b"\n"


def decode_record(data: bytes, kind: type[R], path: Path) -> R:
    try:
        version = msgspec.json.decode(data, type=_Versioned).format
        if version <= FORMAT:
            return msgspec.json.decode(data, type=kind)
    except (ValueError, RecursionError) as error:
        raise MemtendError(
            "ERR_STORAGE",
            f"{path} is damaged: {error}.",
            "Restore it from a backup, or move it aside.",
        ) from error
    raise MemtendError(
        "ERR_STORAGE",
        f"{path} has format {version}, and this release reads up to {FORMAT}.",
        "Upgrade memtend.",
    )


def is_newer(data: bytes) -> bool:
    """Whether a later release wrote it."""
    try:
        return msgspec.json.decode(data, type=_Versioned).format > FORMAT
    except (ValueError, RecursionError):
        return False


def save_record(path: Path, record: Record) -> None:
    write_atomically(path, encode_record(record))


def load_record(path: Path, kind: type[R]) -> R | None:
    data = read_bytes(path, limits.STATE_FILE_BYTES)
    return None if data is None else decode_record(data, kind, path)
