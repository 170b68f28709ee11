"""Codex's files for one project: every AGENTS file, and the memories that it generates."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern
from memtend.core.wording import listed
from memtend.hosts.checkout import tracked
from memtend.hosts.codex import cuts
from memtend.hosts.codex.config import (
    BUDGET_KEY,
    FILE,
    OVERRIDE,
    USUAL_NAMES,
    Config,
    read_config,
    stored_settings,
)
from memtend.hosts.codex.placing import CodexPlacing
from memtend.hosts.codex.project import Project, project_root
from memtend.hosts.codex.requests import NOTES, OUR_NOTES, AdHocNotes
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.file_host import FileHost, folder_of
from memtend.hosts.host import Document, Host
from memtend.hosts.library import Library
from memtend.hosts.loading import PERSONAL, Fault, Gauge, Loading, Reach
from memtend.hosts.markdown_file import Block, MarkdownFile
from memtend.hosts.project_tree import Tree, read_tree

SUMMARY = "memory_summary.md"
_VERSION_LINE = "v1"
_RAW_MATERIAL = ("raw_memories.md", "phase2_workspace_diff.md", "rollout_summaries/")
_IMPORT = lazy_pattern(r"@([\w./~-]+\.md)")
_FOR_ONE_PERSON = frozenset({PERSONAL})
# No other file may rely on the summary, as its next version may say something else.
_UNTIL_REGENERATED = _FOR_ONE_PERSON | {"until it is regenerated"}


class _Summary(MarkdownFile):
    """The memory summary. The line that names its version is no entry."""

    @staticmethod
    def cut(text: str) -> Iterator[Block]:
        for block in MarkdownFile.cut(text):
            yield block._replace(entry="") if block.entry == _VERSION_LINE else block


@dataclass(frozen=True)
class Codex(FileHost):
    agent = "codex"
    title = "Codex"

    @cached_property
    def _project(self) -> Project:
        return Project(self.root, read_config(self.home))

    @cached_property
    def config(self) -> Config:
        """Codex's settings for a conversation in the project's root."""
        return self._project.config_at(self.root)

    @cached_property
    def _memories(self) -> Path:
        return self.home / self.config.memory_folder

    # Which files there are

    @cached_property
    def tree(self) -> Tree:
        return read_tree(self.root, self._project.user.root_markers)

    def find_documents(self) -> Iterable[Document]:
        in_home = [self.home / name for name in USUAL_NAMES if os.path.isfile(self.home / name)]
        in_project = self._project.instruction_files(self.tree)
        paths = [*in_home, *(path for path in in_project if path.parent != self.home)]
        # A file with two names goes by the first one under which it loads.
        names: dict[str, Path] = {}
        for path in sorted(paths, key=lambda path: bool(self._shadow_over(path))):
            names.setdefault(os.path.realpath(path), path)
        chosen = set(names.values())
        yield from (self._instructions(path) for path in paths if path in chosen)
        if os.path.isfile(summary := self._memories / SUMMARY):
            reach = Reach(conditions=_UNTIL_REGENERATED)
            yield Document(SUMMARY, summary, "memory", reach, cuts.SUMMARY_BYTES)

    def _instructions(self, path: Path) -> Document:
        name, folder = self.name_for(path), path.parent
        if folder == self.home:
            return Document(name, path, "instructions", Reach(conditions=_FOR_ONE_PERSON))
        is_personal = path.name == OVERRIDE and not tracked([path])
        reach = Reach(folder, _FOR_ONE_PERSON if is_personal else frozenset())
        budget = self._project.config_at(folder).budget
        left = budget - sum(self._sizes_above(folder, budget).values())
        return Document(name, path, "instructions", reach, left if left > 0 else budget)

    def is_document(self, name: str) -> bool:
        path = self.home / name
        if path.parent == self.home:
            return path.name in USUAL_NAMES
        if path.name in self._project.file_names and self._project.holds(path.parent):
            # A folder that has gone is not in the tree, but its file was a document.
            return path.parent in self.tree.folders or not path.parent.exists()
        return path == self._memories / SUMMARY

    def name_for(self, path: Path) -> str:
        if path == self._memories / SUMMARY:
            return SUMMARY
        if path.is_relative_to(self._memories):
            return self.name_of(path)
        return f"global/{path.name}" if path.parent == self.home else super().name_for(path)

    def markdown_kind(self, name: str) -> type[MarkdownFile]:
        return _Summary if name == SUMMARY else MarkdownFile

    @property
    def note_folders(self) -> tuple[str, ...]:
        """The first takes parked text: one person's, and out of the consolidation's way."""
        folders = (self.name_of(self.placing.personal_folder), *self.placing.folders)
        return (*dict.fromkeys(folders), self.config.memory_folder)

    def is_generated(self, name: str) -> bool:
        inner = name.removeprefix(f"{self.config.memory_folder}/")
        is_guide = inner.startswith("extensions/") and inner.endswith("/instructions.md")
        is_request = Path(inner).match(f"{NOTES}/{OUR_NOTES}")
        return is_guide or is_request or inner.startswith(_RAW_MATERIAL)

    # What else Codex has

    @property
    def library(self) -> Library:
        from memtend.hosts.codex.library import CodexLibrary

        return CodexLibrary(self, self.config)

    @cached_property
    def placing(self) -> CodexPlacing:
        return CodexPlacing(self)

    @property
    def requests(self) -> AdHocNotes:
        return AdHocNotes(self._memories)

    @property
    def hooks_file(self) -> Path:
        return self.home / "hooks.json"

    @property
    def env_file(self) -> Path:
        return self.home / ".env"

    def stored_settings(self) -> Iterable[tuple[str, str]]:
        return stored_settings(self.home, self.config)

    # What Codex loads

    def loading(self, name: str, contents: Contents) -> Loading:
        path = self._path(name)
        data = cuts.bytes_of(contents, path)
        if name == SUMMARY:
            return self._summary_loading(contents, data)
        if why_not := self._shadow_over(path) or cuts.garbled(data):
            return Loading(why_not=why_not)
        if path.parent == self.home:
            return Loading(shown=tuple(filter(None, [cuts.trimmed(data)])))
        return self._project_loading(path, contents, data)

    def _summary_loading(self, contents: Contents, data: bytes) -> Loading:
        if switch := self.config.memory_switch:
            reason = "It is left out, as Codex's memories are switched off."
            return Loading(why_not=Hidden(reason, f"Set {switch} = true in {self.home / FILE}."))
        return cuts.cut_in_middle(contents, data)

    def _project_loading(self, path: Path, contents: Contents, data: bytes) -> Loading:
        folder = path.parent
        if self._project.trust_at(folder) == "untrusted":
            reason = "It is left out, as the project is marked as untrusted."
            return Loading(why_not=Hidden(reason, f"Change trust_level in {self.home / FILE}."))
        budget = self._project.config_at(folder).budget
        above = self._sizes_above(folder, budget)
        taken, names = sum(above.values()), [*map(self.name_for, above), self.name_for(path)]
        gauge = Gauge(taken + len(data), budget, "bytes", tuple(names) if above else ())
        if taken < budget or not cuts.trimmed(data):
            return cuts.cut_at_end(contents, data, max(0, budget - taken), gauge)
        if not budget:
            return Loading(why_not=Hidden(f"It is left out, as {BUDGET_KEY} is 0.", "Raise that."))
        reason = f"It gets nothing of the {budget:,} bytes that it shares with the files above it."
        mend = f"Shorten {listed(names[:-1], 3)}, or raise {BUDGET_KEY}."
        return Loading((gauge,), why_not=Hidden(reason, mend))

    def _sizes_above(self, folder: Path, budget: int) -> dict[Path, int]:
        """Give the size of each file that shares the budget on the way down to a folder."""
        sizes: dict[Path, int] = {}
        for path in self._project.chain(folder):
            left = budget - sum(sizes.values())
            head = cuts.read_head(path, left if left > 0 else budget)
            if path.parent != folder and cuts.trimmed(head):  # a blank file costs nothing
                sizes[path] = path.stat().st_size
        return sizes

    def _shadow_over(self, path: Path) -> Hidden | None:
        """Say which file of the same folder Codex reads in the place of this one, if any."""
        is_global = path.parent == self.home
        names = USUAL_NAMES if is_global else self._project.file_names
        for rival in (path.with_name(name) for name in names[: names.index(path.name)]):
            if not os.path.isfile(rival):
                continue
            if cuts.trimmed(cuts.read_head(rival, limits.MEMORY_FILE_BYTES)):
                reason = f"It is shadowed: Codex reads {self.name_for(rival)} in its place."
                return Hidden(reason, "Merge the two, or remove one.")
            if not is_global:
                reason = f"It is shadowed by {self.name_for(rival)}, although that is empty."
                return Hidden(reason, "Delete the empty file.")
        return None

    def faults(self) -> Iterator[Fault]:
        for name, document in self.documents.items():
            contents = self.read(name)
            if name == SUMMARY:
                if contents.entries and contents.data.splitlines()[0] != _VERSION_LINE.encode():
                    reason = "Its first line is not v1, so Codex will discard it and start anew."
                    yield Fault(name, 0, "unloaded", reason)
                continue
            for number, text in enumerate(contents.entries, 1):
                found = _IMPORT.fullmatch(text.partition("\n")[0])
                if found and self._is_left_out(document.path.parent / os.path.expanduser(found[1])):
                    reason = f"Codex has no imports, so it sends this line and not {found[1]}."
                    yield Fault(name, number, "unloaded", reason)

    def _is_left_out(self, path: Path) -> bool:
        """Tell whether a file exists and is none of the documents."""
        others = (document.path for document in self.documents.values())
        return os.path.isfile(path) and not any(map(path.samefile, others))

    def setup_warnings(self, skill_names: Collection[str]) -> Iterator[str]:
        for error in self.config.errors:
            yield f"{error.message} Codex's default settings are assumed in its place."
        if self._project.user.is_root(self.root) and not self.tree.is_whole:
            yield f"Only the top {len(self.tree.folders):,} folders were searched for AGENTS files."


def usual_home() -> Path:
    named = os.environ.get("CODEX_HOME") or "~/.codex"
    return Path(os.path.realpath(os.path.expanduser(named)))


def known_projects(home: Path) -> list[Path]:
    """List the folders that config.toml gives a trust level, and that still exist."""
    return sorted(filter(os.path.isdir, read_config(home).projects))


def locate(home: Path | None, may_be_empty: bool, project: Path | None) -> Host:
    """Find the project's root as Codex does. One that was emptied still opens, to be put back."""
    folder = folder_of(project, "project", "--project")
    own = folder_of(home, "folder", "--home") if home else usual_home()
    host = Codex(own, project_root(folder, read_config(own)))
    if not (may_be_empty or own.is_dir() or host.state.is_dir() or host.documents):
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"There is no AGENTS.md in {host.root}, and no folder {own}.",
            "Name the project with --project, or Codex's folder with --home.",
        )
    return host
