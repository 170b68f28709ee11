"""Install into Hermes, and take it out again."""

from functools import partial

from memtend.agent.hermes import install as workflow
from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.installing import DRY_RUN, YES, run_plan


@command(
    DRY_RUN,
    YES,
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
    make_plan = partial(workflow.plan_install, host, options)
    return run_plan(call, host, host.state, make_plan, closing, dry_run=dry_run, yes=yes)


@command(DRY_RUN, YES)
def uninstall(call: Call, dry_run: bool, yes: bool) -> Result:
    call.require_hermes()
    host = call.client.locate() if dry_run else call.client.host
    closing = f"Restart Hermes. The history stays in {host.state}, for recall and undo."
    make_plan = partial(workflow.plan_uninstall, host)
    return run_plan(call, host, host.state, make_plan, closing, dry_run=dry_run, yes=yes)
