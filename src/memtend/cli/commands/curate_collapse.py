import time
from pathlib import Path
from typing import Any

from memtend.cli.call import Argument, Call, Result, command, positive, switch
from memtend.cli.commands.curate_run import CHARTER, MODEL, number
from memtend.cli.page import Page
from memtend.curate.collapse import run as workflow
from memtend.curate.collapse.driver import FAILED

_CLUSTERS_SHOWN = 40
_MEMBERS_SHOWN = 4
_PROGRESS_SECONDS = 0.5


@command(
    MODEL,
    Argument("--ref", "the branch to commit to (default: curate/<date>-collapse)"),
    Argument(
        "--rulings", "JSON lines of {path, verdict, theme, reason}", type=Path, metavar="FILE"
    ),
    Argument("--plan", "run the plan that a dry run gave", type=Path, metavar="FILE"),
    Argument(
        "--only", "these clusters, separated by commas", action="append", default=[], metavar="IDS"
    ),
    Argument("--limit", "at most this many clusters", type=positive, metavar="N"),
    switch("--dry-run", "only plan; it needs no model"),
    CHARTER,
    number("--concurrency", "folds at once", workflow.Options.concurrency),
    number("--max-steps", "the most calls to the model for one fold", workflow.Options.max_steps),
    number("--wall-clock-ms", "the longest that one fold may take", workflow.Options.wall_clock_ms),
)
def collapse(call: Call, **options: Any) -> Result:
    told_at = [-_PROGRESS_SECONDS]

    def tell(text: str) -> None:
        if time.monotonic() - told_at[-1] >= _PROGRESS_SECONDS:
            told_at.append(time.monotonic())
            call.tell(Page().line((text, "dim")))

    done = workflow.collapse(call.repo, workflow.Options(home=call.home, **options), call.now, tell)
    return Result("curate.collapse", done, lambda: _page(done), done.warnings)


def _page(done: workflow.Collapsed) -> Page:
    page, planned = Page(), {c.id: c for c in done.plan.clusters} if done.plan else {}
    noteworthy = [o for o in done.clusters if done.dry_run or o.outcome in FAILED or o.losses]
    for outcome in noteworthy[:_CLUSTERS_SHOWN]:
        page.line((f"{outcome.kind} {outcome.members} records", "bold"), f"  {outcome.id}")
        for member in planned[outcome.id].members[:_MEMBERS_SHOWN] if planned else ():
            page.line((member.claim, "dim"), label="  - ")
        for loss in outcome.losses:
            page.line(
                f"{loss.path}: {', '.join(loss.facts)}", label=("  Facts that go: ", "yellow")
            )
        if outcome.error:
            page.line(outcome.error, label=(f"  {outcome.outcome}: ", "red"))
    if (more := len(noteworthy) - _CLUSTERS_SHOWN) > 0:
        page.line(f"… and {more:,} more, which --json lists.")
    for kept in done.untouched[:_CLUSTERS_SHOWN]:
        page.line((kept["rationale"], "yellow"))
        page.line("\n".join(kept["paths"]), label="  ")
    if done.changed:
        page.line(f"{len(done.changed):,} records have changed since the plan, and were left out.")
    if done.dry_run:
        return page.line("Nothing was written. To keep this plan, add: > plan.json")
    total = done.summary
    counts = (
        f"Archived {total['archived']:,} records and wrote {total['canonicals']:,} in their place"
    )
    page.line(f"{counts}; {total['failed']} clusters failed. Nothing has landed yet.")
    return page.line(f"Land it with: {done.next}") if done.next else page
