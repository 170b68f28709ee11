"""Look up the files of a library's skills, and the links that lead to none of them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.hosts.library import Entry
from memtend.hosts.skills.folders import walk_folders
from memtend.hosts.skills.loose_text import read_loosely
from memtend.judge.skills.links import Link

DEAD_LINK = "It names the file {}, which does not exist. Add the file, or take the link out."


class SkillFiles:
    """One look at the files of the live skills. A skill is known by its folder."""

    def __init__(self, entries: Sequence[Entry], project: Path | None = None) -> None:
        self._entries, self._project = entries, project
        self._listed: dict[str, list[str]] = {}

    def of(self, folder: str) -> list[str]:
        """List the paths of a skill's other files, but not hidden ones or a subskill's."""
        if folder not in self._listed:
            self._listed[folder] = sorted(_files_in(folder))
        return self._listed[folder]

    def texts(self, folder: str) -> Iterator[tuple[str, str]]:
        """Read a skill's files one by one, SKILL.md first. Give each with its path."""
        return ((path, text_in(folder, path)) for path in ("SKILL.md", *self.of(folder)))

    def dead(self, folder: str, links: Iterable[Link], text: str | None = None) -> Iterator[Link]:
        """Pick out a skill's links that lead nowhere. Give its `text` if that is not on disk."""
        for link in links:
            if link.skill and link.skill != os.path.basename(folder):
                if self._is_missing_from_other(folder, link):
                    yield link
            elif self._is_nowhere(folder, link) and not self._is_anothers(folder, link, text):
                yield link

    def _is_nowhere(self, folder: str, link: Link) -> bool:
        return _is_missing(folder, link) and not self._is_the_projects(folder, link)

    def _is_the_projects(self, folder: str, link: Link) -> bool:
        """Tell whether it is a file in a folder where the agent works with the skill."""
        if (project := self._project) is None:
            return False
        around = (above for above in Path(folder).parents if above.is_relative_to(project))
        return any(os.path.exists(above / link.path) for above in (project, *around))

    def _is_missing_from_other(self, folder: str, link: Link) -> bool:
        known = self._folders.get(link.skill)
        others = known or [f"{os.path.dirname(folder)}/{link.skill}"]
        is_there = any(os.path.exists(f"{other}/{link.path}") for other in others)
        return not is_there and (link.is_sure or bool(known))

    def _is_anothers(self, folder: str, link: Link, text: str | None) -> bool:
        """Tell whether it means another skill's file: of one that it names, or by a rare name."""
        if not (holders := self._holders.get(link.path)):
            return False
        if len(holders) == 1 and not {"-", "_"}.isdisjoint(link.path):
            return True
        text = text_in(folder) if text is None else text
        return any(name in text for holder in holders for name in holder.host_names)

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for entry in self._entries:
            folders[entry.folder_name].append(entry.folder)
        return folders

    @cached_property
    def _holders(self) -> dict[str, list[Entry]]:
        holders = defaultdict(list)
        for entry in self._entries:
            for path in self.of(entry.folder):
                holders[path].append(entry)
        return holders


def text_in(folder: str, path: str = "SKILL.md") -> str:
    """Read a file of a skill for its words. Empty if it cannot be read, or is no text."""
    try:
        return unix_lines(read_loosely(Path(folder, path)))
    except MemtendError:
        return ""


def _is_missing(folder: str, link: Link) -> bool:
    if os.path.exists(f"{folder}/{link.path}"):
        return False
    # scripts/build.sh in a skill with no scripts/ of its own is a file of the user's project.
    return link.is_sure or os.path.isdir(f"{folder}/{link.path.partition('/')[0]}")


def _files_in(root: str) -> Iterator[str]:
    with suppress(OSError):
        if len(os.listdir(root)) == 1:  # most skills are one file, and a walk costs more
            return
    nested: tuple[str, ...] = ()
    for folder, names in walk_folders(Path(root), with_assets=True):
        place = f"{folder}/"[len(root) + 1 :].replace(os.sep, "/")
        if place and "SKILL.md" in names:
            nested += (place,)
        if not place.startswith(nested):
            paths = (place + name for name in names if name != "SKILL.md")
            yield from (path for path in paths if "/." not in f"/{path}")
