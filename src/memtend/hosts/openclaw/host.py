"""One OpenClaw workspace as a host. `home` is the workspace, and `--home` the state folder."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core.patterns import lazy_pattern
from memtend.core.text import utf16_length
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.file_host import FileHost
from memtend.hosts.host import Document, Host
from memtend.hosts.library import Library
from memtend.hosts.loading import Fault, Loading, Reach
from memtend.hosts.markdown_file import MarkdownFile
from memtend.hosts.openclaw import loading, stored
from memtend.hosts.openclaw.config import Agent, Config, read_config, usual_folder
from memtend.hosts.openclaw.loading import LOAD_ORDER
from memtend.hosts.openclaw.markers import WorkspaceFile, without_dreaming
from memtend.hosts.openclaw.placing import OpenClawPlacing
from memtend.hosts.openclaw.retired import RETIRED, RetiredFile, has_own_words
from memtend.hosts.openclaw.workspaces import find_workspace
from memtend.hosts.state import state_outside

if TYPE_CHECKING:
    from memtend.judge.finding import Finding
    from memtend.judge.passage import Statement

_NOT_FOR_SUBAGENTS = frozenset({"not for subagents"})
_CONDITIONS = {
    "AGENTS.md": frozenset[str](),
    "BOOTSTRAP.md": _NOT_FOR_SUBAGENTS | {"until it is set up"},
    "MEMORY.md": _NOT_FOR_SUBAGENTS | {"in private conversations"},
}
_PERSONAL_FILE = lazy_pattern(r"users/([A-Za-z0-9][A-Za-z0-9_-]{0,127})/USER\.md")
_DAILY_NOTE = lazy_pattern(r"memory/(?:.+/)?\d{4}-\d\d-\d\d(?:-[^/]+)?\.md")
_REPORTS = ("memory/dreaming/", "memory/.dreams/")
_DREAMING_CEILING = 10_000
_SWITCHED_OFF = Hidden(
    "OpenClaw loads no workspace file, as contextInjection is “never”.",
    "Take that setting out of openclaw.json.",
)
_SET_UP = Hidden(
    "It is for the first conversation, and this workspace is set up.",
    "Move what still matters to AGENTS.md, and delete it.",
)


@dataclass(frozen=True)
class OpenClaw(FileHost):
    config: Config

    agent = "openclaw"
    title = "OpenClaw"
    model_spec = "openclaw"

    @property
    def location(self) -> Path:
        return self.config.folder

    @property
    def owns_project(self) -> bool:
        return "SOUL.md" in self._listing or self.root in self.config.workspaces()

    @cached_property
    def state(self) -> Path:
        """A workspace has one history, however it was named."""
        return state_outside(self.agent, self.root)

    @cached_property
    def occupant(self) -> Agent:
        """The agent that works here."""
        return self.config.agent_for(self.root)

    def siblings(self) -> Mapping[str, Host]:
        agents = (agent for agent in self.config.agents() if agent.workspace.is_dir())
        found = {str(agent.id): _host(agent.workspace, self.config) for agent in agents}
        return found if self.occupant.id in found else {self.root.name: self, **found}

    @property
    def library(self) -> Library:
        from memtend.hosts.openclaw.library import OpenClawLibrary

        return OpenClawLibrary(self, self.config)

    # Documents and notes

    def find_documents(self) -> Iterable[Document]:
        personal = sorted(map(self.name_of, self.root.glob("users/*/USER.md")))
        names = [name for name in (*LOAD_ORDER, *RETIRED) if name in self._listing] + personal
        paths = (self.root / name for name in names if self.is_document(name))
        return (self._document(self.name_of(path)) for path in paths if os.path.isfile(path))

    def is_document(self, name: str) -> bool:
        return name in LOAD_ORDER or name in RETIRED or bool(_PERSONAL_FILE.fullmatch(name))

    def markdown_kind(self, name: str) -> type[MarkdownFile]:
        return RetiredFile if name in RETIRED else WorkspaceFile

    @cached_property
    def _listing(self) -> frozenset[str]:
        """The names in the workspace. OpenClaw minds their case, even where the disk does not."""
        with suppress(OSError):
            return frozenset(os.listdir(self.root))
        return frozenset()

    def _document(self, name: str) -> Document:
        conditions = _CONDITIONS.get(name, _NOT_FOR_SUBAGENTS)
        if person := _PERSONAL_FILE.fullmatch(name):
            conditions = frozenset({f"for {person[1]}"})
        cap = None if name in RETIRED else loading.cap_of(name, self.occupant)
        document = Document(name, self.root / name, "instructions", Reach(None, conditions), cap)
        if name.endswith("USER.md"):
            return document._replace(role="user")
        return document._replace(role="memory") if name == "MEMORY.md" else document

    @cached_property
    def placing(self) -> OpenClawPlacing:
        return OpenClawPlacing(self)

    @property
    def note_folders(self) -> tuple[str, ...]:
        return self.placing.folders

    def is_generated(self, name: str) -> bool:
        return name.startswith(_REPORTS)

    def is_own_rewrite(self, name: str, before: bytes, after: bytes) -> bool:
        """Dreaming rewrites its blocks in a daily note, while the day's own lines only grow."""
        if not _DAILY_NOTE.fullmatch(name):
            return False
        old, new = (without_dreaming(data.decode(errors="replace")) for data in (before, after))
        return " ".join(new.split()).startswith(" ".join(old.split()))

    def note_text(self, text: str) -> str:
        return without_dreaming(text)

    @property
    def env_file(self) -> Path:
        return self.config.folder / ".env"

    def stored_settings(self) -> Iterable[tuple[str, str]]:
        return stored.credentials(self.config)

    # What the agent sees

    def loading(self, name: str, contents: Contents) -> Loading:
        if isinstance(contents, RetiredFile):
            return Loading(why_not=RETIRED[name] if has_own_words(contents) else None)
        if contents.misreadings or not isinstance(contents, WorkspaceFile):
            return Loading()
        if why_not := self._why_not(name, contents):
            return Loading(why_not=why_not)
        texts = dict(self._texts())
        if name not in LOAD_ORDER:
            room = loading.share_of("MEMORY.md", texts, self.occupant).room
            return loading.load_personal(contents, room, self.occupant)
        share = loading.share_of(name, texts | {name: contents.stored}, self.occupant)
        return loading.load(name, contents, share, self.occupant)

    def _why_not(self, name: str, file: WorkspaceFile) -> Hidden | None:
        if not self.occupant.loads_files:
            return _SWITCHED_OFF
        if name == "BOOTSTRAP.md" and self._is_set_up:
            return _SET_UP
        return loading.why_unread(self.root / name, file)

    def _texts(self) -> Iterator[tuple[str, str | None]]:
        """Read the files that share the total, in their order."""
        for name in LOAD_ORDER:
            if name != "BOOTSTRAP.md" or not self._is_set_up:
                file = self.read(name) if name in self.documents else None
                yield name, file.stored if isinstance(file, MarkdownFile) else None

    @cached_property
    def _is_set_up(self) -> bool:
        """Whether BOOTSTRAP.md is done with. OpenClaw records that once the file has gone."""
        is_gone = "BOOTSTRAP.md" not in self._listing and not self.config.skips_setup
        return is_gone or stored.is_set_up(self.location, self.root)

    def faults(self) -> Iterable[Fault]:
        """Find a MEMORY.md or USER.md that is spelled in another case."""
        spelled = {name.lower(): name for name in ("MEMORY.md", "USER.md")}
        for name in sorted(self._listing):
            if (meant := spelled.get(name.lower(), name)) != name:
                reason = f"OpenClaw does not load it. It looks for {meant}, spelled just so."
                yield Fault(name, 0, "unloaded", reason)

    def promoted_debris(self, entry: "Statement", today: date) -> "Finding | None":
        from memtend.hosts.openclaw.debris import find_debris

        return find_debris(entry, today)

    def setup_warnings(self, skill_names: Collection[str]) -> Iterable[str]:
        file = self.read("MEMORY.md") if "MEMORY.md" in self.documents else None
        if file and "promoted" in map(file.standing, range(len(file.entries))):
            ceiling = min(_DREAMING_CEILING, self.occupant.file_cap)
            if utf16_length(file.text) > ceiling:
                yield (
                    f"MEMORY.md is over {ceiling:,} characters, so dreaming drops its oldest "
                    "promoted sections, or promotes nothing more. To make room: memtend trim"
                )


def _host(workspace: Path, config: Config) -> OpenClaw:
    return OpenClaw(workspace, workspace, config)


def usual_home() -> Path:
    return usual_folder()


def known_projects(home: Path) -> list[Path]:
    """List the workspaces of a state folder's agents, the default one first."""
    return read_config(home).workspaces()


def locate(home: Path | None, may_be_empty: bool, project: Path | None) -> Host:
    return _host(*find_workspace(home, project, may_be_empty))
