"""What the commands that write memory and skills share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memtend.cli.call import (
    Argument,
    Result,
)
from memtend.cli.page import Page
from memtend.cli.views.overview import cautions_page
from memtend.client.skills import AGENT, BACKGROUND, FOREGROUND

if TYPE_CHECKING:
    from memtend.client import records as r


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
