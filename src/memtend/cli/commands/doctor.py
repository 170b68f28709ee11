"""Check an agent's whole set-up."""

from memtend.agent.checks import Report
from memtend.cli.call import Call, Result, command
from memtend.cli.page import Page

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "bold red"}


@command()
def doctor(call: Call) -> Result:
    report = _diagnose(call)
    page = Page().line((report.profile, "bold"))
    for check in report.checks:
        label = (f"{check.status:<8}{check.name:<9}", _COLOURS[check.status])
        page.line(call.client.pasteable(check.message), label=label)
        if check.fix:
            page.line(call.client.pasteable(check.fix), label=(f"{'→ ':>19}", "dim"))
    return Result("doctor.report", report, page, status=int(not report.healthy))


def _diagnose(call: Call) -> Report:
    from memtend.agent.hermes import doctor as in_hermes
    from memtend.agent.hooks import doctor as in_a_project

    # Not opened: settling an interrupted change may be the very thing that fails.
    host = call.client.locate()
    if host.project:
        return in_a_project.diagnose(host)
    call.require_hermes()
    return in_hermes.diagnose(host, call.repo, call.now)
