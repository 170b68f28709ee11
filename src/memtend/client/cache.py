"""What a server remembers between requests: its answers, and the slow jobs that are under way."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record

T = TypeVar("T")

_MOST_KEPT = 128


class Work(Record, frozen=True):
    job: str
    """Either "trim", "advice", or "heal" and a skill's name."""
    step: str
    since: datetime | None
    """None for a job that another process runs."""


class Cache:
    """Answers for reading only. A decision re-reads the files under their locks."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()
        self._jobs: dict[tuple[Hashable, str], Work] = {}
        # Readers take turns. They would share one core anyway, and this way share their work too.
        self.turn = threading.RLock()

    def get(self, key: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        """Give the answer for this stamp. A change during the work is seen the next time."""
        with self.turn:
            if key not in self._kept or self._kept[key][0] != stamp:
                self._kept[key] = stamp, work()
            self._kept.move_to_end(key)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
            answer: T = self._kept[key][1]
            return answer

    def last(self, key: Hashable) -> Any:
        """Give the latest answer, however old, or None. It waits for no reader."""
        return self._kept.get(key, (None, None))[1]

    @contextmanager
    def at_work(self, home: Hashable, job: str) -> Iterator[Callable[[str], None]]:
        """Run one such job at a time, so that a second press is not paid for."""
        key, work = (home, job), Work(job, "Starting…", clock.now())
        if self._jobs.setdefault(key, work) is not work:
            raise MemtendError("ERR_LOCKED", "That is already at work.", "Wait for its result.")
        try:
            yield lambda step: self._jobs.update({key: replace(work, step=step)})
        finally:
            del self._jobs[key]

    def jobs(self, home: Hashable) -> list[Work]:
        return [work for (own, _), work in self._jobs.copy().items() if own == home]

    @cached_property
    def slow(self) -> "Cache":
        """A second cache, for work that the readers of this one should not wait for."""
        return Cache()
