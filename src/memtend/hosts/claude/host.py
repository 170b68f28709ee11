"""Claude Code's files for one project."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from memtend.hosts.file_host import FileHost, folder_of
from memtend.hosts.host import Document, Host
from memtend.hosts.loading import Reach
from memtend.hosts.team import git_root


@dataclass(frozen=True)
class Claude(FileHost):
    agent = "claude"
    title = "Claude Code"
    model_spec = "claude"

    def find_documents(self) -> Iterable[Document]:
        path = self.root / "CLAUDE.md"
        if path.is_file():
            yield Document(path.name, path, "instructions", Reach(self.root))

    @property
    def hooks_file(self) -> Path:
        return self.home / "settings.json"

    def is_document(self, name: str) -> bool:
        return self.home / name == self.root / "CLAUDE.md"


def usual_home() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def known_projects(home: Path) -> list[Path]:
    return []


def locate(home: Path | None, may_be_empty: bool, project: Path | None) -> Host:
    folder = folder_of(project, "project", "--project")
    own = folder_of(home, "folder", "--home") if home else usual_home()
    return Claude(own, git_root(folder) or folder)
