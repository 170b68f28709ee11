"""Cut a workspace file to a number of UTF-16 units, as OpenClaw does for its prompt."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.core.text import utf16_length

# White space as JavaScript knows it.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
_BLANKS = lazy_pattern(f"[{_SPACE}]+")
_LEAST_TEXT = 16
_SIZING_ROUNDS = 3

# What gets a line of AGENTS.md into the digest, and what gets it in first.
_DIGEST_LINE = 240
_HEADING_OR_ITEM = lazy_pattern(r"(?:#{1,6}|[-*+]|[0-9]+[.)]) ")
_URGENT = lazy_pattern(
    r"\b(?:agents\.md|before subtree|credential|do not|must|never|required|scoped|secret|security)"
    r"\b|🔴|不得|切勿|嚴禁|禁止|絕不|絕對不",
    re.IGNORECASE | re.ASCII,
)
_RULE_LIKE = lazy_pattern(
    r"\b(?:command|commit|github|owner|pr|push|test|validation)\b|一律|務必|必須|紅線",
    re.IGNORECASE | re.ASCII,
)

Span = tuple[int, int]


class Cut(NamedTuple):
    text: str
    """What the model is sent, with OpenClaw's notices."""
    spans: tuple[Span, ...]
    """The stretches of the file that this holds, in Python's characters."""


class _Rule(NamedTuple):
    """A line of the digest, with the line of prose that leads up to it."""

    text: str
    spans: tuple[Span, ...]
    is_urgent: bool


def size_of(text: str) -> int:
    """Count what a file needs to load whole. White space at its end is free."""
    return utf16_length(text.rstrip(_SPACE))


@lru_cache(maxsize=16)  # a trim asks again for each edit that it weighs
def cut_to(cap: int, name: str, text: str) -> Cut:
    text = text.rstrip(_SPACE)
    if utf16_length(text) <= cap:
        return Cut(text, ((0, len(text)),))
    cut = _with_digest(text, cap) if name == "AGENTS.md" else _without_middle(name, text, cap)
    return cut._replace(text=_start_of(cut.text, cap))


def _without_middle(name: str, text: str, cap: int) -> Cut:
    """Keep three quarters of the room for the start, and one for the end."""
    size = utf16_length(text)

    def full_notice(head: int, tail: int) -> str:
        lines = f"\n{_pointer(name)}\n…(truncated {name}: kept {head}+{tail} chars of {size})…\n"
        return ("\n" if head else "") + lines + ("\n" if tail else "")

    def brief_notice(head: int, tail: int) -> str:
        return f"[…truncated {head}+{tail}/{size}]"

    notice = full_notice if cap - len(full_notice(1, 1)) >= _LEAST_TEXT else brief_notice
    head = tail = 0
    # The notice states the sizes, and its own length changes them.
    for _ in range(_SIZING_ROUNDS):
        room = max(0, cap - len(notice(head, tail)))
        head, tail = room * 3 // 4, room // 4
    while (head or tail) and (excess := head + tail + len(notice(head, tail)) - cap) > 0:
        head, tail = (head, max(0, tail - excess)) if tail else (max(0, head - excess), 0)
    start, end = _start_of(text, head), _end_of(text, tail)
    return Cut(start + notice(head, tail) + end, _ends(text, start, end))


def _with_digest(text: str, cap: int) -> Cut:
    """Keep the start, the end, and between them a digest of the whole file's rules."""
    size, rules = utf16_length(text), list(_rules(text))
    head, room, tail = int(cap * 0.45), int(cap * 0.35), int(cap * 0.15)
    while True:
        chosen = _choose(rules, room)
        digest, omitted = "\n".join(rule.text for rule in chosen), len(rules) - len(chosen)
        start, end = _start_of(text, head), _end_of(text, tail)
        kept = f"{head}+policy {utf16_length(digest)}+{tail}"
        lines = [
            start,
            _pointer("AGENTS.md"),
            f"[Policy digest from AGENTS.md]\n{digest}" if digest else "",
            f"[...{omitted} more policy lines omitted...]" if omitted and room else "",
            f"…(truncated AGENTS.md: kept {kept} chars of {size})…",
            end,
        ]
        shown = "\n".join(filter(None, lines))
        excess = utf16_length(shown) - cap
        if excess <= 0 or (not tail and head <= 1 and not room):
            spans = (span for rule in chosen for span in rule.spans)
            return Cut(shown, (*_ends(text, start, end), *spans))
        if tail:
            tail = max(0, tail - excess)
        elif head > 1:
            head = max(1, head - excess)
        else:
            room = max(0, room - excess)


def _rules(text: str) -> Iterator[_Rule]:
    """Find the lines that may go into the digest."""
    start, prose = 0, None
    for stored in text.split("\n"):
        line, end = _BLANKS.sub(" ", stored).strip(" "), start + len(stored)
        if utf16_length(line) > _DIGEST_LINE:
            line = _start_of(line, _DIGEST_LINE - 1) + "…"
            end = start + len(line) - 1
        found = _Rule(line, ((start, end),), bool(_URGENT.search(line)))
        start += len(stored) + 1
        if not line or line.startswith(("```", "~~~")):
            prose = None
        elif found.is_urgent or _HEADING_OR_ITEM.match(line) or _RULE_LIKE.search(line):
            if prose:
                found = found._replace(
                    text=f"{prose.text}\n{line}", spans=prose.spans + found.spans
                )
            yield found
            prose = None
        else:
            prose = found


def _choose(rules: Sequence[_Rule], room: int) -> list[_Rule]:
    """Take each rule that still fits, the urgent ones first, and give them in the file's order."""
    chosen, left = [], room + 1  # the first needs no line break
    for rule in sorted(rules, key=lambda rule: not rule.is_urgent):
        if (cost := utf16_length(rule.text) + 1) <= left:
            chosen.append(rule)
            left -= cost
    return sorted(chosen, key=lambda rule: rule.spans)


def _pointer(name: str) -> str:
    return f"[...truncated, read {name} for full content...]"


def _ends(text: str, start: str, end: str) -> tuple[Span, Span]:
    return (0, len(start)), (len(text) - len(end), len(text))


def _start_of(text: str, units: int) -> str:
    """Give the first units. Half an emoji is left out."""
    return text[:units].encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


def _end_of(text: str, units: int) -> str:
    return _start_of(text[::-1], units)[::-1]
