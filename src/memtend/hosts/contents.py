"""A document's text, cut into the entries that memtend tends."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from memtend.core.text import digest

Standing = Literal["written", "promoted", "superseded", "stock"]
"""A promoted entry was copied in by the agent's program, which may also drop it again.
A superseded one is marked as no longer in force, and stays as a record.
A stock one is word for word from the template that the file began as."""


class Hidden(NamedTuple):
    """Why the agent is not shown an entry, and what would mend that."""

    reason: str
    mend: str


class Contents(ABC):
    """One version of a document. It never changes: an edit gives a new one.

    A position counts entries from 0.
    """

    title: str = ""
    """Text above the first entry that drift watch follows as if it were one."""
    misreadings: tuple[str, ...] = ()
    """How the agent reads the stored bytes differently from us, each to follow the file's name."""

    if TYPE_CHECKING:  # a subclass gives it as a field or as a property

        @property
        def entries(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def text(self) -> str:
        """What counts against the ceiling."""

    @property
    @abstractmethod
    def data(self) -> bytes:
        """The bytes to store. Before any edit, they are the bytes that were read."""

    @abstractmethod
    def edited(self, edits: Mapping[int, str | None]) -> Self:
        """Replace the entries at these positions. None removes one."""

    @abstractmethod
    def inserted(self, position: int, text: str, like: tuple[Self, int] | None = None) -> Self:
        """Add an entry. `like` is an earlier version and its position there, to copy its layout.

        Raises ERR_STALE if the heading that it stood under there is gone.
        """

    def headings(self, position: int) -> tuple[str, ...]:
        """Give the headings that an entry stands under, outermost first."""
        return ()

    def introduction(self, position: int) -> str:
        """Give the paragraph that leads the list which an entry is in, or is itself such a one."""
        return ""

    def is_step(self, position: int) -> bool:
        """Tell whether an entry is an item of a numbered list."""
        return False

    def standing(self, position: int) -> Standing:
        """Tell what the agent's markers say of an entry."""
        return "written"

    def excerpt(self, position: int, text: str) -> str:
        """Give a text as it would stand in an entry's place, with its bullet and its markers."""
        return text

    def place_key(self, position: int) -> str | None:
        """Give a hash of an entry's headings, to tell later whether it has moved."""
        headings = self.headings(position)
        return digest("\n".join(headings))[:12] if headings else None

    @abstractmethod
    def problem(self, position: int | None, text: str) -> str | None:
        """Say why a text cannot replace the entry at a position, or with None be a new one."""

    def split(self) -> Self | None:
        """Give it as several entries, if the agent takes a whole Markdown list for one."""
        return None

    def with_entries(self, entries: Iterable[str]) -> Self:
        """Replace all entries at once. A document with a layout is only edited by position."""
        raise TypeError(f"{type(self).__name__} is edited by position")

    def with_parts(self, parts: Sequence[str]) -> Self:
        """Replace the title, if there can be one, and all entries."""
        return self.with_entries(parts)

    @property
    def structure(self) -> str:
        """The text around the entries, which is never edited."""
        return ""

    @property
    def parts(self) -> tuple[str, ...]:
        """The title, if there is one, and the entries."""
        return (self.title, *self.entries) if self.title else self.entries

    @property
    def chars(self) -> int:
        return len(self.text)


def file_name(document: str) -> str:
    """Name a document's file in a message. A document's own name may leave out the .md."""
    return document if "." in document else f"{document}.md"
