"""Clear a request's credentials from whatever a server sends back."""

import re
from collections.abc import Iterable
from html.entities import codepoint2name
from typing import Any

from memtend.hosts.skills.placeholders import as_text
from memtend.text.secrets.find import PLACEHOLDER

_SHORTEST_UNMISTAKABLE = 8
_PERCENT = "%(?:25){0,4}"  # each further round of URL encoding adds a 25
_BACKSLASH = rf"(?:\\|{_PERCENT}5C)"
_WORD_START = r"(?:(?<![^\W_])|(?<=%[0-9A-F]{2})|(?<=%25[0-9A-F]{2})|(?<=\\[nrt]))"
_WORD_END = r"(?![^\W_])"


class Scrubber:
    """Servers echo what they are sent, in an error or a redirect, and not always as it was."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        longest_first = sorted(values, key=len, reverse=True)
        self._in_text = _any_of(longest_first)
        # A field that happens to be named like a short credential must stay readable.
        self._in_names = _any_of(v for v in longest_first if len(v) >= _SHORTEST_UNMISTAKABLE)

    def finds(self, text: str) -> bool:
        return bool(self._in_text.search(text))

    def __call__(self, text: str) -> str:
        return self._in_text.sub(PLACEHOLDER, text)

    def deep(self, data: Any) -> Any:
        if isinstance(data, dict):
            return {self._in_names.sub(PLACEHOLDER, k): self.deep(v) for k, v in data.items()}
        if isinstance(data, list):
            return [self.deep(item) for item in data]
        if isinstance(data, str):
            return self(data)
        return PLACEHOLDER if self.finds(as_text(data)) else data


def _any_of(values: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(map(_echo_of, values)) or "(?!)", re.IGNORECASE)


def _echo_of(value: str) -> str:
    """Character by character, as encoders disagree on which ones to escape."""
    if len(value) < _SHORTEST_UNMISTAKABLE:  # "test" is not in "latest", nor in "Test"
        letters = (f"(?-i:{char})" if char.isalnum() else _spellings(char) for char in value)
        return _WORD_START + "".join(letters) + _WORD_END
    core = value.rstrip("=")
    core = core if len(core) >= _SHORTEST_UNMISTAKABLE else value
    padding = f"{_spellings('=')}{{0,{len(value) - len(core)}}}"  # parsers drop it
    return "".join(map(_spellings, core)) + padding


def _spellings(char: str) -> str:
    # Form encoding writes a space as +, and so its decoding turns a + into a space.
    twins = "+ " if char in "+ " else char
    return f"(?:{'|'.join(escape for twin in twins for escape in _escapes(twin))})"


def _escapes(char: str) -> list[str]:
    in_url = "".join(f"{_PERCENT}{byte:02X}" for byte in char.encode())
    if char.isascii() and char.isalnum():
        return [char, in_url]
    code, units = ord(char), char.encode("utf-16-be").hex(" ", 2).split()
    return [
        "".join(f"{_BACKSLASH}{{1,8}}u{unit}" for unit in units),
        f"&(?:amp;){{0,4}}(?:#0*{code}|#x0*{code:X}|{codepoint2name.get(code, '(?!)')});",
        f"{_BACKSLASH}{{0,8}}(?:{in_url}|{re.escape(char)})",
    ]
