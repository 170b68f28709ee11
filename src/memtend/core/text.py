"""Turn bytes into text and back, and hash either."""

import codecs
import hashlib
import json
from functools import lru_cache
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.patterns import lazy_pattern

_NOWHERE = Path()
_LONE_SURROGATE = lazy_pattern("[\ud800-\udfff]")

_SLIPS = {
    lazy_pattern(r"\A\s*```"): "it has a code fence",
    lazy_pattern(r"\A\s*(?://|/\*)"): "it has a // or /* comment",
    lazy_pattern(r"(?:\A *|:)\xa0"): "it has a no-break space",
    lazy_pattern(r"(?:\A|[:,\[{]) *[“”]"): "it has curly quotes",
}


def encoding_of(data: bytes) -> str:
    """Name the encoding that a byte-order mark announces, or else UTF-8."""
    encoding = json.detect_encoding(data)
    # Without a mark it guesses the byte order from NUL bytes, and would take a binary for text.
    return "utf-8" if encoding.endswith(("-le", "-be")) else encoding


def decode(data: bytes, path: Path) -> str:
    """Give a file's text with LF line ends. No encoding is guessed, as that could corrupt it."""
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        problem = f"is not UTF-8 text (byte {data[error.start]:#04x} on line {line})"
    else:
        if "\0" not in text:
            return unix_lines(text)
        problem = "is not text (it holds NUL bytes)"
    raise MemtendError(
        "ERR_INVALID_MEMORY", f"{path} {problem}.", "Save it as UTF-8, then try again."
    )


@lru_cache(maxsize=256)
def readable(data: bytes | None) -> str | None:
    """Give a file's text for showing. Anything else is described, so that a change shows."""
    try:
        return None if data is None else decode(data, _NOWHERE)
    except MemtendError:
        return f"(not text: {len(data or b''):,} bytes, SHA-256 {digest(data or b'')})"


def encode_like(text: str, original: bytes) -> bytes:
    """Encode as UTF-8, with the line ends and byte-order mark that the file had."""
    if uses_crlf(original):
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if original.startswith(codecs.BOM_UTF8) else "utf-8")


def uses_crlf(data: bytes) -> bool:
    return b"\r" in data and data.count(b"\r\n") * 2 > data.count(b"\n")


def usual_slip(line: str) -> str | None:
    """Name what pasting leaves in a line of JSON or YAML, and the eye passes over."""
    return next((slip for pattern, slip in _SLIPS.items() if pattern.search(line)), None)


def printable(name: str) -> str:
    """Replace the bytes that are not text, which a file name or an argument may hold."""
    return name if name.isascii() else name.encode(errors="replace").decode()


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def is_storable(text: str) -> bool:
    """Whether `decode` would give this text back from a file."""
    return "\0" not in text and not _LONE_SURROGATE.search(text)


def digest(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def utf16_length(text: str) -> int:
    """Count characters as JavaScript does: an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
