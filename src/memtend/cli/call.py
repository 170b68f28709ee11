"""What a command is given, and what it gives back."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from memtend.cli.page import Page
from memtend.profile.home import Profile

PARTLY_DONE = 3


@dataclass(frozen=True)
class Options:
    """The options that every command takes."""

    home: Path | None
    now: datetime
    json: bool

    def profile(self) -> Profile:
        from memtend.profile.writer import open_profile

        return open_profile(self.home)

    @property
    def can_ask(self) -> bool:
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()


Call = Annotated[Options, Parameter(parse=False)]


@dataclass(frozen=True)
class Result:
    type: str
    data: object
    page: Callable[[], Page]
    warnings: Sequence[str] = ()
    status: int = 0
