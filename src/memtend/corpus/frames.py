"""memhtml's frame: a claim read as a key and its value. It is a surface pattern."""

import re
from typing import NamedTuple

# Three words or more that end in a pivot, and then one to six.
_FRAME = re.compile(
    r"([^ ]++ [^ ]++ .*) (?<=\b(?:of|is|in|to|by|as) )([^ ]++(?: [^ ]++){0,5}+)", re.ASCII
)


class Frame(NamedTuple):
    key: str
    value: str


def frame_of(claim: str) -> Frame | None:
    """Split a claim after its last pivot that starts at an ASCII word boundary, as in sign-in."""
    if not (match := _FRAME.fullmatch(" ".join(claim.split()))):
        return None
    value = match[2].lower()
    return Frame(match[1].lower(), value.removesuffix(".") or value)
