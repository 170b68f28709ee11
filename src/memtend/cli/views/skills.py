"""Skills, as a table, as search hits, or one in full."""

import shutil
from collections.abc import Sequence

from memtend.cli.page import Page
from memtend.skills.library import Skill

_WIDEST_NAME = 36
_WIDEST_ROW = 110


def table_page(skills: Sequence[Skill]) -> Page:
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


def hits_page(skills: Sequence[Skill]) -> Page:
    page = Page()
    for skill in skills:
        page.line((skill.name, "bold"), (f"  {skill.kind}, {_state(skill)}", "dim"))
        page.line(skill.snippet or skill.description, label="  ")
    return page if skills else page.line("No skill matches.")


def skill_page(skill: Skill) -> Page:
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


def _state(skill: Skill) -> str:
    is_pending = skill.review_status == "pending"
    if not skill.enabled and skill.state != "archived":
        return "pending" if is_pending else "disabled"
    marks = {skill.state: True, "pinned": skill.pinned, "pending": is_pending}
    return ", ".join(mark for mark, applies in marks.items() if applies)


def _last(time: str | None) -> str:
    return f", last on {time[:10]}" if time else ""
