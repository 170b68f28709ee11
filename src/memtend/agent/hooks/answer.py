"""Answer one call of an agent's hook. A call that the gate has no say in gets no output."""

import json
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import chain

from memtend.agent.hooks.calls import Call, Hook
from memtend.agent.hooks.places import Guard

BEFORE_A_TOOL = "PreToolUse"
WITH_A_PROMPT = "UserPromptSubmit"
FAILED = (
    "Not written: memtend, which holds changes to memory and skills for the user, has failed. "
    "Do not write it another way. Tell the user to run: memtend doctor"
)
NO_CALL = "This command takes a hook's call on standard input, as a JSON object."
_QUEUE_IS_OURS = "It is the queue of the write gate, which only the user changes."


def hook_of(agent: str) -> Hook:
    hook: Hook = import_module(f"memtend.agent.{agent}.hook").HOOK
    return hook


def run(agent: str, home: str | None) -> int:
    """Read a call on standard input, and print the reply."""
    if (call := read_call()) is None:
        print(f"error: {NO_CALL}", file=sys.stderr)
        return 1
    if reply := answer(agent, call, home):
        print(reply)
    return 0


def answer(agent: str, call: Call, home: str | None) -> str | None:
    hook, home = hook_of(agent), home and os.path.abspath(os.path.expanduser(home))
    if call.event == WITH_A_PROMPT:
        notes = _notes(hook, call, home)
        return notes and _reply(WITH_A_PROMPT, additionalContext=notes)
    reason = _objection(hook, call, home) if call.event == BEFORE_A_TOOL else None
    return reason and refusal(reason)


def refusal(reason: str) -> str:
    return _reply(BEFORE_A_TOOL, permissionDecision="deny", permissionDecisionReason=reason)


def _reply(event: str, **fields: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event, **fields}})


def read_call() -> Call | None:
    data = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    try:
        fields = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict):
        return None
    texts = {key: value for key, value in fields.items() if isinstance(value, str)}
    given = fields.get("tool_input")
    return Call(
        event=texts.get("hook_event_name", BEFORE_A_TOOL),
        tool=texts.get("tool_name", ""),
        input=given if isinstance(given, dict) else {},
        cwd=os.path.abspath(texts.get("cwd", os.curdir)),
        session=texts.get("session_id", ""),
        prompt=texts.get("prompt", ""),
        transcript=texts.get("transcript_path", ""),
    )


def _objection(hook: Hook, call: Call, home: str | None) -> str | None:
    """Say why the call is not carried out, if it is not."""
    edits = hook.edits(call)
    if not (edits or call.tool == "Bash"):
        return None
    folder = home or os.path.abspath(hook.home())
    if hook.is_own_work(call, folder):
        return None
    places = hook.places(folder, call.cwd)
    if state := os.environ.get("MEMTEND_STATE"):
        queue = os.path.join(os.path.abspath(state), hook.agent, "*", "pending")
        places.refused[queue] = _QUEUE_IS_OURS
    guard = Guard(places, call.cwd)
    if call.tool == "Bash" and (objection := _objection_to_command(hook, call, guard)):
        return objection
    found = [guard.find(edit.path) for edit in edits]
    for guarded in filter(None, found):
        if guarded.kind == "refused":
            return f"{guarded.path} was not written. {places.refused[guarded.place]}"
    if not any(found):
        return None
    try:
        from memtend.agent.hooks.staging import stage

        return stage(hook.agent, home, call, guard, edits)
    except Exception as error:  # whatever went wrong, the write must not go through
        return f"{FAILED} --agent {hook.agent} ({type(error).__name__})"


def _objection_to_command(hook: Hook, call: Call, guard: Guard) -> str | None:
    from memtend.agent.hooks.shell import decision_in, removed_by, written_by

    line = _as_line(call.input.get("command"))
    if decision := decision_in(line):
        return (
            f"Not run: `memtend {decision}` is for the user alone. "
            "Give them the command, to run in a terminal of their own."
        )
    written = map(guard.find, written_by(line, call.cwd))
    removed = map(guard.find_below, removed_by(line, call.cwd))
    if guarded := next(filter(None, chain(written, removed)), None):
        return (
            f"Not run: it would change {guarded.path}, and changes to memory, instructions and "
            f"skills wait for the user's approval. Make that change with {hook.file_tool}, which "
            "hands it to them, and run the rest of the command without it. "
            "If that tool cannot do it, ask the user to."
        )
    return None


def _as_line(command: object) -> str:
    if isinstance(command, str) or not isinstance(command, Sequence):
        return str(command or "")
    import shlex

    return shlex.join(map(str, command))


def _notes(hook: Hook, call: Call, home: str | None) -> str | None:
    try:
        from memtend.agent.hooks.notes import for_prompt

        return for_prompt(hook.agent, home, call)
    except Exception:  # a prompt is never held up by a look-up that fails
        return None
