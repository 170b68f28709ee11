"""Fill one message from a listing's blocks, going on from where the last message stopped."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from memtend.cli.chat.lines import Line
from memtend.cli.chat.plain import defused, length
from memtend.core.records import Record
from memtend.core.text import digest, printable

_GOES_ON = "… "
_HEADING_CHARS = 200


class Block(NamedTuple):
    """What is read as one: a write, an entry, a heading."""

    key: str
    """A block is sent once in a reading. One that has changed has another key."""
    lines: Sequence[Line]
    marks: Mapping[str, str] = {}
    """What the sender has seen, once its last character is sent."""
    heading: str = ""
    """Said once on each page, above the blocks that share it."""


class Listing(NamedTuple):
    """A view as it is at this moment. Its blocks are made only as far as a page needs them."""

    blocks: Iterable[Block]
    hint: str = ""
    """How to answer. It ends each page."""
    on_sent: Callable[[Collection[str]], None] = lambda keys: None


class Cut(Record, frozen=True):
    """Where a page stopped inside a block. If the text has changed, the block starts again."""

    text_key: str
    offset: int


class Page(NamedTuple):
    text: str
    finished: list[Block]
    has_more: bool = False
    cut: Cut | None = None


def key_of(*parts: object) -> str:
    """Give a key that can be saved, as it does not reveal the parts."""
    return digest(printable(repr(parts)))[:16]


def fill(
    blocks: Iterable[Block], render: Callable[[Sequence[Line]], str], room: int, cut: Cut | None
) -> Page:
    """Take blocks while they fit. One that is too long for any page is continued on the next."""
    page, heading = "", ""
    finished: list[Block] = []
    for block in blocks:
        text = render(block.lines)
        text_key = key_of(block.key, text)
        start = cut.offset if cut and cut.text_key == text_key else 0
        is_under_last = bool(heading) and block.heading == heading
        gap = "" if not page else "\n" if is_under_last else "\n\n"
        lead = _GOES_ON if start else ""
        if block.heading and not (start or is_under_last):
            lead = f"{render([block.heading])[:_HEADING_CHARS]}\n"
        rest, left = lead + text[start:], room - length(page + gap)
        if _fits(rest, left):
            page, heading = page + gap + defused(rest), block.heading
            finished.append(block)
        elif page and (left < room // 2 or (_fits(rest, room) and len(finished) > 1)):
            return Page(page, finished, True, cut)
        else:
            end = _break_in(rest, left)
            page += gap + defused(rest[:end]).rstrip("\n")
            return Page(page, finished, True, Cut(text_key, start + end - len(lead)))
    return Page(page, finished)


def _fits(text: str, room: int) -> bool:
    return len(text) <= room and length(defused(text)) <= room


def _break_in(text: str, room: int) -> int:
    """Find the longest start that fits. It ends with a line or a word, if one ends late in it."""
    end = min(room, len(text))
    while (excess := length(defused(text[:end])) - room) > 0:
        end -= (excess + 2) // 3  # a character takes three units at most
    for space in "\n ":
        if (at := text.rfind(space, end * 3 // 4, end)) >= 0:
            return at + 1
    return end
