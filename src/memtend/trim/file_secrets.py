"""Find credentials in skills and notes. A file is read again only when it has changed."""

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
from memtend.hosts.notes import note_files
from memtend.hosts.secrets import env_secrets
from memtend.hosts.skills.catalog import FileCache, stamp_of
from memtend.hosts.skills.folders import walk_folders
from memtend.store.watched import file_status
from memtend.text.secrets.find import find_secrets, redact
from memtend.trim.flags import WHOLE_FILE, Flag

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
    in_notes: tuple[Flag, ...]
    warnings: tuple[str, ...]


class _Found(NamedTuple):
    lines: tuple[int, ...] = ()
    kinds: tuple[str, ...] = ()


class _Searcher:
    """Searches files until an audit's share of reading is used up, and remembers the results."""

    def __init__(self, host: Host) -> None:
        basis = _basis(host)  # first, in case .env changes while it is read
        # By stamp alone, as even a file's name may hold a credential.
        self.cache = FileCache(host.cache / "skill-secrets.json", _Found, basis)
        self.known = env_secrets(host)
        self.warnings: list[str] = []
        self.waiting = 0
        self._budget = BYTES_AN_AUDIT

    def search(self, path: str, status: os.stat_result) -> _Found:
        stamp = stamp_of(status)
        result = self.cache.known.get(stamp)
        if result is None and self._budget <= 0:
            self.waiting += 1
            return _Found()
        if result is None:
            try:
                text = _text(path)
            except OSError as error:
                self.warnings.append(
                    _unread(printable(path), error.strerror or "it cannot be read")
                )
                return _Found()
            self._budget -= len(text)
            result = _search(text, self.known)
        if stamp:
            self.cache.kept[stamp] = result
        return result


def scan_files(host: Host, skills: Iterable[Entry]) -> Scan:
    searcher = _Searcher(host)
    known, warnings, found = searcher.known, searcher.warnings, []
    for skill, path, status in _files(skills, warnings):
        if (result := searcher.search(path, status)).lines:
            name, where = redact(skill.name, known), redact(printable(path), known)
            found.append(SkillSecret(name, where, *result))
    # An agent with projects writes its notes by itself, so no gate has seen them.
    in_notes = tuple(_in_notes(host, searcher)) if host.project else ()
    searcher.cache.save()
    if searcher.waiting:
        what = "skills or notes" if host.project else "skills"
        warnings.append(
            f"{searcher.waiting:,} file(s) of {what} have not been searched for "
            "credentials yet. The next audit goes on with them."
        )
    said = (*map(_warning, found), *(redact(warning, known) for warning in warnings))
    return Scan(tuple(found), in_notes, said)


def _in_notes(host: Host, searcher: _Searcher) -> Iterator[Flag]:
    for path in note_files(host):
        status = file_status(path)
        if status and (result := searcher.search(str(path), status)).lines:
            name = redact(printable(host.short_name(host.name_of(path))), searcher.known)
            reason = (
                f"It holds a credential ({', '.join(result.kinds)}) in line "
                f"{', '.join(map(str, result.lines))}. Take it out by hand, and rotate it."
            )
            yield Flag(name, WHOLE_FILE, "secret", reason)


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
