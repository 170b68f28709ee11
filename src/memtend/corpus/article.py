"""The texts of an article, by memhtml's rules, as its content hash depends on every space."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memtend.corpus.markup import INLINE, Markup

_SPACES = re.compile("  +")
_TRIMMED = " \t\n\v\f\r\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""What JavaScript's trim() takes, but for the no-break space."""
_ANY_SPACE = f"{_TRIMMED}\xa0"
_CODE = ("code", "pre")


class Layout(NamedTuple):
    """All that follows from the tags alone, which many records share."""

    gaps: tuple[str, ...]
    """What stands after each text: a space for a block's edge, and nothing for an inline one."""
    template: str
    verbatim: frozenset[int]
    mark: range
    """The texts inside the <mark>."""
    code: frozenset[int]
    times: tuple[int, ...]
    facets: tuple[tuple[range, range], ...]
    problem: str | None


def collapsed(text: str) -> str:
    """Collapse the spaces inside a text, and trim those of every kind from its ends."""
    if text.isprintable() and "  " not in text:  # as most titles and claims are
        return text.strip()
    return _single_spaced(text).strip(_ANY_SPACE)


def _single_spaced(text: str) -> str:
    """Turn each run of ASCII's five spaces into one blank."""
    text = text.replace("\n", " ").replace("\t", " ").replace("\f", " ").replace("\r", " ")
    return _SPACES.sub(" ", text) if "  " in text else text


class Article:
    def __init__(self, markup: Markup) -> None:
        self._markup = markup
        self._texts = markup.texts
        self.layout = _layout(markup.tags)
        self.body = collapsed(self.layout.template % tuple(markup.texts))

    def canonical(self) -> str:
        """Give the text that is hashed: the body, but with what is under <pre> kept as it is."""
        if not self.layout.verbatim and all(map(str.isascii, self._texts)):
            return self.body
        # memhtml hashes the article's trimmed markup, in which a no-break space is spelled out.
        texts, done, flowing = list(self._texts), "", " "
        texts[0] = texts[0].lstrip(_TRIMMED)
        texts[-1] = texts[-1].rstrip(_TRIMMED)
        for at, (text, gap) in enumerate(zip(texts, self.layout.gaps, strict=True)):
            if text and at in self.layout.verbatim:
                done += _single_spaced(flowing) + text
                flowing = gap
            else:
                flowing += text + gap
        return (done + _single_spaced(flowing))[1:-1]

    def claim(self) -> tuple[str, str]:
        """The mark without its code, as memhtml reads it, and then whole."""
        mark, code = self.layout.mark, self.layout.code
        whole = self._text(mark)
        return (whole if code.isdisjoint(mark) else self._text(mark, code)), whole

    def facets(self) -> tuple[tuple[str, str], ...]:
        pairs = ((self._text(name), self._text(value)) for name, value in self.layout.facets)
        return tuple(pairs)

    def times(self) -> list[str | None]:
        return list(map(self._markup.attribute, self.layout.times))

    def prose(self) -> str:
        """For the judge: a line to a block, code in backticks, dates and addresses written out."""
        pieces, notes = [self._texts[0]], list[str | None]()
        for at, tag in enumerate(self._markup.tags):
            name, text = tag.lstrip("/"), self._texts[at + 1]
            if name == tag:
                notes.append(self._markup.attribute(at))
            elif (
                (note := notes.pop()) and note not in pieces[-1] and not note.startswith(("/", "#"))
            ):
                pieces.append(f" ({note})")
            is_span = name == "code" and at + 1 not in self.layout.verbatim
            edge = "`" if is_span else "" if name in INLINE else ": " if tag == "/dt" else "\n"
            is_value = tag == "dd" and at and self._markup.tags[at - 1] == "/dt"
            pieces += [
                "" if is_value else edge,
                text if at + 1 in self.layout.verbatim else _single_spaced(text),
            ]
        return "\n".join(filter(None, map(collapsed, "".join(pieces).split("\n"))))

    def _text(self, span: range, without: frozenset[int] = frozenset()) -> str:
        if len(span) == 1 and not without:
            return collapsed(self._texts[span[0]])
        gaps = self.layout.gaps
        return collapsed("".join(self._texts[at] + gaps[at] for at in span if at not in without))


class _Element(NamedTuple):
    name: str
    texts: range
    parent: int | None
    """The position of its opening tag."""


@lru_cache(maxsize=4096)
def _layout(tags: tuple[str, ...]) -> Layout:
    elements = dict(sorted(_elements(tags)))
    gaps = (*("" if tag.lstrip("/") in INLINE else " " for tag in tags), " ")
    marks = [element.texts for element in elements.values() if element.name == "mark"]
    mark = marks[0] if marks else range(0)
    return Layout(
        gaps,
        "".join(f"%s{gap}" for gap in gaps),
        _under(tags, ("pre",), range(len(tags))),
        mark,
        _under(tags, _CODE, mark),
        tuple(at for at, tag in enumerate(tags) if tag == "time"),
        tuple(_facets(list(elements.values()), tags)),
        _mark_problem(list(elements.values()), marks),
    )


def _elements(tags: Sequence[str]) -> Iterator[tuple[int, _Element]]:
    opened: list[int] = []
    for at, tag in enumerate(tags):
        if tag.startswith("/"):
            start = opened.pop()
            yield (
                start,
                _Element(tags[start], range(start + 1, at + 1), opened[-1] if opened else None),
            )
        else:
            opened.append(at)


def _under(tags: Sequence[str], names: Sequence[str], span: range) -> frozenset[int]:
    """The texts below an element of these names that opens within the span."""
    depth, found = 0, []
    for at in span:
        if tags[at].lstrip("/") in names:
            depth += -1 if tags[at].startswith("/") else 1
        if depth > 0:
            found.append(at + 1)
    return frozenset(found)


def _facets(elements: Sequence[_Element], tags: Sequence[str]) -> Iterator[tuple[range, range]]:
    terms: dict[int, range] = {}
    for name, texts, parent in elements:
        if parent is not None and tags[parent] == "dl":
            if name == "dt":
                terms[parent] = texts
            elif name == "dd" and parent in terms:
                yield terms[parent], texts


def _mark_problem(elements: Sequence[_Element], marks: Sequence[range]) -> str | None:
    if len(marks) != 1:
        return f"the article has {len(marks)} <mark> elements, and needs exactly one"
    start = marks[0].start
    if any(e.name in ("aside", "details") and start in e.texts for e in elements):
        return "the <mark> is under <aside> or <details>"
    first = next((e.texts for e in elements if e.name in ("p", "li")), range(0))
    return None if start in first else "the <mark> is not in the article's first <p> or <li>"
