"""Read and write Hermes's staged records, in each spelling that some Hermes has for a write."""

import json
import math
from collections.abc import Mapping, Sequence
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
    OVERWRITES,
    Staged,
    Subsystem,
    overwrites,
    safe_label,
    unreadable_record,
)

_HERMESS_FIELDS = {"id", "subsystem", "action", "summary", "origin", "created_at", "payload"}
_OUR_FIELDS = {"format", "base_hash", "is_counted"}
_STORED_FIELDS = _HERMESS_FIELDS | _OUR_FIELDS
_OWNER_FIELDS = ("provider", "tool")
_HERMESS_OWN = (None, "", "builtin", "memory", "skill_manage")
_LATEST_TIME = 32_503_680_000  # the year 3000
Fields = Mapping[str, Any]


_MOST_SKILL_STEPS = 20
_NEW_DESCRIPTION_CHARS = 60
_QUOTES, _DASHES = '"`‘’‚‛“”„‟', "‐‑‒–—―−"
_PLAIN = str.maketrans(_QUOTES + _DASHES, "'" * len(_QUOTES) + "-" * len(_DASHES))
_OF_A_STEP: dict[Subsystem, set[str]] = {
    "memory": {"action", "target", "content", "new_text", "old_text", "matched_entry"},
    "skills": {
        *("action", "name", "content", "category", "file_path", "file_content", "old_string"),
        *("new_string", "replace_all", "absorbed_into", "archive", "in_archive"),
    },
}


class Pending:
    def __init__(self, home: Path) -> None:
        self._root = home / "pending"

    def folder(self, subsystem: Subsystem) -> Path:
        return self._root / subsystem

    def parse(self, text: str, subsystem: Subsystem, path: Path) -> Staged:
        try:
            content = parse_json(text)
        except ValueError as error:
            raise unreadable_record(path, f"is not valid JSON ({error})") from None
        fields = content if isinstance(content, dict) else {}
        has_payload = isinstance(fields.get("payload"), dict)
        is_newer = isinstance(version := fields.get("format"), int) and version > FORMAT
        base_hash, payload = fields.get("base_hash"), fields["payload"] if has_payload else fields
        owner = _named_owner(subsystem, fields, payload)
        if not (owner or has_payload):
            owner = ANOTHER_PROGRAM
        unknown = fields.keys() - _STORED_FIELDS - set(_OWNER_FIELDS)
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
        fields = {key: value for key, value in record._asdict().items() if key in _STORED_FIELDS}
        fields |= {"format": FORMAT, "action": record.payload.get("action")}
        return json.dumps(fields, ensure_ascii=False, indent=2).encode()

    def normalise(self, subsystem: Subsystem, payload: Fields) -> Fields:
        return _plain_memory(payload) if subsystem == "memory" else _plain_skill(payload)

    def unread_fields(self, record: Staged) -> list[str]:
        payload, known = record.payload, _OF_A_STEP[record.subsystem]
        if _is_batch(record.subsystem, payload):
            shared = {"action", "operations", "target" if record.subsystem == "memory" else "name"}
            # Models fill the flat fields of a batch with blanks.
            top: Fields = {k: value for k, value in payload.items() if value or k not in known}
            levels = [(top, shared), *((step, known) for step in _steps(payload))]
        else:
            levels = [(payload, known if payload.get("operations") else {*known, "operations"})]
        unread = {k for part, read in levels for k in part.keys() - read if part[k] is not None}
        return [*record.unknown_fields, *sorted(unread)]

    def seeming_owner(self, record: Staged) -> str:
        has_hermess_shape = {"action", "operations"} & record.payload.keys()
        return record.owner or ("a newer Hermes" if has_hermess_shape else ANOTHER_PROGRAM)

    def entries_meant(self, wanted: str, texts: Sequence[str]) -> list[int]:
        """Find the entry that is the text, else those that hold it, in any typography at last."""
        if wanted in texts:
            return [texts.index(wanted)]
        found = [at for at, text in enumerate(texts) if wanted in text]
        folded = _folded(wanted)
        if found or not any(map(str.isalnum, folded)):
            return found
        return [at for at, text in enumerate(texts) if folded in _folded(text)]

    def refusal(self, *, is_emptying_batch: bool, new_description: str) -> str | None:
        if is_emptying_batch:
            what = "a batch that empties the file"
        elif len(new_description.strip()) > _NEW_DESCRIPTION_CHARS:
            what = f"a new skill whose description has over {_NEW_DESCRIPTION_CHARS} characters"
        else:
            return None
        return f"A newer Hermes refuses {what}, so approve it with memtend."


def _named_owner(subsystem: Subsystem, record: Fields, payload: Fields) -> str | None:
    """Name the provider or tool that a record is for. It can look like a write to MEMORY.md."""
    for key in _OWNER_FIELDS:
        for fields in (record, payload):
            if fields.get(key) not in _HERMESS_OWN:
                return f"the {key} {safe_label(fields[key])}"
    if record.get("subsystem") not in (None, "", subsystem):
        return f"the subsystem {safe_label(record['subsystem'])}"
    return None


def _seconds(value: object, path: Path) -> float:
    """Read a time in any usual spelling. Without one, give the file's own."""
    try:
        is_iso = isinstance(value, str) and "-" in value
        seconds = clock.parse_time(str(value)).timestamp() if is_iso else float(str(value))
    except (ValueError, OverflowError, MemtendError):
        seconds = math.nan
    if 0 <= seconds < _LATEST_TIME:
        return seconds
    return path.stat().st_mtime if path.exists() else 0


def _plain_memory(payload: Fields) -> Fields:
    if not _is_batch("memory", payload):
        return _with_content(payload) | {"operations": None}
    target, steps = payload.get("target"), _steps(payload)
    if any(step.get("target") not in (None, target or "memory") for step in steps):
        raise ValueError("an operation has a target of its own")
    return {"action": "batch", "target": target, "operations": list(map(_with_content, steps))}


def _plain_skill(payload: Fields) -> Fields:
    if not _is_batch("skills", payload):
        return _skill_step(payload, None)
    steps = [_skill_step(step, payload.get("name")) for step in _steps(payload)]
    if [step.get("action") for step in steps] == ["delete"]:
        return steps[0]
    if len(steps) > _MOST_SKILL_STEPS:
        raise ValueError(f"it has over {_MOST_SKILL_STEPS} operations")
    if any(step["action"] == "delete" for step in steps):
        raise ValueError("a deletion is not its only operation")
    if overwrites((step["action"], str(step["name"]), step.get("file_path")) for step in steps):
        raise ValueError(OVERWRITES)
    return {"action": "batch", "operations": steps}


def _is_batch(subsystem: Subsystem, payload: Fields) -> bool:
    """Tell whether Hermes replays it as a batch. Only a skill's operations win over its action."""
    if payload.get("action") == "batch":
        return True
    return bool(payload.get("operations")) and (subsystem == "skills" or not payload.get("action"))


def _steps(payload: Fields) -> list[dict[str, Any]]:
    steps = payload.get("operations") or []
    if not isinstance(steps, list | tuple) or not all(isinstance(step, dict) for step in steps):
        raise ValueError("its operations are no list of objects")
    return list(steps)


def _with_content(step: Fields) -> dict[str, Any]:
    if step.get("new_text") and not step.get("content"):
        return {**step, "content": step["new_text"]}
    return dict(step)


def _skill_step(step: Fields, inherited_name: object) -> Fields:
    name = step.get("name") or inherited_name
    if step.get("action") in (None, "batch") or (not name and "name" not in step):
        raise ValueError("it lacks an action, or the name of a skill")
    plain = {**step, "name": name or "", "operations": None}
    has_no_span = not step.get("old_string") and step.get("new_string") is None
    if step["action"] == "patch" and step.get("content") and has_no_span:
        return plain | {"action": "edit", "file_path": None}
    return plain


def _folded(text: str) -> str:
    return " ".join(text.replace("\\n", " ").translate(_PLAIN).split())
