"""Read the settings that decide what Claude Code loads for a project. Standard library only."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.claude.places import managed_folder, record_file, repository_of, slug

MODE_KEY = "instructionFiles"
_MODE_PLUGINS = ("agents-md@builtin", "cc-plugin-agents-md@builtin")
_MEMORY_OFF = "CLAUDE_CODE_DISABLE_AUTO_MEMORY"
_YES, _NO = ("1", "true", "yes", "on"), ("0", "false", "no", "off")
_TYPES = {
    "autoMemoryDirectory": str,
    "autoMemoryEnabled": bool,
    "claudeMdExcludes": list,
    "env": dict,
}


class Layer(NamedTuple):
    path: Path
    values: Mapping[str, Any]
    problem: str | None = None
    """Why Claude Code passes over the whole file."""


class Config:
    """The settings of a conversation that starts in `folder`."""

    def __init__(self, home: Path, folder: Path) -> None:
        self._home, self._folder = home, folder
        self.repository = repository_of(folder)
        managed = managed_folder()
        self._of_project = [
            folder / ".claude/settings.json",
            folder / ".claude/settings.local.json",
            self.repository / ".claude/settings.local.json",
        ]
        paths = [
            home / "settings.json",
            *self._of_project,
            managed / "managed-settings.json",
            *sorted(managed.glob("managed-settings.d/*.json")),
        ]
        self.layers = [_read_layer(path) for path in dict.fromkeys(paths)]
        """Each overrides those before it."""

    def _found(self, *keys: str) -> Iterator[tuple[Any, Path]]:
        """Give each value of a nested key with its file, the one that counts first."""
        for layer in reversed(self.layers):
            if not layer.problem and (value := _at(layer.values, *keys)) is not None:
                yield value, layer.path

    def variable(self, name: str) -> str:
        value, _ = next(self._found("env", name), (os.environ.get(name, ""), None))
        return str(value).strip()

    def is_set(self, variable: str) -> bool:
        return self.variable(variable).lower() in _YES

    @cached_property
    def memory_folder(self) -> Path:
        named, _ = next(self._found("autoMemoryDirectory"), ("", None))
        chosen = Path(os.path.normpath(os.path.expanduser(named)))
        is_too_wide = Path.home().is_relative_to(chosen)
        if chosen.is_absolute() and not is_too_wide and named.isprintable():
            return chosen
        name = os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")
        if not (os.environ.get("CLAUDE_CONFIG_DIR") and re.fullmatch(r"[\w-]+", name, re.ASCII)):
            name = slug(self.repository)
        return self._home / "projects" / name / "memory"

    @property
    def memory_switch(self) -> str | None:
        """The setting that has turned auto-memory off, if one has."""
        if self.is_set(_MEMORY_OFF):
            return _MEMORY_OFF
        is_enabled, path = next(self._found("autoMemoryEnabled"), (True, None))
        if is_enabled or self.variable(_MEMORY_OFF).lower() in _NO:
            return None
        return f"autoMemoryEnabled in {path}"

    @cached_property
    def excludes(self) -> list[str]:
        return [str(glob) for globs, _ in self._found("claudeMdExcludes") for glob in globs]

    @cached_property
    def mode(self) -> str:
        """Which of CLAUDE.md and AGENTS.md load. A project's own settings have no say."""
        for plugin in _MODE_PLUGINS:
            for mode, path in self._found("pluginConfigs", plugin, "options", MODE_KEY):
                if path == self._home / "settings.json" or path not in self._of_project:
                    return str(mode)
        return "claude-md-or-agents-md"

    @cached_property
    def allows_outside(self) -> bool | None:
        """The owner's answer on loading files from outside the project. None if never asked."""
        answers = _at(read_record(self._home), "projects", self.repository.as_posix())
        if _at(answers, "hasClaudeMdExternalIncludesApproved"):
            return True
        return False if _at(answers, "hasClaudeMdExternalIncludesWarningShown") else None

    def stored_variables(self) -> Iterator[tuple[str, str]]:
        """Give what any layer's `env` holds, even a layer that is passed over."""
        for variables in (layer.values.get("env") for layer in self.layers):
            if isinstance(variables, dict):
                yield from ((name, str(value)) for name, value in variables.items())


def read_record(home: Path) -> Any:
    """Read .claude.json. Claude Code rewrites it all the time, so damage is not reported."""
    with suppress(MemtendError, ValueError, RecursionError):
        return json.loads(read_text(record_file(home), limits.STATE_FILE_BYTES) or "{}")
    return {}


def _at(tree: Any, *keys: str) -> Any:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree


def _read_layer(path: Path) -> Layer:
    try:
        text = read_text(path, limits.CONFIG_BYTES) if os.path.lexists(path) else None
        values = json.loads((text or "").strip() or "{}")
    except MemtendError as error:
        return Layer(path, {}, error.message)
    except json.JSONDecodeError as error:
        return Layer(path, {}, f"{path} is not valid JSON (line {error.lineno}).")
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        return Layer(path, {}, f"{path} does not hold a JSON object.")
    for key, kind in _TYPES.items():
        if key in values and not isinstance(values[key], kind):
            return Layer(path, values, f"In {path}, {key} has a value of the wrong type.")
    return Layer(path, values)
