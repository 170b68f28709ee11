"""A Hermes profile as a host. What only some commands need is imported when they ask for it."""

import re
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.hermes import conversations
from memtend.hosts.hermes.config import Config, read_config_or_defaults
from memtend.hosts.hermes.memory_file import MemoryFile, parse_memory
from memtend.hosts.hermes.staging import Pending
from memtend.hosts.host import Document, Host
from memtend.hosts.library import Library
from memtend.hosts.staged import SUBSYSTEMS

if TYPE_CHECKING:
    from memtend.models.chat import Model
    from memtend.models.redacting import Redact
    from memtend.models.spec import Endpoint

PROFILE_NAME = re.compile(r"[a-z0-9][a-z0-9_-]{0,63}")


class Hermes(Host):
    agent = "hermes"
    keeps_layout = False
    enforces_ceilings = True

    @property
    def state(self) -> Path:
        return self.home / "memtend"

    @cached_property
    def documents(self) -> Mapping[str, Document]:
        return {
            "MEMORY": Document("MEMORY", self.home / "memories/MEMORY.md"),
            "USER": Document("USER", self.home / "memories/USER.md", "user"),
        }

    def parse(self, name: str, data: bytes | None) -> MemoryFile:
        return parse_memory(data, self.documents[name].path)

    @property
    def note_folders(self) -> tuple[str, ...]:
        return ("notes", "topics", "memory", "memories")

    @property
    def instruction_files(self) -> tuple[str, ...]:
        return (
            *("SOUL.md", "AGENTS.md", "HERMES.md", ".hermes.md", "CLAUDE.md", ".cursorrules"),
            *("IDENTITY.md", "TOOLS.md"),
        )

    @property
    def env_file(self) -> Path:
        return self.home / ".env"

    def locks(self) -> list[Path]:
        locks = [document.path.with_suffix(".md.lock") for document in self.documents.values()]
        return [*locks, self.skills / ".usage.json.lock"] if self.skills.is_dir() else locks

    def siblings(self) -> Mapping[str, Host]:
        home = self.home
        is_named = home.parent.name == "profiles" and PROFILE_NAME.fullmatch(home.name)
        root = home.parent.parent if is_named and home.name != "default" else home
        named = (path for path in sorted(root.glob("profiles/*/")) if path.name != "default")
        found = {path.name: Hermes(path) for path in named if PROFILE_NAME.fullmatch(path.name)}
        has_default = root == home or any((root / n).exists() for n in ("config.yaml", "memories"))
        return {"default": Hermes(root), **found} if has_default else found

    def agent_path(self, name: str) -> str:
        """Spell a stored path briefly, so that the agent can open it from any folder."""
        path = self.home / name
        if path.is_relative_to(Path.home()):
            return f"~/{path.relative_to(Path.home()).as_posix()}"
        return name if Path(name).is_absolute() else f"$HERMES_HOME/{name}"

    def settings(self) -> Config:
        return read_config_or_defaults(self)

    def setup_warnings(self, skill_names: Collection[str]) -> Iterable[str]:
        from memtend.hosts.hermes.idle_settings import idle_settings

        if not (config := self.settings()).error:
            yield from map(" ".join, idle_settings(config, skill_names))
            yield from (str(config.gate_warning(s)) for s in SUBSYSTEMS if config.is_misread(s))

    def why_hidden(self, text: str) -> Hidden | None:
        from memtend.hosts.hermes.memory_scan import find_block

        return find_block(self, text)

    def hidden_entries(self, name: str, contents: Contents) -> Mapping[str, Hidden]:
        from memtend.hosts.hermes.memory_scan import blocked_entries

        return blocked_entries(self, name, contents)

    @property
    def library(self) -> Library:
        from memtend.hosts.hermes.library import HermesLibrary

        return HermesLibrary(self)

    @cached_property
    def staging(self) -> Pending:
        return Pending(self.home)

    def sessions_with(self, phrase: str) -> list[str]:
        return conversations.sessions_with(self, phrase)

    def last_message_at(self, until: datetime) -> datetime | None:
        return conversations.last_message_at(self, until)

    def endpoint(self) -> "Endpoint":
        from memtend.hosts.hermes.agent_model import agent_endpoint

        return agent_endpoint(self)

    def own_model(self, redact: "Redact") -> "Model | None":
        from memtend.hosts.hermes.hermes_python import find_hermes
        from memtend.models.hermes import HermesModel

        hermes = find_hermes(self)
        return HermesModel(hermes.python, hermes.source, self.home, redact) if hermes else None
