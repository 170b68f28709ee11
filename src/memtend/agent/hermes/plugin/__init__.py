"""The memtend plugin. `memtend install hermes` copies this folder into the profile.

It runs in Hermes's interpreter, so it imports only the standard library and what Hermes brings.
It picks out the calls that matter, and asks memtend's own interpreter about those.
"""

import json
import logging
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import chat, files, following, heartbeat, link, notes, private, tools, writes

_log = logging.getLogger(__name__)
_thread = threading.local()
_queues_seen: dict[Path, set[Path]] = {}


def register(ctx: Any) -> None:
    """Register each feature by itself: if this raised, Hermes would drop them all."""
    with heartbeat.attempt("tool_execution", "no write is recorded, vetted or held"):
        ctx.register_middleware("tool_execution", _on_tool_call)
    with heartbeat.attempt(
        "pre_llm_call", "no notes come back, and a skill that you invoke by name counts no failure"
    ):
        _register_hook(ctx, "pre_llm_call", _on_turn_start)
    with heartbeat.attempt("on_session_end", "Hermes's own approvals are recorded later"):
        _register_hook(ctx, "on_session_end", _between_turns)  # fired after every turn
    with heartbeat.attempt("register_command", "there is no /memtend"):
        # Not without this hook, which keeps bots and webhooks from approving.
        _register_hook(ctx, "pre_gateway_dispatch", chat.on_dispatch)
        ctx.register_command(
            "memtend",
            chat.answer,
            description="Review changes to memory and skills",
            args_hint="[advice | follow | list | next | approve 3 | park 3 | reject 3 | help]",
        )
    with heartbeat.attempt("register_skill", "there is no skill memtend:memory-trim"):
        ctx.register_skill("memory-trim", Path(__file__).with_name("SKILL.md"))
    with heartbeat.attempt("register_tool", "the agent has no recall, and cannot propose a trim"):
        tools.register(ctx)
        with heartbeat.attempt("register_system_prompt_section", "its prompt does not name recall"):
            ctx.register_system_prompt_section("memtend", tools.PROMPT)
    heartbeat.loaded()


def _register_hook(ctx: Any, name: str, callback: Callable[..., Any]) -> None:
    """Register a hook only if Hermes knows it. Hermes accepts one that it will never fire."""
    known = getattr(sys.modules.get(type(ctx).__module__), "VALID_HOOKS", [name])
    if name not in known:
        raise private.MissingError(name)
    ctx.register_hook(name, callback)


def _on_tool_call(
    *, tool_name: str, args: dict[str, Any], next_call: Callable[..., Any], **ids: Any
) -> Any:
    # On Hermes's parallel path, one call passes through here twice, nested.
    outer, this = getattr(_thread, "call", None), (tool_name, ids.get("tool_call_id") or "")
    if outer == this or not isinstance(args, dict) or not link.is_installed():
        return next_call(args)
    _thread.call = this
    try:
        heartbeat.beat()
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
    _between_turns()
    text = user_message if isinstance(user_message, str) else ""
    additions = [chat.misrouted(text)]
    try:
        additions += following.start_turn(text, ids) if link.is_installed() else ()
    except Exception:
        _log.exception("memtend could not tell which skills this turn loads")
    try:
        additions.append(
            notes.for_turn(_words_of(user_message), ids) if link.is_installed() else None
        )
    except Exception:
        _log.exception("memtend could not look for notes")
    return "\n".join(filter(None, additions)) or None


def _words_of(message: object) -> str:
    """Give a message's text, also if it comes in parts beside a picture."""
    if isinstance(message, list):
        return "\n".join(str(part.get("text", "")) for part in message if isinstance(part, dict))
    return message if isinstance(message, str) else ""


def _between_turns(**_: Any) -> None:
    if link.is_installed():
        heartbeat.beat()
        _look_if_queue_changed()


def _look_if_queue_changed() -> None:
    """Have memtend look if the queue has changed, as Hermes's own approvals fire no hook."""
    home = link.home()
    queue = set(home.glob("pending/*/*.json"))
    if _queues_seen.get(home) != queue:
        _queues_seen[home] = queue
        link.tell("look")
