"""A memory write that did not fit waits for the owner, whether or not the gate is on."""

from collections.abc import Iterator

from memtend.gate.entry_match import is_staged_as
from memtend.gate.replay import Replayer
from memtend.gate.submit import to_stage, unsaved
from memtend.gate.unfamiliar import whole_write
from memtend.gate.writes import MemoryWrite, Operation
from memtend.hosts.host import Host
from memtend.hosts.staged import AGENT
from memtend.hosts.state import own_files
from memtend.store import pending
from memtend.store.draft import Draft
from memtend.store.writer import change


def lacks_room(host: Host, write: MemoryWrite) -> bool:
    replayer = Replayer(Draft(host))
    effect = replayer.preview(unsaved(write, AGENT)).effect
    return bool(effect and not replayer.config.error and replayer.excess(effect))


def hold(host: Host, write: MemoryWrite, origin: str) -> str:
    """Its id. Even a text that could never fit is held: the owner can shorten it on approval."""
    with own_files(host):
        replayer = Replayer(Draft(host))
        preview = replayer.preview(unsaved(write, origin))
        preview.required()
        for record_id, steps in _held(host, write):
            if len(steps) == len(write.steps):
                return record_id
        return pending.stage(host, to_stage(replayer, preview))


def release(host: Host, write: MemoryWrite, approval: str) -> None:
    """The agent made room and saved it after all. `approval` ties this to that write's event."""

    def edit(draft: Draft) -> None:
        draft.approval = approval
        for record_id, _ in _held(host, write):
            draft.write(pending.record_path(host, "memory", record_id), None)
            draft.record("memory.drop", write.store, pending=record_id, reason="saved since")

    change(host, edit)


def _held(host: Host, write: MemoryWrite) -> Iterator[tuple[str, tuple[Operation, ...]]]:
    """The waiting writes that do nothing beyond this one, each with its steps."""
    for record in pending.read_queue(host, "memory")[0]:
        held = whole_write(record)
        if not (isinstance(held, MemoryWrite) and held.store == write.store and held.steps):
            continue
        if all(any(is_staged_as(step, staged) for step in write.steps) for staged in held.steps):
            yield record.id, held.steps
