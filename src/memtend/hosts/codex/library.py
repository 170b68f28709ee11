"""Find Codex's skills. It keeps no count of their use."""

import codecs
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.text import readable
from memtend.hosts.codex.config import FILE, Config
from memtend.hosts.file_host import FileHost
from memtend.hosts.layered_library import LayeredLibrary, Root, field_at
from memtend.hosts.library import Entry, Reader, Use
from memtend.hosts.loading import Reach
from memtend.hosts.skills.folders import skill_folders

_PROJECT_FOLDERS = (".codex", ".agents")
_INTERFACE = "agents/openai.yaml"
_LONGEST_NAME = 64
_BUILT_IN = ("imagegen", "openai-docs", "skill-creator", "skill-installer")
"""Codex writes these into skills/.system when it first runs."""


class CodexLibrary(LayeredLibrary):
    description_chars = 1024
    literal_fields = ("argument-hint",)
    describing_files = (_INTERFACE,)
    depth = 6
    finds_inner_skills = True
    shadows = False

    def __init__(self, host: FileHost, config: Config) -> None:
        super().__init__(host)
        self._config, self._system = config, host.skills / ".system"

    def layers(self) -> Iterator[Root]:
        host = self.host
        for folder in dict.fromkeys([host.root, *host.tree.holding(*_PROJECT_FOLDERS)]):
            yield from (Root(folder / name / "skills", Reach(folder)) for name in _PROJECT_FOLDERS)
        yield Root(host.skills)
        yield Root(Path.home() / ".agents" / "skills")
        yield Root(self._system, is_bundled=True)

    def reserved(self) -> Iterable[Path]:
        return [self._system]

    def other_names(self) -> Collection[str]:
        home = self.host.home
        elsewhere = skill_folders([home / "plugins", home / self._config.memory_folder / "skills"])
        return {*_BUILT_IN, *map(os.path.basename, elsewhere)}

    def why_dropped(self, entry: Entry) -> str | None:
        if entry.path.is_symlink():
            return "Codex skips it, as its SKILL.md is a link. Link the whole folder instead."
        with suppress(OSError), entry.path.open("rb") as file:
            if file.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8:
                return "Codex skips it, as it begins with a byte-order mark. Save it without one."
        if len(entry.headers[0].key) > _LONGEST_NAME:
            return f"Codex skips it, as its name is over {_LONGEST_NAME} characters."
        return super().why_dropped(entry)

    def key_in(self, fields: Mapping[Any, Any]) -> str:
        return name if isinstance(name := fields.get("name"), str) else ""

    def condition(self, entry: Entry) -> str:
        from memtend.text.yaml_text import YamlError, load_yaml

        with suppress(MemtendError, YamlError):
            text = read_text(Path(entry.folder, _INTERFACE), limits.CONFIG_BYTES)
            if text and field_at(load_yaml(text), "policy", "allow_implicit_invocation") is False:
                return "allow_implicit_invocation: false"
        return ""

    def is_switched_off(self, entry: Entry) -> bool:
        if not self._rules:
            return False
        names = entry.headers[0].name, os.path.realpath(entry.path)
        return not next((is_on for meant, is_on in reversed(self._rules) if meant in names), True)

    @cached_property
    def _rules(self) -> list[tuple[str, bool]]:
        """The name or real path in each [[skills.config]], and whether that is on."""
        rules, tables = [], self._config.get("skills", "config")
        for table in tables if isinstance(tables, list) else ():
            path, name = field_at(table, "path"), field_at(table, "name")
            if isinstance(path, str) and path.isprintable():
                name = os.path.realpath(self.host.home / os.path.expanduser(path))
            if isinstance(name, str):
                rules.append((name, field_at(table, "enabled") is not False))
        return rules

    def uses(self, read: Reader) -> Iterator[Use | MemtendError]:
        yield from self._config.errors
        for path in (path for path in self.side_files() if path.name != FILE):
            try:
                yield Use("setting", self.host.name_for(path), (), readable(read(path)) or "")
            except MemtendError as error:
                yield error
        said = (self._config.get(key) for key in ("developer_instructions", "instructions"))
        yield Use("setting", FILE, (), "\n".join(text for text in said if isinstance(text, str)))

    def side_files(self) -> list[Path]:
        folders = dict.fromkeys([self.host.home, self.host.root / ".codex"])
        return [folder / name for folder in folders for name in (FILE, "hooks.json")]
