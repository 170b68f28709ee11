"""Read the owner's settings for skills: whether the agent may use them, and how they age."""

import math
import os
from datetime import timedelta
from typing import NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.settings import read_switch
from memtend.hosts.settings import Settings
from memtend.hosts.staged import FOREGROUND

KEY = "skills.skill_creation_enabled"
_LONGEST = 1_000_000


def is_admitted(config: Settings, origin: str) -> bool:
    """Tell whether this origin may use the library. A switch whose value is in doubt is off."""
    if origin == FOREGROUND:
        return True
    if config.error or not isinstance(config.get("skills"), dict | None):
        return not _may_be_set(config)
    return read_switch(config.get(KEY), unset=True) is True


def admit(config: Settings, origin: str) -> None:
    if not is_admitted(config, origin):
        raise MemtendError(
            "ERR_DISABLED",
            f"{config.error.message} So {KEY} may be off."
            if config.error
            else f"The owner has closed the skill library to the agent ({KEY} is off).",
            "Skills can still be run. Only the owner can turn the rest back on.",
        )


def _may_be_set(config: Settings) -> bool:
    try:
        data = read_bytes(config.path, limits.CONFIG_BYTES) or b""
    except MemtendError:
        return True
    return b"skill_creation_enabled" in data.replace(b"\0", b"")


class Policy(NamedTuple):
    is_enabled: bool
    interval: timedelta
    min_idle: timedelta
    stale_after: timedelta
    archive_after: timedelta


def read_policy(config: Settings) -> Policy:
    enabled, source = _setting(config.checked(), "enabled", "true")
    if (is_enabled := read_switch(enabled)) is None:
        raise MemtendError("ERR_CONFIG", f"{source} must be true or false.", "Correct it.")
    return Policy(
        is_enabled,
        timedelta(hours=_number(config, "interval_hours", 168)),
        timedelta(hours=_number(config, "min_idle_hours", 2)),
        timedelta(days=_number(config, "stale_after_days", 30)),
        timedelta(days=_number(config, "archive_after_days", 90)),
    )


def _setting(config: Settings, name: str, default: object) -> tuple[str, str]:
    """Give a setting's value, and where that comes from."""
    variable, key = f"BB_CURATOR_{name.upper()}", f"curator.{name}"
    if value := os.environ.get(variable, "").strip():
        return value, variable
    return str(default if config.get(key) is None else config.get(key)).strip(), key


def _number(config: Settings, name: str, default: int) -> float:
    text, source = _setting(config, name, default)
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not number >= 0:
        raise MemtendError("ERR_CONFIG", f"{source} must be a number, 0 or more.", "Correct it.")
    return min(number, _LONGEST)
