"""Staged records that we understand only in part, or not at all.

A newer Hermes and memory providers stage in the same folders, so such a record is not broken.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress

from msgspec import UNSET

from memtend.core.errors import MemtendError
from memtend.gate.replay import INAPPLICABLE, Preview
from memtend.gate.shapes import unread_fields
from memtend.gate.writes import Write, write_of
from memtend.hosts.staged import ANOTHER_PROGRAM, NEWER_MEMTEND, Staged, safe_label
from memtend.text.secrets.find import redact

FOREIGN = "foreign"
_NAMED_FIELDS = 8
_DEEPEST = 12


def whole_write(record: Staged) -> Write | None:
    """Its write, if that is all that it says. Only such records can repeat each other."""
    with suppress(MemtendError):
        write = write_of(record)
        if not _ignored_fields(record):
            return write
    return None


def _ignored_fields(record: Staged) -> list[str]:
    return [*record.unknown_fields, *unread_fields(record.subsystem, record.payload)]


def seeming_owner(record: Staged) -> str:
    has_hermess_shape = {"action", "operations"} & record.payload.keys()
    return record.owner or ("a newer Hermes" if has_hermess_shape else ANOTHER_PROGRAM)


def with_doubts(preview: Preview, found: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Add to its warnings what we do not understand, and take back that it "no longer applies".

    That verdict lets a bulk action drop a write, so it takes understanding all of the record.
    """
    record = preview.record
    if preview.write is None:
        way_out = "upgrade memtend" if record.owner == NEWER_MEMTEND else "decide it there"
        doubt = f"It seems to belong to {seeming_owner(record)}. memtend leaves it: {way_out}."
        return [(FOREIGN, doubt), *(one for one in found if one[0] != INAPPLICABLE)]
    fields = _ignored_fields(record)
    if not fields:
        return list(found)
    names = ", ".join(map(safe_label, fields[:_NAMED_FIELDS]))
    doubt = f"It has fields that memtend would ignore, and that may change its meaning: {names}."
    unsure = "unchecked", "Without those fields it fails, or changes nothing."
    return [("unknown_field", doubt), *(unsure if one[0] == INAPPLICABLE else one for one in found)]


def as_staged(record: Staged, secrets: Collection[str]) -> str:
    """Its payload as JSON, or all of an opaque record, without credentials."""

    def masked(value: object, depth: int) -> object:
        if isinstance(value, str):  # JSON's escapes would hide a credential from the last pass
            return redact(value, secrets)
        if depth > _DEEPEST:
            return "…"
        if isinstance(value, dict):
            return {key: masked(inner, depth + 1) for key, inner in value.items()}
        return [masked(inner, depth + 1) for inner in value] if isinstance(value, list) else value

    shown = record.payload if record.opaque is UNSET else record.opaque
    return redact(json.dumps(masked(shown, 0), ensure_ascii=False, indent=2), secrets)
