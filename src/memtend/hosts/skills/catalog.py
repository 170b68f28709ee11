"""Every skill on disk, live or archived. A file is parsed again only when it has changed."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import FORMAT
from memtend.core.text import decode, digest, encoding_of, printable
from memtend.hosts.hermes.config import Config
from memtend.hosts.hermes.documents import walk_folders
from memtend.hosts.hermes.generation import GENERATIONS, OLDER, Generation
from memtend.hosts.hermes.skill_header import Header, read_header
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.skills.recipe import UNKNOWN, RecipeError, kind_of
from memtend.hosts.skills.recipe_check import checked_recipe
from memtend.hosts.skills.skill_text import Flaw, SkillText, split_skill
from memtend.text.secrets.find import redact

_STEP = re.compile(r"""\bskill["']?\s*:\s*["']?([^\s"',}]+)""")
_ARCHIVE_STAMP = re.compile(r"(?:-\d{14})+$")
_SETTLED_NS = 50_000_000
"""A file this young could change again within one tick of the file system's clock."""


class Entry(msgspec.Struct, frozen=True, array_like=True, gc=False):
    folder: str
    is_archived: bool
    name: str
    description: str
    kind: str
    digest: str
    """Of the file's bytes. Empty if it cannot be read."""
    older_header: Header
    newer_header: Header
    steps: tuple[str, ...] = ()
    flaw: Flaw | None = None

    def header(self, generation: Generation) -> Header:
        return self.older_header if generation == OLDER else self.newer_header

    @property
    def path(self) -> Path:
        return Path(self.folder, "SKILL.md")

    @property
    def folder_name(self) -> str:
        """For an archived skill, the name that it had before."""
        name = os.path.basename(self.folder)
        return _ARCHIVE_STAMP.sub("", name) if self.is_archived else name


class _Cache(msgspec.Struct):
    format: int = FORMAT
    entries: dict[str, tuple[str, Entry]] = {}
    """By folder, with the stamp of the file that was read."""


def read_catalog(host: Host, config: Config) -> list[Entry]:
    """Live skills in Hermes's order of precedence, then archived ones, the newest copy first."""
    path = host.cache / "skills.json"
    known, fresh, entries = _load(path), _Cache(), []
    secrets = cache(lambda: secrets_of(host))
    for folder, is_archived in _folders(host, config):
        stamp = _stamp(folder)
        was, entry = known.entries.get(folder, ("", None))
        if entry is None or not stamp or stamp != was:
            entry = _redacted(_read(folder, is_archived), secrets())
        entries.append(entry)
        if stamp and entry.digest:
            fresh.entries[folder] = stamp, entry
    if fresh != known:
        with suppress(OSError, UnicodeError):  # a cache that cannot be saved only costs time
            write_atomically(path, msgspec.json.encode(fresh))
    return entries


def describe_text(folder: str, text: str, key: str, *, is_archived: bool = False) -> Entry:
    skill = split_skill(text)
    older, newer = (read_header(text, os.path.basename(folder), g) for g in GENERATIONS)
    unnamed = Entry(folder, is_archived, "", "", "", "", older, newer)
    kind = kind_of(skill)
    return msgspec.structs.replace(
        unnamed,
        name=printable(skill.name(unnamed.folder_name)),
        description=printable(skill.description),
        kind=kind,
        digest=key,
        # Read from the text, so that a slip in a composed skill does not let its steps age.
        steps=tuple(_STEP.findall(skill.head)) if kind in ("composed", UNKNOWN) else (),
        flaw=skill.flaw or _recipe_flaw(skill),
    )


def _redacted(entry: Entry, secrets: frozenset[str]) -> Entry:
    """As it may be saved in the cache."""
    flaw = entry.flaw and Flaw(entry.flaw.line, redact(entry.flaw.message, secrets))
    return msgspec.structs.replace(entry, description=redact(entry.description, secrets), flaw=flaw)


def _recipe_flaw(skill: SkillText) -> Flaw | None:
    try:
        checked_recipe(skill)
    except RecipeError as error:
        return Flaw(skill.line_of(error.field), str(error))
    return None


def _folders(host: Host, config: Config) -> Iterator[tuple[str, bool]]:
    for root in (host.skills, *config.other_skill_folders()):
        yield from ((folder, False) for folder, names in walk_folders(root) if "SKILL.md" in names)
    archived = (folder for folder, names in walk_folders(host.archive) if "SKILL.md" in names)
    yield from ((folder, True) for folder in sorted(archived, reverse=True))


def _stamp(folder: str) -> str:
    try:
        status = os.stat(f"{folder}/SKILL.md")
    except OSError:
        return ""
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_NS:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _read(folder: str, is_archived: bool) -> Entry:
    path = Path(folder, "SKILL.md")
    header = Header(path.parent.name, fault="its file cannot be read as UTF-8 text")
    try:
        data = read_bytes(path, limits.DOCUMENT_BYTES)
        if data is not None:
            entry = describe_text(folder, decode(data, path), digest(data), is_archived=is_archived)
            if encoding_of(data).startswith("utf-8"):
                return entry
            return msgspec.structs.replace(entry, older_header=header, newer_header=header)
        problem = "is a link to nothing"
    except MemtendError as error:
        problem = printable(error.message.removeprefix(str(path)).strip(" :."))
        if error.code == "ERR_LIMIT":  # the limit is ours alone
            header = Header(path.parent.name)
    line = re.search(r"on line (\d+)", problem)
    flaw = Flaw(int(line[1]) if line else 1, f"it cannot be read: {problem}")
    name = printable(path.parent.name)
    return Entry(folder, is_archived, name, "", UNKNOWN, "", header, header, flaw=flaw)


def _load(path: Path) -> _Cache:
    try:
        cache = msgspec.json.decode(read_bytes(path, limits.STATE_FILE_BYTES) or b"{}", type=_Cache)
    except (MemtendError, ValueError):
        return _Cache()
    return cache if cache.format == FORMAT else _Cache()
