"""What the commands that write memory and skills share."""

from __future__ import annotations

import sys
from pathlib import Path

from memtend.cli.call import Argument, Result
from memtend.cli.page import Page
from memtend.cli.views.overview import cautions_page
from memtend.client import records as r
from memtend.client.skills import AGENT, BACKGROUND, FOREGROUND
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.text import decode


def origin_argument(default: str) -> Argument:
    choices = (AGENT, BACKGROUND, FOREGROUND)
    about = "who is acting: the agent, its background review, or you (default: %(default)s)"
    return Argument("--origin", about, choices=choices, default=default)


def submitted(subsystem: str, result: r.Submitted) -> Result:
    if result.staged:
        text = f"Staged, and not yet written. See it with: memtend {subsystem} diff {result.id}"
    else:
        text = f"Written, as event {result.events[0]}." if result.events else "Nothing to change."
    return Result(
        f"{subsystem}.write",
        result,
        lambda: Page().hint(text).extend(cautions_page(result.warnings)),
        result.notes,
    )


def read_input(name: str) -> str:
    """Read a file that an argument names, or with "-" standard input."""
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
