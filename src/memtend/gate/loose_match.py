"""Where Hermes would apply a patch whose text is not in the file word for word.

It tries ever looser ways and takes the first that finds anything. We follow the same order, so
that the reviewer sees the lines that would really change.
"""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from memtend.core import limits

Span = tuple[int, int]
_TYPOGRAPHY = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "--", "–": "-", "…": "...", "\xa0": " "}
_PLAIN = str.maketrans(_TYPOGRAPHY)
_SIMILAR_LINE = 0.8
BY_TYPOGRAPHY = "other quotes or dashes"


class LooseMatch(NamedTuple):
    how: str
    spans: list[Span]


def find_loosely(text: str, wanted: str) -> LooseMatch | None:
    ways: tuple[tuple[str, Callable[[str, str], list[Span]]], ...] = (
        ("other indentation", _by_trimmed_lines),
        ("other spacing", _by_spacing),
        ("escaped line breaks", _by_unescaping),
        (BY_TYPOGRAPHY, _by_typography),
        ("only the first and last line alike", _by_anchors),
        ("merely similar lines", _by_similar_lines),
    )
    return next(
        (LooseMatch(how, spans) for how, find in ways if (spans := find(text, wanted))), None
    )


def fit(new: str, wanted: str, found: str, how: str) -> str:
    """The new text, adapted to the indentation and typography of what it replaces."""
    is_retyped = how == BY_TYPOGRAPHY and wanted.translate(_PLAIN) == found.translate(_PLAIN)
    if is_retyped and _is_affordable(len(found), new):
        plain, origins = _plain_with_origins(found)
        new = "".join(
            found[origins[i1] : origins[i2 - 1] + 1] if tag == "equal" else new[j1:j2]
            for tag, i1, i2, j1, j2 in SequenceMatcher(None, plain, new).get_opcodes()
        )
    theirs, ours = _indent(wanted), _indent(found)
    if theirs is None or ours is None or theirs == ours:
        return new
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


def _by_typography(text: str, wanted: str) -> list[Span]:
    plain_wanted = wanted.translate(_PLAIN)
    if plain_wanted == wanted and text.translate(_PLAIN) == text:
        return []
    plain, origins = _plain_with_origins(text)
    spans = exact_spans(plain, plain_wanted) or _by_trimmed_lines(plain, plain_wanted)
    return [(origins[start], origins[end - 1] + 1) for start, end in spans if end > start]


def _by_anchors(text: str, wanted: str) -> list[Span]:
    lines = wanted.translate(_PLAIN).split("\n")
    ends = [lines[0].strip(), lines[-1].strip()]
    candidates = [
        span
        for span, block in (_blocks(text, len(lines)) if len(lines) > 1 else ())
        if [block[0].translate(_PLAIN), block[-1].translate(_PLAIN)] == ends
    ]
    if not _is_affordable(sum(end - start for start, end in candidates), wanted):
        return []
    least = 0.5 if len(candidates) == 1 else 0.7
    middle = "\n".join(lines[1:-1])
    return [
        (start, end)
        for start, end in candidates
        if _is_similar(
            "\n".join(text[start:end].translate(_PLAIN).split("\n")[1:-1]), middle, least
        )
    ]


def _by_similar_lines(text: str, wanted: str) -> list[Span]:
    lines = _trimmed(wanted)
    if len(lines) * text.count("\n") > limits.PATCH_LINE_PAIRS or not _is_affordable(
        len(text), wanted
    ):
        return []
    return [
        span
        for span, block in _blocks(text, len(lines))
        if 2 * sum(_is_similar(a, b, _SIMILAR_LINE) for a, b in zip(lines, block, strict=True))
        >= len(lines)
    ]


def _is_affordable(size: int, other: str) -> bool:
    """difflib can take time in proportion to the product of two lengths."""
    return size * len(other) <= limits.PATCH_CHAR_PAIRS


def _is_similar(one: str, other: str, least: float) -> bool:
    if 2 * min(len(one), len(other)) < least * (len(one) + len(other)):
        return False
    matcher = SequenceMatcher(None, one, other)
    return matcher.quick_ratio() >= least and matcher.ratio() >= least


def _blocks(text: str, size: int) -> Iterator[tuple[Span, list[str]]]:
    """Every run of that many lines, trimmed."""
    starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    lines = _trimmed(text)
    for first in range(len(lines) - size + 1):
        yield (starts[first], starts[first + size] - 1), lines[first : first + size]


def _trimmed(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n")]


def _plain_with_origins(text: str) -> tuple[str, list[int]]:
    origins = [at for at, character in enumerate(text) for _ in _TYPOGRAPHY.get(character, ".")]
    return text.translate(_PLAIN), origins


def _indent(text: str) -> str | None:
    line = next(filter(str.strip, text.split("\n")), None)
    return line and line[: len(line) - len(line.lstrip(" \t"))]
