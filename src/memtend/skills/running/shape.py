"""An outline of a reply, by which healing can tell later where a field has gone."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from memtend.core.text import digest
from memtend.hosts.skills.placeholders import DataPath, as_text, parse_path, spelled

Shape = Mapping[str, str]
_SHAPE_PATHS = 500


def shape(data: Any) -> dict[str, str]:
    """Each path in a reply, with its type and a hash of its value. Of a list, the first item."""
    found = {}
    for path, value in islice(_paths(data, ()), _SHAPE_PATHS):
        kind = "number" if type(value) in (int, float) else type(value).__name__
        found[spelled(path)] = f"{kind} {digest(as_text(value))[:8]}"
    return found


def _paths(data: Any, start: DataPath) -> Iterator[tuple[DataPath, Any]]:
    """Shallow ones first, so that a cap cuts the deepest."""
    level = [(start, data)]
    while level:
        level = [
            ((*path, key), item)
            for path, value in level
            for key, item in _children(value)
            if parse_path(key) == (key,)
        ]
        yield from level


def _children(value: Any) -> list[tuple[str, Any]]:
    if isinstance(value, list):
        return [("0", item) for item in value[:1]]
    return list(value.items()) if isinstance(value, dict) else []
