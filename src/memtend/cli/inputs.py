"""Text that a command takes from a file or from standard input."""

import sys
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.text import decode, printable
from memtend.judge.pairs import read_pairs


def pairs_given(
    name: str, a: str | None, b: str | None, file: Path | None
) -> list[tuple[str, str]]:
    """The two texts that the command `name` was given, or else the pairs in its file."""
    if file is not None and a is None:
        pairs = read_pairs(file)
    elif file is None and a is not None and b is not None:
        pairs = [(a, b)]
    else:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            f"{name} takes either two texts or a file of pairs.",
            f'Try: memtend {name} "The port is 5432." "The port is 6432."',
            f"Or: memtend {name} --pairs FILE",
        )
    return [(printable(first), printable(second)) for first, second in pairs]


def read_input(name: str) -> str:
    if name != "-":
        text = read_text(Path(name), limits.DOCUMENT_BYTES)
        if text is None:
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"There is no file {name}.",
                "Check the path, or use - for standard input.",
            )
        return text
    data = sys.stdin.buffer.read(limits.DOCUMENT_BYTES + 1)
    if len(data) > limits.DOCUMENT_BYTES:
        raise MemtendError("ERR_LIMIT", "Standard input is larger than 1 MiB.", "Split it.")
    return decode(data, Path("standard input"))
