"""The /memtend command. Hermes hands it the person's words, and no model sees them."""

import re
from contextvars import ContextVar
from functools import partial
from typing import Any

from . import link, trims
from .writes import refresh_skill_index

_COMMAND = re.compile(r"\s*/memtend\b", re.IGNORECASE)
_MACHINES = ("webhook", "msgraph_webhook")
_send_here: ContextVar[trims.Send | None] = ContextVar("send_here", default=None)
"""Of the message that is being handled, so that no other chat can get its reply."""
_sender: ContextVar[str | None] = ContextVar("sender", default=None)


async def answer(words: str) -> str:
    """Answer off the gateway's event loop, and never raise: it would look for another handler."""
    return await link.text_or_fault(_answer(words))


async def _answer(words: str) -> str:
    sender = _sender.get()
    if (waiting := trims.while_at_work(words, sender)) is not None:
        return waiting
    reply = await trims.ask(words, sender)
    if verb := reply.get("slowVerb"):
        return await trims.start(verb, words, sender, _send_here.get())
    refresh_skill_index()
    return str(reply["text"])


def on_dispatch(*, event: Any = None, gateway: Any = None, **_: Any) -> dict[str, str] | None:
    """Note who wrote and how to reach this chat later, and drop a machine's command."""
    _sender.set(_name_of(event.source))
    deliver = getattr(gateway, "_deliver_platform_notice", None)
    _send_here.set(partial(deliver, event.source) if deliver else None)
    return _drop_if_not_a_person(event)


def _name_of(source: Any) -> str:
    """Give the platform and the id first, as a sender chooses their own display name."""
    platform, name = getattr(source.platform, "value", ""), getattr(source, "user_name", None)
    account = f"{platform}:{getattr(source, 'user_id', None) or 'unknown'}"
    return f"{account} ({name})" if name else account


def _drop_if_not_a_person(event: Any) -> dict[str, str] | None:
    """Drop a command from a bot or a webhook, which Hermes's own access rules can admit."""
    if not _COMMAND.match(event.text or ""):
        return None
    platform = getattr(event.source.platform, "value", None)
    is_machine = getattr(event.source, "is_bot", False) or platform in _MACHINES
    return {"action": "skip", "reason": "only a person answers memtend"} if is_machine else None


def misrouted(message: str) -> str | None:
    """Tell a busy agent about a /memtend command that Hermes took for an ordinary message."""
    if not _COMMAND.match(message):
        return None
    return (
        "That /memtend command was not run, as it arrived while you were busy. You cannot run it "
        "for the user. Ask them to send it again."
    )
