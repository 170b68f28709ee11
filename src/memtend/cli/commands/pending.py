"""pending, diff, approve and reject, which are the same for memory and for skills."""

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.editing import edit_write
from memtend.cli.inputs import read_input
from memtend.cli.page import Page
from memtend.cli.views.queue import decided_page, items_page, shown_page
from memtend.core.errors import MemtendError
from memtend.gate import decide
from memtend.gate.queue import list_queue, show
from memtend.profile.pending import Subsystem
from memtend.review.queue import grouped

_IDS = "ids, or their first characters"


@command()
def pending(call: Call) -> Result:
    subsystem = _subsystem(call)
    queue = list_queue(call.profile(), subsystem)
    return Result(
        f"{subsystem}.pending", queue, lambda: items_page(grouped(subsystem, queue), call.now)
    )


@command(Argument("ids", _IDS, nargs="+"))
def diff(call: Call, ids: list[str]) -> Result:
    shown = show(call.profile(), _subsystem(call), ids)

    def page() -> Page:
        pages = Page()
        for one in shown:
            pages.extend(shown_page(one, call.now)).line()
        return pages

    data = {
        "diff": "\n".join(one.diff for one in shown),
        "digest": shown[0].digest if len(shown) == 1 else None,
        "warnings": [warning for one in shown for warning in one.write.warnings],
        "evidence": shown[0].write.evidence if len(shown) == 1 else None,
        "payload": "\n".join(one.payload for one in shown if one.payload) or None,
        "writes": [one.write for one in shown],
    }
    return Result(f"{_subsystem(call)}.diff", data, page)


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
    profile, subsystem = call.profile(), _subsystem(call)
    _either(bool(ids or edit or file or expect), clean, "--clean")
    if clean:
        return _decided(call, "approved", decide.approve_clean(profile, subsystem))
    text = None if file is None else read_input(file)
    if edit:
        text = edit_write(call, subsystem, ids)
    return _decided(
        call, "approved", decide.approve(profile, subsystem, ids, expect=expect, text=text)
    )


@command(
    Argument("ids", _IDS, nargs="*"),
    Argument("--reason", "why; the agent can read it"),
    switch("--inapplicable", "reject all that no longer apply"),
)
def reject(call: Call, ids: list[str], reason: str | None, inapplicable: bool) -> Result:
    profile, subsystem = call.profile(), _subsystem(call)
    _either(bool(ids), inapplicable, "--inapplicable")
    if inapplicable:
        return _decided(call, "rejected", decide.reject_inapplicable(profile, subsystem))
    return _decided(call, "rejected", decide.reject(profile, subsystem, ids, reason))


def _subsystem(call: Call) -> Subsystem:
    return "memory" if call.name.startswith("memory") else "skills"


def _either(has_ids: bool, has_flag: bool, flag: str) -> None:
    if has_ids == has_flag:
        raise MemtendError("ERR_INVALID_FLAG", f"Give either ids or {flag}.", "See: memtend review")


def _decided(call: Call, verb: str, result: decide.Decided) -> Result:
    status = PARTLY_DONE if result.held else 0
    return Result(
        f"{_subsystem(call)}.{verb}",
        result,
        lambda: decided_page(verb, result),
        result.warnings,
        status,
    )
