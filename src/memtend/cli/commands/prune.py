from collections import Counter

from memtend.cli.call import Call, Result, command, switch
from memtend.cli.page import Page
from memtend.review import prune as workflow


@command(switch("--dry-run", "only list what would go"))
def prune(call: Call, dry_run: bool) -> Result:
    pruned = workflow.prune(call.host(), call.now, dry_run=dry_run)
    return Result("prune.done", pruned, lambda: _page(pruned))


def _page(pruned: workflow.Pruned) -> Page:
    page = Page()
    if pruned.removed:
        counts = Counter(cleared.kind for cleared in pruned.removed)
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
        verb = "Would remove" if pruned.dry_run else "Removed"
        page.line(f"{verb} {pruned.freed_bytes / 1000:,.0f} kB of old files: {kinds}.")
    else:
        page.line("Nothing is old enough to remove.")
    if pruned.purged:
        page.line(f"Credentials erased from memtend's copies: {pruned.purged}.")
    return page
