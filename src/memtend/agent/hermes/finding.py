"""What one of the doctor's checks says."""

from typing import Literal, NamedTuple

Level = Literal["ok", "warning", "problem"]
INSTALL = "Run: memtend install hermes"


class Finding(NamedTuple):
    status: Level
    message: str
    fix: str | None = None
