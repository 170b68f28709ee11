"""memhtml's frame: a claim read as a key and its value. It is a surface pattern."""

import re
from typing import NamedTuple

_FRAME = re.compile(r"(.*\b(?:of|is|in|to|by|as)) (.+?)\.?", re.ASCII)
_LEAST_KEY_WORDS = 3
_MOST_VALUE_WORDS = 6


class Frame(NamedTuple):
    key: str
    value: str


def frame_of(claim: str) -> Frame | None:
    match = _FRAME.fullmatch(" ".join(claim.split()))
    if not match:
        return None
    key, value = match.groups()
    is_frame = key.count(" ") >= _LEAST_KEY_WORDS - 1 and value.count(" ") < _MOST_VALUE_WORDS
    return Frame(key.lower(), value.lower()) if is_frame else None
