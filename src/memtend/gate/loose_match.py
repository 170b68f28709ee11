"""Find where Hermes would apply a patch whose text is not in the file word for word.

It tries ever looser ways and takes the first that finds anything. We follow the same order, so
that the reviewer sees the lines that would really change. The generations differ a little:
`is_newer` chooses between them.
"""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from memtend.core import limits

Span = tuple[int, int]
_TYPOGRAPHY = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "--", "–": "-", "…": "...", "\xa0": " "}
_SPACES = (*range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)
_OLDER_PLAIN = str.maketrans(_TYPOGRAPHY)
_NEWER_PLAIN = _OLDER_PLAIN | {ord("−"): "-"} | dict.fromkeys(_SPACES, " ")
_SIMILAR_LINE = 0.8
BY_TYPOGRAPHY = "other quotes or dashes"
_BY_ANCHORS = "only the first and last line alike"
_BY_SIMILARITY = "merely similar lines"
GUESSES = (_BY_ANCHORS, _BY_SIMILARITY)


class LooseMatch(NamedTuple):
    how: str
    spans: list[Span]


def find_loosely(text: str, wanted: str, *, is_newer: bool) -> LooseMatch | None:
    table = _NEWER_PLAIN if is_newer else _OLDER_PLAIN
    ways: tuple[tuple[str, Callable[[str, str], list[Span]]], ...] = (
        ("other indentation", _by_trimmed_lines),
        ("other spacing", _by_spacing),
        ("escaped line breaks", _by_unescaping),
        (BY_TYPOGRAPHY, partial(_by_typography, table)),
        (_BY_ANCHORS, partial(_by_anchors, table)),
        (_BY_SIMILARITY, partial(_by_similar_lines, _is_all_alike if is_newer else _is_half_alike)),
    )
    return next(
        (LooseMatch(how, spans) for how, find in ways if (spans := find(text, wanted))), None
    )


def fit(new: str, wanted: str, text: str, span: Span, how: str, *, is_newer: bool) -> str:
    """Adapt the new text to the indentation and typography of what it replaces."""
    found, table = text[slice(*span)], _NEWER_PLAIN if is_newer else _OLDER_PLAIN
    is_retyped = how == BY_TYPOGRAPHY and wanted.translate(table) == found.translate(table)
    if is_retyped and _is_affordable(len(found), new):
        plain, origins = _plain_with_origins(table, found)
        new = "".join(
            found[origins[i1] : origins[i2 - 1] + 1] if tag == "equal" else new[j1:j2]
            for tag, i1, i2, j1, j2 in SequenceMatcher(None, plain, new).get_opcodes()
        )
    theirs, ours = _indent(wanted), _indent(found)
    if theirs is None or ours is None or theirs == ours:
        return new
    first_mark = span[1] - len(found.lstrip())
    if is_newer and text[text.rfind("\n", 0, first_mark) + 1 : first_mark].strip():
        return new  # it starts in the middle of a line, so it has no indentation
    return "\n".join(
        ours + (line[len(theirs) :] if line.startswith(theirs) else line.lstrip(" \t"))
        if line.strip()
        else line
        for line in new.split("\n")
    )


def exact_spans(text: str, wanted: str) -> list[Span]:
    spans, start = [], text.find(wanted)
    while start >= 0:
        spans.append((start, start + len(wanted)))
        start = text.find(wanted, start + len(wanted))
    return spans


def _by_trimmed_lines(text: str, wanted: str) -> list[Span]:
    lines = _trimmed(wanted)
    return [span for span, block in _blocks(text, len(lines)) if block == lines]


def _by_spacing(text: str, wanted: str) -> list[Span]:
    pattern = r"[ \t]++".join(map(re.escape, re.split(r"[ \t]+", wanted)))
    return [match.span() for match in re.finditer(rf"(?<![ \t](?=[ \t])){pattern}", text)]


def _by_unescaping(text: str, wanted: str) -> list[Span]:
    return exact_spans(text, wanted.replace("\\n", "\n").replace("\\t", "\t").replace("\\r", "\r"))


def _by_typography(table: dict[int, str], text: str, wanted: str) -> list[Span]:
    plain_wanted = wanted.translate(table)
    if plain_wanted == wanted and text.translate(table) == text:
        return []
    plain, origins = _plain_with_origins(table, text)
    spans = exact_spans(plain, plain_wanted) or _by_trimmed_lines(plain, plain_wanted)
    return [(origins[start], origins[end - 1] + 1) for start, end in spans if end > start]


def _by_anchors(table: dict[int, str], text: str, wanted: str) -> list[Span]:
    lines = wanted.translate(table).split("\n")
    ends = [lines[0].strip(), lines[-1].strip()]
    candidates = [
        span
        for span, block in (_blocks(text, len(lines)) if len(lines) > 1 else ())
        if [block[0].translate(table), block[-1].translate(table)] == ends
    ]
    if not _is_affordable(sum(end - start for start, end in candidates), wanted):
        return []
    least = 0.5 if len(candidates) == 1 else 0.7
    middle = "\n".join(lines[1:-1])
    return [
        (start, end)
        for start, end in candidates
        if _is_similar("\n".join(text[start:end].translate(table).split("\n")[1:-1]), middle, least)
    ]


def _by_similar_lines(
    is_alike: Callable[[list[str], list[str]], bool], text: str, wanted: str
) -> list[Span]:
    lines = _trimmed(wanted)
    if len(lines) * text.count("\n") > limits.PATCH_LINE_PAIRS or not _is_affordable(
        len(text), wanted
    ):
        return []
    return [span for span, block in _blocks(text, len(lines)) if is_alike(lines, block)]


def _is_half_alike(lines: list[str], block: list[str]) -> bool:
    alike = sum(_is_similar(a, b, _SIMILAR_LINE) for a, b in zip(lines, block, strict=True))
    return 2 * alike >= len(lines)


def _is_all_alike(lines: list[str], block: list[str]) -> bool:
    """Tell whether each line is similar. A blank one matches anything, except at either end."""
    return all(
        _is_similar(line, block[at], _SIMILAR_LINE)
        for at, line in enumerate(lines)
        if line or at in (0, len(lines) - 1)
    )


def _is_affordable(size: int, other: str) -> bool:
    """Tell whether difflib may compare these, as its time can grow with their product."""
    return size * len(other) <= limits.PATCH_CHAR_PAIRS


def _is_similar(one: str, other: str, least: float) -> bool:
    if 2 * min(len(one), len(other)) < least * (len(one) + len(other)):
        return False
    matcher = SequenceMatcher(None, one, other)
    return matcher.quick_ratio() >= least and matcher.ratio() >= least


def _blocks(text: str, size: int) -> Iterator[tuple[Span, list[str]]]:
    """List every run of that many lines, trimmed."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    lines = _trimmed(text)
    for first in range(len(lines) - size + 1):
        yield (starts[first], starts[first + size] - 1), lines[first : first + size]


def _trimmed(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _plain_with_origins(table: dict[int, str], text: str) -> tuple[str, list[int]]:
    origins = [at for at, character in enumerate(text) for _ in _TYPOGRAPHY.get(character, ".")]
    return text.translate(table), origins


def _indent(text: str) -> str | None:
    line = next(filter(str.strip, text.split("\n")), None)
    return line and line[: len(line) - len(line.lstrip(" \t"))]
