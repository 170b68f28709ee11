from memtend.cli.call import Call, Result
from memtend.cli.page import Page
from memtend.trim.choices import set_hold


def hold(*reason: str, lift: bool = False, call: Call) -> Result:
    """Make trim skip while a migration is in flight.

    Parameters
    ----------
    reason
        Shown whenever trim skips.
    lift
        End the hold.
    """
    held = set_hold(call.profile(), None if lift else " ".join(reason) or "no reason given")
    text = "The hold is lifted." if lift else "trim will skip until you run: memtend hold --lift"
    return Result("trim.hold", {"hold": held}, lambda: Page().line(text))
