"""Small edits to a runnable skill's text that leave every other byte as it is."""

import json
import re
from collections.abc import Sequence
from typing import Any

import yaml

from memtend.profile.front_matter import split_skill

_BLOCK = ("metadata", "memtend")
_FENCE = len("---")


def set_value(text: str, keys: Sequence[str | int], value: str) -> str:
    """`keys` lead from the memtend block to a scalar. If there is none, nothing changes."""
    return _respelled(text, _nodes(text, keys)[1], value)


def rename_key(text: str, keys: Sequence[str], name: str) -> str:
    return _respelled(text, _nodes(text, keys)[0], name)


def smallest_patch(old: str, new: str) -> tuple[str, str]:
    """Whole lines that occur once in `old`, and what they become."""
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
    head = split_skill(text).head
    try:
        key, node = None, yaml.compose(head[_FENCE : head.rfind("\n---")], yaml.SafeLoader)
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
    start, end = _FENCE + node.start_mark.index, _FENCE + node.end_mark.index
    end = start + len(text[start:end].rstrip())
    is_plain = re.fullmatch(r"[A-Za-z][\w./:-]*\w", value) and yaml.safe_load(value) == value
    if node.style == "'" and value.isprintable():
        spelling = "'" + value.replace("'", "''") + "'"
    else:
        spelling = value if is_plain and not node.style else json.dumps(value, ensure_ascii=False)
    return text[:start] + spelling + text[end:]
