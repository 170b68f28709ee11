"""The profile's config.yaml, read as the installed Hermes reads it: YAML 1.1 with ${VARIABLES}.

Where it is not known which Hermes that is, the file is read as leniently as either would.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from memtend.core import limits
from memtend.core.command_line import split_command
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.hosts.hermes.generation import (
    GENERATIONS,
    NEWER,
    OLDER,
    Generation,
    possible_generations,
)
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env
from memtend.text.yaml_text import load_yaml, written_fields

DEFAULT_CEILINGS: Mapping[str, int] = {"MEMORY": 2200, "USER": 1375}
CEILING_KEYS: Mapping[str, str] = {
    "MEMORY": "memory.memory_char_limit",
    "USER": "memory.user_char_limit",
}
ENABLED_KEYS: Mapping[str, str] = {
    "MEMORY": "memory.memory_enabled",
    "USER": "memory.user_profile_enabled",
}
VARIABLE_ADVICE = "Write a variable there as ${NAME}, without env:, and set it in .env."
TRUE_TO_HERMES = {"1", "true", "yes", "on"}
_NEVER_DISABLED = {"hermes-agent"}
_VARIABLE = re.compile(r"\$\{\s*(?:env:\s*)?([^}\s]+)\s*\}")
_OLDER_VARIABLE = re.compile(r"\$\{([^}]+)\}")
_SHELL_VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|(\w+))", re.ASCII)


@dataclass(frozen=True)
class Config:
    host: Host
    values: Mapping[str, object] = field(default_factory=dict)
    error: MemtendError | None = None
    """Why the file could not be read."""
    text: str = field(default="", repr=False)
    generation: Generation | None = None
    """Whose reading this is, if it is that of only one."""

    @cached_property
    def generations(self) -> tuple[Generation, ...]:
        """Those that may be installed."""
        return (self.generation,) if self.generation else possible_generations(self.host)

    def as_read_by(self, generation: Generation) -> "Config":
        return self._readings[generation]

    @cached_property
    def _readings(self) -> "dict[Generation, Config]":
        readings = {g: replace(self, generation=g) for g in GENERATIONS}
        path = config_path(self.host)
        if problem := repeat_problem(self.text):
            message = f"{path} {problem}, so Hermes refuses the whole file."
            error = MemtendError("ERR_CONFIG", message, "Merge the two.")
            readings[NEWER] = Config(self.host, error=error, generation=NEWER)
        elif any(field.is_letter for field in written_fields(self.text)):
            for generation, reading in readings.items():
                values = parse_config(self.text, path, is_strict=generation == NEWER)
                readings[generation] = replace(reading, values=values)
        return readings

    def overridden(self, key: str) -> list[str]:
        """What the file also says of a key, where that or its section is written twice."""
        if not repeat_problem(self.text):
            return []
        return [self._expand(f.text) for f in written_fields(self.text) if f.key == key]

    def get(self, key: str) -> object:
        value = self._written(key)
        return self._expand(value) if isinstance(value, str) else value

    def ceiling(self, store: str) -> int:
        if self.error:
            raise self.error
        value = self.get(CEILING_KEYS[store])
        if value is None:
            return DEFAULT_CEILINGS[store]
        digits = str(value).strip().removesuffix(".0")
        if not re.fullmatch(r"[0-9]{1,12}", digits) or int(digits) == 0:
            raise self.invalid(CEILING_KEYS[store], "a whole number above zero, such as 2200")
        return int(digits)

    def is_loaded(self, store: str) -> bool:
        """Whether the agent is shown this file at all, whichever Hermes may be installed."""
        showing = {g for g in GENERATIONS if self.as_read_by(g)._shows(ENABLED_KEYS[store])}
        return len(showing) == len(GENERATIONS) or showing.issuperset(self.generations)

    def _shows(self, key: str) -> bool:
        value, section = self.get(key), self.values.get("memory")
        if self.generation == OLDER:
            is_set = isinstance(section, Mapping) and key.removeprefix("memory.") in section
            return bool(value) or not is_set
        if isinstance(value, str):
            return value.strip().lower() in TRUE_TO_HERMES
        return value is None or bool(value)

    def skills_create_dir(self) -> Path | None:
        """Where a newer Hermes puts new skills, if not in skills/. It need not exist yet."""
        name = self._written("skills.create_dir")
        if not isinstance(name, str) or not name.strip():
            return None
        folder = self._folder(name)
        is_local = os.path.realpath(folder) == os.path.realpath(self.host.skills)
        return None if is_local else folder

    def create_dir_problem(self) -> str | None:
        """A variable in it that stays as written, and so would become a folder's name."""
        folder = self.skills_create_dir()
        if folder and (left := re.search(r"\$\{[^}]*\}|\$\w+", self.host.name_of(folder))):
            return f"skills.create_dir holds {left[0][:60]}, which Hermes does not fill in"
        return None

    def external_skill_folders(self) -> list[Path]:
        return [self._folder(name) for name in _strings(self._written("skills.external_dirs"))]

    def other_skill_folders(self) -> list[Path]:
        """Each folder that is searched after skills/, once, in Hermes's order of precedence."""
        roots: dict[str, Path] = {}
        for root in (self.host.skills, self.skills_create_dir(), *self.external_skill_folders()):
            if root:
                roots.setdefault(os.path.realpath(root), root)
        return list(roots.values())[1:]

    def disabled_skills(self) -> set[str]:
        """The names that are left out of the agent's list."""
        return self._names(self._written("skills.disabled"))

    def partly_disabled_skills(self) -> set[str]:
        """Those that are left out on some chat platform."""
        lists = self._written("skills.platform_disabled")
        return set().union(*map(self._names, lists.values() if isinstance(lists, Mapping) else ()))

    def _names(self, value: object) -> set[str]:
        if self.generation != OLDER and isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(ValueError):  # `hermes config set` stores a list in quotes
                value = load_yaml(value)
        items = value if isinstance(value, list) else [] if value is None else [value]
        names = {self._expand(str(item).strip()) for item in items} - {""}
        return names - _NEVER_DISABLED if self.generation == NEWER else names

    def texts(self, key: str) -> list[str]:
        """A list of strings, which may also be written as a single one."""
        return [self._expand(text) for text in _strings(self._written(key))]

    def governor_hook(self) -> list[str]:
        """The command that receives each ledger event."""
        return self.command("memtend.governor_hook")

    def command(self, key: str) -> list[str]:
        """A command of the owner's, as arguments. Empty if there is none."""
        value = self.get(key) or []
        if isinstance(value, list):
            return [self._expand(str(word)) for word in value]
        try:
            return split_command(str(value))
        except ValueError:
            raise self.invalid(key, "a command with its quotes closed") from None

    def _written(self, key: str) -> object:
        value: object = self.values
        for part in key.split("."):
            value = value.get(part) if isinstance(value, Mapping) else None
        return value

    def _folder(self, name: str) -> Path:
        """Hermes reads a skills folder as a shell would: with $NAME, and without ${env:NAME}."""
        name = self._expand(name.strip(), _SHELL_VARIABLE).replace("\0", "")
        return Path(os.path.normpath(self.host.home / os.path.expanduser(name)))

    def _expand(self, text: str, variable: re.Pattern[str] | None = None) -> str:
        if "$" not in text:
            return text
        variable = variable or (_OLDER_VARIABLE if self.generation == OLDER else _VARIABLE)
        known = {**os.environ, **read_env(self.host)}
        return variable.sub(lambda match: known.get(match[match.lastindex or 0], match[0]), text)

    def invalid(self, key: str, expected: str) -> MemtendError:
        return MemtendError(
            "ERR_CONFIG", f"{key} in {config_path(self.host)} must be {expected}.", "Correct it."
        )


def _strings(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def config_path(host: Host) -> Path:
    return host.home / "config.yaml"


def read_config(host: Host) -> Config:
    path = config_path(host)
    text = read_text(path, limits.CONFIG_BYTES) or ""
    config = Config(host, parse_config(text, path), text=text)
    may_differ = any(f.is_repeat or f.is_letter or "${" in f.text for f in written_fields(text))
    if (may_differ or config.get("skills.disabled")) and len(config.generations) == 1:
        config = config.as_read_by(config.generations[0])
    if config.error:
        raise config.error
    return config


def repeat_problem(text: str) -> str | None:
    repeats = (field for field in written_fields(text) if field.is_repeat)
    return next((f"repeats the key {f.key[:60]} on line {f.line}" for f in repeats), None)


def read_config_or_defaults(host: Host) -> Config:
    """For work that is safe without the settings. Asking this one for a ceiling still fails."""
    try:
        return read_config(host)
    except MemtendError as error:
        return Config(host, error=error)


def parse_config(text: str, path: Path, *, is_strict: bool = False) -> Mapping[str, object]:
    try:
        values = load_yaml(text, is_strict=is_strict)
    except ValueError as error:
        raise MemtendError("ERR_CONFIG", f"{path} is {error}.", "Correct it.") from error
    if not isinstance(values, dict | None):
        raise MemtendError("ERR_CONFIG", f"{path} is not a mapping of settings.", "Correct it.")
    return values or {}
