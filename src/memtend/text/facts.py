"""Recognise hard facts: the things that a paraphrase must not change."""

import re
from typing import Literal, NamedTuple

from memtend.text.search.terms import fold

Kind = Literal[
    "url", "host", "path", "hash", "version", "date", "time", "day", "number", "code", "id", "name"
]
LOCATORS: frozenset[Kind] = frozenset({"url", "host", "path"})
QUANTITIES: frozenset[Kind] = frozenset({"number", "version", "time", "day"})


class Fact(NamedTuple):
    kind: Kind
    text: str
    key: str
    """Equal for two spellings of one value."""


_LONGEST_SHAPED = 500
_SHAPES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("url", re.compile(r"[a-z][a-z0-9+]{1,15}://.+|git@.+:.+")),
    ("date", re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:t.*)?|\d\d?[/.]\d\d?[/.]\d{4}")),
    ("time", re.compile(r"\d\d?:\d\d(?::\d\d)?(?:-\d\d?:\d\d)?(?:[ap]m)?")),
    ("host", re.compile(r"(?:\d{1,3}\.){3}\d{1,3}(?:[:/].*)?|(?:[a-z][\w.-]*)?:\d{2,5}(?:/.*)?")),
    ("path", re.compile(r"(?:~|\.\.?|\$\w+|[a-z]:)?[/\\][^/\\].*|[\w.-]+/(?:.*/|.*\.[a-z]\w*)?")),
    (
        "host",
        re.compile(
            r"[\w.@+-]+\.(?:com|org|net|io|dev|app|ai|cn|ru|de|uk|lan|local|internal|example)(?:/.*)?"
        ),
    ),
    ("version", re.compile(r"v\d+(?:\.\w+)*|\d+(?:\.\d+){2,}")),
    ("hash", re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}")),
)


def shape_of(token: str) -> Fact | None:
    """Read the token as an address, a path, a date, a time, a version or a hash, if it is one."""
    if len(token) > _LONGEST_SHAPED:
        return None
    key = fold(token)
    for kind, shape in _SHAPES:
        if shape.fullmatch(key):
            # Case matters in a path.
            exact = token if kind in ("path", "url") else key
            return Fact(kind, token, exact.rstrip("/").lstrip("0" if kind == "time" else ""))
    return None


def address_of(fact: Fact) -> str:
    """Give a path whole, and of a URL or a host only the machine's name."""
    if fact.kind == "path":
        return fact.key
    return re.split("[/:]", fact.key.rpartition("://")[2].rpartition("@")[2])[0]
