from datetime import datetime

from memtend.cli.call import Call, Result, command
from memtend.cli.page import Page, age
from memtend.cli.views.overview import backlog_page, drift_page, stores_page
from memtend.review import status as workflow


@command()
def status(call: Call) -> Result:
    summary = workflow.status(call.host(), call.now, call.repo)
    return Result("status.report", summary, lambda: _page(summary, call.now), summary.warnings)


def _page(summary: workflow.Status, now: datetime) -> Page:
    page = Page().line((summary.profile, "bold")).line().extend(stores_page(summary.stores))
    switches = ", ".join(
        f"{name} {'on' if is_on else 'off'}" for name, is_on in summary.gate.items()
    )
    hint = "" if all(summary.gate.values()) else ". To review writes first, run: memtend init"
    page.line(switches + hint, label="Gate   ").extend(backlog_page(summary.queue))
    audited = summary.last_audit_at
    page.line(
        f"{age((now - audited).total_seconds())} ago" if audited else "never", label="Audit  "
    )
    if summary.hold:
        page.line(summary.hold, label="Hold   ")
    return page.extend(drift_page(summary.drift, is_brief=True))
