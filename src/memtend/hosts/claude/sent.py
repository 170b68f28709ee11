"""Work out what Claude Code sends of a file: all but its front matter and its block comments."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.text import encoding_of, unix_lines
from memtend.text.markdown import Block, TangledMarkdownError, read_outline

_LARGEST_BYTES = 4 * 1024 * 1024
_SPACE = (
    "\t\n\v\f\r \xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
"""What JavaScript trims."""
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_OPENING = re.compile(r"\ufeff?---[^\S\n]*+\n")


class Sent(NamedTuple):
    text: str
    starts: Sequence[int]
    """Where each line of the file starts in the text, and where the last one ends."""

    def span(self, lines: range) -> tuple[int, int]:
        """Give the part of the text that comes from these lines, without the space behind it."""
        start, end = self.starts[lines.start], self.starts[lines.stop]
        return start, start + len(self.text[start:end].rstrip(_SPACE))


def read_source(path: Path) -> str | None:
    """Read a file whatever it holds. None if Claude Code would not read it either."""
    try:
        data = read_bytes(path, _LARGEST_BYTES)
    except MemtendError:
        return None
    # The byte order mark stays, as it does in a parsed document.
    codec = encoding_of(data or b"").removesuffix("-sig")
    return None if data is None else data.decode(codec, "replace")


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def split_head(stored: str) -> tuple[str, str]:
    """Give the YAML of the front matter, and the body. Any `---` ends it, even within a line."""
    opening = _OPENING.match(stored)
    end = stored.find("---", opening.end()) if opening else -1
    if opening is None or end < 0:
        return "", stored
    return stored[opening.end() : end], stored[end + len("---") :].lstrip(_SPACE)


def body_lines(stored: str) -> list[str]:
    """Give a line for each of the file's. Those of the front matter are empty."""
    lines = lines_of(split_head(stored)[1])
    return [""] * (len(lines_of(stored)) - len(lines)) + lines


def blocks_in(lines: Sequence[str]) -> Sequence[Block]:
    """Find the blocks in a file's `body_lines`. A text that is too tangled has none."""
    # To Claude Code a byte order mark is a letter, which makes the first line plain text.
    text = "".join(line or "\n" for line in lines).replace("\ufeff", "x")
    try:
        return read_outline(text).blocks
    except TangledMarkdownError:
        return ()


def is_comment(block: Block, lines: Sequence[str]) -> bool:
    return block.kind == "html" and lines[block.lines.start].lstrip().startswith("<!--")


def without_comments(text: str) -> str:
    kept, done = [], 0
    while (start := text.find("<!--", done)) >= 0 and (end := text.find("-->", start + 4)) >= 0:
        kept.append(text[done:start])
        done = end + len("-->")
    return "".join(kept) + text[done:]


@lru_cache(maxsize=16)
def as_sent(stored: str) -> Sent:
    lines = body_lines(stored)
    if "<!--" in stored:
        lines = _strip_comments(lines)
    whole = "".join(lines)
    text = whole.strip(_SPACE)
    lead = len(whole) - len(whole.lstrip(_SPACE))
    starts = accumulate(map(len, lines), initial=-lead)
    return Sent(text, [min(max(start, 0), len(text)) for start in starts])


def _comments(lines: Sequence[str]) -> Iterator[range]:
    """Give the lines of each top-level comment. An indented one only continues a paragraph."""
    paragraph_end = None
    for block in (block for block in blocks_in(lines) if not block.depth):
        start = block.lines.start
        if block.kind == "paragraph" or (start == paragraph_end and lines[start][0] == " "):
            paragraph_end = block.lines.stop
        elif is_comment(block, lines):
            yield block.lines


def _strip_comments(original: list[str]) -> list[str]:
    """Empty the lines of each block comment. Only if there is one do line ends become LF."""
    lines = list(map(unix_lines, original))
    has_stripped = False
    for numbers in list(_comments(lines)):
        first, stop = numbers.start, numbers.stop
        if "-->" not in (source := "".join(lines[first:stop])):
            continue
        rest, has_stripped = without_comments(source), True
        if not rest.strip(_SPACE):  # the empty lines behind it go too
            rest = ""
            while lines[stop : stop + 1] == ["\n"]:
                stop += 1
        lines[first:stop] = [rest, *[""] * (stop - first - 1)]
    return lines if has_stripped else original
