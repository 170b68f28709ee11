from memtend.agent.hermes.doctor import Report, diagnose
from memtend.cli.call import Call, Result, command
from memtend.cli.page import Page
from memtend.hosts.find import locate

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "bold red"}


@command()
def doctor(call: Call) -> Result:
    # Not opened: settling an interrupted change may be the very thing that fails.
    report = diagnose(locate(call.home), call.repo, call.now)
    return Result("doctor.report", report, lambda: _page(report), status=int(not report.healthy))


def _page(report: Report) -> Page:
    page = Page().line((report.profile, "bold"))
    for check in report.checks:
        page.line(
            check.message, label=(f"{check.status:<8}{check.name:<9}", _COLOURS[check.status])
        )
        if check.fix:
            page.line(check.fix, label=(f"{'→ ':>19}", "dim"))
    return page
