"""Read a skill that is to be tidied, or say why memtend may not rewrite it."""

import os
from pathlib import Path
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import PLAIN
from memtend.hosts.skills.skill_file import is_runnable
from memtend.skills.library import Library
from memtend.store.skill_folders import SKILL_FILE
from memtend.store.watched import files_below, is_watched


class Source(NamedTuple):
    entry: Entry
    folder: str
    """Its stored path."""
    text: str
    assets: tuple[str, ...]
    """Its other files, by their names within it."""
    fingerprint: str


def read_source(library: Library, entry: Entry) -> Source:
    if problem := why_not_rewritten(library, entry):
        raise MemtendError("ERR_INVALID_WRITE", f"{entry.name} {problem}.", "Leave it out.")
    text = library.text_of(entry)
    if is_runnable(text):
        problem = f"{entry.name} is a runnable skill, whose text is a template."
        raise MemtendError("ERR_INVALID_WRITE", problem, "Change it with: memtend skills edit")
    assets = asset_names(entry)
    folder = library.host.name_of(Path(entry.folder))
    return Source(entry, folder, text, assets, _fingerprint(entry.read(), assets))


def why_not_rewritten(library: Library, entry: Entry) -> str | None:
    if errors := library.host_library.installer_errors():
        return f"may have been installed, which cannot be told ({errors[0].message.rstrip('.')})"
    if library.host_library.installer(entry.name, entry.folder):
        return "is bundled or installed, and an update would overwrite a change to it"
    if os.path.islink(entry.folder):
        return "is a symbolic link to a folder that may be shared"
    if not library.is_rewritable(entry):
        return "is in a folder that is shared, and that memtend does not rewrite"
    if not entry.digest:
        return "cannot be read"
    return None if entry.kind == PLAIN else "is not a plain skill"


def asset_names(entry: Entry) -> tuple[str, ...]:
    names = (name for name, _, _ in files_below(Path(entry.folder)) if name != SKILL_FILE)
    return tuple(sorted(name for name in names if is_watched(f"skills/any/{name}")))


def fingerprint_of(entry: Entry) -> str:
    return _fingerprint(entry.read(), asset_names(entry))


def _fingerprint(text: str, assets: tuple[str, ...]) -> str:
    """Hash a skill's text and its files' names. A script may rewrite a file of data every day."""
    return digest("\0".join([text, *assets]))
