"""/memtend trim. A model may need minutes, and the chat is not kept waiting for it."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from pathlib import Path

from . import link

Send = Callable[[str], Awaitable[object]]

PATIENCE_SECONDS = 15  # Hermes's terminal gives a command 30
_WORKING = "The trim is at work. A model can take a few minutes."
_WILL_SEND = f"{_WORKING} The proposal will be sent here."
_ASK_AGAIN = f"{_WORKING} Then read it with: /memtend proposal"
_log = logging.getLogger(__name__)
_unread: dict[Path, Future[str]] = {}
"""For each profile, the trim whose outcome nobody has been given."""
_senders: set[asyncio.Task[None]] = set()  # the loop itself holds a task only weakly


async def start(send: Send | None) -> str:
    """Start a trim. `send` reaches the same chat later, if Hermes offers a way."""
    home = link.home()
    if home in _unread and not _unread[home].done():
        return _ASK_AGAIN
    trim = _unread[home] = Future()
    threading.Thread(target=copy_context().run, args=(_work, trim), daemon=True).start()
    await asyncio.to_thread(wait, [trim], PATIENCE_SECONDS)
    if trim.done() or not send:
        return await read()
    sender = asyncio.create_task(_send_when_done(trim, send))
    _senders.add(sender)
    sender.add_done_callback(_senders.discard)
    return _WILL_SEND


async def read() -> str:
    """Give the latest proposal, unless a trim is about to replace it or has failed to."""
    trim = _unread.get(link.home())
    if trim and not trim.done():
        return _ASK_AGAIN
    _unread.pop(link.home(), None)
    warnings = trim.result() if trim else ""
    shown = await asyncio.to_thread(link.ask, "chat", words="proposal")
    return f"{warnings}\n{shown['text']}".strip()


def _work(trim: Future[str]) -> None:
    trim.set_running_or_notify_cancel()
    try:
        trim.set_result(link.ask("trim")["text"])
    except link.FaultError as error:
        trim.set_exception(error)


async def _send_when_done(trim: Future[str], send: Send) -> None:
    try:
        await asyncio.wait([asyncio.wrap_future(trim)])
        await send(await link.text_or_fault(read()))
    except Exception:
        _log.exception("memtend could not send the proposal")
