"""Put the gate into Claude Code or Codex, take it out again, and answer its hook."""

import json
from dataclasses import replace
from functools import partial

from memtend.agent.hooks import answer
from memtend.agent.hooks.install import own_folder, plan_install, plan_uninstall
from memtend.agent.hooks.setup import setup_of
from memtend.agent.plans import Plan
from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.installing import DRY_RUN, YES, run_plan
from memtend.cli.page import Page
from memtend.client import Client
from memtend.core.errors import MemtendError

_AS_FOR_HERMES = "taken as for Hermes; this install adds"


@command(
    DRY_RUN,
    YES,
    switch("--no-gate", "leave out the hook that holds writes"),
    switch("--no-mcp", f"{_AS_FOR_HERMES} no MCP server anyway"),
    switch("--no-model", f"{_AS_FOR_HERMES} no job that asks a model anyway"),
    Argument("--deliver", f"{_AS_FOR_HERMES} no digest to deliver", metavar="TARGET"),
)
def install(
    call: Call, dry_run: bool, yes: bool, no_gate: bool, deliver: str | None, **_: bool
) -> Result:
    client = _client(call)
    host = client.locate(may_be_empty=True) if dry_run else client.open(may_be_empty=True)
    setup = setup_of(host.agent)

    def make_plan() -> Plan:
        plan = plan_install(host, setup, gate=not no_gate)
        if deliver:
            plan.warnings.append(f"{setup.title} has no scheduler, so --deliver does nothing.")
        return plan

    home = f" --home {call.home}" if call.home else ""
    closing = f"{setup.closing} To check all this, run: memtend doctor --agent {host.agent}{home}"
    return run_plan(call, host, own_folder(host), make_plan, closing, dry_run=dry_run, yes=yes)


@command(DRY_RUN, YES)
def uninstall(call: Call, dry_run: bool, yes: bool) -> Result:
    host = _client(call).locate(may_be_empty=True)
    make_plan = partial(plan_uninstall, host, setup_of(host.agent))
    closing = f"Start {host.title} anew. What waits, and the history, stay in {host.state.parent}."
    return run_plan(call, host, own_folder(host), make_plan, closing, dry_run=dry_run, yes=yes)


@command(DRY_RUN, YES)
def no_gate(call: Call, **_: bool) -> Result:
    raise MemtendError(
        "ERR_INVALID_FLAG",
        "memtend has no gate for OpenClaw, so there is nothing to install.",
        "Its writes land at once. To see and reverse them, run: memtend drift --agent openclaw",
    )


@command()
def hook(call: Call) -> Result:
    if (given := answer.read_call()) is None:
        raise MemtendError("ERR_INVALID_WRITE", answer.NO_CALL, "See: memtend install --help")
    reply = answer.answer(str(_client(call).agent), given, str(call.home) if call.home else None)
    page = Page(wraps=False).line(reply) if reply else Page()
    return Result("hook.answer", json.loads(reply or "{}"), page, is_verbatim=True)


def _client(call: Call) -> Client:
    agent = call.name.split()[1]
    if call.agent not in (None, agent):
        problem = f"{call.name} is not for the agent {call.agent}."
        raise MemtendError("ERR_INVALID_FLAG", problem, "Leave out --agent.")
    return replace(call.client, agent=agent)
