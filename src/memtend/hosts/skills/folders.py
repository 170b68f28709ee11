"""Find the skills in a tree of folders."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path

from memtend.core import limits
from memtend.hosts.library import Library
from memtend.text.front_matter import split_front_matter

ASSET_FOLDERS = {"references", "templates", "scripts", "assets"}
NEVER_SCANNED = {
    *(".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages"),
    *("__pycache__", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
}
_NAME_LINE = re.compile(r"""^name:[ \t]*["']?([^"'#\n]+)""", re.MULTILINE)


def skill_name(path: Path, text: str) -> str:
    """Give the name in a SKILL.md's front matter, else its folder's, without parsing YAML."""
    line = _NAME_LINE.search(split_front_matter(text.lstrip()).yaml)
    return (line[1].strip() if line else "") or path.parent.name


def live_folders(library: Library) -> Iterable[str]:
    """List the folder of each live skill, in order of precedence."""
    found = library.found()
    return skill_folders(library.roots()) if found is None else found


def skill_folders(roots: Iterable[Path]) -> Iterator[str]:
    """List each folder below these that holds a SKILL.md."""
    for root in roots:
        yield from (folder for folder, names in walk_folders(root) if "SKILL.md" in names)


def walk_folders(
    root: Path, *, with_assets: bool = False, without: Container[str] = ()
) -> Iterator[tuple[str, list[str]]]:
    """List each folder with its files, as strings for speed. Follows links, but never twice."""
    visited: set[object] = set()
    waiting = [(str(root), 0)]
    # Only a link leads to a folder twice, so until there is one no folder needs identifying.
    unidentified, has_links = [], os.name == "nt"  # a junction does not pass for a link
    while waiting:
        folder, depth = waiting.pop()
        if folder in without:
            continue
        try:
            entries = list(os.scandir(folder))
        except OSError:
            continue
        if not has_links:
            unidentified.append(folder)
        elif (identity := _identity(folder)) in visited:
            continue
        else:
            visited.add(identity)
        subfolders = {entry.name for entry in entries if _is_folder(entry)}
        names = [entry.name for entry in entries if entry.name not in subfolders]
        if subfolders and not has_links and any(map(os.DirEntry.is_symlink, entries)):
            visited, has_links = set(map(_identity, unidentified)), True
        yield folder, names
        if subfolders and depth < limits.FOLDER_DEPTH:
            skipped = ASSET_FOLDERS if "SKILL.md" in names and not with_assets else set()
            for name in sorted(subfolders - NEVER_SCANNED - skipped, reverse=True):
                waiting.append((f"{folder}{os.sep}{name}", depth + 1))


def _identity(folder: str) -> object:
    try:
        status = os.stat(folder)
    except OSError:  # it has just gone
        return folder
    return status.st_dev, status.st_ino


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False
