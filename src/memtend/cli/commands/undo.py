import msgspec

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command
from memtend.cli.page import Page
from memtend.core.errors import MemtendError
from memtend.review import undo as workflow


@command(Argument("event", "an id or its start (default: the last change)", nargs="?"))
def undo(call: Call, event: str | None) -> Result:
    host, corpus = call.stores()
    result = workflow.undo(host, event, corpus)
    held = []
    for part in result.held:
        name = f"{part.target} §{part.index}" if part.index else part.target
        held.append(f"{name} stays as it is: {part.reason}.")
    if not result.events:
        raise MemtendError(
            "ERR_HELD",
            "\n".join(["Nothing was undone.", *held]),
            "To reverse an earlier change, give its id from: memtend log",
            data=msgspec.to_builtins(result),
        )

    def page() -> Page:
        done = Page().line(
            f"Undid {', '.join(result.undone)}, as event {', '.join(result.events)}."
        )
        return done.line(("\n".join(held), "yellow")) if held else done

    return Result("undo.done", result, page, result.warnings, PARTLY_DONE if held else 0)
