"""What an answer to a proposal did, and how the three checks went."""

from memtend.cli.page import Page, gauge
from memtend.store import governor
from memtend.trim.apply import Outcome
from memtend.trim.items import doubt_words
from memtend.trim.snapshot import entry_name


def outcome_page(outcome: Outcome) -> Page:
    page = Page()
    last_of = {done.group or entry_name(done.store, done.index): done for done in outcome.applied}
    for done in outcome.applied:
        dropped = f"  (left memory: {', '.join(done.dropped)})" if done.dropped else ""
        name = entry_name(done.store, done.index)
        verdict = f"{done.verdict} (merged)" if done.group else done.verdict
        page.line(f"{name:<11} {verdict}", (dropped, "dim"), label=("applied  ", "green"))
        if done.check and done is last_of[done.group or name]:
            for doubt in done.check.doubts:
                page.line(doubt_words(doubt), label=("  doubt  ", "yellow"))
    for held in outcome.held:
        page.line(
            f"{entry_name(held.store, held.index):<11} {held.reason}", label=("held     ", "yellow")
        )
    for name in outcome.kept:
        page.line(name, label="kept     ")
    if outcome.rejected:
        page.line(f"all that was left of proposal {outcome.proposal}", label="rejected ")
    if not outcome.events:
        reopen = " To reopen the proposal, run: memtend undo" if outcome.rejection else ""
        return page.line(f"Neither file was changed.{reopen}")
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
    if outcome.is_for_good:
        page.line().line(
            "The credential is gone for good, so its entry cannot be undone. Rotate it."
        )
        if len(outcome.applied) == 1:
            return page
    return page.line().line("To reverse this, run: ", ("memtend undo", "bold"))
