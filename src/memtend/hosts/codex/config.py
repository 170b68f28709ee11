"""Read Codex's config.toml: the user's, with those of a trusted project laid over it."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.settings import strings

FILE = "config.toml"
OVERRIDE = "AGENTS.override.md"
USUAL_NAMES = (OVERRIDE, "AGENTS.md")
BUDGET_KEY = "project_doc_max_bytes"
_DEFAULT_BUDGET = 32 * 1024
_FALLBACKS, _MARKERS = "project_doc_fallback_filenames", "project_root_markers"
_TYPES = {BUDGET_KEY: (int, "a number"), _FALLBACKS: (list, "a list"), _MARKERS: (list, "a list")}


class Config(NamedTuple):
    """The settings that decide what loads. A file that Codex would refuse sets nothing."""

    layers: tuple[Mapping[str, Any], ...] = ()
    """The last one wins."""
    errors: tuple[MemtendError, ...] = ()
    """Why a file could not be read."""

    def with_file(self, path: Path) -> "Config":
        try:
            return self._replace(layers=(*self.layers, _read_toml(path)))
        except MemtendError as error:
            return self._replace(errors=(*self.errors, error))

    def get(self, *keys: str) -> object:
        for layer in reversed(self.layers):
            value: object = layer
            for key in keys:
                value = value.get(key) if isinstance(value, Mapping) else None
            if value is not None:
                return value
        return None

    @property
    def budget(self) -> int:
        """The bytes that a project's instruction files have between them."""
        value = self.get(BUDGET_KEY)
        return value if isinstance(value, int) and value >= 0 else _DEFAULT_BUDGET

    @property
    def file_names(self) -> tuple[str, ...]:
        """The names that Codex tries in each folder of a project, in order."""
        fallbacks = strings(self.get(_FALLBACKS))
        plain = (name for name in fallbacks if os.path.basename(name) == name)
        return tuple(dict.fromkeys((*USUAL_NAMES, *plain)))

    @property
    def memory_folder(self) -> str:
        return "memories_v2" if self.get("memories", "version") == "v2" else "memories"

    @property
    def memory_switch(self) -> str | None:
        """The key that keeps memories from loading, if one does."""
        is_on = self.get("features", "memories")
        if is_on is None:
            is_on = self.get("features", "memory_tool")
        if is_on is not True:
            return "features.memories"
        return "memories.use_memories" if self.get("memories", "use_memories") is False else None

    @property
    def projects(self) -> list[Path]:
        """The folders in which the user has said whether Codex may trust them."""
        table = self.get("projects")
        return list(map(Path, table)) if isinstance(table, Mapping) else []

    @property
    def root_markers(self) -> list[str]:
        markers = self.get(_MARKERS)
        return strings(markers) if isinstance(markers, list) else [".git"]

    def is_root(self, folder: Path) -> bool:
        return any(os.path.exists(folder / name) for name in self.root_markers)

    def trust_in(self, *folders: Path) -> object:
        """Give the trust level of the first of these folders that has one."""
        levels = (self.get("projects", str(folder), "trust_level") for folder in folders)
        return next(filter(None, levels), None)


def read_config(home: Path) -> Config:
    return Config().with_file(home / FILE)


def stored_settings(home: Path, config: Config) -> Iterator[tuple[str, str]]:
    """Yield each text in config.toml and auth.json with its key. Some are credentials."""
    import json

    trees: list[object] = [*config.layers]
    with suppress(MemtendError, ValueError, RecursionError):
        trees.append(json.loads(read_text(home / "auth.json", limits.CONFIG_BYTES) or "{}"))
    waiting = [("", tree) for tree in trees]
    while waiting:
        key, value = waiting.pop()
        if isinstance(value, Mapping):
            waiting += value.items()
        elif isinstance(value, list):
            waiting += ((key, item) for item in value)
        elif isinstance(value, str) and not key.endswith(("env_key", "_env_var")):
            yield key.replace("-", "_"), value


def _read_toml(path: Path) -> Mapping[str, Any]:
    if not (text := read_text(path, limits.CONFIG_BYTES)):
        return {}
    import tomllib

    try:
        values = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        problem = f"{path} is not valid TOML: {error}."
        raise MemtendError("ERR_CONFIG", problem, "Correct it.") from error
    for key, (kind, wanted) in _TYPES.items():
        if key in values and type(values[key]) is not kind:
            raise MemtendError("ERR_CONFIG", f"{key} in {path} must be {wanted}.", "Correct it.")
    return values
