"""Read JSON that a person may have edited, and write JSON of any text."""

import json
from typing import Any

import msgspec

from memtend.core.patterns import lazy_pattern
from memtend.core.text import printable, usual_slip

_PLACE = lazy_pattern(r"JSON is malformed: (.*) \(byte (\d+)\)")


def compact_json(value: object) -> str:
    """Write plain values as JSON. A byte of a file's name that is not text becomes a "?"."""
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:
        return printable(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list | tuple) else value


def parse_json(text: str, first_line: int = 1) -> Any:
    """Parse JSON, or raise a ValueError that names a line but never quotes it."""
    try:
        return msgspec.json.decode(text)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    except msgspec.DecodeError as error:
        if not text.strip():
            raise ValueError("it is empty") from None
        data, found = text.encode(), _PLACE.fullmatch(str(error))
        problem, at = (found[1], int(found[2])) if found else (str(error), len(data.rstrip()))
        before = data.count(b"\n", 0, at)
        problem = usual_slip(text.split("\n")[before]) or problem[0].lower() + problem[1:]
        raise ValueError(f"line {first_line + before}: {problem}") from None
