"""A Markdown file, or a folder of them, as a host. Our state is kept elsewhere."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.contents import Contents
from memtend.hosts.host import Document, Host
from memtend.hosts.skills.folders import NEVER_SCANNED
from memtend.hosts.state import state_outside

_SUFFIXES = (".md", ".markdown", ".mdc")
_NAME_IT = "Name a Markdown file, or a folder of them, with --home."


@dataclass(frozen=True)
class Markdown(Host):
    file: str | None = None
    """The name of the one document. None if every Markdown file below `home` is one."""

    agent = "markdown"
    title = "Markdown"

    @property
    def location(self) -> Path:
        return self.home / self.file if self.file else self.home

    @cached_property
    def state(self) -> Path:
        return state_outside(self.agent, self.location)

    @cached_property
    def documents(self) -> Mapping[str, Document]:
        names = [self.file] if self.file else self._find_documents()
        return {name: Document(name, self.home / name) for name in names}

    def is_document(self, name: str) -> bool:
        if self.file:
            return name == self.file
        *folders, file = name.split("/")
        is_markdown = file.lower().endswith(_SUFFIXES) and not file.startswith(".")
        return is_markdown and name.isprintable() and all(map(self._is_searched, folders))

    def parse(self, name: str, data: bytes | None) -> Contents:
        from memtend.hosts.markdown_file import MarkdownFile, parse_markdown

        try:
            return parse_markdown(data, self.home / name)
        except MemtendError as error:
            if self.file:
                raise
            # One bad file must not stop the work on the rest of a folder.
            cause = error.message.replace(f"{self.home / name} ", "it ").rstrip(".")
            return MarkdownFile((), misreadings=(f"was skipped: {cause}",))

    @property
    def note_folders(self) -> tuple[str, ...]:
        return (f"{Path(self.file).stem}-details" if self.file else "_details",)

    def _is_searched(self, folder: str) -> bool:
        is_skipped = folder in NEVER_SCANNED or folder in self.note_folders
        return bool(folder) and not folder.startswith(".") and not is_skipped

    def _find_documents(self) -> list[str]:
        names: list[str] = []
        walk = os.walk(self.home)
        for folder, subfolders, files in islice(walk, limits.MARKDOWN_FOLDERS):
            subfolders[:] = filter(self._is_searched, subfolders)
            paths = (Path(folder, file) for file in files)
            names += (n for p in paths if self.is_document(n := self.name_of(p)) and p.is_file())
        if len(names) > limits.MARKDOWN_FILES or next(walk, None):
            raise MemtendError(
                "ERR_LIMIT",
                f"{self.home} holds more than {limits.MARKDOWN_FILES:,} Markdown files "
                f"or {limits.MARKDOWN_FOLDERS:,} folders.",
                "Name a smaller folder, or one file, with --home.",
            )
        return sorted(names)


def locate(home: Path | None, may_be_empty: bool, project: Path | None) -> Host:
    """Find the file or folder. One that was emptied or deleted still opens, to be put back."""
    if home is None:
        raise MemtendError("ERR_INVALID_FLAG", "The agent markdown has no usual place.", _NAME_IT)
    path = Path(os.path.realpath(os.path.expanduser(home)))
    if path.is_dir():
        host = Markdown(path)
        if not (host.documents or host.state.is_dir()):
            raise MemtendError("ERR_NOT_FOUND", f"{path} holds no Markdown file.", _NAME_IT)
        return host
    host = Markdown(path.parent, path.name)
    if not (path.is_file() or host.state.is_dir()):
        raise MemtendError("ERR_NOT_FOUND", f"There is no file or folder {path}.", _NAME_IT)
    if not path.name.lower().endswith((*_SUFFIXES, ".txt")) and not path.name.endswith("rules"):
        raise MemtendError("ERR_NOT_FOUND", f"{path} is not a Markdown file.", _NAME_IT)
    return host
