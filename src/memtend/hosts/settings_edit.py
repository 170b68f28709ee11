"""Change one setting in config.yaml, and not one other byte of it."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from yaml.nodes import MappingNode, ScalarNode

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.text import decode, encode_like
from memtend.hosts.host import Host
from memtend.hosts.settings import parse_settings
from memtend.hosts.state import own_files
from memtend.text.yaml_text import load_yaml, loader_of

_PLAIN = r"(?![ynYN]$)[\w/][\w./-]*"
"""A bare y or n would be a boolean to a newer Hermes."""


def set_values(host: Host, values: Mapping[str, object]) -> None:
    """Set keys in the settings file.

    This is not in the ledger: a bare `undo` must never open the gate, and the file may hold keys.
    """
    path = host.settings().path
    with own_files(host):
        data = read_bytes(path, limits.CONFIG_BYTES) or b""
        text = decode(data, path)
        parse_settings(text, path)
        for key, value in values.items():
            text = with_setting(text, key, value)
        if (edited := encode_like(text, data)) != data:
            write_atomically(path, edited)


def with_setting(text: str, key: str, value: object) -> str:
    expected = _with_value(load_yaml(text), key.split("."), value)
    edited = _edited(text, key.split("."), value)
    if not reads_as(edited, expected):
        raise MemtendError(
            "ERR_CONFIG",
            f"{key} cannot be set without changing something else in config.yaml.",
            "Edit the file by hand.",
        )
    return edited


def reads_as(text: str, expected: object) -> bool:
    try:
        return load_yaml(text) == expected
    except ValueError:
        return False


def _with_value(mapping: object, keys: Sequence[str], value: object) -> object:
    if not keys:
        return value
    if not isinstance(mapping, Mapping | None):
        raise MemtendError(
            "ERR_CONFIG",
            f"What should hold {keys[0]} is a value, not a section.",
            "Edit the file by hand.",
        )
    fields = dict(mapping or {})
    return fields | {keys[0]: _with_value(fields.get(keys[0]), keys[1:], value)}


def _edited(text: str, keys: Sequence[str], value: object) -> str:
    node: Any = loader_of(text).get_single_node()
    if not isinstance(node, MappingNode):
        return _insert_lines(text, len(text), _block(keys, value, 0))
    for depth, name in enumerate(keys):
        pairs = [pair for pair in node.value if pair[0].value == name]
        if not pairs and node.flow_style:
            at = text.index("{", node.start_mark.index) + 1
            comma = ", " if node.value else ""
            return text[:at] + _flow(keys[depth:], value) + comma + text[at:]
        if not pairs:
            column = node.value[0][0].start_mark.column
            return _insert_lines(text, value_end(text, node), _block(keys[depth:], value, column))
        is_flow = node.flow_style
        key, node = pairs[-1]
        rest = keys[depth + 1 :]
        if rest and isinstance(node, MappingNode) and node.value:
            continue
        start = text.find(":", key.end_mark.index) + 1
        end = max(start, value_end(text, node)) if node.value != "" or node.style else start
        if rest and not is_flow:
            cleared = text[:start] + text[end:]
            return _insert_lines(cleared, start, _block(rest, value, key.start_mark.column + 2))
        new = f"{{{_flow(rest, value)}}}" if rest else _scalar(value)
        return f"{text[:start]} {new}{text[end:]}"
    return text


def value_end(text: str, node: Any) -> int:
    """Where its last value ends. A block's own end mark lies beyond the comments that follow it."""
    while not isinstance(node, ScalarNode) and not node.flow_style:
        last = node.value[-1]
        is_bare_key = isinstance(node, MappingNode) and last[1].value == "" and not last[1].style
        node = last[0 if is_bare_key else 1] if isinstance(node, MappingNode) else last
    return len(text[: node.end_mark.index].rstrip())


def _insert_lines(text: str, after: int, lines: str) -> str:
    at = text.find("\n", after - 1 if after == len(text) else after) + 1
    if at:
        return text[:at] + lines + text[at:]
    return f"{text}\n{lines}" if text else lines


def _block(keys: Sequence[str], value: object, column: int) -> str:
    lines = [f"{' ' * (column + 2 * depth)}{key}:" for depth, key in enumerate(keys)]
    return "\n".join(lines) + f" {_scalar(value)}\n"


def _flow(keys: Sequence[str], value: object) -> str:
    return ": {".join(keys) + f": {_scalar(value)}" + "}" * (len(keys) - 1)


def _scalar(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_scalar, value))}]"
    is_plain = isinstance(value, str) and re.fullmatch(_PLAIN, value)
    return (
        str(value)
        if is_plain and reads_as(str(value), value)
        else json.dumps(value, ensure_ascii=False)
    )
