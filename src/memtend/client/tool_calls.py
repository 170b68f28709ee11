"""Stand by while the agent calls its own tool to write memory or a skill: before, and after."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.gate.queue import notice_new
from memtend.gate.reconcile import expect_write, look
from memtend.gate.replay import Replayer
from memtend.gate.submit import hold, is_runnable_write, lacks_room, release, submit, unsaved
from memtend.gate.writes import MemoryWrite, SkillWrite, parse_write
from memtend.hosts.host import Host
from memtend.hosts.staged import AGENT, BACKGROUND, Staged, Subsystem
from memtend.skills.incidents import open_incident
from memtend.skills.library import Library
from memtend.skills.settings import admit
from memtend.store import ledger, pending
from memtend.store.draft import Draft
from memtend.text.threats import injection, invisible_positions


class Taken(NamedTuple):
    """What became of a write that we took out of the agent's hands."""

    waits_as: str | None
    """Its id in the queue, or None if it was applied."""
    lacks_room: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class OwnWrite:
    """One call of the agent's own tool. It is never the owner's, whatever the agent calls it."""

    host: Host
    subsystem: Subsystem
    payload: Mapping[str, Any]
    is_background: bool

    def take_over(self, is_gated_by_agent: bool) -> Taken | None:
        """Handle the write if the agent's tool would let it past one of our rules."""
        settings = self.host.settings()
        if self.subsystem == "skills":
            admit(settings, self._origin)
        is_gate_ajar = settings.is_gated(self.subsystem) and not is_gated_by_agent
        if is_gate_ajar or self._needs_our_gate():
            return self._through_our_gate()
        # Hermes would stage it, refuse it or ask at the terminal, by its release and the shape.
        return self._hold_if_full() if is_gated_by_agent else None

    def expect(self) -> str | None:
        """Note that the agent's tool is about to run. Gives the note for what follows."""
        now = clock.now().timestamp()
        return expect_write(
            self.host, Staged("", self.subsystem, "", self._origin, now, self.payload)
        )

    def was_staged(self, note: str | None, record_id: str) -> Taken | None:
        """Take up a write that the tool says it staged. None if that is not in the queue."""
        host, subsystem = self.host, self.subsystem
        look(host, note)
        if record_id not in pending.record_ids(host, subsystem):
            return None
        # An approval is compared with the target as it is at this moment.
        notice_new(host, subsystem, [pending.read_record(host, subsystem, record_id)])
        return Taken(record_id, self._lacks_room())

    def has_run(self, note: str | None, *, has_worked: bool) -> Taken | None:
        """Record what the tool did. A write that failed only for lack of room is held."""
        host, events = self.host, look(self.host, note)
        if not has_worked:
            return self._hold_if_full()
        if isinstance(self._write, MemoryWrite) and events and pending.record_ids(host, "memory"):
            release(host, self._write, ledger.read_events(host)[-1].approval)
        return None

    @property
    def _origin(self) -> str:
        return BACKGROUND if self.is_background else AGENT

    @cached_property
    def _write(self) -> MemoryWrite | SkillWrite | None:
        """None for a malformed call, which the agent's tool explains to the model itself."""
        try:
            return parse_write(self.subsystem, self.payload, self.host)
        except MemtendError:
            return None

    def _lacks_room(self) -> bool:
        return isinstance(self._write, MemoryWrite) and lacks_room(self.host, self._write)

    def _hold_if_full(self) -> Taken | None:
        """Stage the write if lack of room is all that stands in its way."""
        if not (isinstance(write := self._write, MemoryWrite) and self._lacks_room()):
            return None
        texts = (step.content or "" for step in write.steps)
        is_threat = any(injection(text) or invisible_positions(text) for text in texts)
        if is_threat or self.host.settings().why_unloaded(write.store):
            return None
        held = hold(self.host, write, self._origin)
        look(self.host)
        return Taken(held, lacks_room=True)

    def _needs_our_gate(self) -> bool:
        """Whether it writes a runnable skill, or one that has just failed. Those always wait."""
        if not isinstance(write := self._write, SkillWrite):
            return False
        library, replayer = Library(self.host), Replayer(Draft(self.host))
        mended = (library.lookup(s.name) for s in write.steps if s.action in ("edit", "patch"))
        if any(entry and open_incident(library, entry) for entry in mended):
            return True
        preview = replayer.preview(unsaved(write, self._origin)._replace(base_hash=None))
        return preview.effect is not None and is_runnable_write(replayer, preview)

    def _through_our_gate(self) -> Taken:
        from memtend.skills.authoring import write_skill  # slow to import, and seldom needed

        if isinstance(write := parse_write(self.subsystem, self.payload, self.host), SkillWrite):
            done = write_skill(self.host, write, self._origin)
        else:
            done = submit(self.host, write, self._origin)
        if not (done.staged and done.id):
            return Taken(None, notes=done.notes)
        look(self.host)
        return Taken(done.id, self._lacks_room(), done.notes)
