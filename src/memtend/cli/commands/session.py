from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.corpus import prune as workflow


@command(
    Argument("--older-than", "default: %(default)s", default="7d", metavar="AGE"),
    switch("--dry-run", "only count what would go"),
)
def prune(call: Call, older_than: str, dry_run: bool) -> Result:
    pruned = workflow.prune(call.corpus(), older_than, call.now, dry_run=dry_run)

    def page() -> Page:
        counts = f"{pruned.logs['count']} logs and {pruned.locks['count']} dead locks"
        lines = Page().line(f"{'Would remove' if dry_run else 'Removed'} {counts}.")
        kept = {"Unlanded": pruned.unlanded, "Busy": pruned.busy, "Unreadable": pruned.unreadable}
        for why, sessions in kept.items():
            if sessions:
                lines.line(", ".join(sessions), label=f"{why}, so kept: ")
        return lines

    return Result("session.pruned", pruned, page)
