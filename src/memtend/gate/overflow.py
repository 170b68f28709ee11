"""A memory write that did not fit waits for the owner, whether or not the gate is on."""

from memtend.gate.queue import summarise
from memtend.gate.replay import Replayer
from memtend.gate.submit import unsaved
from memtend.gate.writes import MemoryWrite
from memtend.profile import pending
from memtend.profile.draft import Draft
from memtend.profile.home import Profile
from memtend.profile.writer import change, own_files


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
        if held := _held(replayer, write):
            return held[0]
        summary = summarise(preview, replayer.secrets)
        return pending.stage(
            profile, preview.record._replace(summary=summary, base_hash=preview.digest)
        )


def release(profile: Profile, write: MemoryWrite, approval: str) -> None:
    """The agent made room and saved it after all. `approval` ties this to that write's event."""

    def edit(draft: Draft) -> None:
        draft.approval = approval
        for record_id in _held(Replayer(draft), write):
            draft.write(pending.record_path(profile, "memory", record_id), None)
            draft.record("memory.drop", write.store, pending=record_id, reason="saved since")

    change(profile, edit)


def _held(replayer: Replayer, write: MemoryWrite) -> list[str]:
    records = pending.read_queue(replayer.draft.profile, "memory")[0]
    return [record.id for record in records if replayer.preview(record).write == write]
