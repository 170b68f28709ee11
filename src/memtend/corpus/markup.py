"""Read a record's HTML: its head, and the texts of its article.

A full HTML5 parser decides what a document holds. Most files are in the very shape that memhtml
writes, and for those a few regular expressions give the same answer several times as fast. The
texts follow memhtml's rules to the space, as its content hash depends on every one.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape
from typing import TYPE_CHECKING, NamedTuple

import msgspec

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

PREFIX = "memhtml-"
INLINE = frozenset("mark time data cite q dfn abbr code kbd samp var a strong em span".split())  # noqa: SIM905
_BLOCKS = "p ul ol li dl dt dd figure figcaption details summary aside section pre address div"
_KNOWN = INLINE | frozenset(_BLOCKS.split())
_AS_WRITTEN = re.compile(
    r'<!doctype html>\n<html lang="[\w-]*">\n<head>\n<meta charset="utf-8">\n'
    r"<title>([^<]*)</title>\n"
    r'((?:<meta name="memhtml-[a-z-]+" content="[^"]*">\n)*)'
    r'((?:<link rel="memhtml-[a-z_-]+" href="[^"]*">\n)*)'
    r"</head>\n<body>\n<article>"
)
_PAIR = re.compile(r'memhtml-([^"]+)" [a-z]+="([^"]*)">\n')
_ENDING = "</article>\n</body>\n</html>"
_UNUSUAL_REFERENCE = re.compile(r"&(?!(?:amp|lt|gt|nbsp|quot|#39|#x27);)")
_TAG = re.compile(r'<(/?[a-z]+)( (?:datetime|href|value|data-lang|title)="[^"<>&]*")?>')
_KEPT_ATTRIBUTE = {"time": "datetime", "a": "href"}
_SPACES = re.compile("  +")
_TRIMMED = " \t\n\v\f\r\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
"""What JavaScript's trim() takes, but for the no-break space."""
_ANY_SPACE = f"{_TRIMMED}\xa0"
_CODE = ("code", "pre")


class Markup(msgspec.Struct, frozen=True, gc=False):
    titles: Sequence[str]
    metas: Sequence[tuple[str, str]]
    """Those of memhtml in the head, without their prefix. So too the links."""
    links: Sequence[tuple[str, str]]
    tags: tuple[str, ...]
    """Inside the first article, as "p" and "/p". `texts` stand before, between and after them."""
    attributes: Sequence[str | None]
    texts: Sequence[str]
    articles: int = 1
    forbidden: Sequence[str] = ()

    def attribute(self, at: int) -> str | None:
        """Give the datetime of a time, or the href of a link."""
        name, _, value = (self.attributes[at] or "").partition('="')
        return value[:-1] if name[1:] == _KEPT_ATTRIBUTE.get(self.tags[at]) else None


def read_markup(html: str) -> Markup:
    return read_as_written(html) or read_any(html)


def read_as_written(html: str) -> Markup | None:
    match, end = _AS_WRITTEN.match(html), html.rfind(_ENDING)
    if not match or end < 0 or html[end + len(_ENDING) :] not in ("", "\n"):
        return None
    has_references = "&" in html
    if "\r" in html or "\0" in html or (has_references and _UNUSUAL_REFERENCE.search(html)):
        return None
    article = html[match.end() : end]
    parts = _TAG.split(article)
    tags, texts = tuple(parts[1::3]), parts[::3]
    if article.count("<") != len(tags) or not _is_left_as_it_is(tags):
        return None
    if "pre" in tags:  # a parser drops the line break that opens a <pre>
        texts[1:] = (
            text.removeprefix("\n") if tag == "pre" else text
            for tag, text in zip(tags, texts[1:], strict=True)
        )
    title, metas, links = match[1], _PAIR.findall(match[2]), _PAIR.findall(match[3])
    if has_references:
        title, texts = unescape(title), list(map(unescape, texts))
        metas, links = ([(k, unescape(v)) for k, v in pairs] for pairs in (metas, links))
    return Markup([title], metas, links, tags, parts[2::3], texts)


def read_any(html: str) -> Markup:
    from selectolax.lexbor import LexborHTMLParser

    document = LexborHTMLParser(html.removeprefix("\ufeff"))
    assert document.root and document.head
    titles, articles, forbidden = [], [], []
    for node in document.root.traverse():
        if node.tag == "title":
            titles.append(node.text())
        elif node.tag == "article":
            articles.append(node)
        elif node.tag in ("script", "style"):
            forbidden.append(f"a <{node.tag}> element")
        elif node.tag == "time" and "datetime" not in node.attributes:
            forbidden.append("a <time> with no datetime")
        names = node.attributes if node.is_element_node else ()
        forbidden += (
            f"the attribute {n}" for n in names if n in ("class", "style") or n[:2] == "on"
        )
    tags, attributes, texts = list[str](), list[str | None](), [[""]]
    for tag, value in _walk(articles[0]) if articles else ():
        if tag:
            tags.append(tag)
            attributes.append(value)
            texts.append([])
        else:
            texts[-1].append(value or "")
    metas = _in_head(document.head, "meta", "name", "content")
    links = _in_head(document.head, "link", "rel", "href")
    joined = ["".join(pieces) for pieces in texts]
    return Markup(titles, metas, links, tuple(tags), attributes, joined, len(articles), forbidden)


@lru_cache(maxsize=4096)
def _is_left_as_it_is(tags: tuple[str, ...]) -> bool:
    """Whether HTML5 nests these tags as they are written. The parser is asked once for each."""
    if not all(tag.lstrip("/") in _KNOWN for tag in tags):
        return False
    parsed = read_any(f"<article>x{''.join(f'<{tag}>x' for tag in tags)}</article>")
    return parsed.tags == tags and set(parsed.texts) == {"x"}


def _in_head(head: "LexborNode", tag: str, key: str, value: str) -> list[tuple[str, str]]:
    found = (node.attributes for node in head.traverse() if node.tag == tag)
    pairs = ((attributes.get(key) or "", attributes.get(value) or "") for attributes in found)
    return [(name[len(PREFIX) :], text) for name, text in pairs if name.startswith(PREFIX)]


def _walk(article: "LexborNode") -> Iterator[tuple[str, str | None]]:
    """Give each tag with its kept attribute, and each text under an empty tag, at any depth."""
    node, parents = article.child, list["LexborNode"]()
    while node is not None or parents:
        if node is None:
            node = parents.pop()
            yield f"/{node.tag}", None
        elif node.is_text_node:
            yield "", node.text_content
        elif node.is_element_node:
            name, attributes = _KEPT_ATTRIBUTE.get(str(node.tag)), node.attributes
            kept = f' {name}="{attributes[name] or ""}"' if name in attributes else None
            yield str(node.tag), kept
            parents.append(node)
            node = node.child
            continue
        node = node.next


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
        """Give the mark's text without its code, as memhtml reads it, and then whole."""
        mark, code = self.layout.mark, self.layout.code
        whole = self._text(mark)
        return (whole if code.isdisjoint(mark) else self._text(mark, code)), whole

    def facets(self) -> list[tuple[str, str]]:
        return [(self._text(name), self._text(value)) for name, value in self.layout.facets]

    def times(self) -> list[str | None]:
        return list(map(self._markup.attribute, self.layout.times))

    def prose(self) -> str:
        """Write it for the judge: a line to a block, code in backticks, dates and hrefs shown."""
        pieces, notes = [self._texts[0]], list[str | None]()
        for at, tag in enumerate(self._markup.tags):
            name, text = tag.lstrip("/"), self._texts[at + 1]
            is_verbatim = at + 1 in self.layout.verbatim
            if name == tag:
                notes.append(self._markup.attribute(at))
            elif (note := notes.pop()) and note not in pieces[-1] and note[0] not in "/#":
                pieces.append(f" ({note})")
            if name == "code" and not is_verbatim:
                edge = "`"
            elif name in INLINE or self._markup.tags[at - 1 : at + 1] == ("/dt", "dd"):
                edge = ""
            else:
                edge = ": " if tag == "/dt" else "\n"
            pieces += [edge, text if is_verbatim else _single_spaced(text)]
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
    elements = sorted(_elements(tags), key=lambda element: element.texts.start)
    gaps = (*("" if tag.lstrip("/") in INLINE else " " for tag in tags), " ")
    marks = [element.texts for element in elements if element.name == "mark"]
    mark = marks[0] if marks else range(0)
    return Layout(
        gaps,
        "".join(f"%s{gap}" for gap in gaps),
        _under(tags, ("pre",), range(len(tags))),
        mark,
        _under(tags, _CODE, mark),
        tuple(at for at, tag in enumerate(tags) if tag == "time"),
        tuple(_facets(elements, tags)),
        _mark_problem(elements, marks),
    )


def _elements(tags: Sequence[str]) -> Iterator[_Element]:
    opened: list[int] = []
    for at, tag in enumerate(tags):
        if tag.startswith("/"):
            start = opened.pop()
            yield _Element(tags[start], range(start + 1, at + 1), opened[-1] if opened else None)
        else:
            opened.append(at)


def _under(tags: Sequence[str], names: Sequence[str], span: range) -> frozenset[int]:
    """Find the texts below an element of these names that opens within the span."""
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
