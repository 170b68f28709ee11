"""Send a write to the gate: it is applied, staged, or refused with a reason."""

from collections.abc import Callable, Sequence

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.cautions import Caution, Inspector
from memtend.gate.queue import summarise
from memtend.gate.replay import Preview, Replayer
from memtend.gate.switches import is_on, switch_warning
from memtend.gate.writes import Effect, MemoryWrite, Write, payload_of
from memtend.profile import pending
from memtend.profile.baseline import ensure_baseline
from memtend.profile.draft import Draft
from memtend.profile.home import Profile
from memtend.profile.memory_file import MemoryFile
from memtend.profile.writer import change, exclusive

Ask = Callable[[str, Sequence[Caution]], bool | None]
"""Shows a diff and its warnings to a person: apply it, drop it, or with None leave it for later."""


class Submitted(Record, frozen=True):
    staged: bool
    id: str | None
    events: tuple[str, ...]
    warnings: tuple[Caution, ...]
    notes: tuple[str, ...]


def submit(profile: Profile, write: Write, origin: str, ask: Ask | None = None) -> Submitted:
    """Pass `ask` only where a person is at hand. It is used for memory writes in the foreground."""
    subsystem: pending.Subsystem = "memory" if isinstance(write, MemoryWrite) else "skills"
    record = pending.Staged(
        "", subsystem, "", origin, clock.now().timestamp(), payload_of(write), ""
    )
    replayer = Replayer(Draft(profile))
    preview = replayer.preview(record)
    effect = _possible(replayer, preview)
    cautions = tuple(Inspector(replayer).cautions(preview))
    notes = tuple(filter(None, [switch_warning(replayer.config, subsystem)]))
    if not effect.pieces:
        return Submitted(False, None, (), cautions, notes)
    if not is_on(replayer.config, subsystem):
        if threat := next((c for c in cautions if c.kind == "threat"), None):
            raise MemtendError(
                "ERR_INVALID_WRITE",
                f"Refused, as nobody would review it. {threat.message}",
                "Reword it, or turn the gate on: memtend init",
            )
        return _apply(profile, record, cautions, None)
    can_land = not {"ceiling", "unchecked"} & {caution.kind for caution in cautions}
    if ask and can_land and subsystem == "memory" and origin != pending.BACKGROUND:
        answer = ask(preview.diff(replayer.secrets), cautions)
        if answer:
            return _apply(profile, record, cautions, preview.digest)
        if answer is not None:
            raise MemtendError("ERR_REJECTED", "The write was dropped.", "Nothing was changed.")
    with exclusive(profile):
        ensure_baseline(profile)
        staged = record._replace(
            summary=summarise(preview, replayer.secrets), base_hash=preview.digest
        )
        return Submitted(True, pending.stage(profile, staged), (), cautions, notes)


def _possible(replayer: Replayer, preview: Preview) -> Effect:
    effect = preview.required()
    if isinstance(preview.write, MemoryWrite):
        try:
            ceiling = replayer.config.ceiling(preview.write.store)
        except MemtendError:
            return effect  # staged with a warning, and checked on approval
        alone = MemoryFile(tuple(piece.after for piece in effect.pieces if piece.after)).chars
        if alone > ceiling:
            raise MemtendError(
                "ERR_OVER_CEILING",
                f"The new text alone has {alone:,} characters, and the ceiling is {ceiling:,}.",
                "Shorten it, or put it in a skill.",
            )
    return effect


def _apply(
    profile: Profile, record: pending.Staged, cautions: tuple[Caution, ...], shown: str | None
) -> Submitted:
    def edit(draft: Draft) -> list[str]:
        replayer = Replayer(draft)
        if shown and replayer.preview(record).digest != shown:
            raise MemtendError(
                "ERR_STALE", "The entry changed while you were deciding.", "Run the command again."
            )
        effect = replayer.apply(record)
        if effect.pieces:
            draft.record(
                f"{record.subsystem}.write",
                effect.target,
                entries=effect.entries,
                origin=record.origin,
            )
        return replayer.warnings

    written = change(profile, edit)
    events = tuple(event.id for event in written.events)
    return Submitted(False, None, events, cautions, (*written.result, *written.warnings))
