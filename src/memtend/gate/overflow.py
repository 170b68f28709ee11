"""A memory write that did not fit waits for the owner, whether or not the gate is on."""

from collections.abc import Iterator

from memtend.gate.entry_match import is_staged_as
from memtend.gate.replay import Replayer
from memtend.gate.submit import to_stage, unsaved
from memtend.gate.unfamiliar import whole_write
from memtend.gate.writes import MemoryWrite, Operation
from memtend.profile import pending
from memtend.profile.draft import Draft
from memtend.profile.home import Profile
from memtend.profile.state import own_files
from memtend.profile.writer import change


def lacks_room(profile: Profile, write: MemoryWrite) -> bool:
    replayer = Replayer(Draft(profile))
    effect = replayer.preview(unsaved(write, pending.AGENT)).effect
    return bool(effect and not replayer.config.error and replayer.excess(effect))


def hold(profile: Profile, write: MemoryWrite, origin: str) -> str:
    """Its id. Even a text that could never fit is held: the owner can shorten it on approval."""
    with own_files(profile):
        replayer = Replayer(Draft(profile))
        preview = replayer.preview(unsaved(write, origin))
        preview.required()
        for record_id, steps in _held(profile, write):
            if len(steps) == len(write.steps):
                return record_id
        return pending.stage(profile, to_stage(replayer, preview))


def release(profile: Profile, write: MemoryWrite, approval: str) -> None:
    """The agent made room and saved it after all. `approval` ties this to that write's event."""

    def edit(draft: Draft) -> None:
        draft.approval = approval
        for record_id, _ in _held(profile, write):
            draft.write(pending.record_path(profile, "memory", record_id), None)
            draft.record("memory.drop", write.store, pending=record_id, reason="saved since")

    change(profile, edit)


def _held(profile: Profile, write: MemoryWrite) -> Iterator[tuple[str, tuple[Operation, ...]]]:
    """The waiting writes that do nothing beyond this one, each with its steps."""
    for record in pending.read_queue(profile, "memory")[0]:
        held = whole_write(record)
        if not (isinstance(held, MemoryWrite) and held.store == write.store and held.steps):
            continue
        if all(any(is_staged_as(step, staged) for step in write.steps) for staged in held.steps):
            yield record.id, held.steps
