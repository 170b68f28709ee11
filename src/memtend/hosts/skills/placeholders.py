"""Fill in a runnable skill's `{{ a.b.0 }}`, which is a look-up in data and never an expression."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from memtend.core import limits
from memtend.core.patterns import lazy_pattern

DataPath = tuple[str, ...]
PLACEHOLDER = re.compile(r"\\\{\{|\{\{([^{}\n]{0,500})\}\}")
"""Also matches the escape for two literal braces, and then has no group."""
_PATH = lazy_pattern(r"(?:[\w@$:-]+|\[\d{1,6}\])(?:\.[\w@$:-]+|\[\d{1,6}\])*")


class Absent:
    """What a look-up gives where there is nothing. None is JSON's null, which is something."""


ABSENT = Absent()


class TooLargeError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"over {limits.SKILL_OUTPUT_CHARS:,} characters")


def parse_path(text: str) -> DataPath | None:
    """Split `a.b[0]` or `a.b.0` into its steps. None if the text is more than a path."""
    text = text.strip()
    return tuple(re.findall(r"[^.\[\]]+", text)) if _PATH.fullmatch(text) else None


def spelled(path: Sequence[str]) -> str:
    return ".".join(path)


def look_up(data: Any, path: Sequence[str]) -> Any:
    for step in path:
        if isinstance(data, dict):
            data = data.get(step, ABSENT)
        elif isinstance(data, list) and step.isdecimal() and int(step) < len(data):
            data = data[int(step)]
        else:
            return ABSENT
    return data


def texts_in(template: Any) -> Iterator[str]:
    """List the text itself, or the keys and values of a structure."""
    if isinstance(template, str):
        yield template
    elif isinstance(template, dict | list | tuple):
        for item in template.items() if isinstance(template, dict) else template:
            yield from texts_in(item)


def mappings_in(template: Any) -> Iterator[dict[str, Any]]:
    """List the mappings in a structure, at any depth."""
    if isinstance(template, dict):
        yield template
    if isinstance(template, dict | list):
        for part in template.values() if isinstance(template, dict) else template:
            yield from mappings_in(part)


def placeholders_in(template: Any) -> Iterator[str]:
    """List what stands between each pair of double braces."""
    for text in texts_in(template):
        yield from (m[1].strip() for m in PLACEHOLDER.finditer(text) if m[1] is not None)


def paths_in(template: Any) -> list[DataPath]:
    return list(dict.fromkeys(filter(None, map(parse_path, placeholders_in(template)))))


def arguments_in(template: Any) -> set[str]:
    return {path[0] for path in paths_in(template)} - {"env"}


def credentials_in(template: Any) -> list[str]:
    """Name the variables that a template sends."""
    return [path[-1] for path in paths_in(template) if path[0] == "env"]


def as_text(value: Any) -> str:
    if isinstance(value, str | Absent):
        return value if isinstance(value, str) else ""
    return json.dumps(value, ensure_ascii=False)


def fill_text(template: str, scope: Any, escape: Callable[[str], str] = str) -> str:
    """Fill in a text in one pass, so that a value that holds braces stays as it is."""
    size = len(template)

    def value(match: re.Match[str]) -> str:
        nonlocal size
        if match[1] is None:
            return "{{"
        text = escape(as_text(_value(match[1], scope)))
        if (size := size + len(text)) > limits.SKILL_OUTPUT_CHARS:
            raise TooLargeError
        return text

    return PLACEHOLDER.sub(value, template)


def fill(template: Any, scope: Any) -> Any:
    """Fill in a structure. A lone placeholder keeps its value's type, or with no value goes."""
    if isinstance(template, dict):
        fields = ((key, fill(value, scope)) for key, value in template.items())
        return {key: value for key, value in fields if value is not ABSENT}
    if isinstance(template, list):
        return [item for item in (fill(value, scope) for value in template) if item is not ABSENT]
    if not isinstance(template, str):
        return template
    alone = PLACEHOLDER.fullmatch(template)
    return _value(alone[1], scope) if alone and alone[1] else fill_text(template, scope)


def _value(placeholder: str, scope: Any) -> Any:
    path = parse_path(placeholder)
    return look_up(scope, path) if path else ABSENT
