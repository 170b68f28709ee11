"""Read, run, heal, age and write skills."""

from __future__ import annotations

import shutil
from collections.abc import Sequence

from msgspec import structs

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.writing import origin_argument, read_input, submitted
from memtend.client import records as r
from memtend.client.skills import AGENT, FOREGROUND, typed_arguments
from memtend.core.errors import MemtendError
from memtend.core.wording import listed

_NAME = Argument("name", "the skill's name")
_FILE = Argument("--file", "the new text; - for standard input", required=True)
_PATH = Argument("path", "a file under the skill's references/, templates/, scripts/ or assets/")
_ORIGIN = origin_argument(AGENT)
_ALL = switch("--all", "also those that are archived, disabled or not yet approved")
_ARG = Argument("--arg", "one argument; JSON unless it is text", action="append", metavar="K=V")
_COLOURS = {"patched": "green", "healthy": "green", "failed": "red"}
_DEPENDANTS_NAMED = 3
_WIDEST_NAME = 36
_WIDEST_ROW = 110


@command(_ALL, origin_argument(FOREGROUND))
def list_(call: Call, all: bool, origin: str) -> Result:
    found = call.client.skills.listing(origin, everything=all)
    return Result("skills.list", found, lambda: _table_page(found.skills), _warnings(found))


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument("--limit", "the most skills to show (default: 10)", type=int, default=10, metavar="N"),
    _ALL,
    origin_argument(FOREGROUND),
)
def search(call: Call, query: list[str], limit: int, all: bool, origin: str) -> Result:
    found = call.client.skills.search(" ".join(query), origin, limit=limit, everything=all)
    return Result("skills.search", found, _hits_page(found.skills), found.warnings)


@command(_NAME)
def show(call: Call, name: str) -> Result:
    found = call.client.skills.show(name)
    data = {"skill": found.skills[0], "problems": found.problems}
    return Result("skills.skill", data, _skill_page(found.skills[0]), _warnings(found))


@command(
    _NAME,
    Argument("--offset", "where in the body to go on", type=int, default=0, metavar="N"),
    switch("--full", "all of the body, not one page"),
    origin_argument(AGENT),
)
def load(call: Call, name: str, offset: int, full: bool, origin: str) -> Result:
    loaded = call.client.skills.load(name, origin, offset=offset, full=full)
    return Result("skills.loaded", loaded, _loaded_page(loaded, offset), loaded.warnings)


@command(_NAME, Argument("path", "as `skills load` lists it"), origin_argument(AGENT))
def read_asset(call: Call, name: str, path: str, origin: str) -> Result:
    asset = call.client.skills.read_asset(name, path, origin)
    text = asset.content.removesuffix("\n")
    return Result("skills.asset", asset, Page(wraps=False).line(text))


def _warnings(found: r.Listing) -> list[str]:
    return [*found.warnings, *map(str, found.problems)]


@command(_NAME, _ARG)
def run(call: Call, name: str, arg: list[str] | None) -> Result:
    ran = call.client.skills.run(name, typed_arguments(arg or (), name))
    notes = [*ran.warnings, *(f"{skill} is active again." for skill in ran.revived)]
    data = structs.replace(ran, warnings=tuple(map(call.client.redactor().text, ran.warnings)))
    page = Page(wraps=False).line(ran.output.rstrip())
    # A script reads what the API sent, so no guess may change it.
    return Result("skills.ran", data, page, notes, is_verbatim=True)


@command(_NAME, switch("--ok", "it worked"), Argument("--error", "what went wrong", metavar="TEXT"))
def report(call: Call, name: str, ok: bool, error: str | None) -> Result:
    if ok == (error is not None):
        raise MemtendError("ERR_INVALID_FLAG", "Say how it went.", "Give either --ok or --error.")
    reported = call.client.skills.report(name, error)
    text = "\n".join(["Noted.", *reported.advice])
    return Result("skills.reported", reported, Page().line(text), reported.warnings)


@command(
    Argument("id", "of a waiting write, or its first characters"),
    _ARG,
    switch("--send-credentials", "also those that are not yet approved for its host"),
)
def try_(call: Call, id: str, arg: list[str] | None, send_credentials: bool) -> Result:
    arguments = typed_arguments(arg or ())
    tried = call.client.skills.try_write(id, arguments, send_credentials=send_credentials)
    label = ("passed  ", "green") if tried.passed else ("failed  ", "red")
    return Result("skills.tried", tried, Page().line(tried.output, label=label), tried.warnings)


@command(
    Argument("name", "default: every skill whose last run failed", nargs="?"),
    Argument(
        "--model", "for what rules cannot mend: as for trim, or none (default: memtend.heal_model)"
    ),
    Argument("--max-steps", "model calls for each skill (default: 12)", type=int, metavar="N"),
    switch("--force", "try again on a skill that was given up"),
)
def heal(
    call: Call, name: str | None, model: str | None, max_steps: int | None, force: bool
) -> Result:
    healed = call.client.skills.heal(name, model, max_steps, force)
    status = PARTLY_DONE if any(visit.outcome == "failed" for visit in healed.skills) else 0
    return Result("skills.healed", healed, _healed_page(healed), status=status)


@command(
    switch("--force", "also if it is the first sweep, is not due, or the agent is busy"),
    switch("--dry-run", "only say what it would do; try it with --now"),
)
def sweep(call: Call, force: bool, dry_run: bool) -> Result:
    swept = call.client.skills.sweep(force=force, dry_run=dry_run)
    return Result("skills.swept", swept, _swept_page(swept), swept.warnings)


@command(_NAME)
def pin(call: Call, name: str) -> Result:
    return _changed(call.client.skills.pin(name))


@command(_NAME)
def unpin(call: Call, name: str) -> Result:
    return _changed(call.client.skills.pin(name, is_pinned=False))


@command(_NAME, switch("--off", "take it back, so that it no longer ages"))
def age(call: Call, name: str, off: bool) -> Result:
    return _changed(call.client.skills.set_ageing(name, ages=not off))


@command(_NAME)
def restore(call: Call, name: str) -> Result:
    return _changed(call.client.skills.restore(name))


def _changed(changed: r.Changed) -> Result:
    return Result("skills.skill", changed, _skill_page(changed.skill), changed.warnings)


@command(_NAME, _FILE, Argument("--category", "the folder to create it in"), _ORIGIN)
def create(call: Call, name: str, file: str, category: str | None, origin: str) -> Result:
    return submitted("skills", call.client.skills.create(name, read_input(file), origin, category))


@command(_NAME, _FILE, _ORIGIN)
def edit(call: Call, name: str, file: str, origin: str) -> Result:
    return submitted("skills", call.client.skills.edit(name, read_input(file), origin))


@command(
    _NAME,
    Argument("--find", "text that occurs once, word for word", required=True),
    Argument("--replace", "what it becomes", required=True),
    Argument("--path", "another file of the skill than SKILL.md"),
    switch("--replace-all", "change every occurrence"),
    _ORIGIN,
)
def patch(
    call: Call, name: str, find: str, replace: str, path: str | None, replace_all: bool, origin: str
) -> Result:
    result = call.client.skills.patch(name, find, replace, origin, path, replace_all)
    return submitted("skills", result)


@command(_NAME, _PATH, _FILE, _ORIGIN)
def write_file(call: Call, name: str, path: str, file: str, origin: str) -> Result:
    return submitted("skills", call.client.skills.write_file(name, path, read_input(file), origin))


@command(_NAME, _PATH, _ORIGIN)
def remove_file(call: Call, name: str, path: str, origin: str) -> Result:
    return submitted("skills", call.client.skills.write_file(name, path, None, origin))


@command(
    _NAME,
    switch("--hard", "remove its files instead of archiving them"),
    Argument("--absorbed-into", "the skill that now does its job", metavar="NAME"),
    _ORIGIN,
)
def delete(call: Call, name: str, hard: bool, absorbed_into: str | None, origin: str) -> Result:
    result = call.client.skills.delete(name, origin, hard=hard, heir=absorbed_into)
    return submitted("skills", result)


def _table_page(skills: Sequence[r.Skill]) -> Page:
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
            f"{_count(skill.use_count, '?'):>6}{_count(skill.error_count, '?'):>8}  "
        )
        page.line(" ".join(skill.description.split()), label=columns, width=room)
    if any(skill.use_count is None for skill in skills):
        page.line().line(("? is unknown: the agent keeps no record of it.", "dim"))
    return page


def _count(value: int | None, unknown: str = "unknown") -> str:
    return unknown if value is None else str(value)


def _hits_page(skills: Sequence[r.Skill]) -> Page:
    page = Page()
    for skill in skills:
        page.line((skill.name, "bold"), (f"  {skill.kind}, {_state(skill)}", "dim"))
        page.line(skill.snippet or skill.description, label="  ")
    return page if skills else page.line("No skill matches.")


def _skill_page(skill: r.Skill) -> Page:
    page = Page().line((skill.name, "bold"), f"  {skill.description}")
    fields = {
        "Kind": skill.kind,
        "Author": skill.author,
        "State": _state(skill),
        "Waiting": ", ".join(skill.pending),
        "Uses": f"{_count(skill.use_count)}{_last(skill.last_used_at)}",
        "Errors": f"{_count(skill.error_count)}{_last(skill.last_error_at)}"
        + (f": {skill.last_error}" if skill.last_error else ""),
        "Views": _count(skill.view_count),
        "Patches": _count(skill.patch_count),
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


def _loaded_page(loaded: r.Loaded, offset: int) -> Page:
    shown = loaded.body if offset else loaded.front_matter + loaded.body
    page = Page(wraps=False).line(shown.rstrip())
    if loaded.next_offset:
        rest = f"{loaded.body_chars - loaded.next_offset:,} more characters"
        page.line().line(f"… {rest}. Go on with --offset {loaded.next_offset}, or --full.")
    return page.line().line(", ".join(loaded.assets), label="Assets: ") if loaded.assets else page


def _healed_page(healed: r.Healed) -> Page:
    page = Page()
    for visit in healed.skills:
        label = (f"{visit.outcome.replace('_', ' '):<11}", _COLOURS.get(visit.outcome, "yellow"))
        review = f" Review it with: memtend skills diff {visit.id}" if visit.id else ""
        page.line((visit.name, "bold"), f": {visit.reason}{review}", label=label)
    return page if healed.skills else page.line("No skill is failing.")


def _swept_page(swept: r.Swept) -> Page:
    page = Page().line(swept.reason) if swept.reason else Page()
    for change in swept.changes:
        page.line(
            (change.name, "bold"),
            f"  {change.from_} → {change.to}",
            (f"  unused for {change.unused_days} days", "dim"),
            label="Aged       " if swept.ran else "Would age  ",
        )
    for spared in swept.spared:
        needs = listed(list(map(str, spared.dependants)), _DEPENDANTS_NAMED)
        page.line((spared.name, "bold"), f"  for {needs}", label="Spared     ")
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
