"""Find the instruction files that Claude Code loads for a project, and those it passes over."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.claude import globs
from memtend.hosts.claude.config import MODE_KEY, Config
from memtend.hosts.claude.front_matter import paths_of
from memtend.hosts.claude.imports import Import, imports_in
from memtend.hosts.claude.places import managed_folder
from memtend.hosts.claude.sent import as_sent, read_source
from memtend.hosts.contents import Hidden
from memtend.hosts.loading import PERSONAL, Reach
from memtend.hosts.project_tree import Tree
from memtend.hosts.skills.folders import walk_folders

SHARED_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md")
LOCAL_NAME = "CLAUDE.local.md"
AGENTS_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
RULES = ".claude/rules"
MOST_HOPS = 4
_ALL_OFF = "CLAUDE_CODE_DISABLE_CLAUDE_MDS"

CLAUDE_ONLY = "in Claude Code"
"""The condition of a file that other agents and people do not read."""
_READ_BY_OTHERS = ("AGENTS.md", "README.md")
_TEXT_FILE = re.compile(r"(?i)\.(?:md|mdc|mdx|markdown|txt)\Z|rules\Z")
_CREDENTIALS_FILE = re.compile(r"(?i)\.?(?:secrets?|credentials?|passwords?|env)\.")

Outcome = Literal["followed", "missing", "too deep", "outside", "not tended"]


class Source(NamedTuple):
    path: Path
    reach: Reach
    why_not: Hidden | None = None


class Link(NamedTuple):
    """An import, and what became of it."""

    importer: Path
    mention: Import
    target: Path
    outcome: Outcome


class _Way(NamedTuple):
    """How a file was come to."""

    reach: Reach
    scope: Literal["managed", "user", "project"] = "project"
    is_rule: bool = False
    hops: int = 0


class Instructions:
    """The files of a conversation that starts in `root`. One with two names goes by the first."""

    def __init__(self, home: Path, root: Path, config: Config, tree: Tree) -> None:
        self._root, self._tree, self.config = root, tree, config
        self._loaded: dict[Path, Source] = {}
        self._passed_over: dict[Path, Source] = {}
        self.managed: dict[Path, Path] = {}
        self.links: list[Link] = []
        self.excluded: list[Path] = []
        self.linked_outside: list[Path] = []
        self.dangling: list[Path] = []

        managed = managed_folder()
        self._add_own(managed / "CLAUDE.md", managed / RULES, _Way(Reach(), "managed"))
        personal = Reach(None, frozenset({PERSONAL}))
        self._add_own(home / "CLAUDE.md", home / "rules", _Way(personal, "user"))
        above = [folder for folder in reversed((root, *root.parents)) if folder != folder.parent]
        rivals = [path for folder in above for path in self._add_claude_files(folder)]
        for folder in above:
            self._add_agents_files(folder, rivals)
        for folder in tree.holding("CLAUDE.md", LOCAL_NAME, "AGENTS.md", ".claude"):
            if folder != root:
                self._add_agents_files(folder, rivals + self._add_claude_files(folder))
        self._add_misspelled(tree.folders.get(root, ()))

    @property
    def sources(self) -> list[Source]:
        """The files to tend: those that load, in their order, and then those that never do."""
        unloaded = (s for real, s in self._passed_over.items() if real not in self._loaded)
        switch = self._switch()
        return [
            source._replace(why_not=source.why_not or switch)
            for source in (*self._loaded.values(), *unloaded)
            if _TEXT_FILE.search(_real(source.path).name)
        ]

    @cached_property
    def awaited(self) -> set[Path]:
        """The Markdown files that are imported, but are not there."""
        missing = (link.target for link in self.links if link.outcome == "missing")
        return {path for path in missing if path.suffix == ".md"}

    def loads(self, path: Path) -> bool:
        return _real(path) in self._loaded

    def _switch(self) -> Hidden | None:
        if self.config.is_set(_ALL_OFF):
            return Hidden(f"It is left out, as {_ALL_OFF} is set.", "Unset that.")
        if self.config.mode == "managed-only":
            return Hidden(f"It is left out, as {MODE_KEY} is managed-only.", "Change that option.")
        return None

    # The files that load by their names

    def _add_own(self, file: Path, rules: Path, way: _Way) -> None:
        self._add(file, way)
        self._add_rules(rules, way)

    def _add_claude_files(self, folder: Path) -> list[Path]:
        """Add a folder's files. Give those that keep an AGENTS.md from loading."""
        way, added = _Way(Reach(folder)), []
        if not self._is_another_checkouts(folder):
            added = [folder / name for name in SHARED_NAMES if self._add(folder / name, way)]
            self._add_rules(folder / RULES, way)
        if self._add(folder / LOCAL_NAME, _Way(Reach(folder, frozenset({PERSONAL})))):
            added.append(folder / LOCAL_NAME)
        return added

    def _is_another_checkouts(self, folder: Path) -> bool:
        """Tell whether a folder is of the main checkout around the worktree that we are in."""
        is_above = not folder.is_relative_to(self._root)
        return is_above and folder.is_relative_to(self.config.repository)

    def _add_rules(self, rules: Path, way: _Way) -> None:
        for folder, names in walk_folders(rules, with_assets=True):
            for path in (Path(folder, name) for name in sorted(names)):
                if path.suffix.lower() not in (".md", ".mdc", ".markdown"):
                    continue
                real = _real(path)
                if way.scope == "project" and real != path and self._is_outside(real):
                    self.linked_outside.append(path)
                elif path.suffix == ".md":
                    self._add(path, way._replace(is_rule=True))
                elif way.scope != "managed":
                    reason = "It never loads, as a rule's name must end in .md."
                    self._pass_over(path, way.reach, Hidden(reason, "Rename it."))

    def _add_agents_files(self, folder: Path, rivals: list[Path]) -> None:
        for path in (folder / name for name in AGENTS_NAMES):
            if not os.path.isfile(path) or self._is_another_checkouts(folder):
                continue
            if not (why_not := self._shadow_over(path, rivals)):
                self._add(path, _Way(Reach(folder)))
            elif folder.is_relative_to(self._root):  # one further up may be for other agents
                self._pass_over(path, Reach(folder), why_not)

    def _shadow_over(self, path: Path, rivals: list[Path]) -> Hidden | None:
        if self.config.mode == "claude-md":
            reason = f"It is left out, as {MODE_KEY} is claude-md."
        elif self.config.mode == "claude-md-and-agents-md":
            if _body(path) not in map(_body, rivals):
                return None
            reason = "It is left out, as a CLAUDE.md has the same text."
        elif rivals:
            nearest = max(rivals, key=lambda rival: rival.parent == path.parent)
            rival = Path(os.path.relpath(nearest, self._root)).as_posix()
            reason = f"It is shadowed: Claude Code reads no AGENTS.md, as there is a {rival}."
        else:
            return None
        return Hidden(reason, f"To load it, put the line @{path.name} in a CLAUDE.md beside it.")

    def _add_misspelled(self, names: Iterable[str]) -> None:
        """Add a claude.md, on a file system where that is not CLAUDE.md."""
        for name in sorted(names):
            if name.lower() == "claude.md" and not os.path.lexists(self._root / "CLAUDE.md"):
                why_not = Hidden("It never loads, as its name must be CLAUDE.md.", "Rename it.")
                self._pass_over(self._root / name, Reach(self._root), why_not)

    def _pass_over(self, path: Path, reach: Reach, why_not: Hidden) -> None:
        if os.path.isfile(path) and not self._is_excluded(path):
            self._passed_over.setdefault(_real(path), Source(path, reach, why_not))

    # One file, and what it imports

    def _add(self, path: Path, way: _Way) -> bool:
        """Add a file with its imports. Tell whether it brings any text that was not there yet."""
        if not os.path.isfile(path):
            if os.path.islink(path):
                self.dangling.append(path)
            return False
        if (real := _real(path)) in self.managed:
            return False
        if way.scope != "managed" and self._is_excluded(path):
            return False
        if (text := read_source(path)) is None:
            reason = "It is left out, as it is over 4 MiB or cannot be read."
            self._pass_over(path, way.reach, Hidden(reason, "Make it a smaller, readable file."))
            return False
        earlier, reach = self._loaded.get(real), self._reach(real, text, way)
        if way.scope == "managed":
            self.managed[real] = path
        elif earlier is None:
            self._loaded[real] = Source(path, reach)
        elif (wider := _either(earlier.reach, reach, real)) != earlier.reach:
            self._loaded[real] = earlier._replace(reach=wider)
        else:
            return False
        self._refuse_too_many()
        for link in self._imports(path, text, way):
            if earlier is None:
                self.links.append(link)
            if link.outcome == "followed":
                self._add(link.target, way._replace(hops=way.hops + 1))
        return earlier is None and bool(as_sent(text).text)

    def _reach(self, real: Path, text: str, way: _Way) -> Reach:
        """Give a file's reach. In a rule and in what that imports, the file's own `paths` count."""
        conditions = set(way.reach.conditions)
        if real.name not in _READ_BY_OTHERS:
            conditions.add(CLAUDE_ONLY)
        is_ignored = any(part in self._tree.ignored for part in (real, *real.parents))
        if is_ignored or not real.is_relative_to(self._root):
            conditions.add(PERSONAL)
        if way.is_rule and (paths := paths_of(text)):
            conditions.add(f"for {', '.join(paths)}")
        return Reach(way.reach.folder, frozenset(conditions))

    def _imports(self, path: Path, text: str, way: _Way) -> Iterator[Link]:
        folder = _real(path).parent
        for mention in imports_in(text):
            target = mention.target(folder)
            yield Link(path, mention, target, self._outcome(mention, target, way))

    def _outcome(self, mention: Import, target: Path, way: _Way) -> Outcome:
        if not (mention.is_read and os.path.isfile(target)):
            return "missing"
        real = _real(target)
        if way.hops >= MOST_HOPS:
            return "too deep"
        if way.scope == "project" and self._is_outside(real):
            return "outside"
        is_markdown = target.suffix.lower() == real.suffix.lower() == ".md"
        return (
            "followed" if is_markdown and not _CREDENTIALS_FILE.match(real.name) else "not tended"
        )

    def _is_outside(self, real: Path) -> bool:
        return not (real.is_relative_to(self._root) or self.config.allows_outside)

    def _is_excluded(self, path: Path) -> bool:
        is_excluded = any(globs.matches(glob, path) for glob in self.config.excludes)
        if is_excluded and path not in self.excluded:
            self.excluded.append(path)
        return is_excluded

    def _refuse_too_many(self) -> None:
        if len(self._loaded) > limits.MARKDOWN_FILES:
            raise MemtendError(
                "ERR_LIMIT",
                f"{self._root} has more than {limits.MARKDOWN_FILES:,} instruction files.",
                "Leave some out with claudeMdExcludes in Claude Code's settings.",
            )


def loads_by_name(path: Path, home: Path, root: Path) -> bool:
    """Tell whether a file at this path would be an instruction file without being imported."""
    if ".." in path.parts:
        return False
    if path == home / "CLAUDE.md" or (path.is_relative_to(home / "rules") and path.suffix == ".md"):
        return True
    for folder in path.parents:
        inner = path.relative_to(folder).as_posix()
        is_rule = inner.startswith(f"{RULES}/") and path.suffix == ".md"
        is_named = is_rule or inner in (*SHARED_NAMES, LOCAL_NAME, *AGENTS_NAMES)
        if is_named and (folder.is_relative_to(root) or root.is_relative_to(folder)):
            return True
    return False


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _body(path: Path) -> str:
    return as_sent(read_source(path) or "").text


def _either(one: Reach, other: Reach, path: Path) -> Reach:
    """Give a reach that promises no more than either, and that only what covers both covers."""
    if one.covers(other):
        return one
    if other.covers(one):
        return other
    folder = one.folder and other.folder and Path(os.path.commonpath([one.folder, other.folder]))
    return Reach(folder, one.conditions & other.conditions | {f"where {path.name} is imported"})
