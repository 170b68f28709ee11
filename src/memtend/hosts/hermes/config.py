"""Read config.yaml as the installed generation of Hermes does: YAML 1.1 with ${VARIABLES}.

Where it is not known which Hermes that is, the file is read as leniently as either would.
"""

import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.settings import read_switch
from memtend.hosts.host import Host
from memtend.hosts.secrets import read_env
from memtend.hosts.settings import CONTEXT_KEY, Settings, parse_settings, strings
from memtend.hosts.staged import Subsystem
from memtend.text.yaml_text import load_yaml, written_fields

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
_ON_IN_HERMES = {*TRUE_TO_HERMES, "approve", "enabled"}
_MERGE = "Merge the two."
_DEFAULTS: Mapping[str, object] = {
    CEILING_KEYS["MEMORY"]: 2200,
    CEILING_KEYS["USER"]: 1375,
    **dict.fromkeys(ENABLED_KEYS.values(), True),
    "memory.write_approval": False,
    "skills.write_approval": False,
    "skills.skill_creation_enabled": True,
    "skills.external_dirs": [],
    "skills.disabled": [],
    "skills.allowed_hosts": [],
    CONTEXT_KEY: True,
    "plugins.enabled": [],
    "plugins.disabled": [],
    "curator.enabled": True,
    "curator.interval_hours": 168,
    "curator.min_idle_hours": 2,
    "curator.stale_after_days": 30,
    "curator.archive_after_days": 90,
}
_NEVER_DISABLED = {"hermes-agent"}
_VARIABLE = re.compile(r"\$\{\s*(?:env:\s*)?([^}\s]+)\s*\}")
_OLDER_VARIABLE = re.compile(r"\$\{([^}]+)\}")
_SHELL_VARIABLE = re.compile(r"\$(?:\{([^}]+)\}|(\w+))", re.ASCII)
Generation = Literal["0.19", "0.22"]
OLDER: Generation = "0.19"
NEWER: Generation = "0.22"
GENERATIONS = (OLDER, NEWER)


@dataclass(frozen=True)
class Config(Settings):
    host: Host = field(kw_only=True)
    text: str = field(default="", repr=False)
    generation: Generation | None = None
    """Whose reading this is, if it is that of only one."""

    @cached_property
    def generations(self) -> tuple[Generation, ...]:
        """The generations of Hermes that may be installed."""
        return (self.generation,) if self.generation else possible_generations(self.host)

    def as_read_by(self, generation: Generation) -> "Config":
        return self._readings[generation]

    @cached_property
    def _readings(self) -> "dict[Generation, Config]":
        readings = {g: replace(self, generation=g) for g in GENERATIONS}
        path = self.path
        if problem := repeat_problem(self.text):
            message = f"{path} {problem}, so Hermes refuses the whole file."
            error = MemtendError("ERR_CONFIG", message, _MERGE)
            readings[NEWER] = Config(path, error=error, host=self.host, generation=NEWER)
        elif any(field.is_letter for field in written_fields(self.text)):
            for generation, reading in readings.items():
                values = parse_settings(self.text, path, is_strict=generation == NEWER)
                readings[generation] = replace(reading, values=values)
        return readings

    def overridden(self, key: str) -> list[str]:
        """List what the file also says of a key, where that or its section is written twice."""
        if not repeat_problem(self.text):
            return []
        return [self.expand(f.text) for f in written_fields(self.text) if f.key == key]

    @property
    def defaults(self) -> Mapping[str, object]:
        return _DEFAULTS

    def ceiling_key(self, document: str) -> str:
        return CEILING_KEYS[document]

    def why_unloaded(self, document: str) -> str | None:
        key = ENABLED_KEYS[document]
        showing = {g for g in GENERATIONS if self.as_read_by(g)._shows(key)}
        is_shown = len(showing) == len(GENERATIONS) or showing.issuperset(self.generations)
        return None if is_shown else f"{key} is off"

    def is_gated(self, subsystem: Subsystem) -> bool:
        """Tell whether the gate is on. In doubt it is."""
        key = self.gate_key(subsystem)
        is_garbled = self.error or not isinstance(self.get(subsystem), dict | None)
        return bool(is_garbled) or not all(map(_is_off, (self.get(key), *self.overridden(key))))

    def is_misread(self, subsystem: Subsystem) -> bool:
        """Tell whether the gate is on to us, but off to a Hermes that may be installed."""
        readings = {g: self.as_read_by(g) for g in GENERATIONS}
        off = {
            generation
            for generation, reading in readings.items()
            if not (reading.error or _is_on_in_hermes(reading.get(self.gate_key(subsystem))))
        }
        return self.is_gated(subsystem) and bool(off) and not off.isdisjoint(self.generations)

    def gate_warning(self, subsystem: Subsystem) -> str | None:
        key = self.gate_key(subsystem)
        if self.error:
            return f"{self.error.message} We stage every write, but Hermes applies its own at once."
        if self.is_misread(subsystem):
            return f"memtend reads {key} as on, but Hermes as off. {self.misreading_fix(subsystem)}"
        problem = repeat_problem(self.text)
        if problem and self.is_gated(subsystem) and NEWER in self.generations:
            return f"config.yaml {problem}, so {key} may be off to {hermes_of([NEWER])}. {_MERGE}"
        return None

    def misreading_fix(self, subsystem: Subsystem) -> str:
        """Say how to mend it. Setting a value would leave a repeated key, which Hermes refuses."""
        if problem := repeat_problem(self.text):
            return f"config.yaml {problem}. {_MERGE}"
        return f"Run: memtend config set {self.gate_key(subsystem)} true"

    def _shows(self, key: str) -> bool:
        value, section = self.get(key), self.values.get("memory")
        if self.generation == OLDER:
            is_set = isinstance(section, Mapping) and key.removeprefix("memory.") in section
            return bool(value) or not is_set
        if isinstance(value, str):
            return value.strip().lower() in TRUE_TO_HERMES
        return value is None or bool(value)

    def skills_create_dir(self) -> Path | None:
        """Give the folder for new skills, if it is not skills/. It need not exist yet."""
        name = self.written("skills.create_dir")
        if not isinstance(name, str) or not name.strip():
            return None
        folder = self._folder(name)
        is_local = os.path.realpath(folder) == os.path.realpath(self.host.skills)
        return None if is_local else folder

    def create_dir_problem(self) -> str | None:
        """Report a variable in it that stays as written, and so would become a folder's name."""
        folder = self.skills_create_dir()
        if folder and (left := re.search(r"\$\{[^}]*\}|\$\w+", self.host.name_of(folder))):
            return f"skills.create_dir holds {left[0][:60]}, which Hermes does not fill in"
        return None

    def external_skill_folders(self) -> list[Path]:
        return [self._folder(name) for name in strings(self.written("skills.external_dirs"))]

    def other_skill_folders(self) -> list[Path]:
        """List each folder that is searched after skills/, once, in Hermes's order."""
        roots: dict[str, Path] = {}
        for root in (self.host.skills, self.skills_create_dir(), *self.external_skill_folders()):
            if root:
                roots.setdefault(os.path.realpath(root), root)
        return list(roots.values())[1:]

    def disabled_skills(self) -> set[str]:
        """Name the skills that are left out of the agent's list."""
        return self._names(self.written("skills.disabled"))

    def partly_disabled_skills(self) -> set[str]:
        """Name the skills that are left out on some chat platform."""
        lists = self.written("skills.platform_disabled")
        return set().union(*map(self._names, lists.values() if isinstance(lists, Mapping) else ()))

    def _names(self, value: object) -> set[str]:
        if self.generation != OLDER and isinstance(value, str) and value.lstrip().startswith("["):
            with suppress(ValueError):  # `hermes config set` stores a list in quotes
                value = load_yaml(value)
        if value is None:
            return set()
        items = value if isinstance(value, list) else [value]
        names = {self.expand(str(item).strip()) for item in items} - {""}
        return names - _NEVER_DISABLED if self.generation == NEWER else names

    def _folder(self, name: str) -> Path:
        """Resolve a skills folder as Hermes does: with $NAME, and without ${env:NAME}."""
        name = self.expand(name.strip(), _SHELL_VARIABLE).replace("\0", "")
        return Path(os.path.normpath(self.host.home / os.path.expanduser(name)))

    def expand(self, text: str, variable: re.Pattern[str] | None = None) -> str:
        if "$" not in text:
            return text
        variable = variable or (_OLDER_VARIABLE if self.generation == OLDER else _VARIABLE)
        known = {**os.environ, **read_env(self.host)}
        return variable.sub(lambda match: known.get(match[match.lastindex or 0], match[0]), text)


def _is_off(value: object) -> bool:
    return not str(value).strip() or read_switch(value, unset=False) is False


def _is_on_in_hermes(value: object) -> bool:
    return value is True or (isinstance(value, str) and value.strip().lower() in _ON_IN_HERMES)


def config_path(host: Host) -> Path:
    return host.home / "config.yaml"


def read_config(host: Host) -> Config:
    path = config_path(host)
    text = read_text(path, limits.CONFIG_BYTES) or ""
    config = Config(path, parse_settings(text, path), host=host, text=text)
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
    """Read the settings, or give defaults with the error. Those refuse to give a ceiling."""
    try:
        return read_config(host)
    except MemtendError as error:
        return Config(config_path(host), error=error, host=host)


def possible_generations(host: Host) -> tuple[Generation, ...]:
    """Tell which generation is installed, by the modules that it has. Both if that is not known."""
    from memtend.hosts.hermes.hermes_python import known_source

    if (source := known_source(host)) is None:
        return GENERATIONS
    if (source / "hermes_yaml.py").is_file():
        return (NEWER,)
    is_between = (source / "hermes_cli" / "config_defaults.py").is_file()
    return GENERATIONS if is_between else (OLDER,)


def hermes_of(generations: Collection[Generation]) -> str:
    """Name the Hermes of which something is true, as the subject of a sentence."""
    if set(generations) == set(GENERATIONS):
        return "Hermes"
    return "Hermes 0.19" if OLDER in generations else "Hermes 0.22 or later"
