"""The capability of filing detail where an agent looks things up."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class Topic(NamedTuple):
    """A note that takes the detail of one section of a document."""

    path: Path
    title: str
    summary: str
    """It may be empty. Like the title, it is one line of plain words."""


class Placing(ABC):
    """Says where the detail that leaves a document goes, and how the agent finds it there.

    A document is given by its name.
    """

    @property
    @abstractmethod
    def folders(self) -> tuple[str, ...]:
        """The stored paths of the folders that a host must add to its `note_folders`."""

    @abstractmethod
    def folder_for(self, name: str) -> Path | None:
        """Choose the folder for a document's notes. None if no folder suits all its readers."""

    @abstractmethod
    def opening(self, name: str, topic: Topic) -> str:
        """Give the text that a new note starts with."""

    @abstractmethod
    def pointer(self, name: str, topic: Topic) -> str:
        """Give the entry of the document that leads to a note."""

    @abstractmethod
    def targets(self, name: str, entries: Iterable[str]) -> set[Path]:
        """Find the files that entries of the document lead to, whether or not they exist."""

    @abstractmethod
    def reaches(self, path: Path, name: str) -> bool:
        """Tell whether everyone who has the document, in any project, can open a file."""
