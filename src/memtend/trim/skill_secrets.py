"""Find credentials in the files of skills. A file is read again only when it has changed."""

import os
import stat
import time
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from memtend import __version__
from memtend.core import limits
from memtend.core.records import Record
from memtend.core.text import digest, encoding_of, printable, unix_lines
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.secrets import env_secrets
from memtend.hosts.skills.catalog import FileCache, stamp_of
from memtend.hosts.skills.folders import walk_folders
from memtend.text.secrets.find import find_secrets, redact

FILES_A_SKILL = 500
BYTES_A_FILE = limits.DOCUMENT_BYTES
BYTES_AN_AUDIT = 4 * 1024 * 1024
"""About two seconds' worth. The next audit goes on from there."""

_LINES_A_FILE = 20
_FIRST_BYTES = 4096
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


def scan_skills(host: Host, skills: Iterable[Entry]) -> Scan:
    basis = _basis(host)  # first, in case .env changes while it is read
    # By stamp alone, as even a file's name may hold a credential.
    cache = FileCache(host.cache / "skill-secrets.json", _Found, basis)
    known, found = env_secrets(host), []
    warnings: list[str] = []
    budget, waiting = BYTES_AN_AUDIT, 0
    for skill, path, status in _files(skills, warnings):
        stamp = stamp_of(status)
        result = cache.known.get(stamp)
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
            cache.kept[stamp] = result
        if result.lines:
            name, where = redact(skill.name, known), redact(printable(path), known)
            found.append(SkillSecret(name, where, *result))
    cache.save()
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
    skills: Iterable[Entry], warnings: list[str]
) -> Iterator[tuple[Entry, str, os.stat_result]]:
    """List each regular file once. One in a skill inside another belongs to the inner one."""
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
    """Read the start of a text file, and nothing of any other."""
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


def _basis(host: Host) -> str:
    """Name what else a result depends on: our version, and the host's .env."""
    try:
        # An .env too young for a stamp gets one that will never be seen again.
        stamp = host.env_file and (stamp_of(host.env_file.stat()) or str(time.time_ns()))
    except OSError:
        stamp = ""
    return digest(f"{__version__} {stamp}")
