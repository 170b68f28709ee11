"""Look up the files of a library's skills, and the links that lead to none of them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.hosts.library import Entry
from memtend.hosts.skills.folders import walk_folders
from memtend.judge.skills.links import Link

DEAD_LINK = "It names the file {}, which does not exist. Add the file, or take the link out."


class SkillFiles:
    """One look at the files of the live skills. `exists` can lay waiting writes over them."""

    def __init__(
        self, entries: Sequence[Entry], exists: Callable[[str], bool] = os.path.exists
    ) -> None:
        self._entries, self._exists = entries, exists
        self._listed: dict[str, list[str]] = {}

    def of(self, entry: Entry) -> list[str]:
        """List the paths of a skill's other files, but not hidden ones or a subskill's."""
        if entry.folder not in self._listed:
            self._listed[entry.folder] = sorted(_files_in(entry.folder))
        return self._listed[entry.folder]

    def dead(self, entry: Entry, links: Iterable[Link], text: str | None = None) -> Iterator[Link]:
        """Pick out a skill's links that lead nowhere. Give its `text` if that is not on disk."""
        for link in links:
            if link.skill and link.skill != entry.folder_name:
                if self._is_missing_from_other(entry, link):
                    yield link
            elif self._is_missing(entry, link) and not self._is_anothers(link, entry, text):
                yield link

    def _is_missing(self, entry: Entry, link: Link) -> bool:
        if self._exists(f"{entry.folder}/{link.path}"):
            return False
        # scripts/build.sh in a skill with no scripts/ of its own is a file of the user's project.
        return link.is_sure or self._exists(f"{entry.folder}/{link.path.partition('/')[0]}")

    def _is_missing_from_other(self, entry: Entry, link: Link) -> bool:
        known = self._folders.get(link.skill)
        folders = known or [f"{os.path.dirname(entry.folder)}/{link.skill}"]
        is_there = any(self._exists(f"{folder}/{link.path}") for folder in folders)
        return not is_there and (link.is_sure or bool(known))

    def _is_anothers(self, link: Link, entry: Entry, text: str | None) -> bool:
        """Tell whether it means another skill's file: of one that it names, or by a rare name."""
        if not (
            holders := [e for e in self._holders.get(link.path, ()) if e.folder != entry.folder]
        ):
            return False
        if len(holders) == 1 and not {"-", "_"}.isdisjoint(link.path):
            return True
        with suppress(MemtendError):
            text = entry.read() if text is None else text
        return any(name in (text or "") for other in holders for name in other.host_names)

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
            for path in self.of(entry):
                holders[path].append(entry)
        return holders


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
