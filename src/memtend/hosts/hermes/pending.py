"""Staged writes, in the files and the format that Hermes uses for its own."""

import json
import math
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from msgspec import UNSET

from memtend.core import clock, limits
from memtend.core.errors import MemtendError, storage_error
from memtend.core.files import read_text, write_atomically
from memtend.core.json_text import parse_json
from memtend.core.records import FORMAT, Record, new_id
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.text.secrets.find import redact

Subsystem = Literal["memory", "skills"]
SUBSYSTEMS: tuple[Subsystem, ...] = ("memory", "skills")

# Hermes's names for where a write came from.
AGENT = "assistant_tool"
BACKGROUND = "background_review"
FOREGROUND = "foreground"

ANOTHER_PROGRAM = "another program"
NEWER_MEMTEND = "a newer memtend"

_HERMESS_FIELDS = {"id", "subsystem", "action", "summary", "origin", "created_at", "payload"}
_OUR_FIELDS = {"format", "base_hash", "is_counted"}
_OWNER_FIELDS = ("provider", "tool")
_HERMESS_OWN = (None, "", "builtin", "memory", "skill_manage")
_LABEL_CHARS = 64
_MOST_NAMES = 20
_LATEST_TIME = 32_503_680_000  # the year 3000


class Staged(NamedTuple):
    id: str
    """The file's name. The `id` inside it may disagree, and is ignored."""
    subsystem: Subsystem
    summary: str
    origin: str
    created_at: float
    payload: Mapping[str, Any]
    base_hash: str | None = None
    """What it would have done when it was staged. Only our own records have one."""
    is_counted: bool = False
    """Whether the skill's patch_count already includes it."""
    owner: str | None = None
    """The other program that the record is for, such as a memory provider."""
    unknown_fields: tuple[str, ...] = ()
    """Those beside the payload that neither Hermes nor we write."""
    opaque: object = UNSET
    """All the file's JSON, if we cannot tell which part of it is the write."""


class Unreadable(Record, frozen=True):
    id: str
    path: str
    reason: str


def record_path(host: Host, subsystem: Subsystem, record_id: str) -> Path:
    return host.home / f"pending/{subsystem}/{record_id}.json"


def record_ids(host: Host, subsystem: Subsystem) -> list[str]:
    """Ids come only from this listing, so none that is typed or stored can name another folder."""
    try:
        names = os.listdir(host.home / "pending" / subsystem)
    except (FileNotFoundError, NotADirectoryError):
        return []
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json"))


def read_queue(host: Host, subsystem: Subsystem) -> tuple[list[Staged], list[Unreadable]]:
    """Oldest first. One broken record hides no other."""
    records, unreadable = [], []
    for record_id in record_ids(host, subsystem):
        try:
            records.append(read_record(host, subsystem, record_id))
        except MemtendError as error:
            if error.code != "ERR_NOT_FOUND":
                path = str(record_path(host, subsystem, record_id))
                reason = error.message.removeprefix(path).strip(" :")
                unreadable.append(
                    Unreadable(printable(record_id), printable(path), printable(reason))
                )
    return sorted(records, key=lambda record: record.created_at), unreadable


def read_record(host: Host, subsystem: Subsystem, record_id: str) -> Staged:
    path = record_path(host, subsystem, record_id)
    if path.is_symlink() or not record_id or printable(record_id) != record_id:
        raise _broken(path, "is a symbolic link or has no usable name")
    text = read_text(path, limits.PENDING_BYTES)
    if text is None:
        raise MemtendError("ERR_NOT_FOUND", f"{record_id} no longer waits.", "See: memtend review")
    record = parse_record(text, subsystem, path)
    if record.origin in (AGENT, BACKGROUND, FOREGROUND):
        return record
    return record._replace(origin=redact(record.origin, secrets_of(host)))  # events keep it


def parse_record(text: str, subsystem: Subsystem, path: Path) -> Staged:
    try:
        content = parse_json(text)
    except ValueError as error:
        raise _broken(path, f"is not valid JSON ({error})") from None
    fields = content if isinstance(content, dict) else {}
    has_payload = isinstance(fields.get("payload"), dict)
    is_newer = isinstance(version := fields.get("format"), int) and version > FORMAT
    base_hash, payload = fields.get("base_hash"), fields["payload"] if has_payload else fields
    owner = _named_owner(subsystem, fields, payload) or (None if has_payload else ANOTHER_PROGRAM)
    unknown = fields.keys() - {*_HERMESS_FIELDS, *_OUR_FIELDS, *_OWNER_FIELDS}
    return Staged(
        id=path.name.removesuffix(".json"),
        subsystem=subsystem,
        summary=str(fields.get("summary") or ""),
        origin=safe_label(fields.get("origin") or FOREGROUND),
        created_at=_seconds(fields.get("created_at"), path),
        payload=payload,
        base_hash=base_hash if isinstance(base_hash, str) else None,
        is_counted=fields.get("is_counted") is True,
        owner=NEWER_MEMTEND if is_newer else owner,
        unknown_fields=tuple(sorted(key for key in unknown if fields[key] is not None)),
        opaque=content if is_newer or not has_payload else UNSET,
    )


def _named_owner(
    subsystem: Subsystem, record: Mapping[str, Any], payload: Mapping[str, Any]
) -> str | None:
    """A provider's write can look just like one to MEMORY.md, but for these fields."""
    for key in _OWNER_FIELDS:
        for fields in (record, payload):
            if fields.get(key) not in _HERMESS_OWN:
                return f"the {key} {safe_label(fields[key])}"
    if record.get("subsystem") not in (None, "", subsystem):
        return f"the subsystem {safe_label(record['subsystem'])}"
    return None


def stored_fields(record: Staged) -> dict[str, Any]:
    """What its file holds, without what we conclude from reading one."""
    stored = _HERMESS_FIELDS | _OUR_FIELDS
    return {k: v for k, v in record._asdict().items() if k in stored} | {"format": FORMAT}


def stage(host: Host, record: Staged) -> str:
    """Save it under a new id. The caller holds our lock."""
    record_id = new_id()
    while (path := record_path(host, record.subsystem, record_id)).exists():
        record_id = new_id()
    fields = {"id": record_id, "action": record.payload["action"]}
    text = json.dumps(stored_fields(record) | fields, ensure_ascii=False, indent=2)
    try:
        write_atomically(path, text.encode())
    except OSError as error:
        cause = storage_error(error)
        raise MemtendError(
            "ERR_STORAGE", f"The write was not staged. {cause.message}", *cause.suggestions
        ) from error
    return record_id


def stated_target(record: Staged) -> str:
    if record.subsystem == "skills":
        return ", ".join(stated_names(record))
    return "USER" if record.payload.get("target") == "user" else "MEMORY"


def stated_names(record: Staged) -> list[str]:
    """Its store, or each skill that it names."""
    if record.subsystem == "memory":
        return [stated_target(record)]
    name, operations = record.payload.get("name"), record.payload.get("operations")
    steps = operations[:_MOST_NAMES] if isinstance(operations, list | tuple) else ()
    names = [step.get("name") or name for step in steps if isinstance(step, dict)] or [name]
    return list(dict.fromkeys(map(safe_label, names)))


def safe_label(value: object) -> str:
    """A record's field as it may be shown and logged. Cut short, it could hold half a secret."""
    text = str(value)
    return _safe_label(text) if len(text) <= _LABEL_CHARS else f"({len(text):,} characters)"


@lru_cache(maxsize=4096)
def _safe_label(text: str) -> str:
    return redact(text, ())


def _seconds(value: object, path: Path) -> float:
    """A time in any usual spelling. Without one, the file's own."""
    try:
        is_iso = isinstance(value, str) and "-" in value
        seconds = clock.parse_time(str(value)).timestamp() if is_iso else float(str(value))
    except (ValueError, OverflowError, MemtendError):
        seconds = math.nan
    return seconds if 0 <= seconds < _LATEST_TIME else path.stat().st_mtime if path.exists() else 0


def _broken(path: Path, problem: str) -> MemtendError:
    return MemtendError("ERR_INVALID_MEMORY", f"{path} {problem}.", "Mend the file, or reject it.")
