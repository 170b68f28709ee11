"""pending, diff, approve and reject, which are the same for memory and for skills."""

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.commands.decide import decided_result, diff_result
from memtend.cli.editing import edit_write
from memtend.cli.inputs import read_input
from memtend.cli.views.queue import items_page
from memtend.core.errors import MemtendError
from memtend.gate import decide
from memtend.gate.queue import list_queue
from memtend.hosts.hermes.pending import Subsystem
from memtend.review.kinds import StagedWrites
from memtend.review.queue import grouped

_IDS = "ids, or their first characters"


@command()
def pending(call: Call) -> Result:
    subsystem = _subsystem(call)
    queue = list_queue(call.host(), subsystem)
    return Result(
        f"{subsystem}.pending", queue, lambda: items_page(grouped(subsystem, queue), call.now)
    )


@command(Argument("ids", _IDS, nargs="+"))
def diff(call: Call, ids: list[str]) -> Result:
    subsystem = _subsystem(call)
    return diff_result(call, subsystem, list(StagedWrites(call.host(), subsystem).show(ids)))


@command(
    Argument("ids", _IDS, nargs="*"),
    Argument("--expect", "approve only if the diff still has this digest", metavar="DIGEST"),
    switch("--edit", "change the text in your editor first"),
    Argument("--file", "approve with this text instead; - for standard input"),
    switch("--clean", "approve all that carry no warning"),
)
def approve(
    call: Call, ids: list[str], expect: str | None, edit: bool, file: str | None, clean: bool
) -> Result:
    host, subsystem = call.host(), _subsystem(call)
    _either(bool(ids or edit or file or expect), clean, "--clean")
    if clean:
        return decided_result(subsystem, "approved", decide.approve_clean(host, subsystem))
    text = None if file is None else read_input(file)
    if edit:
        text = edit_write(call, subsystem, ids)
    return decided_result(
        subsystem, "approved", decide.approve(host, subsystem, ids, expect=expect, text=text)
    )


@command(
    Argument("ids", _IDS, nargs="*"),
    Argument("--reason", "why; the agent can read it"),
    switch("--inapplicable", "reject all that no longer apply"),
)
def reject(call: Call, ids: list[str], reason: str | None, inapplicable: bool) -> Result:
    host, subsystem = call.host(), _subsystem(call)
    _either(bool(ids), inapplicable, "--inapplicable")
    if inapplicable:
        return decided_result(subsystem, "rejected", decide.reject_inapplicable(host, subsystem))
    return decided_result(subsystem, "rejected", decide.reject(host, subsystem, ids, reason))


def _subsystem(call: Call) -> Subsystem:
    return "memory" if call.name.startswith("memory") else "skills"


def _either(has_ids: bool, has_flag: bool, flag: str) -> None:
    if has_ids == has_flag:
        raise MemtendError("ERR_INVALID_FLAG", f"Give either ids or {flag}.", "See: memtend review")
