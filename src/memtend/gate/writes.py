"""The writes that pass the gate, in the shape of Hermes's replay payloads, and their effect."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import msgspec

from memtend.core.text import is_storable
from memtend.judge.diff import changed_lines
from memtend.profile.home import Store
from memtend.profile.ledger import EntryChange
from memtend.profile.pending import Subsystem
from memtend.profile.skill_folders import SKILL_FILE, invalid

Target = Literal["memory", "user"]


class Operation(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["add", "replace", "remove"]
    content: str | None = None
    old_text: str | None = None


class MemoryWrite(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["add", "replace", "remove", "batch"]
    target: Target | None = None
    content: str | None = None
    old_text: str | None = None
    operations: tuple[Operation, ...] | None = None

    @property
    def store(self) -> Store:
        return "USER" if self.target == "user" else "MEMORY"

    @property
    def steps(self) -> tuple[Operation, ...]:
        if self.action == "batch":
            return self.operations or ()
        return (Operation(self.action, self.content, self.old_text),)


class SkillWrite(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["create", "edit", "patch", "write_file", "remove_file", "delete"]
    name: str
    content: str | None = None
    category: str | None = None
    file_path: str | None = None
    file_content: str | None = None
    old_string: str | None = None
    new_string: str | None = None
    replace_all: bool | None = False
    absorbed_into: str | None = None
    archive: bool = False
    """Ours alone: a delete that keeps the files in skills/.archive."""
    in_archive: bool = False
    """Ours alone: a delete of the folder that has this name in skills/.archive."""


Write = MemoryWrite | SkillWrite


class Piece(NamedTuple):
    """An entry or a file, before and after. None where it does not exist."""

    name: str
    before: str | None
    after: str | None


class Effect(NamedTuple):
    target: str
    pieces: tuple[Piece, ...]
    entries: tuple[EntryChange, ...] = ()
    memory: tuple[tuple[str, ...], tuple[str, ...]] | None = None
    """All the entries of the file, before and after."""
    size: int = 0
    """The memory file's size afterwards, if the ceiling applies to this write."""
    loose: str | None = None
    """How a patch matched, if not word for word."""

    @property
    def skill_file(self) -> Piece | None:
        """The change to the skill's own SKILL.md, if there is one."""
        main = f"/{self.target}/{SKILL_FILE}"
        return next((piece for piece in self.pieces if piece.name.endswith(main)), None)


def parse_write(subsystem: Subsystem, payload: Mapping[str, Any]) -> Write:
    try:
        if subsystem == "memory":
            return msgspec.convert(payload, MemoryWrite)
        return msgspec.convert(payload, SkillWrite)
    except msgspec.ValidationError as error:
        raise invalid(f"its payload is malformed ({error})", "Reject it.") from None


def payload_of(write: Write) -> dict[str, Any]:
    payload: dict[str, Any] = msgspec.to_builtins(write)
    if not all(map(is_storable, texts_in(payload))):
        raise invalid("it holds bytes that are not text", "Give it as UTF-8.")
    return payload


def texts_in(payload: Mapping[str, Any]) -> list[str]:
    operations = payload.get("operations")
    nested = operations if isinstance(operations, list | tuple) else ()
    mappings = (payload, *(step for step in nested if isinstance(step, dict)))
    return [value for fields in mappings for value in fields.values() if isinstance(value, str)]


def describe(write: Write, effect: Effect | None) -> str:
    """Uncut, so that it can be redacted first."""
    if isinstance(write, MemoryWrite):
        return "; ".join(map(_describe_step, write.steps))
    if write.archive:
        return f"archive {write.name} (if Hermes approves this, it deletes the skill instead)"
    subject = f"{write.file_path} in {write.name}" if write.file_path else write.name
    removed, added = list[str](), list[str]()
    for piece in effect.pieces if effect and write.action != "delete" else ():
        removed, added = changed_lines(piece.before or "", piece.after or "")
    counts = f" (+{len(added)} −{len(removed)} lines)" if added or removed else ""
    return f"{write.action.replace('_', ' ')} {subject}{counts}"


def _describe_step(step: Operation) -> str:
    if step.action == "add":
        return f"add “{step.content}”"
    entry = f"{step.action} the entry that holds “{step.old_text}”"
    return f"{entry} with “{step.content}”" if step.action == "replace" else entry
