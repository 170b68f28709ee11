"""What a check finds in the text of a skill."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

Quote = Callable[[str], str]
"""Puts a piece of the skill in quotation marks: without its secrets, and cut short."""


class Mend(NamedTuple):
    phrase: str
    """What it does, such as "renumber the list"."""
    lines: Mapping[int, str | None]
    """The new text of each line that changes, counted from 0. None drops the line."""


class Fault(NamedTuple):
    kind: str
    message: str
    line: int
    """Counted from 1."""
    mend: Mend | None = None

    @property
    def fixable(self) -> bool:
        return self.mend is not None
