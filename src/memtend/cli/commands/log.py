from memtend.cli.call import Call, Result, command, switch
from memtend.cli.page import Page
from memtend.hosts.find import locate
from memtend.review.history import History, read_history
from memtend.review.repair import Repair
from memtend.review.repair import repair as repair_ledger
from memtend.store import governor


@command(
    switch("--verify", "exit 1 if an event was edited, removed or reordered"),
    switch("--repair", "mend a broken chain: keep every readable event, and record the break"),
)
def log(call: Call, verify: bool, repair: bool) -> Result:
    if repair:
        # Not call.profile(), which first settles an interrupted change, and needs the ledger to.
        done = repair_ledger(locate(call.home))
        return Result("log.repaired", done, lambda: _repair_page(done))
    history = read_history(*call.stores(), verify=verify)
    return Result("log.events", history, lambda: _page(history))


def _page(history: History) -> Page:
    page = Page()
    undone = set(history.undone)
    for event in history.events:
        entries = ", ".join(
            f"§{entry.index} {entry.verdict or ''}".strip() for entry in event.entries
        )
        notes = [
            *([f"by {event.by.user}, {event.by.surface}"] if event.by else []),
            *([f"reverses {event.undoes}"] if event.undoes else []),
            *([f"write {event.pending}"] if event.pending else []),
            *(["edited"] if event.edited else []),
            *([event.reason] if event.reason else []),
            *(["undone"] if event.id in undone else []),
            *([f"governor {event.governor}"] if event.governor != governor.NONE else []),
        ]
        page.line(
            f"{event.action} {event.target} {entries}".strip(),
            (f"  ({'; '.join(notes)})" if notes else "", "dim"),
            label=(f"{event.id}  {event.at:%Y-%m-%d %H:%M}Z  ", "cyan"),
        )
    if not history.events:
        page.line("No changes yet.")
    return page.line(("The chain holds.", "green")) if history.verified else page


def _repair_page(done: Repair) -> Page:
    page = Page()
    if done.problem:
        page.line(f"The chain was broken: {done.problem}. Event {done.event} records that.")
        page.line(f"Events kept: {done.kept:,}. Lines that were no event: {done.dropped:,}.")
    else:
        page.line("The chain holds, so the ledger was left as it is.")
    if done.merged:
        page.line(f"Took this side of the merge in {', '.join(done.merged)}.")
    if done.originals:
        page.line(f"The files as they were are in {done.originals}.")
    return page
