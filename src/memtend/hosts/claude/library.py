"""Find Claude Code's skills, what names them, and its own count of their use."""

import json
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern
from memtend.core.text import readable
from memtend.hosts.claude.config import Config, read_record
from memtend.hosts.claude.places import record_file
from memtend.hosts.file_host import FileHost
from memtend.hosts.layered_library import LayeredLibrary, Root, counted_use, field_at
from memtend.hosts.library import Entry, Reader, RecordedUse, Use, UseKind
from memtend.hosts.loading import Reach
from memtend.hosts.settings import strings
from memtend.hosts.skills.folders import skill_folders, walk_folders

_RULE = lazy_pattern(r"Skill\(([^\s():*]+)(?:[ :]\*)?\)")
_CALLERS: Mapping[str, UseKind] = {"commands": "command", "agents": "agent"}
_BUILT_IN = """
claude-api code-review dataviz fewer-permission-prompts init keybindings-help loop
plugin-authoring run security-review simplify update-config workflow-authoring
"""


class ClaudeLibrary(LayeredLibrary):
    description_chars = 1536
    names_by_folder = True
    literal_fields = ("argument-hint",)
    running_fields = ("allowed-tools", "hooks", "context", "agent", "model", "user-invocable")
    describing_files = (".claude-plugin/plugin.json",)
    depth = 1
    finds_hidden_folders = True
    needs_description = False

    def __init__(self, host: FileHost, config: Config) -> None:
        super().__init__(host)
        self._files = [layer.path for layer in config.layers]
        self._settings = {
            one.path: one.values for one in reversed(config.layers) if not one.problem
        }

    def layers(self) -> Iterator[Root]:
        """The owner's skill wins over a project's of the same name."""
        return (Root(folder / "skills", reach) for folder, reach in self._config_folders.items())

    @cached_property
    def _config_folders(self) -> dict[Path, Reach]:
        host = self.host
        folders = {host.home: Reach()}
        for folder in (host.root, *host.tree.holding(".claude")):
            folders.setdefault(folder / ".claude", Reach(folder))
        return folders

    def reserved(self) -> Iterator[Path]:
        """The skills of a claude.ai account, and the plugins that lie among the owner's skills."""
        yield from (self.host.skills / name for name in ("synced", ".trash"))
        for root in self.roots():
            yield from (mark.parent / "skills" for mark in root.glob("*/.claude-plugin"))

    def other_names(self) -> Collection[str]:
        elsewhere = skill_folders([self.host.home / "plugins", *self.reserved()])
        callers = (path.stem for path, _, _ in self._callers())
        return {*_BUILT_IN.split(), *map(os.path.basename, elsewhere), *callers}

    def runs_inline_shell(self) -> bool:
        return True

    def condition_in(self, fields: Mapping[Any, Any]) -> str:
        said = ["paths"] if fields.get("paths") else []
        if fields.get("disable-model-invocation") in (True, "true"):
            said.append("disable-model-invocation")
        return " and ".join(said)

    def condition(self, entry: Entry) -> str:
        is_manual = self._override(entry) == "user-invocable-only"
        return "an entry in skillOverrides" if is_manual else super().condition(entry)

    def is_switched_off(self, entry: Entry) -> bool:
        return self._override(entry) == "off" or entry.folder_name in self._denied

    def _override(self, entry: Entry) -> object:
        said = (
            field_at(one, "skillOverrides", entry.folder_name) for one in self._settings.values()
        )
        return next(filter(None, said), None)

    @cached_property
    def _denied(self) -> set[str]:
        return {name for one in self._settings.values() for name in _named_by(_rules(one, "deny"))}

    # What names a skill

    def _callers(self) -> Iterator[tuple[Path, UseKind, Reach]]:
        """List the files of the commands and the subagents."""
        for config, reach in self._config_folders.items():
            for name, kind in _CALLERS.items():
                for folder, files in walk_folders(config / name, with_assets=True):
                    paths = (Path(folder, file) for file in sorted(files) if file.endswith(".md"))
                    yield from ((path, kind, reach) for path in paths if path.is_file())

    def uses(self, read: Reader) -> Iterator[Use | MemtendError]:
        from memtend.judge.skills.mentions import listed_under
        from memtend.text.front_matter import split_front_matter

        for path, kind, reach in self._callers():
            try:
                text = readable(read(path)) or ""
            except MemtendError as error:
                yield error
                continue
            head = split_front_matter(text.lstrip("\ufeff")).head
            listed = tuple(head[start:end] for start, end in listed_under("skills", head))
            yield Use(kind, self.host.name_for(path), listed, text, path, reach)
        for path, settings in self._settings.items():
            name, rules = self.host.name_for(path), _rules(settings, "allow", "ask", "deny")
            overrides = field_at(settings, "skillOverrides")
            named = (*_named_by(rules), *(overrides if isinstance(overrides, dict) else ()))
            paths = "\n".join(rule for rule in rules if "skills/" in rule)
            yield Use("setting", name, named, paths, needs_them=False)
            hooks = json.dumps(field_at(settings, "hooks"), indent=0, ensure_ascii=False)
            yield Use("setting", name, (), hooks)

    def side_files(self) -> list[Path]:
        return [
            *self._files,
            record_file(self.host.home),
            *(path for path, _, _ in self._callers()),
        ]

    # Use

    def recorded_use(self, entry: Entry) -> RecordedUse | None:
        """Claude Code counts by name, over all projects, and only what it loads as a skill."""
        record = field_at(self._counts, entry.name)
        return counted_use(field_at(record, "usageCount"), field_at(record, "lastUsedAt"))

    @cached_property
    def _counts(self) -> object:
        return field_at(read_record(self.host.home), "skillUsage")


def _rules(settings: object, *kinds: str) -> list[str]:
    return [rule for kind in kinds for rule in strings(field_at(settings, "permissions", kind))]


def _named_by(rules: Iterable[str]) -> list[str]:
    return [found[1] for found in map(_RULE.fullmatch, rules) if found]
