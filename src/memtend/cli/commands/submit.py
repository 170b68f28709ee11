"""What the commands that write memory or skills share."""

import sys
from collections.abc import Sequence

from memtend.cli import ask
from memtend.cli.call import Argument, Call, Result
from memtend.cli.page import Page, diff_page
from memtend.cli.views.queue import cautions_page
from memtend.gate.cautions import Caution
from memtend.gate.submit import submit
from memtend.gate.writes import MemoryWrite, Write
from memtend.profile.pending import AGENT, BACKGROUND, FOREGROUND


def origin_argument(default: str) -> Argument:
    choices = (AGENT, BACKGROUND, FOREGROUND)
    return Argument(
        "--origin", "who is writing (default: %(default)s)", choices=choices, default=default
    )


def send(call: Call, write: Write, origin: str) -> Result:
    result = submit(call.profile(), write, origin, _ask_inline if call.can_ask else None)
    subsystem = "memory" if isinstance(write, MemoryWrite) else "skills"
    if result.staged:
        text = f"Staged, and not yet written. See it with: memtend {subsystem} diff {result.id}"
    else:
        text = f"Written, as event {result.events[0]}." if result.events else "Nothing to change."
    return Result(
        f"{subsystem}.write",
        result,
        lambda: Page().line(text).extend(cautions_page(result.warnings)),
        result.notes,
    )


def _ask_inline(diff: str, cautions: Sequence[Caution]) -> bool | None:
    diff_page(diff).extend(cautions_page(cautions)).line().line("Write this?").print(sys.stdout)
    return {"yes": True, "no": False}.get(ask.by_line("yes", "no", "later", default="later"))
