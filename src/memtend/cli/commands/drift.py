from memtend.cli.call import Argument, Call, Command, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.views.overview import drift_page
from memtend.core.errors import MemtendError
from memtend.gate.drift import watch
from memtend.gate.drift_decide import settle_drift


@command()
def drift(call: Call) -> Result:
    found = watch(call.host())
    return Result(
        "drift.list",
        {"drift": found},
        lambda: drift_page(found) if found else Page().line("No outside changes."),
    )


def _settling(verb: str) -> Command:
    @command(
        Argument("names", "MEMORY, USER or a skill", nargs="*"),
        switch("--all", "every outside change"),
    )
    def settle(call: Call, names: list[str], all: bool) -> Result:
        if bool(names) == all:
            raise MemtendError(
                "ERR_INVALID_FLAG", f"Name what to {verb}, or pass --all.", "See: memtend drift"
            )
        result = settle_drift(call.host(), names or None, accept=verb == "accept")
        text = f"{verb.capitalize()}ed: {', '.join(result.settled) or 'nothing'}."
        return Result(f"drift.{verb}ed", result, lambda: Page().line(text), result.warnings)

    return settle


accept, revert = _settling("accept"), _settling("revert")
