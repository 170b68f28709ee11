"""Show what an install or an uninstall will change, ask, and carry it out."""

from collections.abc import Callable, Sequence
from pathlib import Path

from memtend.agent.plans import Change, Plan, carry_out
from memtend.cli import ask
from memtend.cli.call import Call, Result, switch
from memtend.cli.page import Page
from memtend.client.setup import Host
from memtend.core.errors import MemtendError

DRY_RUN = switch("--dry-run", "only show what would change")
YES = switch("--yes", "do not ask, also on a terminal")


def run_plan(
    call: Call,
    host: Host,
    state: Path,
    make_plan: Callable[[], Plan],
    closing: str,
    *,
    dry_run: bool,
    yes: bool,
) -> Result:
    plan = make_plan()
    is_asked = bool(plan.changes) and call.can_ask and not (yes or dry_run)
    if is_asked:
        call.show(_changes_page(host, plan.changes).line().line("Go ahead?"))
        if ask.by_line("yes", "no") != "yes":
            raise MemtendError("ERR_REJECTED", "You said no.", "Nothing was changed.")
    if not dry_run:
        plan = carry_out(state, make_plan)

    def page() -> Page:
        if not plan.changes:
            return Page().line(f"Nothing to change in {host.home}.")
        shown = Page() if is_asked else _changes_page(host, plan.changes).line()
        return shown.line("A dry run: nothing was changed." if dry_run else f"Done. {closing}")

    data = {"profile": str(host.home), "dryRun": dry_run, "changes": plan.changes}
    return Result(call.name.replace(" ", "."), data, page, plan.warnings)


def _changes_page(host: Host, changes: Sequence[Change]) -> Page:
    page = Page().line((f"In {host.home}:", "bold"))
    width = max(len(change.path) for change in changes) + 2
    for change in changes:
        page.line(change.summary, label=(f"  {change.path:<{width}}", "cyan"))
    return page
