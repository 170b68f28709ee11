from collections.abc import Callable, Sequence

from memtend.agent.hermes import install as workflow
from memtend.cli import ask
from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.core.errors import MemtendError
from memtend.corpus.locate import checked_out_root, open_corpus
from memtend.hosts.find import locate
from memtend.hosts.host import Host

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
def install(
    call: Call,
    dry_run: bool,
    yes: bool,
    no_gate: bool,
    no_mcp: bool,
    no_model: bool,
    deliver: str | None,
) -> Result:
    host = locate(call.home, may_be_empty=True) if dry_run else call.host(may_be_empty=True)
    # Hermes will not have this shell's MEMHTML_ROOT.
    repo = open_corpus(call.repo, is_read_only=True).root if call.repo else checked_out_root(None)
    options = workflow.Options(repo, not no_gate, not no_mcp, deliver, not no_model)
    closing = "Restart Hermes, then send it /memtend. To check all this, run: memtend doctor"
    return _run(call, host, lambda: workflow.plan_install(host, options), dry_run, yes, closing)


@command(_DRY_RUN, _YES)
def uninstall(call: Call, dry_run: bool, yes: bool) -> Result:
    host = locate(call.home) if dry_run else call.host()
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
