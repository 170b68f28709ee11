"""Our side of a call to Hermes's `memory` or `skill_manage` tool: before it runs, and after."""

from collections.abc import Mapping
from typing import Any

from memtend.agent.hermes.requests import ToolCall
from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate import overflow
from memtend.gate.queue import notice_new
from memtend.gate.replay import Replayer
from memtend.gate.submit import Submitted, is_runnable_write, submit, unsaved
from memtend.gate.switches import is_on
from memtend.gate.witness import expect_write, look
from memtend.gate.writes import MemoryWrite, SkillWrite, parse_write
from memtend.hosts.hermes import pending
from memtend.hosts.hermes.config import read_config_or_defaults
from memtend.hosts.host import Host
from memtend.skills.incidents import open_incident
from memtend.skills.kill_switch import admit
from memtend.skills.library import Library
from memtend.store import ledger
from memtend.store.draft import Draft
from memtend.text.threats import injection, invisible_positions

_WAITS = (
    "Not saved yet: it waits for the user's approval, so do not repeat it. "
    "They see it with /memtend diff {id} and decide with /memtend approve {id} or reject {id}."
)
_FULL = (
    "Memory is full. Do not remove live entries to make room. Tell the user, and offer a trim "
    "(the memory-trim skill, or /memtend trim). What a trim takes out stays findable with the "
    "recall tool. If that is not in your list of tools, use it through tool_describe and tool_call."
)


class Clearance(Record, frozen=True):
    answer: dict[str, Any] | None = None
    """The tool's result, if Hermes is not to run it."""
    note: str | None = None


def before(host: Host, call: ToolCall, is_gated_by_hermes: bool) -> Clearance:
    """Hermes runs its own tool, unless that would let a write past one of our rules."""
    config = read_config_or_defaults(host)
    is_gate_ajar = is_on(config, call.subsystem) and not is_gated_by_hermes
    try:
        if call.subsystem == "skills":
            admit(config, _origin(call))
        if is_gate_ajar or _needs_our_gate(host, call):
            return Clearance(_through_our_gate(host, call))
        # Hermes would stage it, refuse it or ask at the terminal, by its release and the shape.
        if is_gated_by_hermes and (held := _hold_if_full(host, call)):
            return Clearance(held)
    except MemtendError as error:
        text = " ".join([error.message, *error.suggestions])
        return Clearance({"success": False, "error": text})
    now = clock.now().timestamp()
    record = pending.Staged("", call.subsystem, "", _origin(call), now, call.payload)
    return Clearance(note=expect_write(host, record))


def after(
    host: Host, call: ToolCall, note: str | None, result: Mapping[str, Any]
) -> dict[str, Any]:
    """The result that the agent gets."""
    events = look(host, note)
    write = _parsed(call)
    if result.get("staged"):
        return _as_staged(host, call, result)
    if not isinstance(write, MemoryWrite):
        return dict(result)
    if result.get("success") and events and pending.record_ids(host, "memory"):
        overflow.release(host, write, ledger.read_events(host)[-1].approval)
    if not result.get("success") and (held := _hold_if_full(host, call)):
        return held
    return dict(result)


def _hold_if_full(host: Host, call: ToolCall) -> dict[str, Any] | None:
    """The tool's result, if lack of room is all that stands in the way of this write."""
    write = _parsed(call)
    if not (isinstance(write, MemoryWrite) and overflow.lacks_room(host, write)):
        return None
    texts = (step.content or "" for step in write.steps)
    is_threat = any(injection(text) or invisible_positions(text) for text in texts)
    if is_threat or not read_config_or_defaults(host).is_loaded(write.store):
        return None
    held = overflow.hold(host, write, _origin(call))
    look(host)
    message = f"{_WAITS.format(id=held)} {_FULL}"
    return {"success": True, "staged": True, "pending_id": held, "message": message}


def _as_staged(host: Host, call: ToolCall, result: Mapping[str, Any]) -> dict[str, Any]:
    """Hermes reports success even if it could not save the record."""
    record_id = str(result.get("pending_id"))
    if record_id not in pending.record_ids(host, call.subsystem):
        advice = "Tell the user what you wanted to save, and to run: memtend doctor"
        return {"success": False, "error": f"The write is not in the queue. {advice}"}
    # An approval is now compared with the target as it is at this moment.
    notice_new(host, call.subsystem, [pending.read_record(host, call.subsystem, record_id)])
    return {**result, "message": _waiting(host, _parsed(call), record_id)}


def _needs_our_gate(host: Host, call: ToolCall) -> bool:
    """A write to a runnable skill, or to one that has just failed, is vetted and always waits."""
    if not isinstance(write := _parsed(call), SkillWrite):
        return False
    library, replayer = Library(host), Replayer(Draft(host))
    mended = (library.lookup(step.name) for step in write.steps if step.action in ("edit", "patch"))
    if any(entry and open_incident(library, entry) for entry in mended):
        return True
    preview = replayer.preview(unsaved(write, _origin(call))._replace(base_hash=None))
    return preview.effect is not None and is_runnable_write(replayer, preview)


def _through_our_gate(host: Host, call: ToolCall) -> dict[str, Any]:
    from memtend.skills.authoring import write_skill  # slow to import, and seldom needed

    write = parse_write(call.subsystem, call.payload)
    done: Submitted = (
        write_skill(host, write, _origin(call))
        if isinstance(write, SkillWrite)
        else submit(host, write, _origin(call))
    )
    notes = {"notes": list(done.notes)} if done.notes else {}
    if not (done.staged and done.id):
        return {"success": True, "message": "Done.", **notes}
    look(host)
    message = _waiting(host, write, done.id)
    return {"success": True, "staged": True, "pending_id": done.id, "message": message, **notes}


def _waiting(host: Host, write: MemoryWrite | SkillWrite | None, record_id: str) -> str:
    is_full = isinstance(write, MemoryWrite) and overflow.lacks_room(host, write)
    waits = _WAITS.format(id=record_id)
    return f"{waits} {_FULL}" if is_full else waits


def _parsed(call: ToolCall) -> MemoryWrite | SkillWrite | None:
    """None for a malformed call, which Hermes will explain to the model itself."""
    try:
        return parse_write(call.subsystem, call.payload)
    except MemtendError:
        return None


def _origin(call: ToolCall) -> str:
    """Never the owner's: a tool call is the agent's, whatever Hermes calls its origin."""
    return pending.BACKGROUND if call.is_background else pending.AGENT
