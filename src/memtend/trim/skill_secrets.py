"""Credentials in the files of stored skills. A file is read again only when it has changed."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from memtend import __version__
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import FORMAT, Record
from memtend.core.text import digest, encoding_of, printable, unix_lines
from memtend.hosts.host import Host
from memtend.hosts.secrets import env_secrets
from memtend.hosts.skills import catalog
from memtend.hosts.skills.folders import walk_folders
from memtend.text.secrets.find import find_secrets, redact

FILES_A_SKILL = 500
BYTES_A_FILE = limits.DOCUMENT_BYTES
BYTES_AN_AUDIT = 4 * 1024 * 1024
"""About two seconds' worth. The next audit goes on from there."""

_CACHE = "skill-secrets.json"
_LINES_A_FILE = 20
_FIRST_BYTES = 4096
_SETTLED_NS = 50_000_000
_SAMPLES = (".example", ".sample", ".template", ".dist")


class SkillSecret(Record, frozen=True):
    """A file that holds credentials. It never holds their values."""

    skill: str
    path: str
    lines: tuple[int, ...]
    kinds: tuple[str, ...]


class Scan(NamedTuple):
    found: tuple[SkillSecret, ...]
    warnings: tuple[str, ...]


class _Found(NamedTuple):
    lines: tuple[int, ...] = ()
    kinds: tuple[str, ...] = ()


class _Cache(msgspec.Struct):
    format: int = FORMAT
    basis: str = ""
    """What else a result depends on: our version, and the stamp of the profile's .env."""
    files: dict[str, _Found] = {}
    """By stamp alone, as even a file's name may hold a credential."""


def scan_skills(host: Host, skills: Iterable[catalog.Entry]) -> Scan:
    basis = _basis(host)  # first, in case .env changes while it is read
    known, cache = env_secrets(host), _load(host, basis)
    fresh, found = _Cache(basis=basis), []
    warnings: list[str] = []
    budget, waiting = BYTES_AN_AUDIT, 0
    for skill, path, status in _files(skills, warnings):
        stamp = _stamp(status)
        result = cache.files.get(stamp)
        if result is None and budget <= 0:
            waiting += 1
            continue
        if result is None:
            try:
                text = _text(path)
            except OSError as error:
                warnings.append(_unread(printable(path), error.strerror or "it cannot be read"))
                continue
            budget -= len(text)
            result = _search(text, known)
        if stamp:
            fresh.files[stamp] = result
        if result.lines:
            name, where = redact(skill.name, known), redact(printable(path), known)
            found.append(SkillSecret(name, where, *result))
    if fresh != cache:
        with suppress(OSError):  # a cache that cannot be saved only costs time
            write_atomically(host.cache / _CACHE, msgspec.json.encode(fresh))
    if waiting:
        warnings.append(
            f"{waiting:,} file(s) of skills have not been searched for credentials yet. "
            "The next audit goes on with them."
        )
    return Scan(tuple(found), (*map(_warning, found), *(redact(w, known) for w in warnings)))


def _warning(secret: SkillSecret) -> str:
    lines = ", ".join(map(str, secret.lines))
    return (
        f"Skill {secret.skill} holds a credential ({', '.join(secret.kinds)}) "
        f"in {secret.path}, line {lines}. Move it to .env, and rotate it."
    )


def _unread(what: str, why: str) -> str:
    return f"{what} was not searched for credentials: {why}."


def _files(
    skills: Iterable[catalog.Entry], warnings: list[str]
) -> Iterator[tuple[catalog.Entry, str, os.stat_result]]:
    """Each regular file once. One in a skill inside another belongs to the inner one."""
    seen: set[str] = set()
    for skill in sorted(skills, key=lambda skill: (skill.is_archived, -skill.folder.count(os.sep))):
        paths = (path for path in _paths(skill.folder) if path not in seen)
        for path in islice(paths, FILES_A_SKILL):
            seen.add(path)
            try:
                status = os.stat(path)
            except OSError:  # a link to nothing
                continue
            if stat.S_ISREG(status.st_mode):
                yield skill, path, status
        if next(paths, None):
            why = f"it has more than {FILES_A_SKILL} files"
            warnings.append(_unread(f"A part of skill {skill.name}", why))


def _paths(folder: str) -> Iterator[str]:
    for parent, names in walk_folders(Path(folder), with_assets=True):
        for name in sorted(names, key=lambda name: (name != "SKILL.md", name)):
            is_env = name == ".env" or (name.startswith(".env.") and not name.endswith(_SAMPLES))
            if not is_env:
                yield f"{parent}{os.sep}{name}"


def _text(path: str) -> str:
    """The start of a text file, and nothing of any other."""
    with open(path, "rb") as file:
        data = file.read(_FIRST_BYTES)
        encoding = encoding_of(data)
        if b"\0" in data and encoding.startswith("utf-8"):
            return ""
        return unix_lines((data + file.read(BYTES_A_FILE - len(data))).decode(encoding, "replace"))


def _search(text: str, known: Collection[str]) -> _Found:
    secrets = find_secrets(text, known)[:_LINES_A_FILE]
    lines = (text.count("\n", 0, secret.start) + 1 for secret in secrets)
    return _Found(tuple(dict.fromkeys(lines)), tuple(dict.fromkeys(s.kind for s in secrets)))


def _stamp(status: os.stat_result) -> str:
    """Empty for a file so young that it could change again within one tick of the clock."""
    if abs(time.time_ns() - status.st_ctime_ns) < _SETTLED_NS:
        return ""
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _basis(host: Host) -> str:
    try:
        # An .env too young for a stamp gets one that will never be seen again.
        stamp = _stamp(os.stat(host.home / ".env")) or str(time.time_ns())
    except OSError:
        stamp = ""
    return digest(f"{__version__} {stamp}")


def _load(host: Host, basis: str) -> _Cache:
    with suppress(MemtendError, ValueError):
        data = read_bytes(host.cache / _CACHE, limits.STATE_FILE_BYTES)
        cache = msgspec.json.decode(data or b"{}", type=_Cache)
        if (cache.format, cache.basis) == (FORMAT, basis):
            return cache
    return _Cache(basis=basis)
