"""Edit a JSON text in place, so that every other byte of it stays. The text must be valid."""

import json
import re
from collections.abc import Sequence
from typing import NamedTuple

Keys = Sequence[str | int]
"""The way to a value: a key for each object, and a position for each list."""

_GAP = re.compile(r"[\s,:\ufeff]*")
_FIRST_INDENT = re.compile(r"\n([ \t]+)\S")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    """Where its key starts, or in a list its value."""
    value_start: int
    end: int


def source_of(text: str, keys: Keys) -> str:
    """Give a value as it is written."""
    found = _find(text, keys)
    return text[found.value_start : found.end]


def with_source(text: str, keys: Keys, source: str) -> str:
    found = _find(text, keys)
    return text[: found.value_start] + source + text[found.end :]


def with_value(text: str, keys: Keys, value: object) -> str:
    return with_source(text, keys, _written(text, value, len(keys)))


def with_member(text: str, keys: Keys, key: str | None, value: object) -> str:
    """Add a value at the end of an object, or with no key at the end of a list."""
    around, depth = _find(text, keys), len(keys) + 1
    members = _members(text, around.value_start)
    label = "" if key is None else f"{json.dumps(key)}: "
    new = _line_start(text, depth) + label + _written(text, value, depth)
    if members:
        return f"{text[: members[-1].end]},{new}{text[members[-1].end :]}"
    opening, closing = text[around.value_start], text[around.end - 1]
    return with_source(text, keys, opening + new + _line_start(text, depth - 1) + closing)


def without(text: str, keys: Keys) -> str:
    """Take a value out of its object or list, with the comma and the space that it brought."""
    found, around = _find(text, keys), _find(text, keys[:-1])
    members = _members(text, around.value_start)
    if (at := members.index(found)) > 0:
        return text[: members[at - 1].end] + text[found.end :]
    if len(members) > 1:
        return text[: found.start] + text[members[1].start :]
    return text[: around.value_start + 1] + text[around.end - 1 :]


def _find(text: str, keys: Keys) -> _Member:
    start = _skip(text, 0)
    found = _Member("", start, start, _DECODER.raw_decode(text, start)[1])
    for key in keys:
        found = {member.key: member for member in _members(text, found.value_start)}[key]
    return found


def _members(text: str, opening: int) -> list[_Member]:
    members, at = list[_Member](), _skip(text, opening + 1)
    while text[at] not in "]}":
        key, value_start = len(members), at
        if text[opening] == "{":
            key, key_end = _DECODER.raw_decode(text, at)
            value_start = _skip(text, key_end)
        members.append(_Member(key, at, value_start, _DECODER.raw_decode(text, value_start)[1]))
        at = _skip(text, members[-1].end)
    return members


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _written(text: str, value: object, depth: int) -> str:
    source = json.dumps(value, indent=_indent(text), ensure_ascii=False)
    return source.replace("\n", _line_start(text, depth))


def _indent(text: str) -> str | None:
    """Give one level of the text's indent. None if it has members, and all on one line."""
    if found := _FIRST_INDENT.search(text):
        return found[1]
    return None if '"' in text else "  "


def _line_start(text: str, depth: int) -> str:
    indent = _indent(text)
    return "" if indent is None else ("\r\n" if "\r\n" in text else "\n") + indent * depth
