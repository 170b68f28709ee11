"""When a sweep is due, and the ages that it goes by."""

import math
import os
from collections.abc import Collection
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.switch import read_switch
from memtend.hosts.hermes.config import Config
from memtend.hosts.hermes.conversations import last_message_at
from memtend.hosts.host import Host
from memtend.hosts.skills.usage import time_in
from memtend.skills.library import Library

_LONGEST = 1_000_000


class Policy(NamedTuple):
    is_enabled: bool
    interval: timedelta
    min_idle: timedelta
    stale_after: timedelta
    archive_after: timedelta


class _LastSweep(Record, frozen=True):
    at: datetime


def read_policy(config: Config) -> Policy:
    if config.error:
        raise config.error
    enabled, source = _setting(config, "enabled", "true")
    if (is_enabled := read_switch(enabled)) is None:
        raise MemtendError("ERR_CONFIG", f"{source} must be true or false.", "Correct it.")
    return Policy(
        is_enabled,
        timedelta(hours=_number(config, "interval_hours", 168)),
        timedelta(hours=_number(config, "min_idle_hours", 2)),
        timedelta(days=_number(config, "stale_after_days", 30)),
        timedelta(days=_number(config, "archive_after_days", 90)),
    )


def last_sweep_at(host: Host) -> datetime | None:
    last = load_record(_path(host), _LastSweep)
    return last.at if last else None


def note_sweep(host: Host) -> None:
    save_record(_path(host), _LastSweep(clock.now()))


def why_not_yet(
    library: Library, policy: Policy, now: datetime, scheduled: Collection[str]
) -> str | None:
    """Say why no sweep is due. Use of the `scheduled` skills, by jobs, is no conversation."""
    last = last_sweep_at(library.host)
    if last and not clock.is_future(last) and policy.interval and now - last < policy.interval:
        return f"It is not due: the interval ends at {last + policy.interval:%Y-%m-%d %H:%M}Z."
    if not policy.min_idle:
        return None
    try:
        times = [last_message_at(library.host, now + clock.SKEW)]
    except MemtendError as error:
        return f"{error.message} So the agent may not be idle."
    for name, record in library.usage.items():
        if name not in scheduled:
            times += (time_in(record, f"last_{use}_at") for use in ("used", "viewed", "patched"))
    active = max((time for time in times if time and time <= now + clock.SKEW), default=None)
    if active and now - active < policy.min_idle:
        return f"The agent is not idle: it was last active at {active:%Y-%m-%d %H:%M}Z."
    return None


def _setting(config: Config, name: str, default: object) -> tuple[str, str]:
    """Give a setting's value, and where that comes from."""
    variable, key = f"BB_CURATOR_{name.upper()}", f"curator.{name}"
    if value := os.environ.get(variable, "").strip():
        return value, variable
    return str(default if config.get(key) is None else config.get(key)).strip(), key


def _number(config: Config, name: str, default: int) -> float:
    text, source = _setting(config, name, default)
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not number >= 0:
        raise MemtendError("ERR_CONFIG", f"{source} must be a number, 0 or more.", "Correct it.")
    return min(number, _LONGEST)


def _path(host: Host) -> Path:
    return host.state / "sweep.json"
