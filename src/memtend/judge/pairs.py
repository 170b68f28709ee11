"""Read a file of statements to compare: JSON lines with `a` and `b`."""

import json
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.text import decode

_SHAPE = 'Give each line as {"a": "one statement", "b": "another"}.'


def read_pairs(path: Path) -> list[tuple[str, str]]:
    # A pipe has no size to check first.
    is_stream = path.is_fifo() or path.is_char_device()
    text = _read_stream(path) if is_stream else read_text(path, limits.PAIRS_BYTES)
    if text is None:
        raise MemtendError("ERR_NOT_FOUND", f"There is no file {path}.", "Check the path.")
    lines = enumerate(text.split("\n"), 1)
    return [_parse(line, f"Line {number} of {path}") for number, line in lines if line.strip()]


def _read_stream(path: Path) -> str:
    with path.open("rb") as stream:
        data = stream.read(limits.PAIRS_BYTES + 1)
    if len(data) > limits.PAIRS_BYTES:
        raise MemtendError(
            "ERR_LIMIT",
            f"{path} is larger than the limit of {limits.PAIRS_BYTES // 1024:,} KiB.",
            "Compare the pairs in several parts.",
        )
    return decode(data, path)


def _parse(line: str, place: str) -> tuple[str, str]:
    try:
        pair = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise MemtendError("ERR_INVALID_FLAG", f"{place} is not JSON.", _SHAPE) from error
    for name in "ab":
        if not (isinstance(pair, dict) and isinstance(pair.get(name), str)):
            raise MemtendError("ERR_INVALID_FLAG", f'{place} has no text "{name}".', _SHAPE)
    return pair["a"], pair["b"]
