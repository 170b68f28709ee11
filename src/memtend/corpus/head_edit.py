"""Change a record's metas and links by splicing its text. Every other byte stays as it is."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from html import unescape
from typing import NamedTuple

from memtend.corpus.markup import PREFIX
from memtend.corpus.vocabulary import METAS

# What could hide a tag is matched first, and passed over. To a parser, stray text or any other
# element ends the head.
_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<(title|template|noscript|noframes|script|style)\b.*?(?:</\1\s*>|\Z)"
    r"""|<(?P<tag>meta|link)(?P<attributes>[\s/](?:=\s*"[^"]*"|=\s*'[^']*'|[^>=]+|=)*+)>"""
    r"|<(?:[!?/]|(?:html|head|base|meta|link)(?=[\s/>]))[^>]*>|(?P<end>[^ \t\n\f\r\ufeff])",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s/=>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_REFERENCE = re.compile(r"&#?\w+;")
_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n?|\n)")
_ESCAPES = str.maketrans(
    {"&": "&amp;", '"': "&quot;", "\xa0": "&nbsp;", "\r": "&#13;", "\n": "&#10;"}
)


class _Tag(NamedTuple):
    start: int
    end: int
    is_link: bool
    name: str
    value: str


def meta_tag(name: str, value: str) -> str:
    return f'<meta name="{PREFIX}{name}" content="{value.translate(_ESCAPES)}">'


def link_tag(rel: str, href: str) -> str:
    return f'<link rel="{PREFIX}{rel.replace("_", "-")}" href="{href.translate(_ESCAPES)}">'


def set_meta(html: str, name: str, value: str) -> str:
    tags = _tags(html)
    for tag in (tag for tag in tags if not tag.is_link and tag.name == name):
        is_set = tag.value == value
        return html if is_set else html[: tag.start] + meta_tag(name, value) + html[tag.end :]
    return _insert_meta(html, tags, name, value)


def add_entity(html: str, entity: str) -> str:
    tags = _tags(html)
    entities = [tag for tag in tags if not tag.is_link and tag.name == "entity"]
    if any(tag.value == entity for tag in entities):
        return html
    if entities:
        return _after(html, entities[-1], meta_tag("entity", entity))
    return _insert_meta(html, tags, "entity", entity)


def cut_entity(html: str, entity: str) -> str:
    return _cut(html, lambda tag: tag[2:] == (False, "entity", entity))


def add_link(html: str, rel: str, href: str) -> str:
    tags = _tags(html)
    if not tags or any(tag[2:] == (True, rel, href) for tag in tags):
        return html
    return _after(html, ([tag for tag in tags if tag.is_link] or tags)[-1], link_tag(rel, href))


def cut_link(html: str, rel: str, href: str) -> str:
    return _cut(html, lambda tag: tag[2:] == (True, rel, href))


def without_editable(html: str, *metas: str) -> str:
    """Cut the links, the entities and the given metas, to leave what no operation can change."""
    return _cut(html, lambda tag: tag.is_link or tag.name in ("entity", *metas))


def _tags(html: str) -> list[_Tag]:
    tags = []
    for match in _TOKEN.finditer(html):
        if match["end"]:
            break
        if match["tag"]:
            is_link = match["tag"].lower() == "link"
            name, value = _name_and_value(match["attributes"], is_link)
            if name.startswith(PREFIX):
                name = name[len(PREFIX) :].replace("-", "_") if is_link else name[len(PREFIX) :]
                tags.append(_Tag(*match.span(), is_link, name, value))
    return tags


@lru_cache(maxsize=4096)
def _name_and_value(attributes: str, is_link: bool) -> tuple[str, str]:
    found = reversed(_ATTRIBUTE.findall(attributes))  # of two with one name, the first counts
    values = {name.lower(): _unescaped("".join(value)) for name, *value in found}
    name, value = ("rel", "href") if is_link else ("name", "content")
    return values.get(name, ""), values.get(value, "")


def _unescaped(value: str) -> str:
    """Resolve an attribute's character references. The &copy of ?a=1&copy=2 is none."""
    return _REFERENCE.sub(lambda found: unescape(found[0]), value) if "&" in value else value


def _insert_meta(html: str, tags: Sequence[_Tag], name: str, value: str) -> str:
    metas, later = [tag for tag in tags if not tag.is_link], METAS[METAS.index(name) + 1 :]
    if following := next((tag for tag in metas if tag.name in later), None):
        start = following.start
        return html[:start] + meta_tag(name, value) + _last_break(html[:start]) + html[start:]
    return _after(html, metas[-1], meta_tag(name, value)) if metas else html


def _after(html: str, tag: _Tag, new: str) -> str:
    return html[: tag.end] + _last_break(html[: tag.start]) + new + html[tag.end :]


def _last_break(text: str) -> str:
    """Give the line end and indent that the text ends in, if it does."""
    before = text.rstrip(" \t")
    ending = "\r\n" if before.endswith("\r\n") else before[-1:]
    return ending + text[len(before) :] if ending in ("\r\n", "\n", "\r") else ""


def _cut(html: str, is_unwanted: Callable[[_Tag], bool]) -> str:
    kept, start = [], 0
    for tag in filter(is_unwanted, _tags(html)):
        before = html[start : tag.start]
        gap = _last_break(before) if _REST_OF_LINE.match(html, tag.end) else ""
        kept.append(before.removesuffix(gap))
        start = tag.end
    return "".join(kept) + html[start:]
