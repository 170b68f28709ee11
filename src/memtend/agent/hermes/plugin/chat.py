"""The /memtend command. Hermes hands it the person's words, and no model sees them."""

import asyncio
import re
from typing import Any

from . import link
from .writes import refresh_skill_index

_COMMAND = re.compile(r"\s*/memtend\b", re.IGNORECASE)
_MACHINES = ("webhook", "msgraph_webhook")


async def answer(words: str) -> str:
    """Off the gateway's event loop. Nothing may be raised: it would look for another handler."""
    try:
        reply = await asyncio.to_thread(link.ask, "chat", words=words)
    except link.FaultError as error:
        return f"memtend did not answer. {error}"
    refresh_skill_index()
    # The gateway would attach the file that a memory entry names after this word.
    return re.sub("(?i)(media):", "\\1\u2060:", str(reply["text"]))


def drop_if_not_a_person(*, event: Any = None, **_: Any) -> dict[str, str] | None:
    """Hermes's own access rules apply too, but they can admit bots and webhooks."""
    if not _COMMAND.match(event.text or ""):
        return None
    platform = getattr(event.source.platform, "value", None)
    is_machine = getattr(event.source, "is_bot", False) or platform in _MACHINES
    return {"action": "skip", "reason": "only a person answers memtend"} if is_machine else None


def misrouted(message: str) -> str | None:
    """While the agent is busy, Hermes takes a plugin's command for an ordinary message."""
    if not _COMMAND.match(message):
        return None
    return (
        "That /memtend command was not run, as it arrived while you were busy. You cannot run it "
        "for the user. Ask them to send it again."
    )
