"""Find a project's instruction files, and which of them Codex reads on its way to a folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memtend.hosts.checkout import main_checkout
from memtend.hosts.codex.config import FILE, Config
from memtend.hosts.project_tree import Tree


def project_root(folder: Path, config: Config) -> Path:
    """Give the nearest folder that has a root marker, or else this one."""
    return next(filter(config.is_root, (folder, *folder.parents)), folder)


@dataclass(frozen=True)
class Project:
    root: Path
    user: Config
    """The settings in Codex's home, which alone say what is a root and what is trusted."""

    @cached_property
    def file_names(self) -> tuple[str, ...]:
        return self.config_at(self.root).file_names

    @cached_property
    def _main_checkout(self) -> Path:
        return main_checkout(self.root) or self.root

    def trust_at(self, folder: Path) -> object:
        return self.user.trust_in(folder, self.root, self._main_checkout)

    def config_at(self, folder: Path) -> Config:
        """Give the settings of a conversation that starts in this folder."""
        config = self.user
        for above in self.way_to(folder):
            if self.trust_at(above) == "trusted":
                config = config.with_file(above / ".codex" / FILE)
        return config

    def way_to(self, folder: Path) -> list[Path]:
        """List the folders from the root down to this one."""
        depth = len(folder.relative_to(self.root).parts)
        return [*reversed(folder.parents[:depth]), folder]

    def files_in(self, folder: Path) -> list[Path]:
        """List a folder's instruction files. Codex reads only the first, even if it is empty."""
        return [folder / name for name in self.file_names if os.path.isfile(folder / name)]

    def chain(self, folder: Path) -> list[Path]:
        """List the files that a conversation in this folder reads, in order."""
        return [files[0] for above in self.way_to(folder) if (files := self.files_in(above))]

    def instruction_files(self, tree: Tree) -> Iterator[Path]:
        for folder in sorted({self.root, *tree.holding(*self.file_names)}):
            if self.holds(folder):
                yield from self.files_in(folder)

    def holds(self, folder: Path) -> bool:
        """Tell whether a folder is of this project. Without a marker, each stands alone."""
        if folder == self.root:
            return True
        is_below = folder.is_relative_to(self.root)
        return is_below and project_root(folder, self.user) == self.root
