"""An article as its sentences and blocks, each with its markup."""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

# The parser writes < and > as references everywhere but in tags.
_TAG = re.compile(r"<(/?)([a-z0-9]+)[^>]*>")
_TAG_OR_END = re.compile(
    rf"{_TAG.pattern}|(?:(?<=[.!?])|(?<=[.!?]</mark>))\s+(?![a-z])|(?<=[。！？])"
)
_MARK = re.compile(r"</?mark\b[^>]*>")
_ADDRESS_OR_DATE = re.compile(r'<[^>]* (?:href|datetime)="([^"]*)"')
_VOID = ("br", "img", "wbr", "hr", "input")


class Piece(NamedTuple):
    markup: str
    paragraph: int | None
    """Which paragraph a sentence is of. None for a list, a table or another whole block."""

    @property
    def text(self) -> str:
        spaced = self.markup if self.paragraph is not None else self.markup.replace("><", "> <")
        notes = "".join(f" ({value})" for value in _ADDRESS_OR_DATE.findall(self.markup))
        bare = _TAG.sub(lambda tag: "`" if tag[2] == "code" else "", spaced)
        return unescape(bare.strip() + notes)

    def unmarked(self) -> "Piece":
        return self._replace(markup=_MARK.sub("", self.markup))


def pieces_of(html: str) -> Iterator[Piece]:
    article = LexborHTMLParser(html).css_first("article")
    for number, node in enumerate(article.iter(include_text=True) if article else ()):
        if node.tag == "p":
            yield from (Piece(sentence, number) for sentence in _sentences(node.inner_html or ""))
        elif not node.is_comment_node and node.text().strip():
            yield Piece((node.html or "").strip(), number if node.is_text_node else None)


def article_from(pieces: list[Piece]) -> str:
    lines: list[str] = []
    for piece, before in zip(pieces, [None, *pieces], strict=False):
        if piece.paragraph is None:
            lines.append(piece.markup)
        elif before and before.paragraph == piece.paragraph:
            lines[-1] = f"{lines[-1].removesuffix('</p>')} {piece.markup}</p>"
        else:
            lines.append(f"<p>{piece.markup}</p>")
    return "\n".join(lines)


def _sentences(markup: str) -> Iterator[str]:
    start = depth = 0
    for match in _TAG_OR_END.finditer(markup):
        if match[2]:
            depth += 0 if match[2] in _VOID else -1 if match[1] else 1
        elif not depth and (sentence := markup[start : match.start()].strip()):
            yield sentence
            start = match.end()
    if rest := markup[start:].strip():
        yield rest
