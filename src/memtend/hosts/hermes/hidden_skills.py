"""Find the live skills that Hermes does not offer, or cannot open by their name."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.text import printable
from memtend.hosts.hermes.config import GENERATIONS, NEWER, OLDER, Config, Generation, hermes_of
from memtend.hosts.library import Cause, Entry, Header, HiddenSkill, Library
from memtend.text.front_matter import split_front_matter
from memtend.text.yaml_text import YamlError, load_yaml

_SYSTEMS = {"linux": "linux", "macos": "darwin", "windows": "win32"}
_LOCAL, _CREATED, _EXTERNAL = range(3)
_KNOWN_ENVIRONMENTS = {"docker", "kanban", "s6"}


class _Obstacle(NamedTuple):
    cause: Cause
    what: str
    fix: str
    is_intended: bool = False


def hidden_skills(
    config: Config, entries: Iterable[Entry], library: Library
) -> dict[Entry, HiddenSkill]:
    """Find those that a Hermes which may be installed would hide."""
    live = [entry for entry in entries if not entry.is_archived]
    found: defaultdict[Entry, dict[Generation, _Obstacle]] = defaultdict(dict)
    for generation in GENERATIONS:
        for entry, obstacle in _Listing(config, generation, live, library).obstacles():
            found[entry][generation] = obstacle
    hidden = {}
    for entry, obstacles in found.items():
        if possible := [obstacles[g] for g in config.generations if g in obstacles]:
            cause, what, fix, is_intended = possible[0]
            hermes = hermes_of([g for g in obstacles if obstacles[g].cause == cause])
            path, reason = config.host.name_of(entry.path), f"{hermes} {what}."
            hidden[entry] = HiddenSkill(
                entry.name, printable(path), cause, printable(reason), fix, is_intended
            )
    return hidden


class _Listing:
    """The skills as one generation of Hermes finds them."""

    def __init__(
        self, config: Config, generation: Generation, entries: Sequence[Entry], library: Library
    ) -> None:
        self._config, self._generation = config, generation
        self._reading = config.as_read_by(generation)
        self._entries, self._library = entries, library
        self._at = GENERATIONS.index(generation)
        self._disabled = self._reading.disabled_skills()
        self._disabled_text = self._reading.get("skills.disabled")
        self._disabled_somewhere = self._reading.partly_disabled_skills()
        self._winners: dict[str, Entry | None] = {}
        self._named: defaultdict[str, list[Entry]] = defaultdict(list)
        self._misses_some = generation == OLDER and bool(entries) and self._unsearched
        for entry in filter(self._is_searched, entries) if self._misses_some else entries:
            self._named[name := entry.headers[self._at].name].append(entry)
            if (folder_name := entry.folder_name) != name:
                self._named[folder_name].append(entry)

    def obstacles(self) -> Iterator[tuple[Entry, _Obstacle]]:
        is_all_on = not (self._misses_some or self._disabled_text or self._disabled_somewhere)
        is_all_on = is_all_on and not self._disabled
        for entry in self._entries:
            header = entry.headers[self._at]
            is_plain = not (header.fault or header.platforms or header.condition)
            if is_all_on and is_plain and len(self._named[header.name]) == 1:
                continue
            if obstacle := self._own(entry) or self._by_config(entry) or self._by_rivals(entry):
                yield entry, obstacle

    def _own(self, entry: Entry) -> _Obstacle | None:
        header = entry.headers[self._at]
        if header.fault:
            return _Obstacle("broken", f"cannot list it, as {header.fault}", "Mend the file.")
        systems = [_SYSTEMS.get(word, word) for word in header.platforms]
        if systems and not any(map(sys.platform.startswith, systems)):
            return self._by_platform(entry, is_elsewhere=bool({*systems} & {*_SYSTEMS.values()}))
        if header.condition:
            what = f"offers it only where its {header.condition} are met"
            return _Obstacle("condition", what, f"Take {header.condition} out.", is_intended=True)
        return None

    def _by_platform(self, entry: Entry, *, is_elsewhere: bool) -> _Obstacle:
        from memtend.judge.finding import excerpt

        header = entry.headers[self._at]
        value = excerpt(", ".join(header.platforms))
        if is_elsewhere:
            return _Obstacle(
                "platform",
                f"hides it on this system, as its platforms are {value}",
                "Add this system to platforms, if the skill works here.",
                is_intended=bool(self._library.installer(entry.name, entry.folder)),
            )
        what = f"hides it everywhere, as its platforms value {value} names no system"
        if header.is_yaml:
            return _Obstacle("platform", what, "List linux, macos or windows, or take it out.")
        fix = "Mend its front matter, which is not valid YAML, so that the list is read as one."
        return _Obstacle("platform", what, fix)

    def _by_config(self, entry: Entry) -> _Obstacle | None:
        name = entry.headers[self._at].name
        if not self._is_searched(entry):
            what = "does not search skills.create_dir, where it is"
            return _Obstacle("unsearched", what, "Add that folder to skills.external_dirs.")
        if name in self._disabled:
            what = "hides it, as skills.disabled names it"
            return _Obstacle("disabled", what, "Take it off that list.", is_intended=True)
        if isinstance(self._disabled_text, str) and name in self._disabled_text:
            what = "lists it but will not open it, as its name occurs in skills.disabled"
            return _Obstacle("disabled", what, "Write skills.disabled as a list.")
        if name in self._disabled_somewhere:
            what = "hides it in some chats, as skills.platform_disabled names it"
            return _Obstacle("disabled", what, "Take it off that list.", is_intended=True)
        return None

    def _by_rivals(self, entry: Entry) -> _Obstacle | None:
        name = entry.headers[self._at].name
        if len(group := self._named[name]) == 1:
            return None
        if name not in self._winners:
            self._winners[name] = self._winner(group)
        winner = self._winners[name]
        if winner and winner.digest == entry.digest:
            return None
        rival = winner or next(other for other in group if other is not entry)
        place = self._config.host.name_of(Path(rival.folder))
        what = (
            f"opens {place} in its place, which shadows the name {name}"
            if winner
            else f"cannot open it by its name, as {place} is also named {name}"
        )
        return _Obstacle("shadowed", what, "Rename one of them, or move it out of the skills.")

    def _winner(self, group: Sequence[Entry]) -> Entry | None:
        """Find the skill that a shared name opens. Hermes refuses to guess between equals."""
        paths = (os.path.realpath(f"{entry.folder}/SKILL.md") for entry in reversed(group))
        files = list(dict(zip(paths, reversed(group), strict=True)).values())
        if self._generation == OLDER or len(files) == 1:
            return files[0] if len(files) == 1 else None
        best = min(self._root(entry)[0] for entry in files)
        equals = [entry for entry in files if self._root(entry)[0] == best]
        if len({(self._root(entry), entry.digest) for entry in equals}) > 1:
            return None
        depth = min(entry.folder.count(os.sep) for entry in equals)
        highest = [entry for entry in equals if entry.folder.count(os.sep) == depth]
        return highest[0] if len(highest) == 1 else None

    def _is_searched(self, entry: Entry) -> bool:
        """Tell whether its folder is searched. create_dir is, unless Hermes is surely older."""
        return not self._misses_some or self._root(entry)[0] != _CREATED

    def _root(self, entry: Entry) -> tuple[int, str]:
        roots = (root for root in self._roots if f"{entry.folder}{os.sep}".startswith(root[1]))
        return next(roots, (_EXTERNAL, ""))

    @cached_property
    def _unsearched(self) -> bool:
        made = self._config.skills_create_dir()
        is_apart = made and made not in self._config.external_skill_folders()
        return bool(is_apart) and self._config.generations == (OLDER,)

    @cached_property
    def _roots(self) -> list[tuple[int, str]]:
        config = self._config
        roots = [(_LOCAL, config.host.skills), (_CREATED, config.skills_create_dir())]
        roots += [(_EXTERNAL, folder) for folder in config.external_skill_folders()]
        return [(rank, f"{folder}{os.sep}") for rank, folder in roots if folder]


def read_headers(text: str, folder_name: str, fault: str) -> tuple[Header, ...]:
    """Read the front matter as each generation does when it decides whether to offer a skill."""
    if fault:
        return (Header(folder_name, fault=fault),) * len(GENERATIONS)
    return tuple(_header(text, folder_name, generation) for generation in GENERATIONS)


def _header(text: str, folder_name: str, generation: Generation) -> Header:
    fields, is_yaml = _fields(text, generation)
    name, description = fields.get("name", folder_name), fields.get("description")
    platforms = _words(fields.get("platforms"))
    if not isinstance(name, str):
        return Header(folder_name, fault="its name is not text")
    if description and not isinstance(description, Sized):
        return Header(name, fault="its description is not text")
    return Header(name, platforms, _condition(fields, generation), is_yaml=is_yaml)


def _fields(text: str, generation: Generation) -> tuple[dict[Any, Any], bool]:
    parts = split_front_matter(text[: limits.FRONT_MATTER_CHARS])
    if not parts.is_closed:
        return {}, True
    try:
        fields = load_yaml(parts.yaml, is_strict=generation == NEWER)
    except YamlError:  # Hermes then takes each line for a field, and a list for one word
        pairs = (line.partition(":") for line in parts.yaml.split("\n"))
        return {key.strip(): value.strip() for key, colon, value in pairs if colon}, False
    return fields if isinstance(fields, dict) else {}, True


def _condition(fields: dict[Any, Any], generation: Generation) -> str:
    environments = set(_words(fields.get("environments")))
    if environments and environments <= _KNOWN_ENVIRONMENTS:
        return "environments"
    return "requires_apps" if generation == NEWER and fields.get("requires_apps") else ""


def _words(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value] if value else []
    return tuple(str(item).strip().lower() for item in items)
