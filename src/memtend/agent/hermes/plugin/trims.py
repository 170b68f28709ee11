"""A trim and the other slow work of /memtend. A model may need minutes, and no chat waits."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from pathlib import Path
from typing import Any, NamedTuple

from . import link

Send = Callable[[str], Awaitable[object]]

PATIENCE_SECONDS = 15  # Hermes's terminal gives a command 30
_log = logging.getLogger(__name__)
_senders: set[asyncio.Task[None]] = set()  # the loop itself holds a task only weakly


class _Job(NamedTuple):
    verb: str
    sender: str | None
    done: Future[object]

    @property
    def at_work(self) -> str:
        return f"The {self.verb} is at work. A model can take a few minutes."

    @property
    def ask_again(self) -> str:
        how = "proposal" if self.verb == "trim" else "result"
        return f"{self.at_work} Then read it with: /memtend {how}"


_jobs: dict[Path, _Job] = {}
"""For each profile, the job that is running, or whose fault nobody has been told."""


async def ask(words: str, sender: str | None) -> dict[str, Any]:
    return await asyncio.to_thread(link.ask, "chat", words=words, sender=sender, canWait=True)


async def start(verb: str, words: str, sender: str | None, send: Send | None) -> str:
    """Start a job, one at a time. `send` reaches the same chat later, if Hermes offers a way."""
    home = link.home()
    if (running := _jobs.get(home)) and not running.done.done():
        return f"{running.at_work} Nothing else was started."
    job = _jobs[home] = _Job(verb, sender, Future())
    threading.Thread(target=copy_context().run, args=(_work, job, words), daemon=True).start()
    await asyncio.to_thread(wait, [job.done], PATIENCE_SECONDS)
    if job.done.done():
        return await _result(job)
    if not send:
        return job.ask_again
    task = asyncio.create_task(_send_when_done(job, send))
    _senders.add(task)
    task.add_done_callback(_senders.discard)
    return f"{job.at_work} The result will be sent here."


def while_at_work(words: str, sender: str | None) -> str | None:
    """Answer a question for what a job has yet to make. If it has failed, raise its fault."""
    job, asked = _jobs.get(link.home()), words.strip().lower()
    if job is None:
        return None
    is_for_it = (asked, sender) == ("result", job.sender) or (asked, job.verb) == (
        "proposal",
        "trim",
    )
    if not is_for_it:
        return None
    if not job.done.done():
        return job.ask_again
    _close(job)
    return None


def _work(job: _Job, words: str) -> None:
    job.done.set_running_or_notify_cancel()
    try:
        job.done.set_result(link.ask("work", words=words, sender=job.sender))
    except link.FaultError as error:
        job.done.set_exception(error)


def _close(job: _Job) -> None:
    """Forget a finished job, and raise its fault if it has one."""
    if _jobs.get(link.home()) is job:
        del _jobs[link.home()]
    job.done.result()


async def _result(job: _Job) -> str:
    _close(job)
    return str((await ask("result", job.sender))["text"])


async def _send_when_done(job: _Job, send: Send) -> None:
    try:
        await asyncio.wait([asyncio.wrap_future(job.done)])
        await send(await link.text_or_fault(_result(job)))
    except Exception:
        _log.exception("memtend could not send the result")
