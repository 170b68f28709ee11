"""The skills, topic notes and instruction files of a profile, as text to compare memory with."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.hermes.config import Config
from memtend.hosts.hermes.memory_file import STORES
from memtend.hosts.hermes.provenance import Provenance
from memtend.hosts.host import Host
from memtend.text.front_matter import split_front_matter

NOTES_FOLDER = "notes"
NOTE_FOLDERS = (NOTES_FOLDER, "topics", "memory", "memories")
INSTRUCTION_FILES = (
    *("SOUL.md", "AGENTS.md", "HERMES.md", ".hermes.md", "CLAUDE.md", ".cursorrules"),
    *("IDENTITY.md", "TOOLS.md"),
)
ASSET_FOLDERS = {"references", "templates", "scripts", "assets"}
NEVER_SCANNED = {
    *(".git", ".github", ".hub", ".archive", ".venv", "venv", "node_modules", "site-packages"),
    *("__pycache__", ".tox", ".nox", ".pytest_cache", ".mypy_cache", ".ruff_cache"),
}
_NAME_LINE = re.compile(r"""^name:[ \t]*["']?([^"'#\n]+)""", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Document:
    kind: Literal["skill", "note", "instruction file"]
    name: str
    path: Path
    text: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def read_documents(host: Host, skills: Iterable[Path]) -> tuple[list[Document], list[str]]:
    """These skills, every note and instruction file, and a warning for each unreadable one."""
    documents: list[Document] = []
    warnings: list[str] = []
    instructions = [host.home / name for name in INSTRUCTION_FILES]
    for path in [*skills, *note_files(host), *instructions]:
        try:
            text = read_text(path, limits.DOCUMENT_BYTES)
        except MemtendError as error:
            warnings.append(f"{error.message} It was skipped.")
            continue
        if text is None:
            continue
        if path.parent == host.home:
            documents.append(Document("instruction file", path.name, path, text))
        elif path.name != "SKILL.md":
            documents.append(Document("note", host.name_of(path), path, text))
        else:
            documents.append(Document("skill", skill_name(path, text), path, text))
    return documents, warnings


def skill_name(path: Path, text: str) -> str:
    line = _NAME_LINE.search(split_front_matter(text.lstrip()).yaml)
    return (line[1].strip() if line else "") or path.parent.name


def skill_files(host: Host, config: Config) -> Iterator[Path]:
    for root in (host.home / "skills", *config.other_skill_folders()):
        yield from (
            Path(folder, "SKILL.md") for folder, names in walk_folders(root) if "SKILL.md" in names
        )


def is_note(name: str) -> bool:
    """Whether `note_files` would give the file with this stored path."""
    *folders, file = name.split("/")
    is_inside = bool(folders) and folders[0] in NOTE_FOLDERS and NEVER_SCANNED.isdisjoint(folders)
    is_store = any(name == f"memories/{store}.md" for store in STORES)
    return is_inside and not is_store and file.lower().endswith(".md") and file != "SKILL.md"


def note_files(host: Host) -> Iterator[Path]:
    for root in NOTE_FOLDERS:
        for folder, names in walk_folders(host.home / root):
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if is_note(host.name_of(path)))


def walk_folders(root: Path, *, with_assets: bool = False) -> Iterator[tuple[str, list[str]]]:
    """Follow symlinks as Hermes does, but enter no folder twice. Plain strings, for speed."""
    visited: set[tuple[int, int]] = set()
    waiting = [(str(root), 0)]
    while waiting:
        folder, depth = waiting.pop()
        try:
            status = os.stat(folder)
            entries = list(os.scandir(folder))
        except OSError:
            continue
        if (status.st_dev, status.st_ino) in visited:
            continue
        visited.add((status.st_dev, status.st_ino))
        subfolders = {entry.name for entry in entries if _is_folder(entry)}
        names = [entry.name for entry in entries if entry.name not in subfolders]
        yield folder, names
        if subfolders and depth < limits.FOLDER_DEPTH:
            skipped = ASSET_FOLDERS if "SKILL.md" in names and not with_assets else set()
            for name in sorted(subfolders - NEVER_SCANNED - skipped, reverse=True):
                waiting.append((f"{folder}{os.sep}{name}", depth + 1))


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a loop of links
        return False


def is_own_skill(host: Host, skill: Document) -> bool:
    """False for external, bundled and hub skills, whose folders an update may overwrite."""
    provenance = Provenance(host)
    is_installed = provenance.errors or provenance.installer(skill.name, str(skill.path.parent))
    return skill.path.is_relative_to(host.skills) and not is_installed
