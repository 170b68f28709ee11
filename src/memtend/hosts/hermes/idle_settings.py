"""Find the settings that do not do what they seem to, in one generation of Hermes or in both."""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from memtend.core.settings import read_switch
from memtend.core.text import printable
from memtend.core.wording import listed
from memtend.hosts.hermes.config import (
    CEILING_KEYS,
    ENABLED_KEYS,
    GENERATIONS,
    NEWER,
    OLDER,
    VARIABLE_ADVICE,
    Config,
    hermes_of,
    repeat_problem,
)
from memtend.hosts.hermes.memory_file import STORES
from memtend.text.yaml_text import written_fields

_KEYS = {
    "memory": {
        *("memory_enabled", "user_profile_enabled", "memory_char_limit", "user_char_limit"),
        *("write_approval", "provider", "nudge_interval"),
    },
    "skills": {
        *("write_approval", "external_dirs", "create_dir", "disabled", "platform_disabled"),
        *("guard_agent_created", "inline_shell", "inline_shell_timeout", "template_vars"),
        *("creation_nudge_interval", "auto_load", "allowed_hosts", "skill_creation_enabled"),
    },
    "curator": {
        *("enabled", "interval_hours", "min_idle_hours", "stale_after_days", "archive_after_days"),
        *("consolidate", "prune_builtins", "archive_ttl_days"),
    },
}
_COMMON_WORDS = {"enabled", "disabled", "provider"}
_TRUE_IF_TEXT = ("curator.enabled", "curator.prune_builtins", "curator.consolidate")
_A_SLIP = 0.88
_LISTED = 5


class IdleSetting(NamedTuple):
    message: str
    fix: str


def idle_settings(config: Config, skill_names: Collection[str]) -> list[IdleSetting]:
    """List them, given the names of the skills on disk. No value is quoted: it may be a key."""
    found = (
        *_read_differently(config),
        *_misplaced(config),
        *_switches(config),
        *_ceilings(config),
        *_disabled(config, skill_names),
        *_folders(config),
    )
    return [IdleSetting(*map(printable, idle)) for idle in found]


def _read_differently(config: Config) -> Iterator[IdleSetting]:
    fields = written_fields(config.text)
    if (problem := repeat_problem(config.text)) and NEWER in config.generations:
        yield IdleSetting(
            f"config.yaml {problem}. {hermes_of([OLDER])} takes only the last. "
            f"{hermes_of([NEWER])} refuses the whole file, and may run with the gate off.",
            "Merge the two.",
        )
    prefixed = [field.key for field in fields if "${env:" in field.text]
    if prefixed and OLDER in config.generations:
        message = f"{hermes_of([OLDER])} does not fill in ${{env:NAME}}, as in {_some(prefixed)}."
        yield IdleSetting(message, "Write ${NAME}, which every Hermes fills in.")
    if letters := [field.key for field in fields if field.is_letter]:
        yield IdleSetting(
            f"A bare y or n, as in {_some(letters)}, is text to {hermes_of([OLDER])}, "
            f"but true or false to {hermes_of([NEWER])}.",
            "Write true or false, or put it in quotes.",
        )


def _misplaced(config: Config) -> Iterator[IdleSetting]:
    known = [f"{section}.{name}" for section, names in _KEYS.items() for name in sorted(names)]
    for name in map(str, config.values):
        meant = [key for key in known if name in (key, key.partition(".")[2])]
        if meant and name not in _COMMON_WORDS:
            section, _, inner = meant[0].partition(".")
            message = f"{name} has no effect at the top of config.yaml."
            yield IdleSetting(message, f"Write it as {inner}, indented under {section}:")
    for section, names in _KEYS.items():
        values = config.values.get(section)
        if not isinstance(values, Mapping | None):
            message = f"{section} in config.yaml has no effect: it is a value, not a section."
            yield IdleSetting(message, "Indent its settings below it.")
            continue
        # Hermes has more settings than we know, so only a near miss is reported.
        for name in sorted(set(map(str, values or ())) - names):
            from difflib import get_close_matches

            meant = [f"{section}.{near}" for near in get_close_matches(name, names, 1, _A_SLIP)]
            meant += [k for k in known if k.endswith(f".{name}") and name not in _COMMON_WORDS]
            if meant:
                yield IdleSetting(f"{section}.{name} has no effect.", f"Did you mean {meant[0]}?")


def _switches(config: Config) -> Iterator[IdleSetting]:
    for key in _TRUE_IF_TEXT:
        if isinstance(value := config.get(key), str) and read_switch(value) is False:
            message = f"{key} is text, which Hermes takes for true, whatever it says."
            yield IdleSetting(message, "Write false, without quotes.")
    for store in STORES:
        key = ENABLED_KEYS[store]
        showing = [g for g in GENERATIONS if not config.as_read_by(g).why_unloaded(store)]
        if len(showing) == 1 and not repeat_problem(config.text):
            other = hermes_of({*GENERATIONS} - {*showing})
            yield IdleSetting(
                f"{key} is on to {hermes_of(showing)}, but off to {other}.",
                "Write true or false, without quotes.",
            )


def _ceilings(config: Config) -> Iterator[IdleSetting]:
    for key in CEILING_KEYS.values():
        if isinstance(config.get(key), str):
            message = f"{key} is text, so Hermes fails to load its memory, and says nothing."
            yield IdleSetting(message, "Write the number itself, without quotes or a variable.")


def _disabled(config: Config, skill_names: Collection[str]) -> Iterator[IdleSetting]:
    for generation in GENERATIONS:
        names = config.as_read_by(generation).disabled_skills()
        # A plugin's skills are not among those on disk.
        idle = sorted(name for name in names if name not in skill_names and ":" not in name)
        if idle and generation in config.generations:
            is_shared = set(idle) <= config.as_read_by(NEWER).disabled_skills()
            yield IdleSetting(
                f"To {hermes_of(GENERATIONS if is_shared else [generation])}, skills.disabled has "
                f"names of no installed skill, which disable nothing: {_some(idle)}.",
                "Write it as a list of the names that `memtend skills list` shows.",
            )
            return


def _folders(config: Config) -> Iterator[IdleSetting]:
    external = config.external_skill_folders()
    if missing := [str(folder) for folder in external if not os.path.isdir(folder)]:
        message = f"skills.external_dirs has no effect where there is no folder: {_some(missing)}."
        yield IdleSetting(message, "Correct it. A variable is written ${NAME} there.")
    made = config.skills_create_dir()
    if problem := config.create_dir_problem():
        effects = {OLDER: "ignores the setting", NEWER: "puts new skills in a folder named just so"}
        said = "; ".join(f"{hermes_of([g])} {effects[g]}" for g in config.generations)
        yield IdleSetting(f"{problem}: {said}.", VARIABLE_ADVICE)
    elif made and made not in external and OLDER in config.generations:
        message = f"skills.create_dir has no effect on {hermes_of([OLDER])}."
        yield IdleSetting(message, "To have it find those skills, add it to skills.external_dirs.")


def _some(names: list[str]) -> str:
    return listed([name[:200] for name in names], _LISTED)
