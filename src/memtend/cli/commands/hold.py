from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.trim.choices import set_hold


@command(
    Argument("reason", "shown whenever trim skips", nargs="*"), switch("--lift", "end the hold")
)
def hold(call: Call, reason: list[str], lift: bool) -> Result:
    held = set_hold(
        call.host(may_be_empty=not lift), None if lift else " ".join(reason) or "no reason given"
    )
    text = "The hold is lifted." if lift else "trim will skip until you run: memtend hold --lift"
    return Result("trim.hold", {"hold": held}, lambda: Page().line(text))
