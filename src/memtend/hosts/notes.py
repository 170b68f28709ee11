"""The skills, notes and instruction files of a host, as text to compare its entries with."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.host import Host
from memtend.hosts.skills.folders import NEVER_SCANNED, skill_name, walk_folders


class Reference(msgspec.Struct, frozen=True, eq=False):
    kind: Literal["skill", "note", "instruction file"]
    name: str
    path: Path
    text: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


def read_references(host: Host, skills: Iterable[Path]) -> tuple[list[Reference], list[str]]:
    """Read these skills, every note and every instruction file. Warn of each unreadable one."""
    references: list[Reference] = []
    warnings: list[str] = []
    instructions = [host.home / name for name in host.instruction_files]
    notes = (path for path in note_files(host) if not host.is_generated(host.name_of(path)))
    for path in [*skills, *notes, *instructions]:
        try:
            text = read_text(path, limits.DOCUMENT_BYTES)
        except MemtendError as error:
            warnings.append(f"{error.message} It was skipped.")
            continue
        if text is None:
            continue
        if path in instructions:
            references.append(Reference("instruction file", path.name, path, text))
        elif path.name != "SKILL.md":
            references.append(Reference("note", host.name_of(path), path, host.note_text(text)))
        else:
            references.append(Reference("skill", skill_name(path, text), path, text))
    return references, warnings


def is_note(host: Host, name: str) -> bool:
    """Tell whether a stored path is that of a note."""
    root = next((root for root in host.note_folders if name.startswith(f"{root}/")), None)
    *folders, file = name.removeprefix(f"{root}/").split("/")
    if root is None or not NEVER_SCANNED.isdisjoint(folders):
        return False
    return file.lower().endswith(".md") and file != "SKILL.md" and not host.is_document(name)


def note_files(host: Host) -> Iterator[Path]:
    for root in host.note_folders:
        for folder, names in walk_folders(host.home / root):
            paths = (Path(folder, name) for name in sorted(names))
            yield from (path for path in paths if is_note(host, host.name_of(path)))
