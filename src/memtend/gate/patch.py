"""Apply a skill patch to a text."""

from heapq import nlargest
from itertools import pairwise

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.loose_match import exact_spans, find_loosely, fit
from memtend.gate.writes import SkillWrite
from memtend.judge.secrets import redact
from memtend.profile.skill_folders import invalid

_NEAREST = 3
_LINE_CHARS = 200


def patched(text: str, write: SkillWrite, *, like_hermes: bool) -> tuple[str, str | None]:
    """The new text, and how the patch matched if not exactly. Only Hermes's own may do that."""
    if not write.old_string or write.new_string is None or write.old_string == write.new_string:
        raise invalid("a patch needs text to find, and other text to put there", "Give both.")
    old, new = unix_lines(write.old_string), unix_lines(write.new_string)
    how, spans = None, exact_spans(text, old)
    if not spans and like_hermes and (loose := find_loosely(text, old)):
        how, spans = loose
    if not spans:
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"The text to replace is not in {write.name}.",
            *([] if like_hermes else _nearest_lines(text, old)),
            "Copy it from the file as it is now.",
        )
    if len(spans) > 1 and not write.replace_all:
        lines = ", ".join(str(text.count("\n", 0, start) + 1) for start, _ in spans[:8])
        raise invalid(
            f"the text to replace occurs {len(spans)} times (lines {lines})", "Give more of it."
        )
    if any(end > start for (_, end), (start, _) in pairwise(spans)):
        raise invalid("its loose matches overlap", "Reject it.")
    if like_hermes:
        new = _unescaped(new, old, "".join(text[start:end] for start, end in spans), how)
    pieces, position = [], 0
    for start, end in spans:
        pieces += [text[position:start], fit(new, old, text[start:end], how) if how else new]
        position = end
    return "".join([*pieces, text[position:]]), how


def _nearest_lines(text: str, wanted: str) -> list[str]:
    """Those most like the first line of `wanted` that the text lacks."""
    lines = [line.strip() for line in wanted.split("\n") if line.strip()] or [wanted]
    missing = next((line for line in lines if line not in text), lines[0])[:_LINE_CHARS]
    grams = _trigrams(missing)
    shared = (
        (len(grams & _trigrams(line)), -len(line), -number, line)
        for number, line in enumerate(redact(text).split("\n"), 1)
    )
    return [
        f"Nearest, line {-number}: {line[:_LINE_CHARS]}"
        for count, _, number, line in nlargest(_NEAREST, shared)
        if count
    ]


def _trigrams(text: str) -> set[str]:
    folded = f" {text.casefold()} "
    return {folded[at : at + 3] for at in range(len(folded) - 2)}


def _unescaped(new: str, old: str, found: str, how: str | None) -> str:
    """Models often escape once too much. Hermes mends that for tabs, and refuses it for quotes."""
    if how and any(
        quote in new and quote in old and quote not in found for quote in ("\\'", '\\"')
    ):
        raise invalid("its quotes are escaped, and those in the file are not", "Reject it.")
    return new.replace("\\t", "\t") if "\t" in found else new
