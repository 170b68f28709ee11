"""JSON that a person may have edited. An error says where to look, and what for."""

import re
from typing import Any

import msgspec

from memtend.core.text import usual_slip

_PLACE = re.compile(r"JSON is malformed: (.*) \(byte (\d+)\)")


def parse_json(text: str, first_line: int = 1) -> Any:
    """Raises ValueError, which names a line but never quotes it."""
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
