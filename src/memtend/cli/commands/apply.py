import msgspec

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command
from memtend.cli.page import Page, gauge
from memtend.cli.walk import ask_store, walk
from memtend.core.errors import MemtendError
from memtend.profile import governor
from memtend.trim.apply import Outcome, applied_names, apply_answer
from memtend.trim.proposal import load_proposal
from memtend.trim.snapshot import entry_name
from memtend.trim.words import parse_answer


@command(
    Argument(
        "words",
        "apply MEMORY §2 and §3 | keep USER §1 | remove MEMORY §5 | "
        "rewrite MEMORY §4 as TEXT | reject all",
        nargs="*",
    ),
    Argument("--proposal", "default: the latest", metavar="ID"),
    Argument("--over-ceiling", "approve the diff that a halted call showed", metavar="DIGEST"),
)
def apply(call: Call, words: list[str], proposal: str | None, over_ceiling: str | None) -> Result:
    profile = call.profile()
    chosen = load_proposal(profile, proposal)
    if words:
        names = {item.name for item in chosen.entries}
        answer = parse_answer(" ".join(words), names, ask_store if call.can_ask else None)
    elif call.can_ask:
        answer = walk(chosen, applied_names(profile, chosen))
    else:
        menu = (f'memtend trim apply "{line}"' for line in chosen.menu)
        raise MemtendError("ERR_INVALID_FLAG", "Say what to apply. There is no “apply all”.", *menu)
    outcome = apply_answer(profile, chosen, answer, over_ceiling)
    if outcome.held and not (outcome.applied or outcome.kept or outcome.rejected):
        raise MemtendError(
            "ERR_HELD",
            "Nothing was changed.\n"
            + "\n".join(
                f"{entry_name(h.store, h.index)} is held: {h.reason}." for h in outcome.held
            ),
            "For a proposal on the files as they are now, run: memtend trim --force",
            data=msgspec.to_builtins(outcome),
        )
    status = PARTLY_DONE if outcome.held else 0
    return Result("trim.applied", outcome, lambda: _page(outcome), outcome.warnings, status)


def _page(outcome: Outcome) -> Page:
    page = Page()
    for done in outcome.applied:
        dropped = f"  (left memory: {', '.join(done.dropped)})" if done.dropped else ""
        name = entry_name(done.store, done.index)
        page.line(f"{name:<11} {done.verdict}", (dropped, "dim"), label=("applied  ", "green"))
    for held in outcome.held:
        page.line(
            f"{entry_name(held.store, held.index):<11} {held.reason}", label=("held     ", "yellow")
        )
    for name in outcome.kept:
        page.line(name, label="kept     ")
    if outcome.rejected:
        page.line(f"all that was left of proposal {outcome.proposal}", label="rejected ")
    if not outcome.events:
        return page.line("Neither file was changed.")
    page.line()
    for number, (store, size) in enumerate(outcome.totals.items()):
        page.line(
            f"{store:<7}",
            *gauge(size.actual, size.ceiling),
            label=("         " if number else "1. Size  ", "bold"),
        )
    facts = "those that failed are held" if outcome.held else "all hold"
    page.line(
        f"every source and destination was checked again: {facts}", label=("2. Facts ", "bold")
    )
    hook = {
        governor.NONE: "no governor hook is set, so the local ledger stands alone",
        governor.DELIVERED: "delivered to the governor hook",
    }.get(
        str(outcome.governor),
        f"the governor hook {outcome.governor}, so the local ledger stands alone",
    )
    page.line(f"{', '.join(outcome.events)}; {hook}", label=("3. Trail ", "bold"))
    return page.line().line("To reverse this, run: ", ("memtend undo", "bold"))
