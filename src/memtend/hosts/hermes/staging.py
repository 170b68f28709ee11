"""Hermes's format for staged writes, which we use for our own too."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec import UNSET

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.json_text import parse_json
from memtend.core.records import FORMAT
from memtend.hosts.staged import (
    ANOTHER_PROGRAM,
    FOREGROUND,
    NEWER_MEMTEND,
    Staged,
    Subsystem,
    safe_label,
    unreadable_record,
)

_HERMESS_FIELDS = {"id", "subsystem", "action", "summary", "origin", "created_at", "payload"}
_OUR_FIELDS = {"format", "base_hash", "is_counted"}
_OWNER_FIELDS = ("provider", "tool")
_HERMESS_OWN = (None, "", "builtin", "memory", "skill_manage")
_LATEST_TIME = 32_503_680_000  # the year 3000


@dataclass(frozen=True)
class Pending:
    home: Path

    def folder(self, subsystem: Subsystem) -> Path:
        return self.home / "pending" / subsystem

    def parse(self, text: str, subsystem: Subsystem, path: Path) -> Staged:
        try:
            content = parse_json(text)
        except ValueError as error:
            raise unreadable_record(path, f"is not valid JSON ({error})") from None
        fields = content if isinstance(content, dict) else {}
        has_payload = isinstance(fields.get("payload"), dict)
        is_newer = isinstance(version := fields.get("format"), int) and version > FORMAT
        base_hash, payload = fields.get("base_hash"), fields["payload"] if has_payload else fields
        owner = _named_owner(subsystem, fields, payload) or (
            None if has_payload else ANOTHER_PROGRAM
        )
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

    def encode(self, record: Staged) -> bytes:
        """Give the file's content, without what we only conclude from reading one."""
        stored = _HERMESS_FIELDS | _OUR_FIELDS
        fields = {name: value for name, value in record._asdict().items() if name in stored}
        fields |= {"format": FORMAT, "action": record.payload.get("action")}
        return json.dumps(fields, ensure_ascii=False, indent=2).encode()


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


def _seconds(value: object, path: Path) -> float:
    """A time in any usual spelling. Without one, the file's own."""
    try:
        is_iso = isinstance(value, str) and "-" in value
        seconds = clock.parse_time(str(value)).timestamp() if is_iso else float(str(value))
    except (ValueError, OverflowError, MemtendError):
        seconds = math.nan
    return seconds if 0 <= seconds < _LATEST_TIME else path.stat().st_mtime if path.exists() else 0
