"""Text that a command takes from a file or from standard input."""

import sys
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.text import decode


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
