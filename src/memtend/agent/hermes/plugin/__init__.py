"""The memtend plugin. `memtend install hermes` copies this folder into the profile.

It runs in Hermes's interpreter, so it imports only the standard library and what Hermes brings.
It picks out the calls that matter, and asks memtend's own interpreter about those.
"""

import json
import logging
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import chat, files, following, link, tools, writes

_log = logging.getLogger(__name__)
_thread = threading.local()
_queues_seen: dict[Path, set[Path]] = {}


def register(ctx: Any) -> None:
    ctx.register_middleware("tool_execution", _on_tool_call)  # the gate first, should the rest fail
    ctx.register_hook("pre_llm_call", _on_turn_start)
    ctx.register_hook("on_session_end", _look_if_queue_changed)  # fired after every turn
    ctx.register_hook("pre_gateway_dispatch", chat.on_dispatch)
    ctx.register_command(
        "memtend",
        chat.answer,
        description="Review changes to memory and skills",
        args_hint="[list | diff ID | approve ID | reject ID | proposal | apply MEMORY §2]",
    )
    tools.register(ctx)
    ctx.register_skill("memory-trim", Path(__file__).with_name("SKILL.md"))


def _on_tool_call(
    *, tool_name: str, args: dict[str, Any], next_call: Callable[..., Any], **ids: Any
) -> Any:
    # On Hermes's parallel path, one call passes through here twice, nested.
    outer, this = getattr(_thread, "call", None), (tool_name, ids.get("tool_call_id") or "")
    if outer == this or not isinstance(args, dict) or not link.is_installed():
        return next_call(args)
    _thread.call = this
    try:
        if tool_name in writes.SUBSYSTEMS:
            return writes.run(tool_name, args, next_call)
        if tool_name in files.TOOLS and (refusal := files.refusal(args, ids.get("task_id"))):
            return json.dumps({"success": False, "error": refusal})
        result = next_call(args)
        try:
            return following.observe(tool_name, args, result, ids)
        except Exception:
            _log.exception("memtend could not look at the result of %s", tool_name)
            return result
    finally:
        _thread.call = outer


def _on_turn_start(*, user_message: object = None, **ids: Any) -> str | None:
    _look_if_queue_changed()
    text = user_message if isinstance(user_message, str) else ""
    following.notice_invocation(text, ids)
    return chat.misrouted(text)


def _look_if_queue_changed(**_: Any) -> None:
    """Hermes's own approvals fire no hook, but they leave the queue shorter."""
    home = link.home()
    queue = set(home.glob("pending/*/*.json"))
    if _queues_seen.get(home) != queue and link.is_installed():
        _queues_seen[home] = queue
        link.tell("look")
