"""Ask an agent to change a file that it regenerates, where an edit of ours would not last."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple


class Wish(NamedTuple):
    """A change to one entry. Its texts are redacted, and are the same if only a repeat goes."""

    file: str
    """The file's stored path."""
    headings: tuple[str, ...]
    old: str | None
    new: str | None


class Requests(ABC):
    """The notes in which an agent takes requests. Removing a note withdraws its request."""

    @abstractmethod
    def covers(self, name: str) -> bool:
        """Tell whether the agent regenerates the file at a stored path."""

    @abstractmethod
    def note(self, wishes: Sequence[Wish]) -> tuple[Path, bytes]:
        """Give the path and the content of a new note that asks for these changes."""

    @abstractmethod
    def standing(self, name: str) -> Collection[str]:
        """Give the hashes of a file's redacted entries that a note asks to change or remove."""

    @abstractmethod
    def removals(self, name: str) -> Collection[str]:
        """Give those of `standing` that a note asks to remove altogether."""
