"""Send a write to the gate: it is applied, staged, or refused with a reason.

A memory write of the agent's that lacks room is held for the owner, even if the gate is off.
"""

from collections.abc import Callable, Iterator, Sequence

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.cautions import Caution, Inspector
from memtend.gate.memory_replay import is_staged_as
from memtend.gate.queue import Evidence, save_evidence, summarise
from memtend.gate.replay import Preview, Replayer, is_or_was_runnable
from memtend.gate.writes import (
    Effect,
    MemoryWrite,
    Operation,
    SkillWrite,
    Write,
    payload_of,
    whole_write,
)
from memtend.hosts.host import Host
from memtend.hosts.skills.recipe import split_skill
from memtend.hosts.staged import AGENT, BACKGROUND, Staged, Subsystem
from memtend.hosts.state import own_files
from memtend.store import pending
from memtend.store.counters import as_patched, count
from memtend.store.draft import Draft
from memtend.store.writer import change, ready_to_write
from memtend.text.secrets.find import PLACEHOLDER, redact

_NOT_PATCHES = ("create", "delete", "batch")

Ask = Callable[[str, Sequence[Caution]], bool | None]
"""Shows a diff and its warnings to a person: apply it, drop it, or with None leave it for later."""


class Submitted(Record, frozen=True):
    staged: bool
    id: str | None
    events: tuple[str, ...]
    warnings: tuple[Caution, ...]
    notes: tuple[str, ...]


def submit(
    host: Host, write: Write, origin: str, ask: Ask | None = None, evidence: Evidence | None = None
) -> Submitted:
    """Apply or stage a write. Pass `ask` only where a person is at hand to decide a memory write.

    A write with `evidence` is a self-heal patch, and waits whether or not the gate is on.
    """
    pending.staging_of(host)  # refuses a host that has no gate
    replayer = Replayer(Draft(host))
    preview = replayer.preview(unsaved(write, origin))
    record, subsystem = preview.record, preview.record.subsystem
    effect = _possible(replayer, preview)
    cautions = tuple(Inspector(replayer).cautions(preview))
    warning = replayer.config.gate_warning(subsystem)
    notes: tuple[str, ...] = (warning,) if warning else ()
    if not effect.pieces:
        return Submitted(False, None, (), cautions, notes)
    if not (evidence or _must_wait(replayer, preview)):
        if threat := next((c for c in cautions if c.kind == "threat"), None):
            raise MemtendError(
                "ERR_INVALID_WRITE",
                f"Refused, as nobody would review it. {threat.message}",
                "Reword it, or turn the gate on: memtend init",
            )
        return _apply(host, record, cautions, None)
    can_land = not {"ceiling", "unchecked"} & {caution.kind for caution in cautions}
    if ask and can_land and subsystem == "memory" and origin != BACKGROUND:
        answer = ask(preview.diff(replayer.secrets), cautions)
        if answer:
            return _apply(host, record, cautions, preview.digest)
        if answer is not None:
            raise MemtendError("ERR_REJECTED", "The write was dropped.", "Nothing was changed.")
    staged = to_stage(replayer, preview)
    is_patch = subsystem == "skills" and staged.payload["action"] not in _NOT_PATCHES
    staged = staged._replace(is_counted=is_patch)
    with ready_to_write(host):
        record_id = pending.stage(host, staged)
        if evidence:
            save_evidence(host, record_id, replace(evidence, digest=staged.base_hash or ""))
    if is_patch:
        notes += tuple(count(host, replayer.skill_names(staged.payload["name"]), as_patched))
    return Submitted(True, record_id, (), cautions, (*notes, *_refusals(host, preview)))


def to_stage(replayer: Replayer, preview: Preview) -> Staged:
    """Make its record, in a form that the agent can approve too, and bound to what it does now."""
    portable = preview.required().portable
    assert portable is not None
    staged = replayer.preview(preview.record._replace(payload=payload_of(portable)))
    summary = summarise(staged, replayer.secrets)
    return staged.record._replace(summary=summary, base_hash=staged.digest)


def _refusals(host: Host, preview: Preview) -> Iterator[str]:
    """Warn of each part that the agent's own program would not approve."""
    for part in preview.parts:
        effect, action = part.required(), part.write and part.write.action
        new = effect.skill_file if action == "create" else None
        description = str(split_skill(new.after or "").fields.get("description")) if new else ""
        empties = bool(action == "batch" and effect.memory and not effect.memory[1])
        staging = pending.staging_of(host)
        if refusal := staging.refusal(is_emptying_batch=empties, new_description=description):
            yield refusal


def unsaved(write: Write, origin: str) -> Staged:
    """Make a record of ours for the write, to preview or to stage."""
    subsystem: Subsystem = "memory" if isinstance(write, MemoryWrite) else "skills"
    return Staged("", subsystem, "", origin, clock.now().timestamp(), payload_of(write), "")


def _must_wait(replayer: Replayer, preview: Preview) -> bool:
    """Tell whether it needs review. One to a runnable skill does, as that can send a credential."""
    is_gated = replayer.config.is_gated(preview.record.subsystem)
    return is_gated or is_runnable_write(replayer, preview)


def is_runnable_write(replayer: Replayer, preview: Preview) -> bool:
    files = (
        part.required().skill_file or replayer.skill_file(part.write.name)
        for part in preview.parts
        if isinstance(part.write, SkillWrite)
    )
    return any(is_or_was_runnable(replayer.draft.host, file) for file in files)


def _possible(replayer: Replayer, preview: Preview) -> Effect:
    effect = preview.required()
    _check_no_placeholder(effect, replayer.secrets)
    if isinstance(preview.write, MemoryWrite):
        try:
            ceiling = replayer.config.ceiling(preview.write.store)
        except MemtendError:
            return effect  # staged with a warning, and checked on approval
        texts = [piece.after for piece in effect.pieces if piece.after]
        alone = replayer.draft.host.parse(effect.target, None).with_entries(texts).chars
        if alone > ceiling:
            raise MemtendError(
                "ERR_OVER_CEILING",
                f"The new text alone has {alone:,} characters, and the ceiling is {ceiling:,}.",
                "Shorten it, or put it in a skill.",
            )
    return effect


def _check_no_placeholder(effect: Effect, secrets: frozenset[str]) -> None:
    """Refuse text that was read redacted, and would put the mask in its secret's place."""
    before = "\n".join(piece.before or "" for piece in effect.pieces)
    after = "\n".join(piece.after or "" for piece in effect.pieces)
    if after.count(PLACEHOLDER) > before.count(PLACEHOLDER) and redact(before, secrets) != before:
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"It would write {PLACEHOLDER} over the text that this hides.",
            "Leave that part alone with a smaller patch, or leave it out.",
        )


def _apply(
    host: Host, record: Staged, cautions: tuple[Caution, ...], shown: str | None
) -> Submitted:
    def edit(draft: Draft) -> list[str]:
        replayer = Replayer(draft)
        preview = replayer.preview(record)
        has_changed = preview.digest != shown if shown else _must_wait(replayer, preview)
        if has_changed:
            raise MemtendError(
                "ERR_STALE", "Its target changed in the meantime.", "Run the command again."
            )
        effect = replayer.apply(record)
        if effect.pieces:
            action = f"{record.subsystem}.write"
            draft.record(action, effect.target, entries=effect.entries, origin=record.origin)
        return replayer.warnings

    written = change(host, edit)
    return Submitted(False, None, written.event_ids, cautions, (*written.result, *written.warnings))


def lacks_room(host: Host, write: MemoryWrite) -> bool:
    replayer = Replayer(Draft(host))
    effect = replayer.preview(unsaved(write, AGENT)).effect
    return bool(effect and not replayer.config.error and replayer.excess(effect))


def hold(host: Host, write: MemoryWrite, origin: str) -> str:
    """Stage a write that lacks room, and give its id. The owner can shorten it on approval."""
    with own_files(host):
        replayer = Replayer(Draft(host))
        preview = replayer.preview(unsaved(write, origin))
        preview.required()
        for record_id, steps in _held(host, write):
            if len(steps) == len(write.steps):
                return record_id
        return pending.stage(host, to_stage(replayer, preview))


def release(host: Host, write: MemoryWrite, approval: str) -> None:
    """Drop the held writes that the agent has saved since, under that write's `approval`."""

    def edit(draft: Draft) -> None:
        draft.approval = approval
        for record_id, _ in _held(host, write):
            draft.write(pending.record_path(host, "memory", record_id), None)
            draft.record("memory.drop", write.store, pending=record_id, reason="saved since")

    change(host, edit)


def _held(host: Host, write: MemoryWrite) -> Iterator[tuple[str, tuple[Operation, ...]]]:
    """List the waiting writes that do nothing beyond this one, each with its steps."""
    staging = pending.staging_of(host)
    for record in pending.read_queue(host, "memory")[0]:
        held = whole_write(record, host)
        if not (isinstance(held, MemoryWrite) and held.store == write.store and held.steps):
            continue
        if all(
            any(is_staged_as(staging, step, staged) for step in write.steps)
            for staged in held.steps
        ):
            yield record.id, held.steps
