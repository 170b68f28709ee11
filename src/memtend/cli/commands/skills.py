"""Read, run, heal, age and write skills."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import structs

from memtend.cli.call import (
    PARTLY_DONE,
    Argument,
    Call,
    Result,
    command,
    read_input,
    switch,
)
from memtend.cli.page import Page
from memtend.cli.views import skills as views
from memtend.cli.writing import origin_argument, submitted
from memtend.client.skills import AGENT, FOREGROUND, typed_arguments
from memtend.core.errors import MemtendError

if TYPE_CHECKING:
    from memtend.client import records as r

_NAME = Argument("name", "the skill's name")
_FILE = Argument("--file", "the new text; - for standard input", required=True)
_PATH = Argument("path", "a file under the skill's references/, templates/, scripts/ or assets/")
_ORIGIN = origin_argument(AGENT)
_ALL = switch("--all", "also those that are archived, disabled or not yet approved")
_ARG = Argument("--arg", "one argument; JSON unless it is text", action="append", metavar="K=V")


@command(_ALL, origin_argument(FOREGROUND))
def list_(call: Call, all: bool, origin: str) -> Result:
    found = call.client.skills.listing(origin, everything=all)
    return Result("skills.list", found, lambda: views.table_page(found.skills), _warnings(found))


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument("--limit", "the most skills to show (default: 10)", type=int, default=10, metavar="N"),
    _ALL,
    origin_argument(FOREGROUND),
)
def search(call: Call, query: list[str], limit: int, all: bool, origin: str) -> Result:
    found = call.client.skills.search(" ".join(query), origin, limit=limit, everything=all)
    return Result("skills.search", found, lambda: views.hits_page(found.skills), found.warnings)


@command(_NAME)
def show(call: Call, name: str) -> Result:
    found = call.client.skills.show(name)
    data = {"skill": found.skills[0], "problems": found.problems}
    return Result("skills.skill", data, lambda: views.skill_page(found.skills[0]), _warnings(found))


@command(
    _NAME,
    Argument("--offset", "where in the body to go on", type=int, default=0, metavar="N"),
    switch("--full", "all of the body, not one page"),
    origin_argument(AGENT),
)
def load(call: Call, name: str, offset: int, full: bool, origin: str) -> Result:
    loaded = call.client.skills.load(name, origin, offset=offset, full=full)
    return Result(
        "skills.loaded", loaded, lambda: views.loaded_page(loaded, offset), loaded.warnings
    )


@command(_NAME, Argument("path", "as `skills load` lists it"), origin_argument(AGENT))
def read_asset(call: Call, name: str, path: str, origin: str) -> Result:
    asset = call.client.skills.read_asset(name, path, origin)
    text = asset.content.removesuffix("\n")
    return Result("skills.asset", asset, lambda: Page(wraps=False).line(text))


def _warnings(found: r.Listing) -> list[str]:
    return [*found.warnings, *map(str, found.problems)]


@command(_NAME, _ARG)
def run(call: Call, name: str, arg: list[str] | None) -> Result:
    ran = call.client.skills.run(name, typed_arguments(arg or (), name))
    notes = [*ran.warnings, *(f"{skill} is active again." for skill in ran.revived)]
    data = structs.replace(ran, warnings=tuple(map(call.client.redactor().text, ran.warnings)))
    page = Page(wraps=False).line(ran.output.rstrip())
    # A script reads what the API sent, so no guess may change it.
    return Result("skills.ran", data, lambda: page, notes, is_verbatim=True)


@command(_NAME, switch("--ok", "it worked"), Argument("--error", "what went wrong", metavar="TEXT"))
def report(call: Call, name: str, ok: bool, error: str | None) -> Result:
    if ok == (error is not None):
        raise MemtendError("ERR_INVALID_FLAG", "Say how it went.", "Give either --ok or --error.")
    reported = call.client.skills.report(name, error)
    text = "\n".join(["Noted.", *reported.advice])
    return Result("skills.reported", reported, lambda: Page().line(text), reported.warnings)


@command(
    Argument("id", "of a waiting write, or its first characters"),
    _ARG,
    switch("--send-credentials", "also those that are not yet approved for its host"),
)
def try_(call: Call, id: str, arg: list[str] | None, send_credentials: bool) -> Result:
    arguments = typed_arguments(arg or ())
    tried = call.client.skills.try_write(id, arguments, send_credentials=send_credentials)
    label = ("passed  ", "green") if tried.passed else ("failed  ", "red")
    return Result(
        "skills.tried", tried, lambda: Page().line(tried.output, label=label), tried.warnings
    )


@command(
    Argument("name", "default: every skill whose last run failed", nargs="?"),
    Argument(
        "--model", "for what rules cannot mend: openai:NAME, proxy:NAME, bedrock:ID, hermes or fake"
    ),
    Argument("--max-steps", "model calls for each skill (default: 12)", type=int, metavar="N"),
    switch("--force", "try again on a skill that was given up"),
)
def heal(
    call: Call, name: str | None, model: str | None, max_steps: int | None, force: bool
) -> Result:
    healed = call.client.skills.heal(name, model, max_steps, force)
    status = PARTLY_DONE if any(visit.outcome == "failed" for visit in healed.skills) else 0
    return Result("skills.healed", healed, lambda: views.healed_page(healed), status=status)


@command(
    switch("--force", "also if it is the first sweep, is not due, or the agent is busy"),
    switch("--dry-run", "only say what it would do; try it with --now"),
)
def sweep(call: Call, force: bool, dry_run: bool) -> Result:
    swept = call.client.skills.sweep(force=force, dry_run=dry_run)
    return Result("skills.swept", swept, lambda: views.swept_page(swept), swept.warnings)


@command(_NAME)
def pin(call: Call, name: str) -> Result:
    return _changed(call.client.skills.pin(name))


@command(_NAME)
def unpin(call: Call, name: str) -> Result:
    return _changed(call.client.skills.pin(name, is_pinned=False))


@command(_NAME)
def restore(call: Call, name: str) -> Result:
    return _changed(call.client.skills.restore(name))


def _changed(changed: r.Changed) -> Result:
    page = views.skill_page(changed.skill)
    return Result("skills.skill", changed, lambda: page, changed.warnings)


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
