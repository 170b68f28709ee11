"""Find the skills of an agent that searches several roots: the project's, the owner's, its own."""

import os
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.text import printable
from memtend.hosts.file_host import FileHost
from memtend.hosts.library import Cause, Entry, Header, HiddenSkill, Library, RecordedUse
from memtend.hosts.loading import Reach
from memtend.hosts.skills.folders import ASSET_FOLDERS, NEVER_SCANNED

_NO_DESCRIPTION = "it has no description"
_LATEST_MS = 10**14
_FIXES: Mapping[Cause, str] = {
    "broken": "Mend its front matter.",
    "dropped": "Mend that, or archive it.",
    "disabled": "Switch it on in the agent's settings.",
    "condition": "Take that out of the skill, if it should always be offered.",
    "shadowed": "Rename one of them, or archive it.",
}


class Root(NamedTuple):
    path: Path
    reach: Reach = Reach()
    is_bundled: bool = False
    is_shared: bool = False
    """The settings merely point to it, so its skills are read and never changed."""


class LayeredLibrary(Library, ABC):
    """Skills in plain folders, in which we keep no file of ours. None of them ages."""

    longest_description = None
    has_unique_folders = False
    depth: ClassVar[int]
    """How many folders below a root the agent looks."""
    finds_hidden_folders: ClassVar[bool] = False
    finds_inner_skills: ClassVar[bool] = False
    needs_description: ClassVar[bool] = True

    def __init__(self, host: FileHost) -> None:
        super().__init__()
        self.host = host

    @abstractmethod
    def layers(self) -> Iterable[Root]:
        """List the roots in order of precedence. They need not exist."""

    def reserved(self) -> Iterable[Path]:
        """List the folders in the owner's roots that the agent's program fills."""
        return ()

    def key_in(self, fields: Mapping[Any, Any]) -> str:
        """Read the `Header.key` in a front matter."""
        return ""

    def condition_in(self, fields: Mapping[Any, Any]) -> str:
        """Name what in a front matter keeps the agent from choosing the skill at any time."""
        return ""

    def condition(self, entry: Entry) -> str:
        """Name the condition of a skill on disk, in which other files may have a say."""
        return entry.headers[0].condition

    # Roots

    @cached_property
    def _layers(self) -> list[Root]:
        """Each real folder once. A link to the project or around our state is no root."""
        chosen: dict[Path, Root] = {}
        for root in self.layers():
            real = Path(os.path.realpath(root.path))
            if self.host.root.is_relative_to(real) or self.host.state.is_relative_to(real):
                continue
            first = chosen.setdefault(real, root)
            # Drift watch always follows the host's `skills`, so that spelling stays.
            path = root.path if root.path == self.host.skills else first.path
            reach = root.reach if root.reach.covers(first.reach) else first.reach
            chosen[real] = first._replace(path=path, reach=reach)
        return list(chosen.values())

    def roots(self) -> Sequence[Path]:
        return [root.path for root in self._layers]

    def own_roots(self) -> Sequence[Path]:
        return [root.path for root in self._layers if not (root.is_bundled or root.is_shared)]

    def root_of(self, folder: Path) -> Root | None:
        around = (root for root in self._layers if folder.is_relative_to(root.path))
        return max(around, key=lambda root: len(root.path.parts), default=None)

    def root_for_new(self, like: Path | None = None) -> Path:
        root = self.root_of(like) if like else None
        return root.path if root else self.host.skills

    def reach(self, folder: Path) -> Reach:
        return root.reach if (root := self.root_of(folder)) else Reach()

    def installer(self, name: str, folder: str) -> Literal["hub", "bundled"] | None:
        root = self.root_of(Path(folder))
        return "bundled" if root and root.is_bundled else None

    # The search

    def found(self) -> Iterable[str]:
        return self._places.keys()

    def links_to(self, folder: str) -> Sequence[str]:
        return self._places.get(folder, ())

    def unwatched(self) -> Collection[str]:
        links = (self._link_above(alias) for aliases in self._places.values() for alias in aliases)
        return {*self._reserved, *filter(None, links)}

    @cached_property
    def _reserved(self) -> set[str]:
        return set(map(str, self.reserved()))

    @cached_property
    def _places(self) -> dict[str, list[str]]:
        """Each skill's folder, with the other paths that lead to it. Those out of reach go last."""
        found = defaultdict(list)
        for folder in sorted((f for r in self._layers for f in self._search(r)), key=self._is_deep):
            found[os.path.realpath(folder)].append(folder)
        places = {}
        for paths in found.values():
            if len(paths) > 1:
                paths.sort(key=lambda path: (self._is_deep(path), bool(self._link_above(path))))
            places[paths[0]] = paths[1:]
        return places

    def _search(self, root: Root) -> Iterator[str]:
        """List the folders with a SKILL.md, also those that lie too deep for the agent."""
        waiting, searched = [(str(root.path), 0)], set()
        while waiting:
            folder, depth = waiting.pop()
            if is_skill := depth > 0 and os.path.lexists(f"{folder}{os.sep}SKILL.md"):
                yield folder
            is_hidden = depth > 0 and os.path.basename(folder).startswith(".")
            is_leaf = is_hidden or (is_skill and not self.finds_inner_skills)
            if is_leaf or depth == limits.FOLDER_DEPTH or os.path.realpath(folder) in searched:
                continue
            searched.add(os.path.realpath(folder))
            names = _subfolders(folder) - NEVER_SCANNED - (ASSET_FOLDERS if is_skill else set())
            for name in sorted(names, reverse=True):
                inner = f"{folder}{os.sep}{name}"
                if inner not in self._reserved and (name[0] != "." or self.finds_hidden_folders):
                    waiting.append((inner, depth + 1))

    def _steps_to(self, folder: str) -> list[Path]:
        """List the folders on the way from its root to a skill, its own included."""
        path = Path(folder)
        root = self.root_of(path)
        inner = path.relative_to(root.path).parts if root else ()
        return [path, *path.parents][: len(inner)][::-1]

    def _is_deep(self, folder: str) -> bool:
        return len(self._steps_to(folder)) > self.depth

    def _link_above(self, folder: str) -> str | None:
        return next((str(step) for step in self._steps_to(folder) if step.is_symlink()), None)

    def told_apart(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """Put its subfolder before the name of a skill whose namesake serves another folder."""
        first: dict[str, Entry] = {}
        named = []
        for entry in entries:
            rival, name = first.setdefault(entry.name, entry), entry.name
            if rival is not entry:
                reach, theirs = (self.reach(Path(one.folder)) for one in (entry, rival))
                overrides = self.shadows and theirs.folder not in (None, reach.folder)
                if reach.folder and (overrides or not reach.meets(theirs)):
                    name = printable(f"{self.host.name_for(reach.folder)}:{name}")
            named.append(replace(entry, name=name))
        return named

    # What the agent is offered

    def headers(self, text: str, folder_name: str, fault: str = "") -> tuple[Header, ...]:
        from memtend.hosts.skills.recipe import split_skill

        skill = split_skill(text)
        name = folder_name if self.names_by_folder else skill.name(folder_name)
        if self.needs_description and not skill.fields.get("description"):
            fault = fault or _NO_DESCRIPTION
        condition, key = self.condition_in(skill.fields), self.key_in(skill.fields)
        return (Header(name, condition=condition, fault=fault, key=key),)

    def why_dropped(self, entry: Entry) -> str | None:
        if entry.digest and (fault := entry.headers[0].fault) not in ("", _NO_DESCRIPTION):
            return f"{self.host.title} cannot use it, as {fault}."
        if not self._is_deep(entry.folder):
            return None
        within = "directly in" if self.depth == 1 else f"at most {self.depth} folders below"
        return f"{self.host.title} never finds it, as a skill must lie {within} a folder of skills."

    def hidden(self, entries: Iterable[Entry]) -> dict[Entry, HiddenSkill]:
        hidden, holders = {}, dict[str, Entry]()
        for entry in (entry for entry in entries if not entry.is_archived):
            obstacle = self._obstacle(entry)
            is_found = obstacle is None or obstacle[0] not in ("broken", "dropped")
            if self.shadows and is_found:
                holder = holders.setdefault(entry.name, entry)
                if holder.digest != entry.digest:
                    place = self.host.name_for(Path(holder.folder))
                    obstacle = "shadowed", f"{self.host.title} opens {place} in its place."
            if obstacle:
                hidden[entry] = self._as_hidden(entry, *obstacle)
        return hidden

    def _as_hidden(self, entry: Entry, cause: Cause, reason: str) -> HiddenSkill:
        path = printable(self.host.name_for(entry.path))
        is_intended = cause in ("disabled", "condition")
        return HiddenSkill(entry.name, path, cause, printable(reason), _FIXES[cause], is_intended)

    def _obstacle(self, entry: Entry) -> tuple[Cause, str] | None:
        title = self.host.title
        if reason := self.why_dropped(entry):
            return "dropped", reason
        if fault := entry.headers[0].fault:
            return "broken", f"{title} cannot list it, as {fault}."
        if self.is_switched_off(entry):
            return "disabled", f"It is switched off in the settings of {title}."
        if condition := self.condition(entry):
            return "condition", f"{title} does not always offer it, as it has {condition}."
        return None


def field_at(value: object, *keys: str) -> object:
    """Look a value up in nested mappings. None if any step is missing or is no mapping."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def counted_use(times: object, last_ms: object) -> RecordedUse | None:
    """Read a host's count, and its time in milliseconds. Zero says only that none was seen."""
    if type(times) is not int or times < 1:
        return None
    if isinstance(last_ms, int | float) and 0 < last_ms < _LATEST_MS:
        return RecordedUse(times, datetime.fromtimestamp(last_ms // 1000, UTC))
    return RecordedUse(times, None)


def _subfolders(folder: str) -> set[str]:
    try:
        return {name for name in os.listdir(folder) if os.path.isdir(f"{folder}{os.sep}{name}")}
    except OSError:
        return set()
