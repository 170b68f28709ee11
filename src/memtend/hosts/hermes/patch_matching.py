"""Find where Hermes would apply a patch, and mend or refuse one that is escaped once too often.

It tries ever looser ways and takes the first that finds anything. We follow the same order, so
that the reviewer sees the lines that would really change. The generations differ a little:
`is_newer` chooses between them.
"""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from functools import partial
from itertools import accumulate

from memtend.core import limits
from memtend.hosts.library import PatchMatch, Span, exact_spans
from memtend.hosts.staged import invalid

_TYPOGRAPHY = {"“": '"', "”": '"', "‘": "'", "’": "'", "—": "--", "–": "-", "…": "...", "\xa0": " "}
_SPACES = (*range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000)
_OLDER_PLAIN = str.maketrans(_TYPOGRAPHY)
_NEWER_PLAIN = _OLDER_PLAIN | {ord("−"): "-"} | dict.fromkeys(_SPACES, " ")
_SIMILAR_LINE = 0.8
_BY_TYPOGRAPHY = "other quotes or dashes"
_BY_ANCHORS = "only the first and last line alike"
_BY_SIMILARITY = "merely similar lines"
_RUN = re.compile(r"\\+")
_QUOTES = ("'", '"')


def match_patch(text: str, old: str, new: str, *, is_newer: bool) -> PatchMatch:
    if is_newer and not old.strip():
        raise invalid("the text to replace is blank", "Reject it.")
    mending = None
    if is_newer and (texts := _mended(text, old, new)) != (old, new):
        (old, new), mending = texts, "spare backslashes"
    how, spans = None, exact_spans(text, old)
    if not spans and (loose := find_loosely(text, old, is_newer=is_newer)):
        how, spans = loose

    def replacements() -> Iterator[str]:
        found = [text[start:end] for start, end in spans]
        if how:
            _check_quotes(old, new, found)
        if how and is_newer:
            _check_backslashes(old, new, found)
        tabbed = new.replace("\\t", "\t") if "\t" in "".join(found) else new
        for span in spans:
            yield _fit(tabbed, old, text, span, how, is_newer=is_newer) if how else tabbed

    is_guess = is_newer and how in (_BY_ANCHORS, _BY_SIMILARITY)
    return PatchMatch(spans, replacements(), how or mending, is_guess)


def find_loosely(text: str, wanted: str, *, is_newer: bool) -> tuple[str, list[Span]] | None:
    """Give the first way that finds the text, and what it finds."""
    table = _NEWER_PLAIN if is_newer else _OLDER_PLAIN
    ways: tuple[tuple[str, Callable[[str, str], list[Span]]], ...] = (
        ("other indentation", _by_trimmed_lines),
        ("other spacing", _by_spacing),
        ("escaped line breaks", _by_unescaping),
        (_BY_TYPOGRAPHY, partial(_by_typography, table)),
        (_BY_ANCHORS, partial(_by_anchors, table)),
        (_BY_SIMILARITY, partial(_by_similar_lines, _is_all_alike if is_newer else _is_half_alike)),
    )
    return next(((how, spans) for how, find in ways if (spans := find(text, wanted))), None)


def _fit(new: str, wanted: str, text: str, span: Span, how: str, *, is_newer: bool) -> str:
    """Adapt the new text to the indentation and typography of what it replaces."""
    found, table = text[slice(*span)], _NEWER_PLAIN if is_newer else _OLDER_PLAIN
    is_retyped = how == _BY_TYPOGRAPHY and wanted.translate(table) == found.translate(table)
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


def _mended(text: str, old: str, new: str) -> tuple[str, str]:
    """Drop a patch's spare backslashes if the file proves them spare, as a newer Hermes does."""
    if old in text:
        return old, new
    in_old, in_new = ({q for q in _QUOTES if f"\\{q}" in side} for side in (old, new))
    is_even_handed = all(
        side.count(quote) == side.count(f"\\{quote}") and f"\\\\{quote}" not in side
        for quote in in_old | in_new
        for side in (old, new)
    )
    if in_old & in_new and is_even_handed and _unquoted(old) in text:
        if in_new - in_old:
            raise invalid("it is unclear which of its quotes are meant to be escaped", "Reject it.")
        return _unquoted(old), _unquoted(new)
    halved = old.replace("\\\\", "\\")
    if all(length % 2 == 0 for length in _runs(old)) and halved in text:
        if "\\" in new:
            raise invalid("it is unclear which of its backslashes are doubled", "Reject it.")
        return halved, new
    return old, new


def _check_quotes(old: str, new: str, found: list[str]) -> None:
    """Refuse a loose match that would write escaped quotes, as every Hermes does."""
    for escaped in (f"\\{quote}" for quote in _QUOTES):
        if escaped in new and escaped in old and escaped not in "".join(found):
            raise invalid("its quotes are escaped, and those in the file are not", "Reject it.")


def _check_backslashes(old: str, new: str, found: list[str]) -> None:
    """Refuse a loose match that would write spare backslashes, as a newer Hermes does."""
    breaks = old.count("\\n")
    if "\\n" in new and any("\n" in part and part.count("\\n") < breaks for part in found):
        raise invalid("its line breaks are escaped, and those in the file are not", "Reject it.")
    runs = _runs("".join(found))
    if sum(runs) > 1 and _runs(old) == [2 * length for length in runs] and _runs(new) != runs:
        raise invalid("its backslashes are doubled, and those in the file are not", "Reject it.")


def _unquoted(text: str) -> str:
    return re.sub(r"""\\(?=['"])""", "", text)


def _runs(text: str) -> list[int]:
    return list(map(len, _RUN.findall(text)))
