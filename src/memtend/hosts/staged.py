"""Describe a write of the agent's that waits for the owner, and how a host stores one."""

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from msgspec import UNSET

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.text.secrets.find import redact

Subsystem = Literal["memory", "skills"]
SUBSYSTEMS: tuple[Subsystem, ...] = ("memory", "skills")

# Where a write came from.
AGENT = "assistant_tool"
BACKGROUND = "background_review"
FOREGROUND = "foreground"

ANOTHER_PROGRAM = "another program"
NEWER_MEMTEND = "a newer memtend"
CANNOT_APPLY = "The write cannot apply. "
OVERWRITES = "one operation overwrites the work of another"

_LABEL_CHARS = 64
_MOST_NAMES = 20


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
    """Those beside the payload that neither the agent nor we write."""
    opaque: object = UNSET
    """All the file's JSON, if we cannot tell which part of it is the write."""


class Unreadable(Record, frozen=True):
    id: str
    path: str
    reason: str


class Holding(Protocol):
    """The capability of holding writes for review: one JSON file each, in the host's format."""

    def folder(self, subsystem: Subsystem) -> Path: ...

    def parse(self, text: str, subsystem: Subsystem, path: Path) -> Staged: ...

    def encode(self, record: Staged) -> bytes: ...

    def unread_fields(self, record: Staged) -> list[str]:
        """Name the fields that a replay takes no notice of. The payload must normalise."""

    def seeming_owner(self, record: Staged) -> str:
        """Name the program that a record which we do not understand seems to be for."""


class Staging(Holding, Protocol):
    """A queue that the agent has itself, for the calls of its memory and skill tools."""

    def normalise(self, subsystem: Subsystem, payload: Mapping[str, Any]) -> Mapping[str, Any]:
        """Spell a payload with the gate's fields. Raises ValueError if no agent would apply it."""

    def entries_meant(self, wanted: str, texts: Sequence[str]) -> list[int]:
        """Give the positions of the entries that the agent would find by this text."""

    def refusal(self, *, is_emptying_batch: bool, new_description: str) -> str | None:
        """Warn if the agent's own program would refuse to approve such a write."""


def is_of_files(record: Staged) -> bool:
    """Tell whether it is a write of whole files, which a hook has staged."""
    return record.payload.get("action") == "files"


def stated_target(record: Staged) -> str:
    if is_of_files(record):
        return redact(str(record.payload.get("name")), ())
    if record.subsystem == "skills":
        return ", ".join(stated_names(record))
    return "USER" if record.payload.get("target") == "user" else "MEMORY"


def stated_names(record: Staged) -> list[str]:
    """Name its store, or each skill that it names."""
    if record.subsystem == "memory":
        return [stated_target(record)]
    name, operations = record.payload.get("name"), record.payload.get("operations")
    steps = operations[:_MOST_NAMES] if isinstance(operations, list | tuple) else ()
    names = [step.get("name") or name for step in steps if isinstance(step, dict)] or [name]
    return list(dict.fromkeys(map(safe_label, names)))


def safe_label(value: object) -> str:
    """Make a record's field fit to show and log. Cut short, it could hold half a secret."""
    text = str(value)
    return _safe_label(text) if len(text) <= _LABEL_CHARS else f"({len(text):,} characters)"


@lru_cache(maxsize=4096)
def _safe_label(text: str) -> str:
    return redact(text, ())


def unreadable_record(path: Path, problem: str) -> MemtendError:
    return MemtendError("ERR_INVALID_MEMORY", f"{path} {problem}.", "Mend the file, or reject it.")


def invalid(problem: str, way_out: str) -> MemtendError:
    return MemtendError(
        "ERR_INVALID_WRITE", f"{CANNOT_APPLY}{problem[0].upper()}{problem[1:]}.", way_out
    )


def overwrites(steps: Iterable[tuple[str, object, object]]) -> bool:
    """Tell whether a step (action, skill, path) replaces a file that an earlier one changed."""
    touched = set()
    for action, skill, file_path in steps:
        path = None if action in ("create", "edit") else file_path
        file = skill, posixpath.normpath(str(path or "SKILL.md"))
        if action != "patch" and file in touched:
            return True
        touched.add(file)
    return False
