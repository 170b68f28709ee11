"""Read a file of any kind, only to look for names in it."""

from pathlib import Path

from memtend.core import limits
from memtend.core.errors import storage_error
from memtend.core.text import encoding_of


def read_loosely(path: Path) -> str:
    """Give the start of a file, whatever its encoding. Empty for a binary file, or for none."""
    try:
        if not path.is_file():
            return ""
        with path.open("rb") as file:
            data = file.read(limits.DOCUMENT_BYTES)
    except OSError as error:
        raise storage_error(error) from error
    text = data.decode(encoding_of(data), errors="replace")
    return "" if "\0" in text else text
