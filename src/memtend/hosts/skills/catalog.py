"""List every skill on disk, live or archived. A file is parsed again only when it has changed."""

import os
import re
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.patterns import lazy_pattern
from memtend.core.records import FORMAT
from memtend.core.text import decode, digest, encoding_of, printable
from memtend.hosts.host import Host
from memtend.hosts.library import Entry, Flaw, Library
from memtend.hosts.secrets import secrets_of
from memtend.hosts.skills.folders import live_folders, skill_folders
from memtend.hosts.skills.recipe import UNKNOWN, RecipeError, SkillText, kind_of, split_skill
from memtend.hosts.skills.skill_file import checked_recipe
from memtend.judge.skills.quoting import with_quoted
from memtend.text.secrets.find import redact

_STEP = lazy_pattern(r"""\bskill["']?\s*:\s*["']?([^\s"',}]+)""")
_SETTLED_NS = 50_000_000
T = TypeVar("T")


class _Stored(msgspec.Struct, Generic[T]):
    format: int
    basis: str
    results: dict[str, T]


class FileCache(Generic[T]):
    """What was worked out from files, by their stamps. A new `basis` discards all of it."""

    def __init__(self, path: Path, kind: type[T], basis: str = "") -> None:
        self._path, self._basis = path, basis
        self.known: dict[str, T] = {}
        self.kept: dict[str, T] = {}
        """What `save` stores, in place of all that was known."""
        with suppress(MemtendError, ValueError):
            data = read_bytes(path, limits.STATE_FILE_BYTES) or b""
            stored = msgspec.json.decode(data, type=_Stored[kind])  # type: ignore[valid-type]
            if (stored.format, stored.basis) == (FORMAT, basis):
                self.known = stored.results

    def save(self) -> None:
        if self.kept != self.known:
            with suppress(OSError, UnicodeError):  # a cache that cannot be saved only costs time
                stored = _Stored(FORMAT, self._basis, self.kept)
                write_atomically(self._path, msgspec.json.encode(stored))


def stamp_of(status: os.stat_result) -> str:
    """Identify a file's content. Empty if it could change again within one tick of the clock."""
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_NS:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def read_catalog(host: Host, library: Library) -> list[Entry]:
    """List the live skills in order of precedence, then the archived, the newest copy first."""
    if not library.roots():
        return []
    live = [(folder, False) for folder in live_folders(library)]
    archived = [(folder, True) for folder in sorted(skill_folders([host.archive]), reverse=True)]
    saved, entries = FileCache(host.cache / "skills.json", Entry), []
    secrets = cache(lambda: secrets_of(host))
    for folder, is_archived in live + archived:
        try:
            stamp = stamp_of(os.stat(f"{folder}/SKILL.md"))
        except OSError:
            stamp = ""
        key = f"{stamp} {folder}"
        if (entry := saved.known.get(key)) is None:
            entry = _redacted(_read(library, folder, is_archived), secrets())
        entries.append(entry)
        if stamp and entry.digest:
            saved.kept[key] = entry
    saved.save()
    return [*library.told_apart(entries[: len(live)]), *entries[len(live) :]]


def describe_text(
    folder: str, text: str, key: str, library: Library, *, is_archived: bool = False
) -> Entry:
    """Make the entry of a SKILL.md with this text and hash."""
    text = with_quoted(text, library.literal_fields)
    skill = split_skill(text)
    headers = library.headers(text, os.path.basename(folder))
    unnamed = Entry(folder, is_archived, "", "", "", "", headers)
    kind, name = kind_of(skill), unnamed.folder_name
    return msgspec.structs.replace(
        unnamed,
        name=printable(name if library.names_by_folder else skill.name(name)),
        description=printable(skill.description[: library.longest_description]),
        kind=kind,
        digest=key,
        # Read from the text, so that a slip in a composed skill does not let its steps age.
        steps=tuple(_STEP.findall(skill.head)) if kind in ("composed", UNKNOWN) else (),
        flaw=skill.flaw or _recipe_flaw(skill),
    )


def _redacted(entry: Entry, secrets: frozenset[str]) -> Entry:
    """Hide secrets in an entry, so that it may be saved in the cache."""
    flaw = entry.flaw and Flaw(entry.flaw.line, redact(entry.flaw.message, secrets))
    return msgspec.structs.replace(entry, description=redact(entry.description, secrets), flaw=flaw)


def _recipe_flaw(skill: SkillText) -> Flaw | None:
    try:
        checked_recipe(skill)
    except RecipeError as error:
        return Flaw(skill.line_of(error.field), str(error))
    return None


def _read(library: Library, folder: str, is_archived: bool) -> Entry:
    path = Path(folder, "SKILL.md")
    fault = "its file cannot be read as UTF-8 text"
    try:
        data = read_bytes(path, limits.DOCUMENT_BYTES)
        if data is not None:
            entry = describe_text(
                folder, decode(data, path), digest(data), library, is_archived=is_archived
            )
            if encoding_of(data).startswith("utf-8"):
                return entry
            return msgspec.structs.replace(
                entry, headers=library.headers("", path.parent.name, fault)
            )
        problem = "is a link to nothing"
    except MemtendError as error:
        problem = printable(error.message.removeprefix(str(path)).strip(" :."))
        if error.code == "ERR_LIMIT":  # the limit is ours alone
            fault = ""
    line = re.search(r"on line (\d+)", problem)
    flaw = Flaw(int(line[1]) if line else 1, f"it cannot be read: {problem}")
    name = printable(path.parent.name)
    headers = library.headers("", path.parent.name, fault)
    return Entry(folder, is_archived, name, "", UNKNOWN, "", headers, flaw=flaw)
