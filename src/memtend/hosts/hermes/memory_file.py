"""Read MEMORY.md and USER.md as people save them, and write them as Hermes expects them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Self

from memtend.core.patterns import lazy_pattern
from memtend.core.text import decode, encoding_of, is_storable, uses_crlf
from memtend.hosts.contents import Contents
from memtend.text.secrets.find import find_secrets
from memtend.text.threats import injection, invisible_positions

STORES = ("MEMORY", "USER")
DELIMITER = "\n§\n"

# A file that was written back from a viewer has its line numbers, as in "2|§".
_DELIMITER_LINE = lazy_pattern(r"^[^\S\n]*(?:\d+\|)*§[^\S\n]*$", re.MULTILINE)
_PREFIX = lazy_pattern(r"^§[^\S\n]+", re.MULTILINE)
_PREFIX_NOT_CITATION = lazy_pattern(r"^§[^\S\n]+(?!\d{1,3}[a-z]?[\s.(:])\S", re.MULTILINE)
_BULLET = lazy_pattern(r"^(?:[-+*]|\d{1,3}[.)]) ", re.MULTILINE)
_RULE_LINE = lazy_pattern(r"[-=_*═─━]{3,}")
_FILE_NAME = r"(?:memory|memories|user profile|user\.md|hermes|памят[ьи]|记忆)"
_HEADING_TITLE = lazy_pattern(
    rf"#{{1,3}} (?:\w+ ){{0,3}}(?:{_FILE_NAME}|(?:user|notes|profile|about me)$|notes of).{{0,60}}",
    re.I,
)
_PLAIN_TITLE = lazy_pattern(rf"(?:\w+ ){{0,3}}{_FILE_NAME}(?:\.md| \w+)?(?: [(\[].{{0,80}})?", re.I)


@dataclass(frozen=True)
class MemoryFile(Contents):
    """Entries parted by §. An edit writes all in the one form that Hermes can go on editing."""

    entries: tuple[str, ...] = ()
    title: str = ""
    """A heading or banner above the first entry. It is no entry, and every write keeps it."""
    misreadings: tuple[str, ...] = ()
    line_end: str = field(default="\n", compare=False)
    stored: bytes | None = field(default=None, compare=False, repr=False)
    """The bytes that were read, until an edit."""

    @property
    def data(self) -> bytes:
        return self.stored or self.text.replace("\n", self.line_end).encode()

    @cached_property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.title, DELIMITER.join(self.entries))))

    def edited(self, edits: Mapping[int, str | None]) -> Self:
        texts = (edits.get(position, text) for position, text in enumerate(self.entries))
        return self.with_entries(filter(None, texts))

    def inserted(self, position: int, text: str, like: tuple[Self, int] | None = None) -> Self:
        return self.with_entries((*self.entries[:position], text, *self.entries[position:]))

    def problem(self, position: int | None, text: str) -> str | None:
        if position is not None and is_storable(text) and _split_title(text)[0]:
            return "its first line would be read as the file's title"
        return entry_problem(text)

    def split(self) -> Self | None:
        if len(self.entries) != 1 or len(_BULLET.findall(self.entries[0])) < 2:
            return None
        if not (self.title or self.entries[0].startswith("#") or _BULLET.match(self.entries[0])):
            return None  # one entry that happens to hold a list
        from memtend.hosts.markdown_split import as_entries

        entries = as_entries(self.entries[0])
        is_usable = len(entries) > 1 and not any(map(entry_problem, entries))
        return self.with_entries(entries) if is_usable else None

    def with_entries(self, entries: Iterable[str]) -> Self:
        return replace(self, entries=tuple(entries), misreadings=(), stored=None)

    def with_parts(self, parts: Sequence[str]) -> Self:
        has_title = bool(parts) and _split_title(f"{parts[0]}\n\nentry")[0] == parts[0]
        title, entries = (parts[0], parts[1:]) if has_title else ("", parts)
        return replace(self.with_entries(entries), title=title)


@lru_cache(maxsize=8)
def parse_memory(data: bytes | None, path: Path) -> MemoryFile:
    if not data:
        return MemoryFile()
    text = decode(data, path)
    title, body = _split_title(text)
    memory = MemoryFile(_split_entries(body), title, line_end="\r\n" if uses_crlf(data) else "\n")
    return replace(
        memory, stored=data, misreadings=tuple(_misreadings(memory, text, encoding_of(data)))
    )


def entry_problem(text: str) -> str | None:
    """Say why this text cannot be stored as one entry, if it cannot."""
    if not text.strip():
        return "it is empty"
    if not is_storable(text):
        return "it holds bytes that are not text"
    if _DELIMITER_LINE.search(text) or len(_split_prefixed(text.strip())) > 1:
        return "a line that is or starts with § would split it into several entries"
    return None


def _split_entries(body: str) -> tuple[str, ...]:
    parts = body.split(DELIMITER)
    if body.count("§") >= len(parts):  # some § is not as Hermes writes it
        chunks = map(str.strip, _DELIMITER_LINE.split(body))
        parts = [part for chunk in chunks for part in _split_prefixed(chunk)]
    return _stripped(parts)


def _stripped(parts: Iterable[str]) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, parts)))


def _split_prefixed(chunk: str) -> list[str]:
    """Split at `§ ` line prefixes, unless they only cite sections of a law or a licence."""
    marks = len(_PREFIX_NOT_CITATION.findall(chunk))
    is_list = marks > 1 or (marks == 1 and chunk.startswith("§"))
    return _PREFIX.split(chunk) if is_list else [chunk]


def _split_title(text: str) -> tuple[str, str]:
    lines = text.strip().split("\n", 3)
    first, second, third = (line.strip() for line in [*lines, "§", "§"][:3])
    if _RULE_LINE.fullmatch(first) and _RULE_LINE.fullmatch(third) and second != "§":
        size = 3
    elif _PLAIN_TITLE.fullmatch(first) and _RULE_LINE.fullmatch(second):
        size = 2
    elif _HEADING_TITLE.fullmatch(first) or (not second and _PLAIN_TITLE.fullmatch(first)):
        size = 1
    else:
        size = 0
    title = "\n".join(lines[:size]).strip()
    if title and (find_secrets(title, ()) or injection(title) or invisible_positions(title)):
        return "", text  # as an entry, it is audited and can be removed
    return title, "\n".join(lines[size:])


def _misreadings(memory: MemoryFile, text: str, encoding: str) -> Iterable[str]:
    if encoding == "utf-8-sig":
        yield "starts with a byte-order mark, so Hermes hides the first entry from the agent"
    elif encoding != "utf-8":
        yield f"is saved as {encoding.upper()}, which Hermes cannot load"
    if memory.title:
        yield "has a title on top, which Hermes takes for memory and counts against the ceiling"
    elif text == memory.text:
        return
    seen = _stripped(text.split(DELIMITER))
    if len(seen) < len(memory.entries):
        yield (
            f"has § marks that are not alone on their line, so Hermes sees "
            f"{len(seen)} of its {len(memory.entries)} entries as separate"
        )
    elif text.strip() != DELIMITER.join(seen):
        yield "has blank lines or spaces around §, so Hermes refuses to replace or remove entries"
    elif not memory.title and seen != memory.entries:
        yield "has a stray § mark, which Hermes takes for part of an entry"
