from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.views.skills import skill_page
from memtend.skills import lifecycle
from memtend.skills import sweep as workflow
from memtend.skills.checkup import Checkup

_NAME = Argument("name", "the skill's name")


@command(
    switch("--force", "also if it is the first sweep, is not due, or the agent is busy"),
    switch("--dry-run", "only say what it would do; try it with --now"),
)
def sweep(call: Call, force: bool, dry_run: bool) -> Result:
    swept = workflow.sweep(call.host(), call.now, force=force, dry_run=dry_run)
    return Result("skills.swept", swept, lambda: _swept_page(swept), swept.warnings)


@command(_NAME)
def pin(call: Call, name: str) -> Result:
    return _changed(lifecycle.set_pinned(call.host(), name, is_pinned=True))


@command(_NAME)
def unpin(call: Call, name: str) -> Result:
    return _changed(lifecycle.set_pinned(call.host(), name, is_pinned=False))


@command(_NAME)
def restore(call: Call, name: str) -> Result:
    return _changed(lifecycle.restore(call.host(), name))


def _changed(changed: lifecycle.Changed) -> Result:
    return Result("skills.skill", changed, lambda: skill_page(changed.skill), changed.warnings)


def _swept_page(swept: workflow.Swept) -> Page:
    page = Page().line(swept.reason) if swept.reason else Page()
    for change in swept.changes:
        page.line(
            (change.name, "bold"),
            f"  {change.from_} → {change.to}",
            (f"  unused for {change.unused_days} days", "dim"),
            label="Aged       " if swept.ran else "Would age  ",
        )
    if swept.report:
        page.extend(_report_page(swept.report))
    if swept.report and not swept.changes:
        page.line("No skill changes its state.")
    elif swept.ran:
        page.line(f"To take it back, run: memtend undo {swept.events[0]}")
    return page


def _report_page(report: Checkup) -> Page:
    lines = {
        "Failing": [f"{f.name} ({f.errors} so far): {f.error}" for f in report.failing],
        "Alike": [f"{' and '.join(t.names)} ({t.similarity:.0%})" for t in report.duplicates],
        "Dead link": [f"{link.name}: {link.link}" for link in report.broken_links],
        "Job": [
            f"{job.job} needs {job.skill}, which is {'archived' if job.archived else 'gone'}"
            for job in report.orphaned_jobs
        ],
        "Malformed": list(map(str, report.problems)),
    }
    page = Page()
    for label, texts in lines.items():
        for text in texts:
            page.line(text, label=(f"{label:<11}", "yellow"))
    return page
