import msgspec

from memtend.cli.call import Call, Result, command
from memtend.cli.page import Page
from memtend.cli.views.overview import backlog_page, drift_page, stores_page
from memtend.review.waiting import Overview, overview
from memtend.trim import audit as workflow
from memtend.trim.snapshot import entry_name


@command()
def audit(call: Call) -> Result:
    host = call.host()
    report, waiting = workflow.audit(host, call.now), overview(host, call.now, call.repo)
    warnings = (*report.warnings, *waiting.warnings)
    data = {**msgspec.to_builtins(report), **msgspec.to_builtins(waiting), "warnings": warnings}
    return Result("audit.report", data, lambda: _page(report, waiting), warnings)


def _page(report: workflow.Audit, waiting: Overview) -> Page:
    page = Page().line((f"Audit of {report.profile}", "bold")).line()
    page.extend(stores_page(report.stores)).extend(backlog_page(waiting.queue)).line()
    for flag in report.flags:
        label = f"{entry_name(flag.store, flag.index):<11} {flag.category:<10}"
        is_urgent = flag.category in ("secret", "threat")
        page.line(flag.reason, label=(label, "bold red" if is_urgent else "cyan"))
    if report.flags:
        page.line().line("For a proposal, run: ", ("memtend trim", "bold"))
    else:
        page.line("No rot found.")
    if note := workflow.intended_note(report.hidden_skills):
        page.line(note)
    return page.extend(drift_page(waiting.drift, is_brief=True))
