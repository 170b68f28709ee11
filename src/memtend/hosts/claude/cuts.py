"""Say what the model is shown of a document, and which entries it misses."""

from collections.abc import Iterator

from memtend.hosts.claude.file import ClaudeFile
from memtend.hosts.claude.index import MOST_LINES, MOST_UNITS, gauges_of, kept_of
from memtend.hosts.claude.sent import Sent, as_sent
from memtend.hosts.contents import Hidden
from memtend.hosts.loading import Loading

_AS_FRONT_MATTER = Hidden(
    "Claude Code takes all between the first two --- for front matter, so the model misses it.",
    "Remove the --- on the first line.",
)


def loading_of(file: ClaudeFile, stored: str, *, is_capped: bool) -> Loading:
    """Work out the loading of a file with this text. Only the index has caps."""
    if file.codec != "utf-8":
        reason = "It is UTF-16 or UTF-32, which reaches the model garbled."
        return Loading(why_not=Hidden(reason, "Save it as UTF-8."))
    sent = as_sent(stored)
    kept = kept_of(sent.text) if is_capped else sent.text
    gauges = gauges_of(sent.text) if is_capped else ()
    return Loading(gauges, (kept,) if kept else (), dict(_missed(file, sent, kept)))


def _missed(file: ClaudeFile, sent: Sent, kept: str) -> Iterator[tuple[int, Hidden]]:
    is_by_lines = kept.count("\n") + 1 == MOST_LINES
    cap = f"{MOST_LINES} lines" if is_by_lines else f"{MOST_UNITS:,} characters"
    for position, lines in enumerate(file.entry_lines):
        start, end = sent.span(lines)
        if start == end == 0:
            yield position, _AS_FRONT_MATTER
        elif end > len(kept):
            lost = "this entry" if start >= len(kept) else "the end of this entry"
            reason = f"Claude Code loads only the first {cap}, so the model misses {lost}."
            yield position, Hidden(reason, "Move it up, or make room with: memtend trim")
