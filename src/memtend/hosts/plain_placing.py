"""File an instruction file's detail in a note that any agent can open, behind a plain pointer."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from memtend.core.patterns import lazy_pattern
from memtend.core.text import digest
from memtend.hosts.checkout import git_root, is_ignored, tracked
from memtend.hosts.file_host import FileHost
from memtend.hosts.host import Document
from memtend.hosts.loading import PERSONAL, Reach
from memtend.hosts.placing import Placing, Topic

_FOLDER = "agent-notes"
_PERSONAL_FOLDER = "project-notes"
_LINK = lazy_pattern(r"\]\(\s{0,9}(?:<([^<>:#\n]{1,300})[>#]|([^<>()\s:#]{1,300})[\s)#])")
_POINTER = lazy_pattern(r": see `([^`\n]{1,1000}\.md)`")


@dataclass(frozen=True)
class PlainPlacing(Placing):
    """Whoever had the document can open its notes, and no personal text reaches a team."""

    host: FileHost

    @property
    def folders(self) -> tuple[str, ...]:
        folders = (self._team_folder, self._global_folder, self.personal_folder)
        return tuple(dict.fromkeys(map(self.host.name_of, folders)))

    def folder_for(self, name: str) -> Path | None:
        document = self.host.documents[name]
        if self._serves_other_projects(document):
            folder = self._global_folder if self._is_one_persons(document.path) else None
        elif self._is_personal(document):
            folder = self.personal_folder
        else:
            return None if self._is_ignored(self._team_folder / "note.md") else self._team_folder
        return None if folder is None or self._is_committed(folder) else folder

    def opening(self, name: str, topic: Topic) -> str:
        return f"# {topic.title}"

    def pointer(self, name: str, topic: Topic) -> str:
        summary = f" ({topic.summary})" if topic.summary else ""
        line = f"{topic.title}{summary}: see `{self._spelled(topic.path)}`"
        # An agent that loads a subfolder's file may well have been started in that folder.
        is_deep = self.host.documents[name].reach.folder not in (None, self.host.root)
        is_relative = topic.path.parent == self._team_folder
        return f"{line} in the project's root" if is_deep and is_relative else line

    def targets(self, name: str, entries: Iterable[str]) -> set[Path]:
        text, folder = "\n\n".join(entries), self.host.documents[name].path.parent
        paths = [folder / unquote(angled or plain) for angled, plain in _LINK.findall(text)]
        paths += [self.host.root / os.path.expanduser(path) for path in _POINTER.findall(text)]
        return {Path(os.path.normpath(path)) for path in paths}

    def reaches(self, path: Path, name: str) -> bool:
        document = self.host.documents[name]
        if path.name == "SKILL.md":
            offered = Reach(self.host.library.reach(path.parent).folder)
            if not offered.covers(document.reach):
                return False
        if self._serves_other_projects(document):
            return not (self._is_in_project(path) or self.is_for_this_project(path))
        if self._is_personal(document):
            return True
        return self._is_in_project(path) and (bool(tracked([path])) or not tracked([document.path]))

    def is_for_this_project(self, path: Path) -> bool:
        """Tell whether a file outside the project serves no other project."""
        return path.is_relative_to(self.personal_folder)

    @property
    def _team_folder(self) -> Path:
        return self.host.root / _FOLDER

    @property
    def _global_folder(self) -> Path:
        return self.host.home / _FOLDER

    @property
    def personal_folder(self) -> Path:
        root = self.host.root
        name = re.sub(r"[^A-Za-z0-9]+", "-", root.name).strip("-")[:20] or "project"
        return self.host.home / _PERSONAL_FOLDER / f"{name}-{digest(os.fsencode(root))[:6]}"

    def _is_in_project(self, path: Path) -> bool:
        """Go by where a link leads. The agent's folder is no part of a project around it."""
        root, home = self.host.root, self.host.home
        is_in_home = path.is_relative_to(home) and root in home.parents
        return path.resolve().is_relative_to(root) and not is_in_home

    def _serves_other_projects(self, document: Document) -> bool:
        return document.reach.folder is None or not self._is_in_project(document.path)

    def _is_one_persons(self, path: Path) -> bool:
        """Tell whether a file outside the project is the owner's, not a machine's or a team's."""
        if path.is_relative_to(self.host.home):
            return True
        return path.resolve().is_relative_to(Path.home().resolve()) and not tracked([path])

    def _is_personal(self, document: Document) -> bool:
        is_meant_so = PERSONAL in document.reach.conditions or self._is_ignored(document.path)
        return is_meant_so and not tracked([document.path])

    def _is_ignored(self, path: Path) -> bool:
        real, root = path.resolve(), self.host.root
        return real.is_relative_to(root) and is_ignored(root, real)

    def _is_committed(self, folder: Path) -> bool:
        """Tell whether the project's git would take the notes of a folder."""
        is_inside = folder.resolve().is_relative_to(self.host.root) and git_root(self.host.root)
        return bool(is_inside) and not self._is_ignored(folder / "note.md")

    def _spelled(self, note: Path) -> str:
        """Spell a note's path so that it holds in any clone, and in any project."""
        is_owners = note.parent in (self._global_folder, self.personal_folder)
        if not is_owners:
            return note.relative_to(self.host.root).as_posix()
        if note.is_relative_to(Path.home()):
            return f"~/{note.relative_to(Path.home()).as_posix()}"
        return note.as_posix()
