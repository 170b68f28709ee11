"""The base of an agent that loads Markdown files for a project, and cuts them at a cap."""

import os
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.hosts.checkout import main_checkout
from memtend.hosts.contents import Contents
from memtend.hosts.hooks_file import BEFORE_A_TOOL, WITH_A_PROMPT, is_hooked
from memtend.hosts.host import Document, Host
from memtend.hosts.loading import Fault
from memtend.hosts.own_queue import OwnQueue
from memtend.hosts.project_tree import Tree, read_tree
from memtend.hosts.settings import BUDGET_KEY, Settings
from memtend.hosts.staged import Holding, Subsystem
from memtend.hosts.state import state_outside

if TYPE_CHECKING:
    from memtend.hosts.dead_mentions import DeadMentions
    from memtend.hosts.markdown_file import MarkdownFile


@dataclass(frozen=True)
class CappedSettings(Settings):
    """Settings in which a document's ceiling is the agent's cap, or the owner's lower budget."""

    caps: Mapping[str, int] = field(default_factory=dict)
    hooks_file: Path | None = None

    def is_gated(self, subsystem: Subsystem) -> bool:
        return is_hooked(self.hooks_file, BEFORE_A_TOOL)

    def ceiling(self, document: str) -> int:
        if self.checked().get(BUDGET_KEY) is None:
            return self.default_ceiling(document)
        budget = super().ceiling(document)
        return min(budget, self.caps.get(document, budget))

    def default_ceiling(self, document: str) -> int:
        return self.caps.get(document) or super().default_ceiling(document)


@dataclass(frozen=True)
class FileHost(Host):
    """One agent's files for one project. Our state is kept apart from both."""

    root: Path
    """The project's top folder."""

    @abstractmethod
    def find_documents(self) -> Iterable[Document]:
        """List the documents that are on disk, in the order in which they load."""

    @abstractmethod
    def is_document(self, name: str) -> bool:
        """Tell whether a stored path is that of a document, or would be if the file were there."""

    @property
    def project(self) -> Path:
        return self.root

    @cached_property
    def state(self) -> Path:
        return self._state_for(self.root)

    def _state_for(self, root: Path) -> Path:
        # The agent's folder may be a link, and be named by either path.
        return state_outside(self.agent, root, Path(os.path.realpath(self.location)))

    @property
    def archive(self) -> Path:
        """Apart from the roots of skills, where the agent or git would still find one."""
        return self.state / "archived-skills"

    @cached_property
    def holding(self) -> Holding | None:
        """All worktrees share one queue, so that a write is found from any of them."""
        if self.hooks_file is None:
            return None
        return OwnQueue(self._state_for(main_checkout(self.root) or self.root))

    @cached_property
    def documents(self) -> Mapping[str, Document]:
        return {document.name: document for document in self.find_documents()}

    @cached_property
    def tree(self) -> Tree:
        """The project's own folders and files."""
        return read_tree(self.root)

    @cached_property
    def _names(self) -> Mapping[str, str]:
        return {self.name_of(document.path): name for name, document in self.documents.items()}

    def brings_back_notes(self, document: str) -> bool:
        return is_hooked(self.hooks_file, WITH_A_PROMPT) and self.settings().hands_over_notes(
            document
        )

    def short_name(self, name: str) -> str:
        return self._names.get(name) or self.name_for(self.home / name)

    def name_for(self, path: Path) -> str:
        """Give a file its short name. That must not depend on which other files there are."""
        is_in_home = path.is_relative_to(self.home) and not self.root.is_relative_to(self.home)
        if is_in_home:
            return f"global/{path.relative_to(self.home).as_posix()}"
        if path.is_relative_to(Path.home() / ".agents") and not path.is_relative_to(self.root):
            return f"~/{path.relative_to(Path.home()).as_posix()}"
        name = Path(os.path.relpath(path, self.root)).as_posix()
        return f"./{name}" if name.startswith("global/") else name

    def agent_path(self, name: str) -> str:
        path = self.home / name
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()

    def read(self, name: str) -> Contents:
        try:
            data = read_bytes(self.documents[name].path, limits.MEMORY_FILE_BYTES)
        except MemtendError as error:
            return self._skipped(name, error)
        return self.parse(name, data)

    def parse(self, name: str, data: bytes | None) -> Contents:
        from memtend.hosts.markdown_file import parse_markdown

        try:
            return parse_markdown(data, self._path(name), self.markdown_kind(name))
        except MemtendError as error:
            return self._skipped(name, error)

    def markdown_kind(self, name: str) -> "type[MarkdownFile]":
        """Give the class that reads a document, for an agent with markers of its own."""
        from memtend.hosts.markdown_file import MarkdownFile

        return MarkdownFile

    def _skipped(self, name: str, error: MemtendError) -> Contents:
        """Stand in for a bad file, which must not stop the work on the others."""
        cause = error.message.replace(f"{self._path(name)} ", "it ").rstrip(".")
        return self.markdown_kind(name)((), misreadings=(f"was skipped: {cause}",))

    def _path(self, name: str) -> Path:
        return self.documents[name].path if name in self.documents else self.home / name

    def dead_mentions(self, name: str, contents: Contents) -> Iterable[Fault]:
        document = self.documents[name]
        is_about_project = (document.reach.folder or document.path).is_relative_to(self.root)
        return self._dead_mentions.in_document(document, contents) if is_about_project else ()

    @cached_property
    def _dead_mentions(self) -> "DeadMentions":
        from memtend.hosts.dead_mentions import DeadMentions

        return DeadMentions(self.root, self.tree)

    def locks(self) -> list[Path]:
        """Take one lock for all projects, as they share the files in the agent's folder."""
        return [self.state.parent / "lock"]

    def settings(self) -> Settings:
        own = super().settings()
        caps = {name: document.cap for name, document in self.documents.items() if document.cap}
        return CappedSettings(own.path, own.values, own.error, caps, self.hooks_file)


def folder_of(named: Path | None, what: str, flag: str) -> Path:
    """Give the real path of a folder that the owner named, or else of the working directory."""
    path = Path(os.path.realpath(os.path.expanduser(named or os.curdir)))
    if not path.is_dir():
        problem = f"The {what} {path} does not exist or is not a folder."
        raise MemtendError("ERR_NOT_FOUND", problem, f"Name another with {flag}.")
    return path
