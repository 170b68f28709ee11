"""Find the values of a front matter that YAML misreads because they have no quotes."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.text.front_matter import split_front_matter
from memtend.text.yaml_text import YamlError, load_yaml

PLAIN_FIELDS = lazy_pattern(r"\nname: [a-z][\w.-]*\ndescription: [^\W\d][\w ,.'/()-]{0,1000}")
"""A front matter that is surely sound, and so needs no parsing."""
_FIELD = lazy_pattern(r"^([\w-]{1,64}+):[ \t]++(\S.*+(?:\n[ \t]++\S.*+)*+)", re.MULTILINE)
_INDENTED_KEY = lazy_pattern(r"\n[ \t]++(?:[a-z_-]++:\s|#)")
_COMMENT = lazy_pattern(r"\s#(\S?)")
_PROSE_FIELDS = ("description", "title", "summary", "argument-hint")


class Unquoted(NamedTuple):
    key: str
    start: int
    end: int
    """`text[start:end]` is the value."""
    quoted: str | None
    """None if the writer may have meant something else."""
    is_cut: bool = False
    """It parses, but a # ends it early."""


def unquoted_values(text: str) -> Iterator[Unquoted]:
    for field in _FIELD.finditer(text):
        key, value = field[1], field[2].rstrip()
        if value[0] in "|>" or (value[0] in "[{\"'" and key not in _PROSE_FIELDS):
            continue
        is_bare = value[0] not in "\"'"
        is_sure = (is_bare or value.count(value[0]) % 2 == 0) and not _INDENTED_KEY.search(value)
        place = key, field.start(2), field.start(2) + len(value)
        if not is_yaml(field[0]):
            yield Unquoted(*place, _quoted(value) if is_sure else None)
        elif key == "description" and (comment := _COMMENT.search(f" {value}")) and is_bare:
            # With a space after it, the # may well open a real comment.
            is_sure = is_sure and bool(comment[1])
            yield Unquoted(*place, _quoted(value) if is_sure else None, is_cut=True)


def with_quoted(text: str, keys: Collection[str]) -> str:
    """Quote the values of these fields of a SKILL.md where YAML would refuse them."""
    head = split_front_matter(text).head
    if not any(key in head for key in keys):
        return text
    for value in reversed(list(unquoted_values(head))):
        if value.key in keys and value.quoted:
            text = text[: value.start] + value.quoted + text[value.end :]
    return text


def quoting_hint(text: str) -> str:
    """Give a sentence to put after "not valid YAML", if quotes would help."""
    keys = (value.key for value in unquoted_values(text) if value.quoted and not value.is_cut)
    return f". Put the value of {key} in quotes" if (key := next(keys, None)) else ""


def is_yaml(text: str) -> bool:
    try:
        load_yaml(text)
    except YamlError:
        return False
    return True


def _quoted(value: str) -> str:
    if '"' not in value and "\\" not in value:
        return f'"{value}"'
    return "'{}'".format(value.replace("'", "''"))
