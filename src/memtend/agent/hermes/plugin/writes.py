"""Hermes's own tools for writing memory and skills."""

import json
import logging
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from . import link, private

SUBSYSTEMS = {"memory": "memory", "skill_manage": "skills"}
_FIELDS = {
    "memory": ("action", "target", "content", "new_text", "old_text"),
    "skills": (
        *("action", "name", "content", "category", "file_path", "file_content"),
        *("old_string", "new_string", "absorbed_into"),
    ),
}
_SHARED = {"memory": "target", "skills": "name"}
"""The field that a batch gives to all its operations."""
_log = logging.getLogger(__name__)


def run(tool: str, args: dict[str, Any], next_call: Callable[..., Any]) -> Any:
    with closing(link.Conversation()) as memtend:
        return _run(memtend, tool, args, next_call)


def _run(
    memtend: link.Conversation, tool: str, args: dict[str, Any], next_call: Callable[..., Any]
) -> Any:
    """Stand around a write. A raise before `next_call` would only be logged, and the write run."""
    subsystem, is_gated = SUBSYSTEMS[tool], False
    call = note = None
    try:
        with suppress(private.MissingError):  # then memtend's own gate stages it
            is_gated = bool(private.is_gate_on(subsystem))
        args = _in_one_shape(subsystem, args)
        call = {
            "subsystem": subsystem,
            "payload": _payload(subsystem, args),
            "isBackground": private.is_background(),
        }
        link.finish_errands()  # a patch must find the failure that it answers
        clearance = memtend.ask("before", call=call, isGatedByHermes=is_gated)
        if clearance["answer"] is not None:
            refresh_skill_index()
            return json.dumps(clearance["answer"], ensure_ascii=False)
        note = clearance["note"]
    except Exception as error:
        _log.warning("memtend could not clear a call to %s: %s", tool, error)
        if not _is_safe_without_memtend(subsystem, is_gated):
            return json.dumps({"success": False, "error": _refusal(error)})
    result = next_call(args)
    if note:
        with suppress(Exception):  # memtend's next command records the write
            answer = memtend.ask("after", call=call, note=note, result=json.loads(result))
            return json.dumps(answer, ensure_ascii=False)
    return result


def refresh_skill_index() -> None:
    """Have Hermes list its skills again: it does not notice that one has come or gone."""
    with suppress(Exception):
        private.clear_skill_index()


def _in_one_shape(subsystem: str, args: dict[str, Any]) -> dict[str, Any]:
    """Leave Hermes no other reading of a batch than the one that memtend clears.

    One release takes `operations` as JSON text, and another ignores them for the flat fields.
    """
    if not (operations := args.get("operations")):
        return args
    if isinstance(operations, str):
        with suppress(ValueError):
            operations = json.loads(operations)
    shared = {name: args[name] for name in [_SHARED[subsystem]] if name in args}
    return shared | {"operations": [operations] if isinstance(operations, dict) else operations}


def _payload(subsystem: str, args: dict[str, Any]) -> dict[str, Any]:
    """Give the tool's arguments in the shape of a staged write."""
    if not (operations := args.get("operations")):
        return _flat(subsystem, args)
    is_list = isinstance(operations, list) and all(isinstance(step, dict) for step in operations)
    if subsystem == "memory" or not is_list:
        return {"action": "batch", **args}
    steps = [
        _flat(subsystem, step | {"name": step.get("name") or args.get("name")})
        for step in operations
    ]
    return steps[0] if len(steps) == 1 else {"action": "batch", "operations": steps}


def _flat(subsystem: str, args: dict[str, Any]) -> dict[str, Any]:
    payload = {name: args[name] for name in _FIELDS[subsystem] if args.get(name) is not None}
    is_all = subsystem == "skills" and str(args.get("replace_all")).lower() in ("true", "1")
    return payload | ({"replace_all": True} if is_all else {})


def _is_safe_without_memtend(subsystem: str, is_gated: bool) -> bool:
    """Whether Hermes will stage it, or the gate is off. The change then shows as drift."""
    is_shut_out = subsystem == "skills" and (
        link.setting("skills", "skill_creation_enabled", True) not in ("true", "none")
    )
    return not is_shut_out and (is_gated or link.is_gate_plainly_off(subsystem))


def _refusal(error: Exception) -> str:
    return (
        f"Not saved: the write may need the user's approval, and memtend cannot tell. {error} "
        "Tell the user what you wanted to save, and go on with the task."
    )
