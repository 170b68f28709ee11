"""An HTML document reduced to what a record is made of.

A full HTML5 parser decides what a document holds. Most files are in the very shape that memhtml
writes, and for those a few regular expressions give the same answer several times as fast.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import unescape
from typing import TYPE_CHECKING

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
        """The datetime of a time, or the href of a link."""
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
    """Each tag with its kept attribute, and each text under an empty tag. Depth is no limit."""
    node, parents = article.child, list["LexborNode"]()
    while node is not None or parents:
        if node is None:
            node = parents.pop()
            yield f"/{node.tag}", None
        elif node.is_text_node:
            yield "", node.text_content
        elif node.is_element_node:
            name, attributes = _KEPT_ATTRIBUTE.get(str(node.tag)), node.attributes
            yield (
                str(node.tag),
                f' {name}="{attributes[name] or ""}"' if name in attributes else None,
            )
            parents.append(node)
            node = node.child
            continue
        node = node.next
