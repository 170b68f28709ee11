"""A Hermes profile as a host."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from memtend.hosts.hermes.memory_file import STORES, MemoryFile, parse_memory
from memtend.hosts.host import Document, Host


class Hermes(Host):
    agent = "hermes"

    @property
    def state(self) -> Path:
        return self.home / "memtend"

    @cached_property
    def documents(self) -> Mapping[str, Document]:
        return {name: Document(name, self.home / "memories" / f"{name}.md") for name in STORES}

    def parse(self, name: str, data: bytes | None) -> MemoryFile:
        return parse_memory(data, self.documents[name].path)

    def agent_path(self, name: str) -> str:
        if Path(name).is_absolute() or self.home.is_relative_to(Path.home()):
            return super().agent_path(name)
        return f"$HERMES_HOME/{name}"
