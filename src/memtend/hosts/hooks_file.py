"""Find our hook in the JSON file in which an agent lists its hooks."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.json_text import parse_json

BEFORE_A_TOOL = "PreToolUse"
WITH_A_PROMPT = "UserPromptSubmit"


class Installed(NamedTuple):
    """A hook of ours, and its position among those for its event."""

    group: int
    position: int
    fields: dict[str, Any]
    matcher: str


def our_hooks(settings: Mapping[str, Any], event: str) -> Iterator[Installed]:
    hooks = settings.get("hooks")
    for at, group in _objects(hooks.get(event) if isinstance(hooks, dict) else None):
        for position, hook in _objects(group.get("hooks")):
            if re.search(r"memtend(?:\.__main__)?['\"]? hook \w", str(hook.get("command"))):
                yield Installed(at, position, hook, str(group.get("matcher", "")))


def is_hooked(path: Path | None, event: str) -> bool:
    """Tell whether the file has a hook of ours for an event. One that cannot be read has none."""
    settings = _read(path) if path else {}
    return any(our_hooks(settings, event)) and not _is_off(settings)


def has_hooks_off(path: Path) -> bool:
    return _is_off(_read(path))


def _is_off(settings: Mapping[str, Any]) -> bool:
    return settings.get("disableAllHooks") is True


def _read(path: Path) -> Mapping[str, Any]:
    try:
        settings = parse_json(read_text(path, limits.CONFIG_BYTES) or "{}")
    except (MemtendError, ValueError):
        return {}
    return settings if isinstance(settings, dict) else {}


def _objects(value: object) -> list[tuple[int, dict[str, Any]]]:
    items = enumerate(value) if isinstance(value, list) else ()
    return [(at, item) for at, item in items if isinstance(item, dict)]
