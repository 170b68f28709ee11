"""Edit the text of config.yaml in a way that can be taken back, whatever is changed meanwhile."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any

from yaml.nodes import MappingNode, ScalarNode, SequenceNode

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.settings_edit import reads_as, value_end, with_setting
from memtend.text.yaml_text import load_yaml, loader_of


class Prior(Record, frozen=True):
    """What stood where a setting was made."""

    key: str
    depth: int
    """How many parts of the key name the first place that was no section with keys of its own."""
    spelling: str | None
    """The value there as it was written, or None if there was no such key."""


def value_at(text: str, key: str) -> Any:
    return _get(load_yaml(text), key.split("."))


def prior_of(text: str, key: str) -> Prior:
    keys = key.split(".")
    for depth in range(1, len(keys) + 1):
        if (found := _find(text, keys[:depth])) is None:
            return Prior(key, depth, None)
        _, name, node = found
        if not (isinstance(node, MappingNode) and node.value):
            break
    return Prior(key, depth, text[_after_colon(text, name) : _end(text, name, node)])


def restored(text: str, prior: Prior) -> str:
    """Take a setting back. Sections made for it go too, unless they have gained other keys."""
    keys, values = prior.key.split("."), load_yaml(text)
    depth = len(keys)
    while depth > prior.depth and _is_only_key(_get(values, keys[: depth - 1]), keys[depth - 1]):
        depth -= 1
    if (found := _find(text, keys[:depth])) is None:
        return text
    parent, key, node = found
    expected = deepcopy(values)
    section = _get(expected, keys[: depth - 1])
    if depth == prior.depth and prior.spelling is not None:
        section[key.value] = _get(load_yaml(f"key:{prior.spelling}"), ["key"])
        edited = text[: _after_colon(text, key)] + prior.spelling + text[_end(text, key, node) :]
        return _checked(edited, [expected], prior.key)
    del section[key.value]
    edited = _cut(text, key.start_mark.index, _end(text, key, node), parent.flow_style)
    return _checked(edited, _with_empty_as_null(expected, keys[: depth - 1]), prior.key)


def with_item(text: str, key: str, item: str) -> str:
    """Add a plain word to a list, in the list's own style."""
    found, items = _find(text, key.split(".")), value_at(text, key) or []
    if not isinstance(items, list):
        raise MemtendError("ERR_CONFIG", f"{key} in config.yaml is not a list.", "Correct it.")
    if item in items:
        return text
    expected = with_setting(text, key, [*items, item])
    if not (found and items):
        return expected
    node, end = found[2], value_end(text, found[2].value[-1])
    if node.flow_style:
        return _checked(f"{text[:end]}, {item}{text[end:]}", [load_yaml(expected)], key)
    at, indent = (text + "\n").index("\n", end), " " * node.start_mark.column
    return _checked(f"{text[:at]}\n{indent}- {item}{text[at:]}", [load_yaml(expected)], key)


def without_item(text: str, key: str, item: str) -> str:
    found, items = _find(text, key.split(".")), value_at(text, key)
    if not (found and isinstance(found[2], SequenceNode) and item in items):
        return text
    others = [other for other in items if other != item]
    expected, node = with_setting(text, key, others), found[2].value[items.index(item)]
    edited = _cut(text, node.start_mark.index, node.end_mark.index, found[2].flow_style)
    return edited if reads_as(edited, load_yaml(expected)) else expected


def _find(text: str, keys: Sequence[str]) -> tuple[Any, Any, Any] | None:
    """Give the nodes of the section, the key and its value."""
    node: Any = loader_of(text).get_single_node()
    found = None
    for name in keys:
        pairs = node.value if isinstance(node, MappingNode) else []
        if not (named := [(key, value) for key, value in pairs if key.value == name]):
            return None
        found = (node, *named[-1])
        node = found[2]
    return found


def _after_colon(text: str, key: Any) -> int:
    return text.index(":", key.end_mark.index) + 1


def _end(text: str, key: Any, node: Any) -> int:
    is_bare = isinstance(node, ScalarNode) and node.value == "" and not node.style
    return _after_colon(text, key) if is_bare else value_end(text, node)


def _cut(text: str, start: int, end: int, is_flow: bool) -> str:
    """Take out a node with its lines, or in flow style with one comma."""
    before, after = text[:start], text[end:]
    if not is_flow:
        return before[: before.rfind("\n") + 1] + after.partition("\n")[2]
    if before.rstrip().endswith(","):
        return before.rstrip()[:-1] + after
    if after.lstrip().startswith(","):
        return before + after.lstrip()[1:].lstrip(" ")
    return before + after


def _get(values: Any, keys: Sequence[str]) -> Any:
    for key in keys:
        values = values.get(key) if isinstance(values, Mapping) else None
    return values


def _is_only_key(section: object, key: str) -> bool:
    return isinstance(section, Mapping) and list(section) == [key]


def _with_empty_as_null(values: Any, keys: Sequence[str]) -> list[Any]:
    """List what the file may read as, since a block that loses its last key reads as null."""
    if _get(values, keys):
        return [values]
    nulled = deepcopy(values)
    if keys:
        _get(nulled, keys[:-1])[keys[-1]] = None
    return [values, nulled if keys else None]


def _checked(text: str, expected: Sequence[object], key: str) -> str:
    if not any(reads_as(text, values) for values in expected):
        raise MemtendError(
            "ERR_CONFIG",
            f"{key} cannot be changed without changing something else in config.yaml.",
            "Edit the file by hand.",
        )
    return text
