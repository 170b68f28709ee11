"""Edit a runnable skill's request, and leave every other byte of its text as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

from memtend.hosts.skills.recipe import request_in
from memtend.skills.running.request import Field
from memtend.text.front_matter import FENCE, split_front_matter
from memtend.text.yaml_text import loader_of

_INLINE = ("url",)
_BLOCK = ("metadata", "memtend")


def rename_field(text: str, field: Field, name: str) -> str:
    if field.place == _INLINE:
        return _with_inline(text, field, rf"{name}=\g<value>\g<joint>")
    for keys in _spellings(field):
        text = rename_key(text, keys, name)
    return text


def set_field(text: str, field: Field, value: str) -> str:
    """Set a field of the request, and add it if the request lacks it."""
    if field.place == _INLINE:
        return _with_inline(text, field, rf"\g<name>={value}\g<joint>")
    return put_entry(text, ("request", *field.place, field.name), value)


def remove_field(text: str, field: Field) -> str:
    if field.place == _INLINE:
        return _with_inline(text, field, "")
    return remove_entry(text, ("request", *field.place, field.name))


def _spellings(field: Field) -> list[tuple[str, ...]]:
    section, *inner = field.place
    sections = ("json", "body") if section == "json" else (section,)
    return [("request", name, *inner, field.name) for name in sections]


def _with_inline(text: str, field: Field, replacement: str) -> str:
    request = request_in(text)
    pair = rf"(?<=[?&])(?P<name>{re.escape(field.name)})=(?P<value>[^&]*)(?P<joint>&?)"
    url = re.sub(pair, replacement, request.url if request else "")
    return set_value(text, ("request", "url"), url.rstrip("?&"))


def set_value(text: str, keys: Sequence[str | int], value: str) -> str:
    """Set the scalar that `keys` lead to from the memtend block, if there is one."""
    return _respelled(text, _nodes(text, keys)[1], value)


def rename_key(text: str, keys: Sequence[str], name: str) -> str:
    return _respelled(text, _nodes(text, keys)[0], name)


def put_entry(text: str, keys: Sequence[str], value: str) -> str:
    """Set a scalar, and add it and the mappings above it where there are none."""
    if _nodes(text, keys)[1] is not None:
        return set_value(text, keys, value)
    entry = f"{_spelling(keys[-1])}: {_spelling(value)}"
    while (mapping := _nodes(text, keys := keys[:-1])[1]) is None and keys:
        entry = f"{_spelling(keys[-1])}: {{{entry}}}"
    if not isinstance(mapping, yaml.MappingNode):
        return text
    if not mapping.value:
        start, end = _span(text, mapping)
        return f"{text[:start]}{{{entry}}}{text[end:]}"
    first = mapping.value[0][0]
    start = _span(text, first)[0]
    joint = ", " if mapping.flow_style else "\n" + " " * first.start_mark.column
    return text[:start] + entry + joint + text[start:]


def remove_entry(text: str, keys: Sequence[str]) -> str:
    """Remove an entry, and any mapping that this leaves empty."""
    key, mapping = _nodes(text, keys)[0], _nodes(text, keys[:-1])[1]
    if key is None:
        return text
    if len(entries := mapping.value) == 1:
        return remove_entry(text, keys[:-1])
    at = [name.value for name, _ in entries].index(key.value)
    if at + 1 < len(entries):
        start, end = (_span(text, name)[0] for name, _ in entries[at : at + 2])
    else:
        start, end = (_span(text, value)[1] for _, value in entries[at - 1 :])
    return text[:start] + text[end:]


def smallest_patch(old: str, new: str) -> tuple[str, str]:
    """Find the fewest whole lines that occur once in `old`, and what they become."""
    start = _shared_start(old, new)
    tail = _shared_start(old[start:][::-1], new[start:][::-1])
    start, end = old.rfind("\n", 0, start) + 1, _line_end(old, len(old) - tail)
    while start == end or old.count(old[start:end]) > 1:
        if (start, end) == (0, len(old)):
            break
        start, end = old.rfind("\n", 0, max(0, start - 1)) + 1, _line_end(old, end + 1)
    return old[start:end], new[start : len(new) - (len(old) - end)]


def _shared_start(one: str, other: str) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return len(text) if end < 0 else end


def _nodes(text: str, keys: Sequence[str | int]) -> tuple[Any, Any]:
    try:
        key, node = None, loader_of(split_front_matter(text).yaml).get_single_node()
    except yaml.YAMLError:
        return None, None
    for name in (*_BLOCK, *keys):
        if isinstance(node, yaml.MappingNode):
            key, node = next((p for p in node.value[::-1] if p[0].value == name), (None, None))
        elif isinstance(node, yaml.SequenceNode) and isinstance(name, int):
            key, node = None, node.value[name]
        elif name != 0:  # a list of one may be written as its item
            return None, None
    return key, node


def _respelled(text: str, node: Any, value: str) -> str:
    if not isinstance(node, yaml.ScalarNode):
        return text
    start, end = _span(text, node)
    return text[:start] + _spelling(value, node.style) + text[end:]


def _span(text: str, node: Any) -> tuple[int, int]:
    start, end = len(FENCE) + node.start_mark.index, len(FENCE) + node.end_mark.index
    return start, start + len(text[start:end].rstrip())


def _spelling(value: str, style: str | None = None) -> str:
    if style == "'" and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    is_plain = re.fullmatch(r"[A-Za-z][\w./:-]*\w", value) and yaml.safe_load(value) == value
    return value if is_plain and not style else json.dumps(value, ensure_ascii=False)
