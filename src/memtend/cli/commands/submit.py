"""What the commands that write memory or skills share."""

from collections.abc import Sequence
from functools import partial

from memtend.cli import ask
from memtend.cli.call import Call, Result
from memtend.cli.page import Page, diff_page
from memtend.cli.views.queue import cautions_page
from memtend.gate.cautions import Caution
from memtend.gate.submit import Submitted, submit
from memtend.gate.writes import MemoryWrite
from memtend.hosts.hermes.pending import Subsystem


def send(call: Call, write: MemoryWrite, origin: str) -> Result:
    ask_now = partial(_ask_inline, call) if call.can_ask else None
    return submitted("memory", submit(call.host(may_be_empty=True), write, origin, ask_now))


def submitted(subsystem: Subsystem, result: Submitted) -> Result:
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


def _ask_inline(call: Call, diff: str, cautions: Sequence[Caution]) -> bool | None:
    call.show(diff_page(diff).extend(cautions_page(cautions)).line().line("Write this?"))
    return {"yes": True, "no": False}.get(ask.by_line("yes", "no", "later", default="later"))
