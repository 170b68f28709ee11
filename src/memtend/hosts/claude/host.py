"""Claude Code's files for one project: its instructions, and the index and topics of its memory."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.core.text import readable
from memtend.hosts.checkout import git_root
from memtend.hosts.claude.config import Config
from memtend.hosts.claude.front_matter import is_saved_form
from memtend.hosts.claude.index import MOST_UNITS
from memtend.hosts.claude.instructions import CLAUDE_ONLY, Instructions, Source, loads_by_name
from memtend.hosts.claude.places import INDEX, usual_home
from memtend.hosts.claude.placing import ClaudePlacing
from memtend.hosts.claude.projects import known_projects
from memtend.hosts.claude.sent import read_source
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.file_host import FileHost, folder_of
from memtend.hosts.host import Document, Host
from memtend.hosts.library import Library
from memtend.hosts.loading import PERSONAL, Fault, Loading, Reach

if TYPE_CHECKING:
    from memtend.hosts.claude.file import ClaudeFile

__all__ = ["Claude", "known_projects", "locate", "usual_home"]

_RESERVED_NAMES = ("global/", "memory/")


@dataclass(frozen=True)
class Claude(FileHost):
    agent = "claude"
    title = "Claude Code"
    model_spec = "claude"

    @cached_property
    def config(self) -> Config:
        return Config(self.home, self.root)

    @cached_property
    def _instructions(self) -> Instructions:
        return Instructions(self.home, self.root, self.config, self.tree)

    @cached_property
    def _sources(self) -> Mapping[Path, Source]:
        index = os.path.realpath(self._index)
        return {s.path: s for s in self._instructions.sources if os.path.realpath(s.path) != index}

    @cached_property
    def _index(self) -> Path:
        return self.config.memory_folder / INDEX

    @property
    def library(self) -> Library:
        from memtend.hosts.claude.library import ClaudeLibrary

        return ClaudeLibrary(self, self.config)

    # Which files there are

    def find_documents(self) -> Iterable[Document]:
        for path, source in self._sources.items():
            yield Document(self.name_for(path), path, "instructions", source.reach)
        if os.path.isfile(self._index):
            reach = Reach(self.root, frozenset({PERSONAL, CLAUDE_ONLY}))
            yield Document(INDEX, self._index, "index", reach, MOST_UNITS)

    def is_document(self, name: str) -> bool:
        path = self.home / name
        if path == self._index or loads_by_name(path, self.home, self.root):
            return True
        return path in self._sources or path in self._instructions.awaited

    def name_for(self, path: Path) -> str:
        if path.is_relative_to(folder := self.config.memory_folder):
            return INDEX if path == self._index else f"memory/{path.relative_to(folder).as_posix()}"
        name = super().name_for(path)
        is_taken = name == INDEX or name.startswith(_RESERVED_NAMES)
        return f"./{name}" if is_taken and self.root / name == path else name

    def markdown_kind(self, name: str) -> "type[ClaudeFile]":
        from memtend.hosts.claude.file import IndexFile, InstructionFile

        return IndexFile if name == INDEX else InstructionFile

    @cached_property
    def placing(self) -> ClaudePlacing:
        return ClaudePlacing(self)

    @property
    def note_folders(self) -> tuple[str, ...]:
        return (self.name_of(self.config.memory_folder), *self.placing.folders)

    @property
    def instruction_files(self) -> tuple[str, ...]:
        return tuple(map(self.name_of, self._instructions.managed.values()))

    @property
    def hooks_file(self) -> Path:
        return self.home / "settings.json"

    def stored_settings(self) -> Iterable[tuple[str, str]]:
        return self.config.stored_variables()

    # What Claude Code loads

    def loading(self, name: str, contents: Contents) -> Loading:
        from memtend.hosts.claude.cuts import loading_of
        from memtend.hosts.claude.file import ClaudeFile

        assert isinstance(contents, ClaudeFile)
        if why_not := self._why_not(name):
            return Loading(why_not=why_not)
        # It also loads a file that is too large or too damaged for us to parse.
        stored = read_source(self._path(name)) if contents.misreadings else contents.stored
        is_capped = name == INDEX and not self._instructions.loads(self._index)
        return loading_of(contents, stored or "", is_capped=is_capped)

    def _why_not(self, name: str) -> Hidden | None:
        if source := self._sources.get(self._path(name)):
            return source.why_not
        if name == INDEX and (switch := self.config.memory_switch):
            return Hidden("It is left out, as auto-memory is switched off.", f"Remove {switch}.")
        return None

    def is_own_rewrite(self, name: str, before: bytes, after: bytes) -> bool:
        path = self.home / name
        is_topic = path.is_relative_to(self.config.memory_folder) and path != self._index
        return is_topic and is_saved_form(readable(before) or "", readable(after) or "")

    def faults(self) -> Iterator[Fault]:
        from memtend.hosts.claude.import_faults import import_faults
        from memtend.hosts.claude.index_faults import index_faults

        yield from import_faults(self, self._instructions)
        if not self.config.memory_switch:
            yield from index_faults(self, self._index)

    def setup_warnings(self, skill_names: Collection[str]) -> Iterator[str]:
        from memtend.hosts.claude.import_faults import import_warnings

        for layer in self.config.layers:
            if layer.problem:
                yield f"{layer.problem} Claude Code passes over that file, and so does memtend."
        yield from import_warnings(self, self._instructions)


def locate(home: Path | None, may_be_empty: bool, project: Path | None) -> Host:
    """Find the project's top folder. One that was emptied still opens, to be put back."""
    folder = folder_of(project, "project", "--project")
    own = folder_of(home, "folder", "--home") if home else usual_home()
    host = Claude(own, git_root(folder) or folder)
    if not (may_be_empty or own.is_dir() or host.state.is_dir() or host.documents):
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"There is no CLAUDE.md in {host.root}, and no folder {own}.",
            "Name the project with --project, or Claude Code's folder with --home.",
        )
    return host
