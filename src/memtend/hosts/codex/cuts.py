"""Work out what Codex keeps of a file. It counts bytes, and knows nothing of Markdown."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.text import encoding_of
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.loading import Gauge, Loading
from memtend.hosts.markdown_file import MarkdownFile

SUMMARY_BYTES = 10_000
"""Codex's 2,500 tokens, at the four bytes that it counts for each."""
_WHITE_SPACE = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
"""What Rust trims. Python's `strip` takes a few control characters too."""
_SAVE_AS_UTF8 = "Save it as UTF-8."


def trimmed(data: bytes) -> str:
    return data.decode(errors="replace").strip(_WHITE_SPACE)


def bytes_of(contents: Contents, path: Path) -> bytes:
    """Give a version's bytes. Codex also loads a file that is too large or damaged to parse."""
    if contents.misreadings:
        return read_head(path, limits.STATE_FILE_BYTES)
    file = _markdown(contents)
    return file.stored.encode(file.codec)


def garbled(data: bytes) -> Hidden | None:
    """Say why the model cannot read the text of this file, if it cannot."""
    if encoding_of(data).startswith("utf-8"):
        return None
    return Hidden("It is UTF-16 or UTF-32, which reaches the model garbled.", _SAVE_AS_UTF8)


def cut_at_end(contents: Contents, data: bytes, left: int, gauge: Gauge) -> Loading:
    """Keep the first `left` bytes of a project's file, even if that splits a character."""
    shown = (data[:left].decode(errors="replace"),) if trimmed(data[:left]) else ()
    where = f"Codex stops at byte {left:,} of this file"
    if left < gauge.cap:
        where += f", as the files above it take the rest of its {gauge.cap:,}"
    mend = "Shorten what comes before it, move it up, or raise project_doc_max_bytes."
    hidden = {}
    for position, (start, end) in enumerate(_entry_spans(contents)):
        if end > left:
            lost = "all of this entry" if start >= left else "the end of this entry"
            hidden[position] = Hidden(f"{where}, so the model misses {lost}.", mend)
    return Loading((gauge,), shown, hidden)


def cut_in_middle(contents: Contents, data: bytes) -> Loading:
    """Keep equal halves of the memory summary, in whole characters."""
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return Loading(why_not=Hidden("It is not UTF-8, so Codex leaves it out.", _SAVE_AS_UTF8))
    body = trimmed(data).encode()
    gauges = (Gauge(len(body), SUMMARY_BYTES, "bytes"),)
    if len(body) <= SUMMARY_BYTES:
        return Loading(gauges, (body.decode(),) if body else ())
    half = SUMMARY_BYTES // 2
    head, tail = (part.decode(errors="ignore") for part in (body[:half], body[-half:]))
    offset = len(data) - len(text.lstrip(_WHITE_SPACE).encode())
    first, last = offset + len(head.encode()), offset + len(body) - len(tail.encode())
    where = f"Codex keeps only the first and last {half:,} bytes of its summary"
    hidden = {}
    for position, (start, end) in enumerate(_entry_spans(contents)):
        if start < last and end > first:
            lost = "all" if first <= start and end <= last else "a part"
            reason = f"{where}, so the model misses {lost} of this entry."
            hidden[position] = Hidden(reason, "Ask for a shorter summary with: memtend trim")
    return Loading(gauges, (head, tail), hidden)


def read_head(path: Path, size: int) -> bytes:
    """Read the start of a file of any length. One that cannot be read gives nothing."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(min(size, path.stat().st_size))
    return b""


def _entry_spans(contents: Contents) -> Iterator[tuple[int, int]]:
    """Give the bytes at which the text of each entry starts and ends."""
    at = 0
    for block in _markdown(contents).blocks:
        if block.entry:
            marker = block.source[: max(0, block.source.find(block.entry[0]))]
            yield at + len(marker.encode()), at + len(block.source.rstrip().encode())
        at += len(block.source.encode())


def _markdown(contents: Contents) -> MarkdownFile:
    assert isinstance(contents, MarkdownFile)
    return contents
