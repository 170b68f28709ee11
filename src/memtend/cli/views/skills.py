"""Show skills as a table, as search hits or in full, and what a sweep or a healing did."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from typing import TYPE_CHECKING

from memtend.cli.page import Page

if TYPE_CHECKING:
    from memtend.client import records as r

_COLOURS = {"patched": "green", "healthy": "green", "failed": "red"}
_WIDEST_NAME = 36
_WIDEST_ROW = 110


def table_page(skills: Sequence[r.Skill]) -> Page:
    if not skills:
        return Page().line("There is no skill in use. To see any others, add --all.")
    name_width = min(_WIDEST_NAME, max(len("Name"), *(len(skill.name) for skill in skills)))
    states = [_state(skill) for skill in skills]
    state_width = max(map(len, states))
    heading = f"{'Name':<{name_width}}  Kind      Author   {'State':<{state_width}}  Uses  Errors  "
    room = max(20, min(shutil.get_terminal_size().columns, _WIDEST_ROW) - len(heading) - 1)
    page = Page(wraps=False).line(f"{heading}Description")
    for skill, state in zip(skills, states, strict=True):
        columns = (
            f"{skill.name:<{name_width}}  {skill.kind:<10}{skill.author:<9}{state:<{state_width}}"
            f"{skill.use_count:>6}{skill.error_count:>8}  "
        )
        page.line(" ".join(skill.description.split()), label=columns, width=room)
    return page


def hits_page(skills: Sequence[r.Skill]) -> Page:
    page = Page()
    for skill in skills:
        page.line((skill.name, "bold"), (f"  {skill.kind}, {_state(skill)}", "dim"))
        page.line(skill.snippet or skill.description, label="  ")
    return page if skills else page.line("No skill matches.")


def skill_page(skill: r.Skill) -> Page:
    page = Page().line((skill.name, "bold"), f"  {skill.description}")
    fields = {
        "Kind": skill.kind,
        "Author": skill.author,
        "State": _state(skill),
        "Waiting": ", ".join(skill.pending),
        "Uses": f"{skill.use_count}{_last(skill.last_used_at)}",
        "Errors": f"{skill.error_count}{_last(skill.last_error_at)}"
        + (f": {skill.last_error}" if skill.last_error else ""),
        "Views": str(skill.view_count),
        "Patches": str(skill.patch_count),
        "File": skill.path,
    }
    for label, value in fields.items():
        if value:
            page.line(value, label=(f"{label:<9}", "dim"))
    return page


def _state(skill: r.Skill) -> str:
    is_pending = skill.review_status == "pending"
    if not skill.enabled and skill.state != "archived":
        return "pending" if is_pending else "disabled"
    marks = {skill.state: True, "pinned": skill.pinned, "pending": is_pending}
    return ", ".join(mark for mark, applies in marks.items() if applies)


def _last(time: str | None) -> str:
    return f", last on {time[:10]}" if time else ""


def loaded_page(loaded: r.Loaded, offset: int) -> Page:
    shown = loaded.body if offset else loaded.front_matter + loaded.body
    page = Page(wraps=False).line(shown.rstrip())
    if loaded.next_offset:
        rest = f"{loaded.body_chars - loaded.next_offset:,} more characters"
        page.line().line(f"… {rest}. Go on with --offset {loaded.next_offset}, or --full.")
    return page.line().line(", ".join(loaded.assets), label="Assets: ") if loaded.assets else page


def healed_page(healed: r.Healed) -> Page:
    page = Page()
    for visit in healed.skills:
        label = (f"{visit.outcome.replace('_', ' '):<11}", _COLOURS.get(visit.outcome, "yellow"))
        review = f" Review it with: memtend skills diff {visit.id}" if visit.id else ""
        page.line((visit.name, "bold"), f": {visit.reason}{review}", label=label)
    return page if healed.skills else page.line("No skill is failing.")


def swept_page(swept: r.Swept) -> Page:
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


def _report_page(report: r.Checkup) -> Page:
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
