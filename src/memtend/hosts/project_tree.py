"""List a project's own folders: not the hidden, vendored or ignored ones, nor other checkouts."""

import os
from collections import deque
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from memtend.core import limits
from memtend.hosts.checkout import git_root, ignored
from memtend.hosts.skills.folders import NEVER_SCANNED

_NOT_ITS_OWN = {*NEVER_SCANNED, "vendor", "third_party"}


class Tree(NamedTuple):
    folders: Mapping[Path, Collection[str]]
    """The names in each folder, of files and of folders. The shallowest come first."""
    is_whole: bool
    """False if there are more folders than were looked at."""
    ignored: Collection[Path] = ()
    """The files, and the topmost folders, that git ignores."""

    def holding(self, *names: str) -> list[Path]:
        """List the folders that hold any of these names."""
        return [path for path, held in self.folders.items() if any(n in held for n in names)]


def read_tree(root: Path, markers: Collection[str] = (".git",)) -> Tree:
    """Walk a project. A folder that holds one of the `markers` is the root of another."""
    # A home folder holds many projects, and is none itself.
    is_marked = git_root(root) or any(os.path.exists(root / name) for name in markers)
    is_project = is_marked or not Path.home().resolve().is_relative_to(root)
    most = limits.MARKDOWN_FOLDERS if is_project else 1
    folders: dict[Path, Collection[str]] = {}
    waiting, skipped = deque([root]), ignored(root)
    while waiting and len(folders) < most:
        folder = waiting.popleft()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            continue
        if folder != root and not entries.keys().isdisjoint(markers):
            continue
        folders[folder] = frozenset(entries)
        for name in sorted(entries.keys() - _NOT_ITS_OWN):
            is_folder = name[0] != "." and entries[name].is_dir(follow_symlinks=False)
            if is_folder and folder / name not in skipped:
                waiting.append(folder / name)
    return Tree(folders, is_whole=not waiting, ignored=skipped)
