"""A limit on the time of all the model calls of one job."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from memtend.core import limits

_END: ContextVar[float] = ContextVar("end", default=math.inf)


@contextmanager
def calls_end_within(seconds: float) -> Iterator[None]:
    token = _END.set(time.monotonic() + seconds)
    try:
        yield
    finally:
        _END.reset(token)


def call_seconds() -> float:
    """How long a call that starts now may take."""
    return max(0, min(limits.MODEL_SECONDS, _END.get() - time.monotonic()))
