"""Find where Hermes is told to use a skill: jobs, scripts, bundles, bindings and `auto_load`."""

import json
import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern
from memtend.core.text import decode
from memtend.hosts.hermes.config import Config
from memtend.hosts.library import Job, JobsFile, Reader, Use
from memtend.hosts.skills.loose_text import read_loosely
from memtend.text.yaml_text import load_yaml

GATEWAY_FILES = ("gateway.json", "webhook_subscriptions.json")
_SETTINGS_WITH_TEXT = ("agent.system_prompt", "agent.personalities", "quick_commands", "hooks")
_FILE_NAME = lazy_pattern(r"[\w.-]+")
_DEEPEST_SECTION = 4
"""Bindings are deepest in gateway.platforms.NAME.extra."""


def bundle_files(home: Path) -> list[Path]:
    folder = Path(
        os.path.expanduser(os.environ.get("HERMES_BUNDLES_DIR") or home / "skill-bundles")
    )
    return sorted([*folder.glob("*.yaml"), *folder.glob("*.yml")])


def read_uses(config: Config, jobs: JobsFile, read: Reader) -> Iterator[Use | MemtendError]:
    """List every use, and an error for each source that cannot be read."""
    home, bundles = config.host.home, set[str]()
    for path in bundle_files(home):
        try:
            bundle = _bundle(path, _load(path, read, load_yaml))
            bundles.add(_slug(bundle.name))
            yield bundle
        except MemtendError as error:
            yield error
    try:
        for job in jobs.parse(read(jobs.path)):
            yield from _of_job(job, home / "scripts", bundles)
    except MemtendError as error:
        yield error
    if config.error:
        yield config.error
    if names := _names(config.written("skills.auto_load")):
        yield Use("auto_load", "skills.auto_load", tuple(map(config.expand, names)))
    for key in _SETTINGS_WITH_TEXT:
        if value := config.written(key):
            yield Use("setting", key, (), "\n".join(_texts(value)))
    for use in _bindings(config.values, ()):
        yield use._replace(skills=tuple(map(config.expand, use.skills)))
    try:
        legacy, subscriptions = (_load(home / name, read, json.loads) for name in GATEWAY_FILES)
        yield from _bindings(legacy, ())
        yield from _routes(subscriptions)
    except MemtendError as error:
        yield error


def _load(path: Path, read: Reader, parse: Callable[[str], object]) -> Mapping[str, object]:
    text = decode(read(path) or b"", path)
    try:
        return _mapping(parse(text) if text.strip() else None)
    except (ValueError, RecursionError):
        problem = f"{path} is damaged, so the skills that it needs are unknown."
        raise MemtendError("ERR_STORAGE", problem, "Mend it, or move it aside.") from None


def _bundle(path: Path, fields: Mapping[str, object]) -> Use:
    name, text = str(fields.get("name") or path.stem), str(fields.get("instruction") or "")
    return Use("bundle", name, _names(fields.get("skills")), text, path)


def _slug(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().lstrip("/").lower())


def _of_job(job: Job, folder: Path, bundles: Collection[str]) -> Iterator[Use]:
    # A job may list a bundle, which wins over a skill of the same name.
    skills = tuple(name for name in job.skills if _slug(name) not in bundles)
    yield Use("job", job.name, skills, f"{job.prompt}\n{job.workdir}")
    waiting = [folder / os.path.expanduser(name.replace("\0", "")) for name in job.scripts]
    seen = set(waiting)
    while waiting:
        path = waiting.pop()
        text = read_loosely(path)
        # The script may itself lie in a skill, or be a link to one that does.
        yield Use("script", path.name, (), f"{os.path.realpath(path)}\n{text}")
        with suppress(OSError):
            words = set(_FILE_NAME.findall(text))
            called = {*words, *(f"{word}.py" for word in words)}.intersection(os.listdir(folder))
            fresh = {folder / name for name in called} - seen
            seen |= fresh
            waiting += sorted(fresh)


def _bindings(section: Mapping[str, object], keys: tuple[str, ...]) -> Iterator[Use]:
    """Search the settings, as a platform's section may stand in several places."""
    platform = next((key for key in reversed(keys) if key != "extra"), "")
    for binding in _mappings(section.get("channel_skill_bindings")):
        yield Use("binding", f"{platform} channel {binding.get('id')}", _skills(binding))
    for channel, prompt in _mapping(section.get("channel_prompts")).items():
        yield Use("binding", f"{platform} channel {channel}", (), str(prompt))
    for key in ("dm_topics", "group_topics"):
        for topic in _topics(section.get(key)):
            name = topic.get("name") or topic.get("thread_id")
            yield Use("binding", f"{platform} topic {name}", _skills(topic))
    if platform == "webhook":
        yield from _routes(_mapping(section.get("routes")))
    for key, inner in section.items() if len(keys) < _DEEPEST_SECTION else ():
        if isinstance(inner, Mapping):
            yield from _bindings(inner, (*keys, str(key)))


def _topics(chats: object) -> Iterator[Mapping[str, object]]:
    """Read a list of chats that each have `topics`, or a mapping from chat to topics."""
    for topics in (*_mapping(chats).values(), *(chat.get("topics") for chat in _mappings(chats))):
        yield from _mappings(topics)


def _routes(routes: Mapping[str, object]) -> Iterator[Use]:
    for name, route in routes.items():
        fields = _mapping(route)
        yield Use("binding", f"webhook {name}", _skills(fields), str(fields.get("prompt") or ""))


def _skills(fields: Mapping[str, object]) -> tuple[str, ...]:
    return _names(fields.get("skills")) + _names(fields.get("skill"))


def _names(value: object) -> tuple[str, ...]:
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError):  # `hermes config set` stores a list in quotes
            value = load_yaml(value)
    items = value if isinstance(value, list) else [value]
    return tuple(str(item) for item in items if item and isinstance(item, str | int))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(inner)
    else:
        yield str(value)


def _mapping(value: object) -> Mapping[str, object]:
    return value if isinstance(value, Mapping) else {}


def _mappings(value: object) -> list[Mapping[str, object]]:
    return list(map(_mapping, value)) if isinstance(value, list) else []
