"""Put a new name where a text clearly means a skill, and leave every other character."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.judge.skills.mentions import (
    Mention,
    Names,
    Span,
    find_mentions,
    is_compound,
    is_of_the_past,
    is_referred_to,
    related_in,
)

_CODE = lazy_pattern(r"^[ \t>]*+(`{3,}+|~{3,}+).*?(?:^[ \t>]*+\1|\Z)|`[^`\n]++`", re.M | re.S)
_JOINED_BEFORE = lazy_pattern(r"(?:[-_/\\.@$=]|[A-Za-z0-9]:)\Z")
_JOINED_AFTER = lazy_pattern(r"[-_/\\(@=]|[.:][A-Za-z0-9]")
_ARGUMENT = lazy_pattern(r" [^\s`]")
_OWN_NAME = lazy_pattern(r"""^name:[ \t]*["']?([^"'#\r\n]+)""", re.MULTILINE)
_ITEM_LINE = lazy_pattern(r"""[ \t]*- +["']?""")
_ITEM_GAP = lazy_pattern(r"""["']?\s*,\s*["']?""")


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Rename skills in a text. Paths are left alone, as only the caller knows where files went."""
    names = {old.lower(): new for old, new in names.items() if old != new}
    return applied(text, name_edits(text, find_mentions(text, Names(names)), names))


def name_edits(text: str, mentions: Sequence[Mention], names: Mapping[str, str]) -> list[Edit]:
    """Give the edits that rename these mentions. `names` has the old ones in lower case."""
    mentions = [mention for mention in mentions if mention.name in names and mention.how != "path"]
    if not mentions:
        return []
    code = [found.span() for found in _CODE.finditer(text)]
    # A skill is often named after the program that it is about.
    programs = {m.name for m in mentions if _is_in(code, m) and _ARGUMENT.match(text, m.end)}
    related = related_in(text)
    own = _OWN_NAME.search(text, 0, related[0][0]) if related else None
    listed = list_edits(
        text,
        related,
        lambda name: names.get(name.lower().rpartition("/")[2]),
        own and own[1].strip(),
    )
    in_list = {end for _, end in related}
    return listed + [
        Edit(mention.start, mention.end, names[mention.name])
        for mention in mentions
        if mention.end not in in_list and _is_clear(text, mention, code, programs)
    ]


def list_edits(
    text: str, items: Sequence[Span], rename: Callable[[str], str | None], own: str | None = None
) -> list[Edit]:
    """Rename the items of a YAML list. One that would repeat another, or be `own`, is dropped."""
    names = [text[start:end] for start, end in items]
    present, edits = {own, *(name for name in names if not rename(name))}, []
    is_leading = True  # no item before this one stays
    for at, name in enumerate(names):
        new = rename(name)
        if new and new in present and (cut := _cut(text, items, at, is_leading=is_leading)):
            edits.append(cut)
            continue
        if new:
            edits.append(Edit(*items[at], new))
        present.add(new)
        is_leading = False
    return edits


def applied(text: str, edits: Iterable[Edit]) -> str:
    """Make the edits. Of two that overlap, the first wins."""
    parts, at = list[str](), 0
    for start, end, new in sorted(edits):
        if start >= at:
            parts += (text[at:start], new)
            at = end
    return "".join([*parts, text[at:]])


def _cut(text: str, items: Sequence[Span], at: int, *, is_leading: bool) -> Edit | None:
    """Remove an item with its line, or with its quotes and one comma."""
    start, end = items[at]
    line = text.rfind("\n", 0, start) + 1
    if _ITEM_LINE.fullmatch(text, line, start):
        return Edit(line, text.find("\n", end) + 1 or len(text), "")
    start, end = _quoted(text, items[at])
    if not is_leading:
        before = _quoted(text, items[at - 1])[1]
        return Edit(before, end, "") if _ITEM_GAP.fullmatch(text, before, start) else None
    if at + 1 == len(items):
        return Edit(start, end, "")
    after = _quoted(text, items[at + 1])[0]
    return Edit(start, after, "") if _ITEM_GAP.fullmatch(text, end, after) else None


def _quoted(text: str, span: Span) -> Span:
    start, end = span
    is_quoted = text[start - 1] in "\"'" and text[end : end + 1] == text[start - 1]
    return (start - 1, end + 1) if is_quoted else span


def _is_clear(text: str, mention: Mention, code: Sequence[Span], programs: set[str]) -> bool:
    name, start, end, how, _, _ = mention
    if is_of_the_past(text, start):
        return False
    if how == "called":
        return True
    if name in programs or not is_compound(name) or text[start:end] != name:
        return False
    # A bucket, a container or a channel is often named after the job too.
    if not is_referred_to(text, start):
        return False
    if how == "marked":
        return True
    is_joined = _JOINED_BEFORE.search(text[max(0, start - 2) : start]) or _JOINED_AFTER.match(
        text, end
    )
    return not (is_joined or _is_in(code, mention))


def _is_in(spans: Sequence[Span], mention: Mention) -> bool:
    at = bisect_right(spans, mention.start, key=lambda span: span[0])
    return at > 0 and mention.start < spans[at - 1][1]
