"""Find what depends on each skill, and the names of skills that are gone."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.patterns import lazy_pattern
from memtend.core.records import Record, load_record
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.hosts.library import Entry, Library, Use
from memtend.hosts.secrets import secrets_of
from memtend.hosts.skills.catalog import FileCache, stamp_of
from memtend.hosts.skills.folders import walk_folders
from memtend.hosts.skills.loose_text import read_loosely
from memtend.hosts.skills.reliance import Reliance, reliance_paths
from memtend.judge.skills.mentions import Mention, Names, find_mentions, is_compound, is_of_the_past
from memtend.text.secrets.find import redact

_RULES = "7"
"""Raise it when `find_mentions` changes, so that what was cached is found again."""
_NAMES = "names"
"""The key under which the cache lists the names that were looked for."""
_COMMAND = lazy_pattern(r"(?<![^\s`(])/([a-z0-9]+(?:_[a-z0-9]+)+)\b(?!/)")
_FEW_NAMES = 50
_WORDING = {
    "job": "the job {}",
    "script": "the script {}",
    "memory": "{}",
    "trim": "the trim of {}",
    "skill": "the skill {}",
    "link": "a link in the skill {}",
    "bundle": "the bundle {}",
    "binding": "the binding of {}",
    "auto_load": "the setting {}",
    "setting": "the setting {}",
    "command": "the command {}",
    "agent": "the agent {}",
}


class Dependant(Record, frozen=True):
    kind: str
    """One of the keys of `_WORDING`."""
    name: str

    def __str__(self) -> str:
        return _WORDING[self.kind].format(self.name)

    @property
    def is_skill(self) -> bool:
        return self.kind in ("skill", "link")


class Dangling(Record, frozen=True):
    """A name that is said to be a skill's, and that no live skill has."""

    name: str
    is_archived: bool
    by: Dependant
    line: int | None = None
    """In the SKILL.md of the skill that says so."""


class _Named(msgspec.Struct, frozen=True, array_like=True, gc=False):
    name: str
    is_link: bool = False
    is_clear: bool = True
    """It is surely meant as a skill, so that its absence is a fault."""
    line: int | None = None


class _Claim(NamedTuple):
    named: _Named
    by: Dependant
    skill: Entry | None = None
    file: str = ""


class Dependants:
    """One look at all that can name a skill. `entries` should include the archived skills."""

    def __init__(self, host: Host, host_library: Library, entries: Iterable[Entry]) -> None:
        self._host, self._library, self._entries = host, host_library, list(entries)
        self._live = {n for e in self._entries if not e.is_archived for n in spellings(e)}
        self._known = {name for entry in self._entries for name in spellings(entry)}
        self.errors: list[MemtendError] = []
        """One for each source that could not be read, and so may hold more dependants."""
        self._claims: defaultdict[str, list[_Claim]] = defaultdict(list)
        if host_library.roots():
            for claim in (*self._of_host(), *self._of_memory(), *self._of_skills()):
                self._claims[claim.named.name].append(claim)

    def of(self, entry: Entry) -> tuple[Dependant, ...]:
        return tuple(dict.fromkeys(claim.by for claim in self._on(entry)))

    def checked(self) -> "Dependants":
        """Raise unless every source could be read."""
        if self.errors:
            raise self.errors[0]
        return self

    def files_naming(self, entry: Entry) -> dict[Path, Entry]:
        """Give the files of other skills that name this one, each with its skill."""
        return {Path(claim.file): claim.skill for claim in self._on(entry) if claim.skill}

    def dangling(self) -> tuple[Dangling, ...]:
        """List each such name once for each source. An installed skill is not ours to mend."""
        found: dict[tuple[str, Dependant], Dangling] = {}
        gone = self._claims.keys() - self._live
        for name in sorted(gone and gone.difference(self._library.other_names())):
            for named, by, skill, _ in self._claims[name]:
                is_installed = skill and self._library.installer(skill.name, skill.folder)
                if named.is_clear and not is_installed:
                    dangling = Dangling(name, name in self._known, by, named.line)
                    found.setdefault((name, by), dangling)
        return tuple(found.values())

    def meant_by(self, listed: str) -> str | None:
        """Give the name in an item of a list, which may be a path. None for a plugin's skill."""
        path = printable(listed).strip().removesuffix("/SKILL.md").rstrip("/").lower()
        if path in self._known:
            return path
        if redact(listed, self._secrets) != listed:  # respelled, it would not be recognised
            return None
        category, colon, name = path.rpartition("/")[2].rpartition(":")
        if colon and f"{category}{os.sep}{name}" not in self._places:
            return None
        slug = name.replace("_", "-")  # a chat command has no hyphens
        return slug if name not in self._known and slug in self._known else name or None

    @cached_property
    def names(self) -> Names:
        return Names(self._known)

    def _on(self, entry: Entry) -> Iterator[_Claim]:
        for name in spellings(entry):
            yield from (c for c in self._claims.get(name, ()) if c.skill != entry)

    @cached_property
    def _places(self) -> set[str]:
        return {os.sep.join(entry.folder.lower().split(os.sep)[-2:]) for entry in self._entries}

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return secrets_of(self._host)

    def _of_host(self) -> Iterator[_Claim]:
        for use in self._library.uses(lambda path: read_bytes(path, limits.STATE_FILE_BYTES)):
            if isinstance(use, MemtendError):
                self.errors.append(use)
            else:
                by = Dependant(use.kind, printable(use.name))
                yield from (_Claim(named, by) for named in self._in_use(use))

    def _in_use(self, use: Use) -> list[_Named]:
        listed = filter(None, map(self.meant_by, use.skills))
        # Nobody watches a job run, so in its prompt even an everyday word may be the skill.
        spans = self.names.spans(use.text) if use.kind == "job" else ()
        words = (_Named(use.text[start:end].lower(), is_clear=False) for start, end in spans)
        found = [*map(_Named, listed), *self._in_text(use.text), *words]
        return found if use.needs_them else [_Named(n.name, n.is_link, False) for n in found]

    def _of_memory(self) -> Iterator[_Claim]:
        for by, text in self._memory_texts():
            yield from (_Claim(named, by) for named in self._in_text(text))
        for path in reliance_paths(self._host):
            try:
                if reliance := load_record(path, Reliance):
                    by = Dependant("trim", f"{reliance.entry} on {reliance.on}")
                    yield from (_Claim(_Named(name.lower()), by) for name in reliance.skills)
            except MemtendError as error:
                self.errors.append(error)

    def _memory_texts(self) -> Iterator[tuple[Dependant, str]]:
        host = self._host
        for name in (*host.documents, *host.instruction_files):
            try:
                if name not in host.documents:
                    yield Dependant("memory", name), read_loosely(host.home / name)
                    continue
                contents = host.read(name)
                yield Dependant("memory", name), f"{contents.title}\n{contents.structure}"
                for position, text in enumerate(contents.entries):
                    yield of_entry(name, position), text
            except MemtendError as error:
                self.errors.append(error)

    def _of_skills(self) -> Iterator[_Claim]:
        saved = FileCache(self._host.cache / "mentions.json", tuple[_Named, ...], _RULES)
        # The cache keeps no word but the names of skills, so a new name has to be looked for.
        changed = self._known ^ {named.name for named in saved.known.get(_NAMES, ())}
        known = saved.known if len(changed) <= _FEW_NAMES else {}
        saved.kept[_NAMES] = tuple(map(_Named, sorted(self._known)))
        live = {entry.folder: entry for entry in self._entries if not entry.is_archived}
        for entry in live.values():
            for path, key in _files_of(entry, live):
                try:
                    found = known.get(key)
                    if found is None or (changed and _holds_any(path, changed)):
                        found = self._in_file(path, entry)
                except MemtendError as error:
                    self.errors.append(error)
                    continue
                if key:
                    saved.kept[key] = found
                for named in found:
                    by = Dependant("link" if named.is_link else "skill", entry.name)
                    yield _Claim(named, by, entry, path)
        saved.save()

    def _in_file(self, path: str, entry: Entry) -> tuple[_Named, ...]:
        text, own = read_loosely(Path(path)), spellings(entry)
        if path == f"{entry.folder}{os.sep}SKILL.md":
            steps = (_Named(name) for name in map(self.meant_by, entry.steps) if name)
            found = [*self._in_text(text, has_lines=True), *steps]
        else:
            # An asset is often a note of how things once were, so what it names may well be gone.
            mentions = mentions_in_file(path, text, self.names)
            found = [_Named(m.name, bool(m.file), False) for m in mentions]
        return tuple(named for named in dict.fromkeys(found) if named.name not in own)

    def _in_text(self, text: str, *, has_lines: bool = False) -> list[_Named]:
        found: dict[tuple[str, bool, bool], _Named] = {}
        for name, start, end, how, _, file in find_mentions(text, self.names, with_unknown=True):
            is_clear = how in ("called", "path") or (how == "marked" and is_compound(name))
            is_clear = is_clear and not is_of_the_past(text, start)
            if (key := (name, bool(file), is_clear)) in found:
                continue
            if name in self._known or self._is_no_secret(text, start, end):
                found[key] = _Named(*key, text.count("\n", 0, start) + 1 if has_lines else None)
        # A chat command has no hyphens.
        commands = (word.replace("_", "-") for word in _COMMAND.findall(text))
        return [*found.values(), *(_Named(n, is_clear=False) for n in commands if n in self._known)]

    def _is_no_secret(self, text: str, start: int, end: int) -> bool:
        around = text[max(0, start - 200) : end + 200]
        return text[start:end] in redact(around, self._secrets)


def spellings(entry: Entry) -> tuple[str, ...]:
    """Give the names by which a text may speak of a skill, in lower case."""
    name, folder = entry.name.lower(), printable(entry.folder_name).lower()
    return (name,) if name == folder else (name, folder)


def of_entry(document: str, position: int) -> Dependant:
    return Dependant("memory", f"{document} §{position + 1}")


def mentions_in_file(path: str, text: str, names: Names) -> Sequence[Mention]:
    """Find the mentions in a skill's file. In code and data, a mere word is none."""
    if path.lower().endswith(".md"):
        return find_mentions(text, names)
    if "skill" not in text and ".." not in text:
        return ()
    return [mention for mention in find_mentions(text, names) if mention.how in ("called", "path")]


def _holds_any(path: str, names: Iterable[str]) -> bool:
    text = read_loosely(Path(path)).lower()
    return any(name in text for name in names)


def _files_of(entry: Entry, skills: dict[str, Entry]) -> Iterator[tuple[str, str]]:
    """List a skill's files, each with a key that stands for its content, or an empty one."""
    inner: tuple[str, ...] = ()
    for folder, names in walk_folders(Path(entry.folder), with_assets=True):
        if folder != entry.folder and folder in skills:
            inner += (f"{folder}{os.sep}",)
        for name in () if f"{folder}{os.sep}".startswith(inner) else names:
            path = f"{folder}{os.sep}{name}"
            if name == "SKILL.md" and folder == entry.folder and entry.digest:
                yield path, f"{entry.digest} {entry.folder_name}"
                continue
            try:
                stamp = stamp_of(os.stat(path))
            except OSError:  # a link to nothing
                continue
            yield path, stamp and f"{stamp} {entry.folder_name}"
