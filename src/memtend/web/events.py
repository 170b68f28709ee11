"""The event stream. It watches the files, so it also tells of what the agent or a terminal did."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Hashable

from starlette.concurrency import run_in_threadpool

from memtend.client.news import Follower, Resolved
from memtend.client.records import Change, Redactor
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.web.replies import encode
from memtend.web.route import Site

_TICK_SECONDS = 0.1
_LEAST_PAUSE = 0.4
_LONGEST_PAUSE = 3
_IDLE_SHARE = 20
_KEEP_ALIVE_SECONDS = 15


class Tally(Record, frozen=True):
    waiting: int | None
    """None if the queue cannot be read."""


EVENTS = {"approval.requested": Change, "approval.resolved": Resolved, "changed": Tally}


class Watcher:
    def __init__(self, site: Site, profile_name: str | None) -> None:
        self._site = site
        self._profile_name = profile_name
        self._stamp: Hashable = None
        self._follower = Follower()
        self._pause = _LEAST_PAUSE

    async def stream(self, closing: threading.Event) -> AsyncIterator[bytes]:
        spoke = time.monotonic()
        while not closing.is_set():
            news = await run_in_threadpool(self._look)
            if news or time.monotonic() - spoke > _KEEP_ALIVE_SECONDS:
                yield news or b":\n\n"
                spoke = time.monotonic()
            until = time.monotonic() + self._pause
            while time.monotonic() < until and not closing.is_set():
                await asyncio.sleep(_TICK_SECONDS)

    def _look(self) -> bytes:
        try:
            with self._site.cache.turn:
                started, client = time.monotonic(), self._site.client(self._profile_name)
                is_same, self._stamp = client.stamp == self._stamp, client.stamp
                # A large profile is looked at less often, so that watching it stays cheap.
                pause = _IDLE_SHARE * (time.monotonic() - started)
                self._pause = min(max(_LEAST_PAUSE, pause), _LONGEST_PAUSE)
                if is_same:
                    return b""
                news, redactor = [*self._follower.news(client)], client.redactor()
                return b"".join(_event(n, redactor) for n in (*news, Tally(len(client.waiting()))))
        except (MemtendError, OSError):
            # It may pass. Meanwhile, a page that asks again is told the cause.
            was_readable, self._stamp, self._pause = self._stamp != (), (), _LONGEST_PAUSE
            return _event(Tally(None), Redactor()) if was_readable else b""


def _event(data: Record, redactor: Redactor) -> bytes:
    [name] = (name for name, kind in EVENTS.items() if isinstance(data, kind))
    return b"event: %s\ndata: %s\n\n" % (name.encode(), encode(data, redactor))
