"""Read the real clock, and the time that a user asks us to judge by."""

import os
from datetime import UTC, datetime, timedelta

from memtend.core.errors import MemtendError

SKEW = timedelta(minutes=5)
"""How far the clocks of two healthy machines may differ."""


def now() -> datetime:
    return datetime.now(UTC)


def is_future(stored: datetime) -> bool:
    """Whether a stored time has not come yet. A wrong clock wrote it, so nothing may wait for it.

    This goes by the real clock: to a --now in the past, an honest record lies ahead too.
    """
    return stored > now() + SKEW


def is_behind() -> bool:
    """Whether the clock is set to before this program was installed, as after a flat battery."""
    return is_future(datetime.fromtimestamp(os.path.getmtime(__file__), UTC))


def parse_time(text: str) -> datetime:
    """Read an ISO date or time. Without an offset it is UTC, as in Hermes's own files."""
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{text!r} is not an ISO date or time.",
            "Write it as 2026-07-20 or 2026-07-20T09:00Z.",
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
