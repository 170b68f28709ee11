"""Tie a tool's failure to the skill that the agent is following in this turn."""

import json
import re
from typing import Any

from . import link, private, tools

_INVOKED = re.compile(r'\[IMPORTANT: The user has invoked the "([^"\n]+)" skill,')
# These look things up or talk to the user. Their errors say nothing of a skill's steps.
_NO_STEP = {
    *("skill_view", "skills_list", "todo", "todo_list", "clarify", "session_search"),
    *("tool_search", "tool_describe", "tool_call"),
}
_NOT_RUN = ("blocked", "pending_approval", "approval_required")
_INTERRUPTED = 130
_TURNS_KEPT = 256
_ERROR_CHARS = 400
_HINT = (
    "This failed while you were following the skill {name}, and is noted on it. If it is out "
    "of date, find the way that works, then mend the one stale line with skill_manage (patch). If "
    "the cause is passing, or your own slip, leave the skill alone."
)
_followed: dict[tuple[object, object], str] = {}


def notice_invocation(message: str, ids: dict[str, Any]) -> None:
    """Notice a skill that `/skill-name` loads, which takes no tool call."""
    if invoked := _INVOKED.match(message):
        _follow(ids, invoked[1])


def observe(tool: str, args: dict[str, Any], result: Any, ids: dict[str, Any]) -> Any:
    """Give the result, with a hint if it is the first failure since a skill was loaded."""
    if tool == "skill_view":
        fields = _fields(result)
        if fields.get("success") and not private.is_background():
            _follow(ids, str(args.get("name") or fields.get("name")))
    if tool in _NO_STEP or tools.is_ours(tool) or _turn(ids) not in _followed:
        return result
    fields = _fields(result)
    if not (error := _error(fields)) or not (name := _followed.pop(_turn(ids), None)):
        return result
    link.tell("failure", skill=name, error=f"{tool}: {error}")
    return json.dumps(fields | {"memtend": _HINT.format(name=name)}, ensure_ascii=False)


def _follow(ids: dict[str, Any], name: str) -> None:
    if ":" in name:  # a plugin's skill, which is not in the library
        return
    _followed[_turn(ids)] = name
    for turn in list(_followed)[:-_TURNS_KEPT]:
        _followed.pop(turn, None)


def _turn(ids: dict[str, Any]) -> tuple[object, object]:
    return ids.get("session_id") or ids.get("task_id"), ids.get("turn_id") or None


def _fields(result: Any) -> dict[str, Any]:
    try:
        fields = json.loads(result)
    except (TypeError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}


def _error(fields: dict[str, Any]) -> str | None:
    """Find the error in a result. An exit code that Hermes explains, such as grep's, is none."""
    code = fields.get("exit_code")
    if fields.get("status") in _NOT_RUN or code == _INTERRUPTED:
        return None
    if fields.get("error"):
        return str(fields["error"])
    if not code or fields.get("exit_code_meaning"):
        return None
    # Whole lines, since half a credential would not be recognised and redacted.
    lines = str(fields.get("output") or "").strip().splitlines()[-20:]
    while len(lines) > 1 and sum(map(len, lines)) > _ERROR_CHARS:
        del lines[0]
    return "\n".join([f"exit code {code}", *lines])
