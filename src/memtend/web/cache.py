"""Answers that hold for as long as the files behind them do not change."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")

_MOST_KEPT = 128


class Cache:
    """Only for reading. No decision consults it: each re-reads the files under their locks."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()
        # Readers take turns. They would share one core anyway, and this way share their work too.
        self.turn = threading.RLock()

    def get(self, key: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        """The `stamp` is taken before the work, so a change during it is seen the next time."""
        with self.turn:
            if key not in self._kept or self._kept[key][0] != stamp:
                self._kept[key] = stamp, work()
            self._kept.move_to_end(key)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
            answer: T = self._kept[key][1]
            return answer

    def peek(self, key: Hashable, stamp: Hashable) -> Any | None:
        with self.turn:
            was, answer = self._kept.get(key, (None, None))
            return answer if was == stamp else None
