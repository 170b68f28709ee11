from memtend.cli.call import Call, Result, command, switch
from memtend.cli.page import Page
from memtend.profile import governor
from memtend.review.history import History, read_history


@command(switch("--verify", "exit 1 if an event was edited, removed or reordered"))
def log(call: Call, verify: bool) -> Result:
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
