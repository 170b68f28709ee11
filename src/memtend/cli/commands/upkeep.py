"""See how things stand, settle outside changes, change settings, and do what is due."""

from __future__ import annotations

import json

from memtend.cli.call import PARTLY_DONE, Argument, Call, Command, Result, command, switch
from memtend.cli.page import Page, age
from memtend.cli.views.overview import backlog_page, drift_page, stores_page
from memtend.client import records as r
from memtend.core.errors import MemtendError

_KEY = Argument("key", "a dotted key, such as memory.write_approval")


@command()
def status(call: Call) -> Result:
    summary = call.client.upkeep.status()
    return Result("status.report", summary, lambda: _status_page(call, summary), summary.warnings)


def _status_page(call: Call, summary: r.Status) -> Page:
    title = str(call.client.host.project or summary.profile)
    page = Page().line((title, "bold")).line().extend(stores_page(summary.stores))
    if call.client.host.holding:
        switches = ", ".join(f"{name} {'on' if on else 'off'}" for name, on in summary.gate.items())
        hint = "" if all(summary.gate.values()) else f". {_how_to_gate(call.client.host)}"
        page.line(switches + hint, label="Gate   ")
    audited = summary.last_audit_at
    ago = f"{age((call.now - audited).total_seconds())} ago" if audited else "never"
    page.extend(backlog_page(summary.queue)).line(ago, label="Audit  ")
    if summary.hold:
        page.line(summary.hold, label="Hold   ")
    return page.extend(drift_page(summary.drift, is_brief=True))


def _how_to_gate(host: r.Host) -> str:
    words = "init" if host.staging else f"install {host.agent}"
    return f"To review writes first, run: memtend {words}"


@command()
def audit(call: Call) -> Result:
    from memtend.cli.views.audit import audit_page

    report = call.client.memory.audit()
    return Result("audit.report", report, lambda: audit_page(report), report.warnings)


@command()
def drift(call: Call) -> Result:
    found = call.client.upkeep.drift()
    empty = Page().line("No outside changes.")
    return Result("drift.list", {"drift": found}, lambda: drift_page(found) if found else empty)


def _settling(verb: str) -> Command:
    @command(
        Argument("names", "a document, a note, a skill, or one entry by its id", nargs="*"),
        switch("--all", "every outside change"),
    )
    def settle(call: Call, names: list[str], all: bool) -> Result:
        if bool(names) == all:
            raise MemtendError(
                "ERR_INVALID_FLAG", f"Name what to {verb}, or pass --all.", "See: memtend drift"
            )
        result = call.client.upkeep.settle_drift(names or None, accept=verb == "accept")
        done = [name for name in result.settled if name not in result.requested]
        text = f"{verb.capitalize()}ed: {', '.join(done) or 'nothing'}."
        if result.requested:
            text += f" The agent is asked to put back: {', '.join(result.requested)}."
        return Result(f"drift.{verb}ed", result, Page().line(text), result.warnings)

    return settle


accept, revert = _settling("accept"), _settling("revert")


@command(_KEY)
def get(call: Call, key: str) -> Result:
    return _setting(key, call.client.upkeep.setting(key))


@command(_KEY, Argument("value", "for a list, one value or several separated by commas"))
def set_(call: Call, key: str, value: str) -> Result:
    return _setting(key, call.client.upkeep.set(key, value))


def _setting(key: str, value: object) -> Result:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return Result("config.value", {"key": key, "value": value}, Page().line(text))


@command()
def init(call: Call) -> Result:
    warnings, host = call.client.upkeep.prepare(), call.client.locate()
    if has_gate := host.staging is not None:
        text = f"The gate is on in {host.location}: writes to memory and skills now wait for you."
    elif host.holding:
        has_gate = host.settings().is_gated("memory")
        gate = "The gate is on." if has_gate else _how_to_gate(host)
        text = f"From now on, changes that go around memtend wait as drift. {gate}"
    else:
        text = f"This agent has no gate. From now on, changes to {host.location} wait as drift."
    data = {"profile": str(host.location), "gate": {"memory": has_gate, "skills": has_gate}}
    page = Page().line(text).hint("See them with: memtend review")
    return Result("init.done", data, page, warnings)


@command(
    Argument("reason", "shown whenever trim skips", nargs="*"), switch("--lift", "end the hold")
)
def hold(call: Call, reason: list[str], lift: bool) -> Result:
    held = call.client.upkeep.hold(None if lift else " ".join(reason))
    text = "The hold is lifted." if lift else "trim will skip until you run: memtend hold --lift"
    return Result("trim.hold", {"hold": held}, Page().hint(text))


@command()
def tick(call: Call) -> Result:
    if call.client.is_hermes:
        from memtend.agent.hermes.plugin_check import tick_in_hermes

        ticked = tick_in_hermes(call.client)
    else:
        ticked = call.client.upkeep.tick()
    page = Page(wraps=False).hint(ticked.digest) if ticked.digest else Page()
    return Result("tick.done", ticked, page, status=PARTLY_DONE if ticked.failures else 0)
