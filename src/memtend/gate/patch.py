"""Apply a skill patch to a text."""

from itertools import pairwise

from memtend.core.errors import MemtendError
from memtend.core.text import unix_lines
from memtend.gate.loose_match import exact_spans, find_loosely, fit
from memtend.gate.writes import SkillWrite
from memtend.profile.skill_folders import invalid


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


def _unescaped(new: str, old: str, found: str, how: str | None) -> str:
    """Models often escape once too much. Hermes mends that for tabs, and refuses it for quotes."""
    if how and any(
        quote in new and quote in old and quote not in found for quote in ("\\'", '\\"')
    ):
        raise invalid("its quotes are escaped, and those in the file are not", "Reject it.")
    return new.replace("\\t", "\t") if "\t" in found else new
