"""Check the skills, say what depends on one, and propose to tidy or merge them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.views.overview import cautions_page
from memtend.cli.writing import origin_argument, read_input
from memtend.client import records as r
from memtend.client.skills import FOREGROUND
from memtend.core.errors import MemtendError
from memtend.core.wording import counted

_MODEL = Argument("--model", "as for trim, or none (default: the model that you use)")
_FINDINGS_SHOWN = 100
_OVERLAPS_SHOWN = 10


@command(
    Argument("name", "default: every skill", nargs="?"),
    switch("--all", "print every finding and pair, and not only the first"),
)
def check(call: Call, name: str | None, all: bool) -> Result:
    checked = call.client.skills.check(name)
    return Result("skills.checked", checked, lambda: _checked_page(checked, all), checked.warnings)


@command(Argument("name", "the skill's name"))
def uses(call: Call, name: str) -> Result:
    found = call.client.skills.uses(name)
    page = Page()
    for dependant in found.dependants:
        page.line(dependant.name, label=(f"{dependant.kind:<11}", "dim"))
    if not found.dependants:
        page.line(
            f"Nothing {'else that can be read ' if found.warnings else ''}depends on {found.name}."
        )
    return Result("skills.uses", found, page, found.warnings)


@command(Argument("names", "default: every skill", nargs="*"), _MODEL, origin_argument(FOREGROUND))
def tidy(call: Call, names: list[str], model: str | None, origin: str) -> Result:
    tidied = call.client.skills.tidy(names, model, origin)
    return Result("skills.tidied", tidied, _tidied_page(tidied), tidied.warnings)


@command(
    Argument("names", "the skills that do one job", nargs="+"),
    Argument("--into", "the one that stays, or a new name", required=True, metavar="NAME"),
    Argument("--file", "the merged SKILL.md, or its body; - for standard input"),
    _MODEL,
    origin_argument(FOREGROUND),
)
def merge(
    call: Call, names: list[str], into: str, file: str | None, model: str | None, origin: str
) -> Result:
    if file is not None and model:
        problem = "A merge has one writer."
        raise MemtendError("ERR_INVALID_FLAG", problem, "Give either --file or --model.")
    text = None if file is None else read_input(file)
    merged = call.client.skills.merge(names, into, origin, text=text, model=model)
    page = Page().line(merged.summary, label=(f"{merged.id}  ", "cyan"))
    for note in merged.notes:
        page.line(note, label="  ")
    page.extend(cautions_page(merged.cautions)).line()
    page.hint(f"It waits for you. To read it, run: memtend diff {merged.id}")
    return Result("skills.merged", merged, page, merged.warnings)


def _checked_page(checked: r.CheckedSkills, is_whole: bool) -> Page:
    findings, overlaps, page = checked.findings, checked.overlaps, Page()
    shown = findings if is_whole else findings[:_FINDINGS_SHOWN]
    for skill, own in groupby(shown, key=lambda finding: finding.skill):
        page.line((skill, "bold"))
        for finding in own:
            notes = [f"line {finding.line}"] if finding.line else []
            notes += ["tidy mends this"] if finding.fixable else []
            label = (f"  {finding.kind.replace('_', ' '):<20}", "yellow")
            dim = f"  ({', '.join(notes)})" if notes else ""
            page.line(finding.message, (dim, "dim"), label=label)
    if overlaps:
        page.line().line(("May do one job", "bold"), ("  (likeness cannot decide that)", "dim"))
    for overlap in overlaps if is_whole else overlaps[:_OVERLAPS_SHOWN]:
        page.line(" and ".join(overlap.skills), label=(f"  {overlap.score:.2f}  ", "dim"))
    if not (findings or overlaps):
        return page.line("No fault was found.")
    page.line().line(_tally(findings), f", and {counted(len(overlaps), 'pair')} to read.")
    if not is_whole and (len(findings) > len(shown) or len(overlaps) > _OVERLAPS_SHOWN):
        page.line("To see them all, add --all.")
    is_useful = overlaps or any(finding.fixable for finding in findings)
    return page.hint("For proposals, run: memtend skills tidy") if is_useful else page


def _tally(findings: Sequence[r.SkillFinding]) -> str:
    kinds = Counter(finding.kind.replace("_", " ") for finding in findings).most_common()
    tally = ", ".join(f"{count} {kind}" for kind, count in kinds)
    return f"{counted(len(findings), 'finding')} ({tally})" if findings else "No fault"


def _tidied_page(tidied: r.Tidied) -> Page:
    page = Page()
    for change in tidied.changes:
        kinds = Counter(caution.kind for caution in change.cautions)
        notes = [f"{count} {kind}" for kind, count in kinds.items()]
        notes += [] if change.is_new else ["already waiting"]
        dim = f"  ({', '.join(notes)})" if notes else ""
        page.line(change.summary, (dim, "dim"), label=(f"{change.id}  ", "cyan"))
    if tidied.changes:
        page.line().hint("Nothing has changed yet. To decide, run: memtend review")
    else:
        page.line("There is nothing to propose.")
    if tidied.unjudged:
        page.line(f"No model has read {counted(tidied.unjudged, 'pair')} that may do one job.")
        page.hint("Add --model, or pick from: memtend skills check")
    return page
