"""A Markdown document whose entries are its bullets and paragraphs.

An edit replaces the lines of one entry. Every other byte stays as it is.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.text import decode, is_storable, unix_lines
from memtend.hosts.contents import Contents
from memtend.text.markdown import Block as Found
from memtend.text.markdown import read_outline

_BOM = "\ufeff"
_CODECS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LONE_RETURN = re.compile(r"\r(?!\n)")
_MARKER = re.compile(r"[ \t]*(?:[-+*]|\d{1,9}[.)])[ \t]*")
_BULLET_START = re.compile(r"\s*(?:[-+*]|\d{1,9}[.)])\s")
_INDENT = re.compile(r"[ \t]*")
_LEAD_IN = re.compile(r"[^\n]*[:：][*_]*|\*\*[^*\n]{1,60}(?<![.!?。])\*\*")
_LINK_DEFINITION = re.compile(r" {0,3}\[[^\]\n]+\]:")
_CHECKBOX = re.compile(r"\[[ xX]\] ")
_FIXED_KINDS = ("fence", "code", "table", "html", "heading")


class Block(NamedTuple):
    kind: str
    """As `text.markdown` names it, or "gap" for a line that is blank or front matter."""
    source: str
    """Its lines as they are stored."""
    headings: tuple[str, ...] = ()
    entry: str = ""
    """Its text without marker and indent. Empty if it is no entry."""
    above: str = ""
    """The first lines of its source, if those are the agent's remarks on the entry."""
    suffix: str = ""
    """The agent's remarks behind the entry, on its last line. A rewording keeps both."""

    @property
    def own(self) -> str:
        """Its source from the entry's first line on."""
        return self.source.removeprefix(self.above)

    @property
    def is_step(self) -> bool:
        return self.kind == "item" and self.own.lstrip()[0].isdigit()


_BULLET = Block("item", "- x")
"""The layout of an entry that has no other to copy."""


@dataclass(frozen=True)
class MarkdownFile(Contents):
    blocks: tuple[Block, ...]
    codec: str = "utf-8"
    misreadings: tuple[str, ...] = ()

    @staticmethod
    def cut(text: str) -> Iterable[Block]:
        """Cut a text into blocks whose sources add up to it. An agent may have its own way."""
        return _cut(text)

    @cached_property
    def entries(self) -> tuple[str, ...]:
        return tuple(block.entry for block in self.blocks if block.entry)

    @cached_property
    def _places(self) -> list[int]:
        """The place of each entry among the blocks."""
        return [place for place, block in enumerate(self.blocks) if block.entry]

    @cached_property
    def stored(self) -> str:
        """The text as it is stored, with its line ends and any byte order mark."""
        return "".join(block.source for block in self.blocks)

    @cached_property
    def text(self) -> str:
        return unix_lines(self.stored).removeprefix(_BOM)

    @cached_property
    def _line_end(self) -> str:
        found = re.search(r"\r\n|\r|\n", self.stored)
        return found[0] if found else "\n"

    @property
    def data(self) -> bytes:
        """The bytes to store. Raises if an edit would change how the lines around it are read."""
        if _outline_of(self.cut(self.stored)) != _outline_of(self.blocks):
            raise MemtendError(
                "ERR_INVALID_MEMORY",
                "That edit would change how the Markdown around it is read. Nothing was changed.",
                "Put a blank line around the list, or make the edit by hand.",
            )
        return self.stored.encode(self.codec)

    def headings(self, position: int) -> tuple[str, ...]:
        return self.blocks[self._places[position]].headings

    def introduction(self, position: int) -> str:
        return self._introductions.get(self._places[position], "")

    @cached_property
    def _introductions(self) -> dict[int, str]:
        found, paragraph = {}, None
        for place, block in enumerate(self.blocks):
            if block.kind == "item" and paragraph is not None:
                found[place] = found[paragraph] = self.blocks[paragraph].entry
            elif block.kind != "gap":
                paragraph = place if block.kind == "paragraph" else None
        return found

    def excerpt(self, position: int, text: str) -> str:
        block = _reworded(self.blocks[self._places[position]], text, "\n")
        return unix_lines(block.source).strip("\n")

    def is_step(self, position: int) -> bool:
        return self.blocks[self._places[position]].is_step

    @property
    def structure(self) -> str:
        return "".join(b.above + b.suffix if b.entry else b.source for b in self.blocks)

    def edited(self, edits: Mapping[int, str | None]) -> Self:
        blocks: list[Block | None] = list(self.blocks)
        for position, text in edits.items():
            place = self._places[position]
            blocks[place] = _reworded(self.blocks[place], text, self._line_end) if text else None
            is_followed = any(block.entry for block in self.blocks[place + 2 : place + 3])
            if not text and is_followed and self._is_spaced(place):
                # In a spaced list the blank line goes with its entry.
                blocks[place + 1] = None
        return replace(self, blocks=tuple(filter(None, blocks)))

    def _is_spaced(self, place: int) -> bool:
        """Whether a block has a blank line on each side."""
        before, after = self.blocks[max(0, place - 1) : place], self.blocks[place + 1 : place + 2]
        return [block.kind for block in (*before, *after)] == ["gap", "gap"]

    @cached_property
    def _is_loose(self) -> bool:
        """Whether any list has blank lines between its items."""
        return "item gap item" in " ".join(block.kind for block in self.blocks)

    def inserted(self, position: int, text: str, like: tuple[Self, int] | None = None) -> Self:
        if like:
            earlier, was_at = like[0], like[0]._places[like[1]]
            model, is_spaced = earlier.blocks[was_at], earlier._is_spaced(was_at)
            place = self._place_after(earlier.blocks[:was_at])
        else:
            place = self._place_for_new(position)
            model, is_spaced = _bullet_like(self.blocks[place - 1 : place]), False
        block = _ended(_reworded(model, text, self._line_end), self._line_end)
        before, after = list(self.blocks[:place]), list(self.blocks[place:])
        above = next((b.headings for b in reversed(before) if b.kind != "gap"), ())
        if self.misreadings or (like and above[-1:] != model.headings[-1:]):
            raise MemtendError("ERR_STALE", "the heading that it stood under has changed or gone")
        gap = Block("gap", self._line_end)
        if before and before[-1].source != _BOM:
            before[-1] = _ended(before[-1], self._line_end)
            if _needs_gap(before[-1], block):
                before.append(gap)
        is_tight = bool(like and after and after[0].kind == "item" and not like[0]._is_loose)
        if after and (
            _needs_gap(block, after[0]) or (is_spaced and after[0].kind != "gap" and not is_tight)
        ):
            after.insert(0, gap)
        return replace(self, blocks=(*before, block, *after))

    def _place_for_new(self, position: int) -> int:
        return self._places[position - 1] + 1 if position else len(self.blocks)

    def _place_after(self, preceding: Sequence[Block]) -> int:
        """Find the place behind the last of an entry's former predecessors that is still there."""
        places = dict(zip(_identities(self.blocks), count()))
        former = reversed(list(zip(_identities(preceding), preceding, strict=True)))
        last = next((places[k] for k, block in former if block.kind != "gap" and k in places), None)
        if last is None:
            return _gaps_at_start(self.blocks)
        gaps = _gaps_at_start(preceding[::-1]), _gaps_at_start(self.blocks[last + 1 :])
        return last + 1 + min(gaps)

    def problem(self, position: int | None, text: str) -> str | None:
        if not text.strip():
            return "it is empty"
        if not is_storable(text):
            return "it holds bytes that are not text"
        old = _BULLET if position is None else self.blocks[self._places[position]]
        new = _reworded(old, text, "\n")
        read = [block for block in self.cut(new.source) if block.kind != "gap"]
        if _outline_of(read) != _outline_of([new]) or not read[0].entry:
            return f"Markdown would not read it as one {old.kind.replace('item', 'bullet')}"
        if _BULLET_START.match(text) and not _BULLET_START.match(old.entry):
            return "it starts with a bullet of its own"
        if "#" in text and len(read_outline(text).headings) > len(read_outline(old.entry).headings):
            return "it holds a heading"
        if any(part not in text for part in _fixed_parts(old.entry)):
            return "it changes a code block, a table, a comment or a check box; edit those by hand"
        return None


def parse_markdown(
    data: bytes | None, path: Path, kind: type[MarkdownFile] = MarkdownFile
) -> MarkdownFile:
    return _parser_of(path, kind)(data)


@lru_cache(maxsize=limits.MARKDOWN_FILES)
def _parser_of(path: Path, kind: type[MarkdownFile]) -> Callable[[bytes | None], MarkdownFile]:
    """Give a parser that remembers a file's last versions. A command reads each several times."""
    return lru_cache(maxsize=3)(partial(_parse, path, kind))


def _parse(path: Path, kind: type[MarkdownFile], data: bytes | None) -> MarkdownFile:
    if not data:
        return kind(())
    decode(data, path)  # for its errors
    # With the byte order named, the mark stays in the text and is written back as it was.
    codec = next((name for name in _CODECS if data.startswith(_BOM.encode(name))), "utf-8")
    try:
        return kind(tuple(kind.cut(data.decode(codec))), codec)
    except MemtendError as error:
        raise MemtendError(error.code, f"{path}: {error.message}", *error.suggestions) from error


def _cut(text: str) -> Iterator[Block]:
    done, lead_in = 0, ""
    titles: dict[int, str] = {}
    for found in _top_level(text):
        yield from (Block("gap", line) for line in _LINE.findall(text, done, found.start))
        source, done = text[found.start : found.end], found.end
        entry = _entry_in(found.kind, source)
        if found.kind == "heading":
            titles = {level: title for level, title in titles.items() if level < found.level}
            titles[found.level] = found.label
        if found.kind in ("heading", "paragraph", "rule"):
            # A line such as "Never:" is part of the meaning of the blocks below it.
            lead_in = entry if _LEAD_IN.fullmatch(entry.rpartition("\n")[2]) else ""
            entry = "" if lead_in else entry
        headings = (*titles.values(), lead_in) if lead_in else tuple(titles.values())
        yield Block(found.kind, source, headings, entry)
    yield from (Block("gap", line) for line in _LINE.findall(text, done))


def _top_level(text: str) -> Iterator[Found]:
    """Find the top-level blocks. Unlike CommonMark, end a bullet at an unindented label."""
    for found in read_outline(_LONE_RETURN.sub("\n", text)).top_level:
        *lines, last = _LINE.findall(text, found.start, found.end)
        if (
            found.kind == "item"
            and lines
            and last[0] not in " \t"
            and _LEAD_IN.fullmatch(last.strip())
        ):
            yield found._replace(end=found.end - len(last))
            yield found._replace(kind="paragraph", start=found.end - len(last))
        else:
            yield found


def _outline_of(blocks: Iterable[Block]) -> list[tuple[str, str]]:
    return [(block.kind, block.source) for block in blocks if block.kind != "gap"]


def _entry_in(kind: str, source: str) -> str:
    if kind not in ("item", "paragraph") or _LINK_DEFINITION.match(source):
        return ""
    return "\n".join(text for text, _ in _lines(kind, source)).strip()


def _marker(kind: str, source: str) -> str:
    found = (_MARKER if kind == "item" else _INDENT).match(source)
    return found[0] if found else ""


def _lines(kind: str, source: str) -> list[tuple[str, str]]:
    """Give each line of an entry as text, without marker or indent, and as it is stored."""
    marker = _marker(kind, source)
    first, *others = _LINE.findall(source)
    lines = [(first[len(marker) :].rstrip("\r\n"), first)]
    for line in others:
        text = line.lstrip(" \t")
        indent = line.removesuffix(text).expandtabs(4)[len(marker.expandtabs(4)) :]
        lines.append(((indent + text).rstrip("\r\n"), line))
    return lines


def _reworded(block: Block, text: str, line_end: str) -> Block:
    """Give the block with a new text. A line that stays keeps its own indent and line end."""
    if text == block.entry:
        return block
    marker = _marker(block.kind, block.own)
    stored = dict(_lines(block.kind, block.own)[1:])
    first, *others = (text + block.suffix).split("\n")
    lines = [block.above + marker + first + line_end]
    for line in others:
        new = " " * len(marker.expandtabs(4)) + line if line else ""
        kept = stored.get(line, "")
        lines.append(kept if kept.endswith(("\r", "\n")) else (kept or new) + line_end)
    last_end = block.source.removeprefix(block.source.rstrip("\r\n"))
    return block._replace(source="".join(lines).rstrip("\r\n") + last_end, entry=text)


def _bullet_like(blocks: Sequence[Block]) -> Block:
    """Give the layout of a new entry: the mark and indent of a bullet among these, if any."""
    for block in blocks:
        if block.kind == "item" and not block.is_step:
            return Block("item", f"{_marker('item', block.own)}x")
    return _BULLET


def _ended(block: Block, line_end: str) -> Block:
    is_ended = block.source.endswith(("\r", "\n"))
    return block if is_ended else block._replace(source=block.source + line_end)


def _identities(blocks: Iterable[Block]) -> Iterator[tuple[object, ...]]:
    """Name each block so that it is known in another version: by text, heading and turn."""
    seen: Counter[object] = Counter()
    for block in blocks:
        key = block.source.rstrip(), block.headings[-1:]
        seen[key] += 1
        yield key, seen[key]


def _gaps_at_start(blocks: Sequence[Block]) -> int:
    return next((at for at, block in enumerate(blocks) if block.kind != "gap"), len(blocks))


def _needs_gap(first: Block, second: Block) -> bool:
    """Whether two blocks would run together without a blank line between them."""
    kinds = {first.kind, second.kind}
    return not ({"gap", "heading"} & kinds or kinds == {"item"})


def _fixed_parts(entry: str) -> list[str]:
    """List the parts of an entry that are structure, which no rewording may touch."""
    parts = [found[0]] if (found := _CHECKBOX.match(entry)) else []
    parts += [rest.partition("-->")[0] + "-->" for rest in entry.split("<!--")[1:] if "-->" in rest]
    if "\n" in entry:
        inner = (block for block in read_outline(entry).blocks if block.kind in _FIXED_KINDS)
        parts += [entry[block.start : block.end].strip() for block in inner]
    return parts
