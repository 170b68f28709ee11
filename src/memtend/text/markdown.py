"""Find the blocks of a Markdown text and where each one stands, as CommonMark reads them."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern
from memtend.text.front_matter import split_front_matter

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

Kind = Literal["heading", "paragraph", "item", "quote", "table", "fence", "code", "html", "rule"]

_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "list_item_open": "item",
    "blockquote_open": "quote",
    "table_open": "table",
    "fence": "fence",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}
_LINE_END = lazy_pattern(r"\r\n?|\n")
_MAX_NESTING = 40
_MAX_PASSES = 30
_MAX_TOKENS_PER_CHAR = 4


class TangledMarkdownError(MemtendError):
    """The text nests too deeply, or would take far longer to read than its size warrants."""


class Block(NamedTuple):
    kind: Kind
    """An "item" is one bullet or step with its children. "code" is indented code."""
    lines: range
    """Counted from 0 in the whole text, front matter included. No blank line ends a block."""
    start: int
    end: int
    """`text[start:end]` is those whole lines, with the last one's line end."""
    depth: int
    """How many items and quotes it stands in."""
    label: str = ""
    """A heading's title, what follows a fence's opening marks, or a numbered item's number."""
    level: int = 0
    """A heading's level, from 1 to 6."""
    is_unclosed: bool = False
    """Whether it is a fence with no closing marks."""


class Outline(NamedTuple):
    blocks: tuple[Block, ...]
    """Every block in the order of the text, each before the blocks inside it."""

    @property
    def top_level(self) -> list[Block]:
        """The blocks that stand in no other. Only blank lines lie between them."""
        return [block for block in self.blocks if not block.depth]

    @property
    def headings(self) -> list[Block]:
        """The headings that divide the text, which one inside an item or a quote does not."""
        return [block for block in self.top_level if block.kind == "heading"]

    @property
    def code(self) -> list[Block]:
        """Fenced and indented code, at any depth."""
        return [block for block in self.blocks if block.kind in ("fence", "code")]


def read_outline(text: str) -> Outline:
    """Find the blocks that follow the front matter, in linear time or with TangledMarkdownError."""
    unmarked = text.removeprefix("\ufeff")
    body = split_front_matter(unmarked).body
    body_start = len(text) - len(body)
    first_line = len(_LINE_END.findall(text, 0, body_start))
    starts = [body_start, *(end.end() for end in _LINE_END.finditer(text, body_start)), len(text)]
    tokens = _parser().parse(body, {"effort": _Effort(len(body))})
    blocks, depth = [], 0
    for at, token in enumerate(tokens):
        kind = _KINDS.get(token.type)
        if kind and token.map:
            first, stop = token.map
            is_unclosed = kind == "fence" and _is_unclosed(token, stop - first)
            while stop > first + 1 and not text[starts[stop - 1] : starts[stop]].strip(" \t\r\n"):
                stop -= 1
            lines = range(first_line + first, first_line + stop)
            if kind == "heading":
                label, level = tokens[at + 1].content, int(token.tag.removeprefix("h"))
            else:
                label, level = token.info.strip(), 0
            blocks.append(
                Block(kind, lines, starts[first], starts[stop], depth, label, level, is_unclosed)
            )
        if token.tag in ("li", "blockquote"):
            depth += token.nesting
    return Outline(tuple(blocks))


def without_code(text: str) -> str:
    """Leave out the lines of fenced and indented code. Raises as `read_outline` does."""
    pieces, start = [], 0
    for block in read_outline(text).code:
        pieces.append(text[start : block.start])
        start = block.end
    return "".join([*pieces, text[start:]])


def _is_unclosed(fence: Token, lines: int) -> bool:
    content_lines = len(fence.content.removesuffix("\n").split("\n")) if fence.content else 0
    return lines < content_lines + 2


class _Effort:
    """Count the parser's work, and stop it when a text is out of all proportion.

    Left alone, markdown-it drops what nests too deeply without a word, reads some runs of quotes
    in quadratic time, and pads a table's short rows to any width.
    """

    def __init__(self, chars: int) -> None:
        self._size = max(chars, 1000)
        self._position = 0
        self._travelled = 0

    def check(self, state: StateBlock, line: int) -> None:
        self._travelled += abs(state.eMarks[line] - self._position)
        self._position = state.eMarks[line]
        if (
            state.level > _MAX_NESTING
            or self._travelled > self._size * _MAX_PASSES
            or len(state.tokens) > self._size * _MAX_TOKENS_PER_CHAR
        ):
            raise TangledMarkdownError(
                "ERR_LIMIT",
                "The text's lists, quotes or tables are too tangled to read as Markdown.",
                "Flatten the deepest lists and quotes, or put them in a code fence.",
            )


def _check_effort(state: StateBlock, line: int, _end: int, _is_probe: bool) -> bool:
    """Check the effort and match nothing. The parser calls it wherever a block may start."""
    state.env["effort"].check(state, line)
    return False


@cache
def _parser() -> MarkdownIt:
    from markdown_it import MarkdownIt  # Importing it takes about 30 ms.

    parser = MarkdownIt("commonmark", {"maxNesting": 2 * _MAX_NESTING}).enable("table")
    # Without "reference", a link's definition is a paragraph, so every line belongs to a block.
    parser.disable(["inline", "text_join", "reference"])
    parser.block.ruler.before(
        "table", "effort", _check_effort, {"alt": ["paragraph", "blockquote", "list"]}
    )
    return parser
