"""What memtend needs from an agent: its documents, and how to read and edit them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from memtend.core import limits
from memtend.core.files import read_bytes

if TYPE_CHECKING:
    from memtend.hosts.hermes.memory_file import MemoryFile


class Document(NamedTuple):
    """A file that the agent loads, and that memtend tends entry by entry."""

    name: str
    """What the owner calls it, such as MEMORY or NOTES.md."""
    path: Path


@dataclass(frozen=True)
class Host(ABC):
    """One agent's files."""

    home: Path
    """The folder that stored paths are relative to."""

    agent: ClassVar[str]
    """Its name for `--agent`."""

    @property
    @abstractmethod
    def state(self) -> Path:
        """The folder of everything that is ours."""

    @property
    @abstractmethod
    def documents(self) -> Mapping[str, Document]:
        """The documents by name, in the order in which they are shown."""

    @abstractmethod
    def parse(self, name: str, data: bytes | None) -> "MemoryFile":
        """Cut a document's bytes into entries. None stands for a missing file."""

    def read(self, name: str) -> "MemoryFile":
        """Read a document as it is on disk."""
        return self.parse(name, read_bytes(self.documents[name].path, limits.MEMORY_FILE_BYTES))

    @property
    def cache(self) -> Path:
        """The folder of what can be deleted at any time, and is then worked out again."""
        return self.state / "cache"

    @cached_property
    def skills(self) -> Path:
        return self.home / "skills"

    @property
    def archive(self) -> Path:
        return self.skills / ".archive"

    def name_of(self, path: Path) -> str:
        """Spell a path as we store it: relative if it is inside, so that the home can be moved."""
        return path.as_posix().removeprefix(f"{self.home.as_posix()}/")

    def agent_path(self, name: str) -> str:
        """Spell a stored path briefly, so that the agent can open it from any folder."""
        path = self.home / name
        if path.is_relative_to(Path.home()):
            return f"~/{path.relative_to(Path.home()).as_posix()}"
        return path.as_posix()
