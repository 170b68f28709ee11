"""A scripted fold that needs no key: the anchor, then what the others add, word for word."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from typing import Any, NamedTuple

from selectolax.lexbor import LexborHTMLParser

from memtend.core import clock
from memtend.corpus.compose import NewMemory, escape
from memtend.corpus.memory import Memory
from memtend.curate.claims import title_facts
from memtend.judge.passage import Passage, lost_facts
from memtend.judge.relation import Judge
from memtend.models.loop import Script

_ATTEMPTS = 5
_COMPARED = 12
_FILLER = "\n<p>(merged)</p>"
"""No new record may have the very article of an active one, which a plain repeat's would."""
# The parser writes < and > as references everywhere but in tags.
_TAG = re.compile(r"<(/?)([a-z0-9]+)[^>]*>")
_TAG_OR_END = re.compile(
    rf"{_TAG.pattern}|(?:(?<=[.!?])|(?<=[.!?]</mark>))\s+(?![a-z])|(?<=[。！？])"
)
_MARK = re.compile(r"</?mark\b[^>]*>")
_ADDRESS_OR_DATE = re.compile(r'<[^>]* (?:href|datetime)="([^"]*)"')
_VOID = ("br", "img", "wbr", "hr", "input")


def fold(members: Sequence[Memory], briefing: dict[str, Any]) -> Script:
    """Play one fold, from the whole `members`, anchor first. The briefing has only excerpts."""
    article, author = _merged(members, Judge()), members[0].author
    importance = round(max(member.importance or 0 for member in members)) or None
    for _ in range(_ATTEMPTS):
        new = NewMemory(
            briefing["title"],
            article,
            briefing["memoryType"],
            briefing["entities"],
            briefing["tags"],
            author=author,
            confidence=members[0].confidence,
            importance=importance,
        )
        put = {"kind": "put", "path": briefing["canonicalPath"], "html": new.html(clock.now())}
        result = yield "propose", {"ops": [put]}
        kinds = {violation["kind"] for violation in result.get("violations", ())}
        if result.get("appended") or not kinds:
            break
        article = article + _FILLER if "duplicate" in kinds else _merged(members, None)
    yield "finish", {"report": f"Kept each distinct sentence of {len(members)} records once."}


def _merged(members: Sequence[Memory], judge: Judge | None) -> str:
    """Join the members' distinct sentences. A judge drops only proven rewordings, never guesses."""
    kept: dict[str, Piece] = {}
    for number, member in enumerate(members):
        for piece in pieces_of(member.html):
            paragraph = None if piece.paragraph is None else hash((number, piece.paragraph))
            piece = Piece((piece.unmarked() if number else piece).markup, paragraph)
            text = " ".join(piece.text.split()) if paragraph is not None else piece.text
            if text not in kept and not (number and judge and _is_said(text, list(kept), judge)):
                kept[text] = piece
    said = Passage("\n".join(kept))
    titles = (m.title for m in members if not all(map(said.holds, title_facts(m, ()))))
    added = (Piece(f"<p>{escape(title)}</p>", None) for title in dict.fromkeys(titles))
    return article_from([*kept.values(), *added])


def _is_said(text: str, said: Sequence[str], judge: Judge) -> bool:
    passage = Passage(text)
    pairs = [(text, other) for other in said[:_COMPARED] if not lost_facts(passage, Passage(other))]
    return any(comparison.relation == "same" for comparison in judge.compare_all(pairs))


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
            if match[2] not in _VOID:
                depth += -1 if match[1] else 1
        elif not depth and (sentence := markup[start : match.start()].strip()):
            yield sentence
            start = match.end()
    if rest := markup[start:].strip():
        yield rest
