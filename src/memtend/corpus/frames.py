"""memhtml's frame: a claim read as a key and its value. It is a surface pattern."""

from string import ascii_letters, digits
from typing import NamedTuple

_PIVOTS = frozenset(("of", "is", "in", "to", "by", "as"))
_WORD_CHARACTERS = frozenset(f"{ascii_letters}{digits}_")
_LEAST_KEY_WORDS = 3
_MOST_VALUE_WORDS = 6


class Frame(NamedTuple):
    key: str
    value: str


def frame_of(claim: str) -> Frame | None:
    """The key ends with the last pivot that starts at an ASCII word boundary, as in sign-in."""
    words = claim.split()
    for end in range(len(words) - 1, max(_LEAST_KEY_WORDS, len(words) - _MOST_VALUE_WORDS) - 1, -1):
        word = words[end - 1]
        if word[-2:] in _PIVOTS and word[-3:-2] not in _WORD_CHARACTERS:
            value = " ".join(words[end:]).lower()
            return Frame(" ".join(words[:end]).lower(), value.removesuffix(".") or value)
    return None
