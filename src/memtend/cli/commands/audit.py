from memtend.cli.call import Call, Result, command
from memtend.cli.page import Page, gauge
from memtend.trim import audit as workflow
from memtend.trim.snapshot import entry_name


@command()
def audit(call: Call) -> Result:
    report = workflow.audit(call.profile(), call.now)
    return Result("audit.report", report, lambda: _page(report), report.warnings)


def _page(report: workflow.Audit) -> Page:
    page = Page().line(("Audit of ", "bold"), (report.profile, "bold")).line()
    for store, usage in report.stores.items():
        page.line(
            *gauge(usage.chars, usage.ceiling), f"  in {usage.entries} entries", label=f"{store:<7}"
        )
    page.line()
    for flag in report.flags:
        label = f"{entry_name(flag.store, flag.index):<11} {flag.category:<10}"
        is_urgent = flag.category in ("secret", "threat")
        page.line(flag.reason, label=(label, "bold red" if is_urgent else "cyan"))
    if report.flags:
        page.line().line("For a proposal, run: ", ("memtend trim", "bold"))
    else:
        page.line("No rot found.")
    return page
