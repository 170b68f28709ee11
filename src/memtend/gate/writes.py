"""Define the writes that pass the gate and their effect, and read one from a staged record.

Newer agents and memory providers stage in the same folders, so a record that we do not understand
is not broken.
"""

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import UNSET

from memtend.core.errors import MemtendError
from memtend.core.text import is_storable
from memtend.hosts.host import Host
from memtend.hosts.staged import (
    NEWER_MEMTEND,
    Staged,
    Subsystem,
    invalid,
    is_of_files,
)
from memtend.store.ledger import EntryChange
from memtend.store.skill_folders import SKILL_FILE
from memtend.text.diff import changed_lines
from memtend.text.secrets.find import redact

Target = Literal["memory", "user"]
FOREIGN = "foreign"
_DEEPEST = 12


class Operation(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["add", "replace", "patch", "remove"]
    content: str | None = None
    old_text: str | None = None
    matched_entry: str | None = None


class MemoryWrite(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["add", "replace", "patch", "remove", "batch"]
    target: Target | None = None
    content: str | None = None
    old_text: str | None = None
    operations: tuple[Operation, ...] | None = None
    matched_entry: str | None = None
    """The pin: the whole entry that it was staged for. No other will do."""

    @property
    def store(self) -> str:
        return "USER" if self.target == "user" else "MEMORY"

    @property
    def steps(self) -> tuple[Operation, ...]:
        if self.action == "batch":
            return self.operations or ()
        return (Operation(self.action, self.content, self.old_text, self.matched_entry),)


class SkillWrite(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Literal["create", "edit", "patch", "write_file", "remove_file", "delete", "batch"]
    name: str = ""
    """Empty for a batch: each of its `steps` has one."""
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
    operations: "tuple[SkillWrite, ...] | None" = None

    @property
    def steps(self) -> "tuple[SkillWrite, ...]":
        return (self.operations or ()) if self.action == "batch" else (self,)


class FileStep(msgspec.Struct, frozen=True):
    """A file's stored path, and its text as the agent found and left it. None is no file."""

    path: str
    before: str | None
    after: str | None


class FileWrite(msgspec.Struct, frozen=True):
    """A write of an agent that keeps its memory and skills with its ordinary file tools."""

    action: Literal["files"]
    name: str
    """The skill's, or the short name of the main file."""
    steps: tuple[FileStep, ...] = msgspec.field(name="operations")
    session: str = ""


Write = MemoryWrite | SkillWrite | FileWrite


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
    path: str = ""
    """The memory file's stored path."""
    size: int = 0
    """The memory file's size afterwards, if the ceiling applies to this write."""
    loose: str | None = None
    """How a patch matched, if not word for word."""
    portable: Write | None = None
    """The same write, in the form to stage: one that the agent can approve too."""
    folder: Path | None = None
    """The skill's, unless it is a batch."""
    steps: "tuple[tuple[SkillWrite, Effect], ...]" = ()
    """For a batch of skill writes: each step, and what it does."""
    parts: "tuple[tuple[SkillWrite, Effect], ...]" = ()
    """For a batch of skill writes: its first step on each skill, and all that it does there."""
    files: tuple[Piece, ...] = ()
    """For a write of files: each whole, by its short name. The pieces are what changes in them."""

    def changed_lines(self) -> list[tuple[list[str], list[str]]]:
        """List the lines that each piece loses and gains."""
        return [changed_lines(piece.before or "", piece.after or "") for piece in self.pieces]

    @property
    def skill_file(self) -> Piece | None:
        """The change to the skill's own SKILL.md, if there is one."""
        main = f"/{self.target}/{SKILL_FILE}"
        return next((piece for piece in self.pieces if piece.name.endswith(main)), None)


def parse_write(
    subsystem: Subsystem, payload: Mapping[str, Any], host: Host
) -> MemoryWrite | SkillWrite:
    """Read a write from a staged payload, or from the arguments of a call to the agent's tool."""
    try:
        if staging := host.staging:  # without one, only we make payloads
            payload = staging.normalise(subsystem, payload)
        if subsystem == "memory":
            return msgspec.convert(payload, MemoryWrite)
        return msgspec.convert(payload, SkillWrite)
    except ValueError as error:
        raise _not_understood(str(error)) from None


def write_of(record: Staged, host: Host) -> Write:
    if record.owner == NEWER_MEMTEND:
        raise MemtendError(
            "ERR_INVALID_WRITE", "This write has a newer format.", "Upgrade memtend."
        )
    if record.owner:
        raise _not_understood(f"it seems to belong to {record.owner}")
    if host.staging or not is_of_files(record):
        return parse_write(record.subsystem, record.payload, host)
    try:
        return msgspec.convert(record.payload, FileWrite)
    except ValueError as error:
        raise _not_understood(str(error)) from None


def _not_understood(why: str) -> MemtendError:
    if len(why) > 200:  # cut short, a secret in it would no longer be recognised
        why = "one of its fields has a long name or value that is unknown"
    return MemtendError(
        "ERR_INVALID_WRITE",
        f"memtend does not understand this write: {why}.",
        "If it waits, decide it in the program that staged it.",
    )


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
    """Say what a write does. The text is uncut, so that it can be redacted first."""
    if isinstance(write, MemoryWrite):
        return "; ".join(map(_describe_step, write.steps))
    if isinstance(write, FileWrite):
        return _describe_files(write, effect)
    if write.action == "batch":
        return "; ".join(describe(step, None) for step in write.steps) + _counts(effect)
    if write.archive:
        return f"archive {write.name} (if Hermes approves this, it deletes the skill instead)"
    subject = f"{write.file_path} in {write.name}" if write.file_path else write.name
    counts = "" if write.action == "delete" else _counts(effect)
    return f"{write.action.replace('_', ' ')} {subject}{counts}"


def _describe_files(write: FileWrite, effect: Effect | None) -> str:
    """Name the files, and then quote what changes in the main one, if that is memory."""
    files = ", ".join(
        f"{'delete' if after is None else 'create' if before is None else 'edit'} {Path(path).name}"
        for path, before, after in map(msgspec.structs.astuple, write.steps)
    )
    entries = [p for p in effect.pieces if p.name.startswith(f"{write.name} §")] if effect else []
    quoted = "; ".join(map(_describe_piece, entries))
    return f"{files}: {quoted}" if quoted else f"{files}{_counts(effect)}"


def _describe_piece(piece: Piece) -> str:
    if piece.before and piece.after:
        return f"change “{piece.before}” to “{piece.after}”"
    return f"add “{piece.after}”" if piece.after else f"remove “{piece.before}”"


def _counts(effect: Effect | None) -> str:
    changes = effect.changed_lines() if effect else []
    if effect and effect.files:  # a side without text is no empty line
        changes = [(list(filter(None, old)), list(filter(None, new))) for old, new in changes]
    removed, added = sum(len(old) for old, _ in changes), sum(len(new) for _, new in changes)
    return f" (+{added} −{removed} lines)" if added or removed else ""


def _describe_step(step: Operation) -> str:
    if step.action == "add":
        return f"add “{step.content}”"
    if step.action == "patch":
        place = f"“{step.matched_entry}”" if step.matched_entry else "its entry"
        return f"change “{step.old_text}” to “{step.content}” in {place}"
    # A pin decides alone, and the words may be in other entries too.
    entry = f"{step.action} the entry that holds “{step.matched_entry or step.old_text or ''}”"
    return f"{entry} with “{step.content}”" if step.action == "replace" else entry


def whole_write(record: Staged, host: Host) -> Write | None:
    """Give a record's write, if that is all that it says. Only such records can be repeats."""
    with suppress(MemtendError):
        write = write_of(record, host)
        if host.holding and not host.holding.unread_fields(record):
            return write
    return None


def as_staged(record: Staged, secrets: Collection[str]) -> str:
    """Show a record's payload as JSON, or all of an opaque record, without credentials."""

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
