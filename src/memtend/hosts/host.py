"""What memtend needs from an agent: its documents, how to read them, and what else it offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, read_text
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.library import Library
from memtend.hosts.loading import Fault, Loading, Reach
from memtend.hosts.placing import Placing
from memtend.hosts.requests import Requests
from memtend.hosts.settings import Settings, parse_settings
from memtend.hosts.staged import Holding, Staging

if TYPE_CHECKING:
    from memtend.judge.finding import Finding
    from memtend.judge.passage import Statement
    from memtend.models.chat import Model, Redact
    from memtend.models.spec import Endpoint


class Document(NamedTuple):
    """A file that the agent loads, and that memtend tends entry by entry."""

    name: str
    """What the owner calls it, such as MEMORY or NOTES.md."""
    path: Path
    role: Literal["memory", "user", "instructions", "index"] = "memory"
    """A document about the user holds preferences, which are not moved out to be looked up.
    An index has a line for each note."""
    reach: Reach = Reach()
    cap: int | None = None
    """The size at which the agent cuts it, if the agent does."""


@dataclass(frozen=True)
class Host(ABC):
    """One agent's files. A host defines the abstract members, and overrides what its agent has."""

    home: Path
    """The folder that stored paths are relative to."""

    agent: ClassVar[str]
    """Its name for `--agent`."""
    title: ClassVar[str]
    """Its name in a sentence."""
    model_spec: ClassVar[str | None] = None
    """The `--model` value for the agent's own model, if we can call that."""
    keeps_layout: ClassVar[bool] = True
    """Whether order, headings and spacing count. Drift watch then follows a document's bytes."""
    enforces_ceilings: ClassVar[bool] = False
    """Whether the agent refuses a write past a ceiling. Otherwise a ceiling is only a budget."""

    @property
    @abstractmethod
    def state(self) -> Path:
        """The folder of everything that is ours."""

    @property
    @abstractmethod
    def documents(self) -> Mapping[str, Document]:
        """The documents by name, in the order in which they are shown."""

    @abstractmethod
    def parse(self, name: str, data: bytes | None) -> Contents:
        """Cut a document's bytes into entries. None stands for a missing file."""

    def read(self, name: str) -> Contents:
        """Read a document as it is on disk."""
        return self.parse(name, read_bytes(self.documents[name].path, limits.MEMORY_FILE_BYTES))

    def path_of(self, name: str) -> str:
        """Give a document's stored path."""
        return self.name_of(self.documents[name].path)

    def is_document(self, name: str) -> bool:
        """Tell whether a stored path is that of a document, or would be if the file were there."""
        return name in map(self.path_of, self.documents)

    def short_name(self, name: str) -> str:
        """Give what the owner calls the document or note at a stored path, even a deleted one."""
        return name

    def is_generated(self, name: str) -> bool:
        """Tell whether a note is the agent's own report or raw material, which is not watched."""
        return False

    def note_text(self, text: str) -> str:
        """Give a note's text without the reports that the agent keeps inside it."""
        return text

    # Where other things are

    @property
    def project(self) -> Path | None:
        """The path that `--project` takes for this host, if its files depend on one."""
        return None

    @property
    def owns_project(self) -> bool:
        """Whether the project is the agent's own folder, and not one that any agent may work in."""
        return False

    @property
    def location(self) -> Path:
        """The path that `--home` takes for this host."""
        return self.home

    @property
    def note_folders(self) -> tuple[str, ...]:
        """The folders of notes that the agent looks things up in. A trim moves to the first."""
        return ("notes",)

    @property
    def instruction_files(self) -> tuple[str, ...]:
        """The files that the agent loads and that we only compare entries with."""
        return ()

    @property
    def env_file(self) -> Path | None:
        """The dotenv file with the agent's credentials."""
        return None

    def stored_settings(self) -> Iterable[tuple[str, str]]:
        """Give each text in the agent's other files that may hold credentials, with its key."""
        return ()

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

    def locks(self) -> list[Path]:
        """Name the lock files that the agent takes to write its documents, in its order."""
        return []

    def siblings(self) -> "Mapping[str, Host]":
        """Name the hosts of the same installation, this one included."""
        return {"default": self}

    def name_of(self, path: Path) -> str:
        """Spell a path as we store it: relative if it is inside, so that the home can be moved."""
        return path.as_posix().removeprefix(f"{self.home.as_posix()}/")

    def agent_path(self, name: str) -> str:
        """Spell a stored path for a pointer that the agent will follow."""
        return name

    # What the agent sees

    def settings(self) -> Settings:
        """Read the settings afresh. A file that cannot be read gives defaults and an `error`."""
        path = self.state / "config.yaml"
        try:
            return Settings(path, parse_settings(read_text(path, limits.CONFIG_BYTES) or "", path))
        except MemtendError as error:
            return Settings(path, error=error)

    def setup_warnings(self, skill_names: Collection[str]) -> Iterable[str]:
        """Describe each setting that does not do what its owner would think."""
        return ()

    def brings_back_notes(self, document: str) -> bool:
        """Whether what moves out of a document is handed to the agent when a message needs it."""
        return False

    def why_hidden(self, text: str) -> Hidden | None:
        """Say why the agent would not be shown an entry with this text, if it would not."""
        return None

    def loading(self, name: str, contents: Contents) -> Loading:
        """Work out what the agent is shown of this version of a document, beside the others."""
        reasons = enumerate(map(self.why_hidden, contents.entries))
        return Loading(hidden={position: why for position, why in reasons if why})

    def is_own_rewrite(self, name: str, before: bytes, after: bytes) -> bool:
        """Tell whether the file at a stored path changed only by the agent's own bookkeeping."""
        return False

    def faults(self) -> Iterable[Fault]:
        """Find what is wrong between its files, such as a link that leads nowhere."""
        return ()

    def dead_mentions(self, name: str, contents: Contents) -> Iterable[Fault]:
        """Find the commands and links in a document that its project no longer has."""
        return ()

    def promoted_debris(self, entry: "Statement", today: date) -> "Finding | None":
        """Tell whether an entry whose standing is "promoted" is only a scrap of one day."""
        return None

    # Optional capabilities

    @property
    def library(self) -> Library:
        """A fresh look at the agent's skills. By default it has none."""
        return Library()

    @property
    def placing(self) -> Placing | None:
        """Where moved detail goes. With none, each entry points to a note in the first folder."""
        return None

    @property
    def staging(self) -> Staging | None:
        """How the calls of the agent's memory and skill tools are held, if it has such tools."""
        return None

    @property
    def holding(self) -> Holding | None:
        """Where the agent's writes wait for review, if they can."""
        return self.staging

    @property
    def hooks_file(self) -> Path | None:
        """The file that lists the agent's hooks, if the gate is one of those."""
        return None

    @property
    def requests(self) -> Requests | None:
        """How to ask for a change to the files that the agent regenerates, if it has any."""
        return None

    def requested(self, document: str) -> Collection[str]:
        """Give the hashes of a document's redacted entries that the agent was asked to change."""
        requests, name = self.requests, self.path_of(document)
        return requests.standing(name) if requests and requests.covers(name) else ()

    def sessions_with(self, phrase: str) -> list[str]:
        """Give the conversation of each recent message that holds the phrase."""
        return []

    def last_message_at(self, until: datetime) -> datetime | None:
        """Give the time of the last message to or from a person, if that is known."""
        return None

    def job_seconds(self) -> float:
        """Tell how long the agent's scheduler lets a job run."""
        return 3600

    def endpoint(self) -> "Endpoint":
        """Tell where the agent's own model is, what it speaks, and its key."""
        raise MemtendError(
            "ERR_CONFIG",
            f"--model hermes needs a Hermes profile, and the agent here is {self.agent}.",
            "Name one, as --model openai:<name> or --model command:<program>.",
        )

    def own_model(self, redact: "Redact") -> "Model | None":
        """Give a model that the agent's own program calls for us, if that can be started."""
        return None
