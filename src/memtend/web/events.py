"""The event stream. It watches the files, so it also tells of what Hermes or a terminal did."""

import asyncio
import threading
import time
from collections.abc import AsyncIterator, Hashable, Iterator

from msgspec.structs import replace
from starlette.concurrency import run_in_threadpool

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.secrets import redactor_of
from memtend.review.queue import Item
from memtend.review.queue_changes import Census, Resolved, census, event_ids, resolutions
from memtend.text.secrets.redactor import Redactor
from memtend.web.context import Context, Site
from memtend.web.replies import encode

_TICK_SECONDS = 0.1
_LEAST_PAUSE = 0.4
_LONGEST_PAUSE = 3
_IDLE_SHARE = 20
_KEEP_ALIVE_SECONDS = 15


class Tally(Record, frozen=True):
    waiting: int | None
    """None if the queue cannot be read."""


EVENTS = {"approval.requested": Item, "approval.resolved": Resolved, "changed": Tally}


class Watcher:
    def __init__(self, site: Site, profile_name: str | None) -> None:
        self._site = site
        self._profile_name = profile_name
        self._stamp: Hashable = None
        self._waiting: Census | None = None
        self._earlier: set[str] = set()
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
                started, context = time.monotonic(), Context(self._site, self._profile_name)
                is_same, self._stamp = context.whole_stamp == self._stamp, context.whole_stamp
                # A large profile is looked at less often, so that watching it stays cheap.
                pause = _IDLE_SHARE * (time.monotonic() - started)
                self._pause = min(max(_LEAST_PAUSE, pause), _LONGEST_PAUSE)
                if is_same:
                    return b""
                redactor = redactor_of(context.host_if_any)
                return b"".join(_event(name, data, redactor) for name, data in self._news(context))
        except (MemtendError, OSError):
            # It may pass. Meanwhile, a page that asks again is told the cause.
            was_readable, self._stamp, self._pause = self._stamp != (), (), _LONGEST_PAUSE
            return _event("changed", Tally(None), Redactor()) if was_readable else b""

    def _news(self, context: Context) -> Iterator[tuple[str, Record]]:
        events, inbox = event_ids(context.stores), context.inbox()
        waiting = census(inbox)
        if self._waiting is not None:
            left = [key for key in self._waiting if key not in waiting]
            for resolved in resolutions(context.stores, left, self._earlier):
                yield "approval.resolved", resolved
            for key, item in waiting.items():
                if key not in self._waiting:
                    own = item if key[1] == item.id else replace(item, id=key[1], repeats=())
                    yield "approval.requested", own
        self._waiting, self._earlier = waiting, events
        yield "changed", Tally(len(inbox.items))


def _event(name: str, data: Record, redactor: Redactor) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), encode(data, redactor))
