"""Install into Hermes, take it out again, and check the set-up."""

from collections.abc import Callable, Sequence

from memtend.agent.hermes import install as workflow
from memtend.cli import ask
from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.client.setup import Host
from memtend.core.errors import MemtendError

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "bold red"}
_DRY_RUN = switch("--dry-run", "only show what would change")
_YES = switch("--yes", "do not ask, also on a terminal")


@command(
    _DRY_RUN,
    _YES,
    switch("--no-gate", "leave the two write_approval switches as they are"),
    switch("--no-mcp", "do not add the MCP server to Hermes's config"),
    switch("--no-model", "do not send memory to your agent's model for the weekly trim"),
    Argument("--deliver", "where Hermes sends the digest, such as telegram", metavar="TARGET"),
)
def install(call: Call, dry_run: bool, yes: bool, deliver: str | None, **flags: bool) -> Result:
    call.require_hermes()
    client = call.client
    host = client.locate(may_be_empty=True) if dry_run else client.open(may_be_empty=True)
    # Hermes will not have this shell's MEMHTML_ROOT.
    repo = client.corpus.open(is_read_only=True).root if call.repo else client.corpus.checkout()
    gate, mcp, model = (not flags[name] for name in ("no_gate", "no_mcp", "no_model"))
    options = workflow.Options(repo, gate, mcp, deliver, model)
    closing = "Restart Hermes, then send it /memtend. To check all this, run: memtend doctor"
    return _run(call, host, lambda: workflow.plan_install(host, options), dry_run, yes, closing)


@command(_DRY_RUN, _YES)
def uninstall(call: Call, dry_run: bool, yes: bool) -> Result:
    call.require_hermes()
    host = call.client.locate() if dry_run else call.client.host
    closing = f"Restart Hermes. The history stays in {host.state}, for recall and undo."
    return _run(call, host, lambda: workflow.plan_uninstall(host), dry_run, yes, closing)


def _run(
    call: Call,
    host: Host,
    make_plan: Callable[[], workflow.Plan],
    dry_run: bool,
    yes: bool,
    closing: str,
) -> Result:
    plan = make_plan()
    is_asked = bool(plan.changes) and call.can_ask and not (yes or dry_run)
    if is_asked:
        call.show(_changes_page(host, plan.changes).line().line("Go ahead?"))
        if ask.by_line("yes", "no") != "yes":
            raise MemtendError("ERR_REJECTED", "You said no.", "Nothing was changed.")
    if not dry_run:
        plan = workflow.carry_out(host, make_plan)

    def page() -> Page:
        if not plan.changes:
            return Page().line(f"Nothing to change in {host.home}.")
        shown = Page() if is_asked else _changes_page(host, plan.changes).line()
        return shown.line("A dry run: nothing was changed." if dry_run else f"Done. {closing}")

    data = {"profile": str(host.home), "dryRun": dry_run, "changes": plan.changes}
    return Result(f"{call.name.split()[0]}.hermes", data, page, plan.warnings)


def _changes_page(host: Host, changes: Sequence[workflow.Change]) -> Page:
    page = Page().line((f"In {host.home}:", "bold"))
    width = max(len(change.path) for change in changes) + 2
    for change in changes:
        page.line(change.summary, label=(f"  {change.path:<{width}}", "cyan"))
    return page


@command()
def doctor(call: Call) -> Result:
    from memtend.agent.hermes.doctor import diagnose

    call.require_hermes()
    # Not opened: settling an interrupted change may be the very thing that fails.
    report = diagnose(call.client.locate(), call.repo, call.now)
    page = Page().line((report.profile, "bold"))
    for check in report.checks:
        label = (f"{check.status:<8}{check.name:<9}", _COLOURS[check.status])
        page.line(check.message, label=label)
        if check.fix:
            page.line(check.fix, label=(f"{'→ ':>19}", "dim"))
    return Result("doctor.report", report, page, status=int(not report.healthy))
