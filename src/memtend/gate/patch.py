"""Apply a skill patch to a text, and mend or refuse one that a model escaped once too often."""

import re
from collections.abc import Callable, Collection
from heapq import nlargest
from itertools import pairwise
from typing import Literal

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.loose_match import GUESSES, exact_spans, find_loosely, fit
from memtend.gate.writes import SkillWrite
from memtend.store.skill_folders import invalid
from memtend.text.secrets.find import redact

Matching = Literal["exact", "older", "newer"]
"""Our own patches match exactly. One of Hermes's matches as its generation would."""

_NEAREST = 3
_LINE_CHARS = 200
_LONGEST_QUOTED = 1000
_RUN = re.compile(r"\\+")
_QUOTES = ("'", '"')


def patched(
    text: str, write: SkillWrite, matching: Matching, secrets: Callable[[], Collection[str]]
) -> tuple[str, str | None]:
    """Give the patched text, and how it matched if not exactly. Only Hermes's patches may."""
    if not write.old_string or write.new_string is None or write.old_string == write.new_string:
        raise invalid("a patch needs text to find, and other text to put there", "Give both.")
    old, new = unix_lines(write.old_string), unix_lines(write.new_string)
    like_hermes, is_newer = matching != "exact", matching == "newer"
    if is_newer and not old.strip():
        raise invalid("the text to replace is blank", "Reject it.")
    mending = None
    if is_newer and (texts := mended(text, old, new)) != (old, new):
        (old, new), mending = texts, "spare backslashes"
    how, spans = None, exact_spans(text, old)
    if not spans and like_hermes and (loose := find_loosely(text, old, is_newer=is_newer)):
        how, spans = loose
    if not spans:
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"The text to replace is not in {write.name}.",
            *([] if like_hermes else _nearest_lines(text, old, secrets())),
            "Copy it from the file as it is now.",
        )
    if len(spans) > 1 and (not write.replace_all or (is_newer and how in GUESSES)):
        lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans[:8])
        raise invalid(
            f"the text to replace occurs {len(spans)} times (lines {lines})", "Give more of it."
        )
    if any(end > start for (_, end), (start, _) in pairwise(spans)):
        raise invalid("its loose matches overlap", "Reject it.")
    found = [text[start:end] for start, end in spans]
    if how:
        check_quotes(old, new, found)
    if how and is_newer:
        check_backslashes(old, new, found)
    if like_hermes and "\t" in "".join(found):
        new = new.replace("\\t", "\t")
    pieces, position = [], 0
    for start, end in spans:
        fitted = fit(new, old, text, (start, end), how, is_newer=is_newer) if how else new
        pieces += [text[position:start], fitted]
        position = end
    return "".join([*pieces, text[position:]]), how or mending


def _nearest_lines(text: str, wanted: str, secrets: Collection[str]) -> list[str]:
    """Quote the lines most like the first line of `wanted` that the text lacks."""
    lines = [line.strip() for line in wanted.split("\n") if line.strip()] or [wanted]
    missing = next((line for line in lines if line not in text), lines[0])[:_LINE_CHARS]
    grams = _trigrams(missing)
    shared = (
        (len(grams & _trigrams(line)), -len(line), -number, line)
        for number, line in enumerate(redact(text, secrets).split("\n"), 1)
    )
    return [
        f"Nearest, line {-number}: {_whole(line)}"
        for count, _, number, line in nlargest(_NEAREST, shared)
        if count
    ]


def _whole(line: str) -> str:
    """Quote a line whole or not at all, as a piece of one could end inside a secret."""
    return line if len(line) <= _LONGEST_QUOTED else f"({len(line):,} characters)"


def _trigrams(text: str) -> set[str]:
    folded = f" {text.casefold()} "
    return {folded[at : at + 3] for at in range(len(folded) - 2)}


def mended(text: str, old: str, new: str) -> tuple[str, str]:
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


def check_quotes(old: str, new: str, found: list[str]) -> None:
    """Refuse a loose match that would write escaped quotes, as every Hermes does."""
    for escaped in (f"\\{quote}" for quote in _QUOTES):
        if escaped in new and escaped in old and escaped not in "".join(found):
            raise invalid("its quotes are escaped, and those in the file are not", "Reject it.")


def check_backslashes(old: str, new: str, found: list[str]) -> None:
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
