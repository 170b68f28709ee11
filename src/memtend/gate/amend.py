"""The reviewer's own wording for a staged write."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.cautions import Caution, Inspector
from memtend.gate.queue import resolve
from memtend.gate.replay import Preview, Replayer
from memtend.gate.sightings import remember
from memtend.gate.writes import MemoryWrite, Operation, SkillWrite, payload_of
from memtend.hosts.host import Host
from memtend.hosts.staged import Staged, Subsystem, invalid
from memtend.store.draft import Draft
from memtend.store.pending import read_record
from memtend.text.secrets.find import PLACEHOLDER

_SEPARATOR = "\n§\n"
"""Stands between the texts of a batch in the reviewer's editor."""


def text_to_edit(host: Host, subsystem: Subsystem, wanted: Sequence[str]) -> str:
    preview = _preview(Replayer(Draft(host)), subsystem, wanted)
    text = _editable_text(preview)
    remember(
        host, subsystem, noticed={preview.record.id: preview.record.base_hash or preview.digest}
    )
    return text


def preview_edit(
    host: Host, subsystem: Subsystem, wanted: Sequence[str], text: str
) -> tuple[str, list[Caution]]:
    """The diff and the warnings of the write with that text."""
    replayer = Replayer(Draft(host))
    edited = replayer.preview(amended(_preview(replayer, subsystem, wanted), text))
    edited.required()
    return edited.diff(replayer.secrets), Inspector(replayer).cautions(edited)


def _preview(replayer: Replayer, subsystem: Subsystem, wanted: Sequence[str]) -> Preview:
    host = replayer.draft.host
    return replayer.preview(read_record(host, subsystem, resolve(host, subsystem, wanted)[0]))


def _editable_text(preview: Preview) -> str:
    """A memory write's new entries, or the file as a skill write would leave it."""
    effect = preview.required()
    if isinstance(effect.portable, MemoryWrite):
        text = _SEPARATOR.join(
            step.content or "" for step in effect.portable.steps if step.action != "remove"
        )
    elif effect.parts and effect.pieces[1:]:
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{preview.record.id} changes {len(effect.pieces)} files, and only one can be edited.",
            "Approve it and then edit the skill, or reject it.",
        )
    else:
        text = "".join(piece.after or "" for piece in effect.pieces)
    if not text:
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{preview.record.id} adds no text that could be edited.",
            "Approve or reject it.",
        )
    return text


def amended(preview: Preview, text: str) -> Staged:
    if text.count(PLACEHOLDER) > _editable_text(preview).count(PLACEHOLDER):
        raise invalid(f"your text holds the placeholder {PLACEHOLDER}", "Take it out.")
    effect = preview.required()
    write = effect.portable
    if effect.steps:  # all on one file, which the first of them can write alone
        file = effect.pieces[0].name
        write = next(step for step, done in effect.steps if file in (p.name for p in done.pieces))
    assert write is not None
    new = (
        _amend_memory(write, text) if isinstance(write, MemoryWrite) else _amend_skill(write, text)
    )
    return preview.record._replace(payload=payload_of(new))


def _amend_memory(write: MemoryWrite, text: str) -> MemoryWrite:
    if write.action != "batch":
        return replace(write, content=text)
    texts = unix_lines(text).strip().split(_SEPARATOR)
    count = sum(step.action != "remove" for step in write.steps)
    if len(texts) != count:
        raise invalid(
            f"the batch has {count} new texts, and yours has {len(texts)}", "Keep the § lines."
        )
    steps: list[Operation] = []
    reworded: dict[str | None, str] = {}
    for step in write.steps:
        # A step that is pinned to the result of an earlier one follows its new wording.
        entry = reworded.pop(step.matched_entry, None)
        moved = replace(step, old_text=entry, matched_entry=entry) if entry else step
        if step.action != "remove":
            moved = replace(moved, content=texts.pop(0))
            reworded[(step.content or "").strip()] = (moved.content or "").strip()
        steps.append(moved)
    return replace(write, operations=tuple(steps))


def _amend_skill(write: SkillWrite, text: str) -> SkillWrite:
    if write.action in ("create", "edit"):
        return replace(write, content=text)
    return SkillWrite(
        "write_file", write.name, file_path=write.file_path or "SKILL.md", file_content=text
    )
