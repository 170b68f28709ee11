"""Cut a skill's text into the passages, sentences and literals that a merge must account for."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from memtend.text.facts import LOCATORS, shape_of
from memtend.text.markdown import Block, read_outline
from memtend.text.search.terms import fold

Kind = Literal["description", "heading", "step", "item", "paragraph", "row", "code"]

_MARKERS = re.compile(r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)*(?:\[[ xX]\][ \t]+)?")
_INDENT = re.compile(r"^[ \t>]+", re.MULTILINE)
_TABLE_RULE = re.compile(r"[\s|:>-]*")
_CODE_SPAN = re.compile(r"``(?P<double>[^\n]{1,1000}?)``|`(?P<single>[^`]{1,1000})`")
_BARE_TOKEN = re.compile(r"[A-Za-z0-9~$./_][A-Za-z0-9~$./\\_:@%?&=#+-]*")
_SENTENCE_END = re.compile(r"`[^`]{1,1000}`|(?P<end>[.!?][*_”\")]*\s+|[。！？；][*_”）]*)")
_DECORATION = re.compile(r"[\s*_`]+")
_STEP_CITATION = re.compile(
    r"(?:\b(?:steps?|pasos?|passos?|schritt|étapes?|шаг\w{0,2})|步骤|手順) ?(?P<after>\d{1,3})"
    r"|第 ?(?P<inside>\d{1,3}) ?步",
    re.IGNORECASE,
)
_INLINE_SHELL = re.compile(r"!`[^`\n]+`")
_STOPS = ".!。！；;:："


class Passage(NamedTuple):
    kind: Kind
    text: str
    """Word for word, without its bullet, its number, its indentation or its fence."""
    number: str = ""
    """A step's."""
    context: tuple[str, ...] = ()
    """What it stands under: headings, the sentence that introduces it, and the items around it."""


def passages_in(text: str) -> list[Passage]:
    """List what follows the front matter. Raises TangledMarkdownError."""
    passages: list[Passage] = []
    items: list[tuple[Block, str]] = []  # those that are open, each with its last sentence
    outline = read_outline(text)
    contexts, outer = contexts_of(text, outline.top_level), tuple[str, ...]()
    for block in outline.blocks:
        own, outer = text[block.start : block.end], contexts.get(block, outer)
        items = [(item, said) for item, said in items if block.start < item.end]
        context = (*outer, *(said for _, said in items if said))
        if block.kind == "item":
            items.append((block, ""))
        elif block.kind == "heading":
            passages.append(Passage("heading", block.label))
        elif block.kind in ("fence", "code") or own.lstrip().startswith("<!--"):
            # What is commented out is no longer said, so a comment counts only as a whole.
            passages.append(Passage("code", "\n".join(code_lines(own, block)), "", context))
        elif block.kind == "table":
            rows = (row.strip() for row in own.split("\n") if not _TABLE_RULE.fullmatch(row))
            passages += (Passage("row", row, "", context) for row in rows)
        elif block.kind in ("paragraph", "html"):
            prose, item = without_markers(own), items[-1][0] if items else None
            number = item.label if item and item.start == block.start else ""
            kind: Kind = "step" if number else "item" if item else "paragraph"
            passages.append(Passage(kind, prose, number, context))
            if item:
                items[-1] = item, _lead_in(prose)
    return [passage for passage in passages if passage.text]


def contexts_of(text: str, blocks: Sequence[Block]) -> dict[Block, tuple[str, ...]]:
    """Give each of a text's outermost blocks its headings, and the sentence that introduces it."""
    contexts, headings, lead = {}, list[Block](), ""
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if previous and previous.kind == "paragraph":
            lead = _lead_in(text[previous.start : previous.end])
        elif not (previous and previous.kind == block.kind == "item"):
            lead = ""
        if block.kind == "heading":
            headings = [*(outer for outer in headings if outer.level < block.level), block]
        else:
            contexts[block] = (*(heading.label for heading in headings), *filter(None, [lead]))
    return contexts


def is_lead(prose: str) -> bool:
    """Tell whether it introduces the block after it."""
    return prose.rstrip().rstrip("*_").endswith((":", "："))


def _lead_in(prose: str) -> str:
    return "".join(sentences_in(prose)[-1:]) if is_lead(prose) else ""


def without_markers(lines: str) -> str:
    """Take off the bullet or number that opens these lines, and the indentation of each."""
    opening = _MARKERS.match(lines)
    assert opening is not None
    return _INDENT.sub("", lines[opening.end() :]).strip()


def code_lines(lines: str, block: Block) -> list[str]:
    """Give the lines of a code block that are not blank, less the indentation that all share."""
    from textwrap import dedent

    inner = lines.rstrip("\n").split("\n")
    if block.kind == "fence":
        inner = inner[1:] if block.is_unclosed else inner[1:-1]
    return [line.rstrip() for line in dedent("\n".join(inner)).split("\n") if line.strip()]


def sentences_in(prose: str) -> list[str]:
    """Cut prose at each full stop that is not inside code."""
    ends = [found.end() for found in _SENTENCE_END.finditer(prose) if found["end"]]
    pieces = (prose[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
    return [piece.strip() for piece in pieces if any(map(str.isalnum, piece))]


def wording_of(sentence: str) -> str:
    """Give what stays of a sentence when it is wrapped, stressed or capitalised another way."""
    return _DECORATION.sub("", fold(sentence)).rstrip(_STOPS)


def literals_in(prose: str) -> Iterator[str]:
    """List its code spans, and the paths and addresses that stand outside them."""
    for found in _CODE_SPAN.finditer(prose):
        if span := squeezed(found["double"] or found["single"]):
            yield span
    for token in _BARE_TOKEN.findall(_CODE_SPAN.sub(" ", prose)):
        fact = shape_of(token.rstrip(".:?"))
        if fact and fact.kind in LOCATORS:
            yield fact.text


def inline_commands(text: str) -> set[str]:
    """Give the !`commands` that a host may run as it loads a skill."""
    return set(_INLINE_SHELL.findall(text))


def squeezed(text: str) -> str:
    return " ".join(text.split())


def cited_steps(prose: str) -> list[str]:
    """Give the numbers in "as in step 3" and the like."""
    return [found["after"] or found["inside"] for found in _STEP_CITATION.finditer(prose)]


def with_cited_steps(prose: str, numbers: Sequence[str]) -> str:
    """Put these numbers, in their order, in the place of those that it cites."""
    left = iter(numbers)
    return _STEP_CITATION.sub(lambda found: re.sub(r"\d+", next(left), found[0]), prose)
