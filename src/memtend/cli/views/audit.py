"""Show an audit: what the agent never sees, and then the rot in what it does see."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from memtend.cli.page import Hint, Page
from memtend.cli.views.overview import backlog_page, drift_page, stores_page
from memtend.client import records as r
from memtend.client.memory import entry_name
from memtend.core.wording import counted

_MOST_RULES = 20
_MOST_ENTRIES = 5
_MOST_OF_A_KIND = 12
_LEAST_WIDTH = 11
_MOST_WIDTH = 32


def audit_page(report: r.Audited) -> Page:
    page = Page().line((f"Audit of {report.subject}", "bold")).line()
    page.extend(stores_page(report.stores)).extend(backlog_page(report.queue)).line()
    unseen = [flag for flag in report.flags if flag.quote]
    others = [flag for flag in report.flags if not flag.quote]
    if unseen:
        page.extend(_unseen_page(unseen))
    if unseen and others:
        page.line()
    page.extend(_rot_page(others, most=_MOST_OF_A_KIND if report.project else len(others)))
    if any(flag.index for flag in report.flags):
        page.line().line("For a proposal, run: ", (Hint("memtend trim"), "bold"))
    elif not report.flags:
        page.line("No rot found.")
    if report.note:
        page.line(report.note)
    return page.extend(drift_page(report.drift, is_brief=True))


def _rot_page(flags: Sequence[r.Flag], most: int) -> Page:
    """List the flags, but of each kind only the first few. A danger is never left out."""
    page, counts = Page(), Counter[str]()
    width = _name_width(flags)
    kinds = max([9, *(len(flag.category) for flag in flags)]) + 1
    for flag in flags:
        is_urgent = flag.category in ("secret", "threat")
        if not is_urgent:
            counts[flag.category] += 1
        if counts[flag.category] <= most:
            label = f"{entry_name(flag.store, flag.index):<{width}} {flag.category:<{kinds}}"
            page.line(flag.reason, label=(label, "bold red" if is_urgent else "cyan"))
    if more := [f"{count - most:,} more {kind}" for kind, count in counts.items() if count > most]:
        page.line((f"… and {', '.join(more)}; --json lists them all", "dim"))
    return page


def _unseen_page(flags: Sequence[r.Flag]) -> Page:
    """Give each cause once, and under it the entries that it hides, rules first."""
    causes: defaultdict[tuple[str, str], list[r.Flag]] = defaultdict(list)
    for flag in flags:
        causes[flag.store, flag.reason].append(flag)
    page = Page().line(("The agent does not see these", "bold red"))
    for (store, reason), hidden in causes.items():
        rules = [flag for flag in hidden if flag.is_lost_rule]
        others = [flag for flag in hidden if not flag.is_lost_rule]
        shown = [*rules[:_MOST_RULES], *others[:_MOST_ENTRIES]]
        page.line(reason, label=(f"{store}: ", "bold"))
        for flag in shown:
            place = f"§{flag.index}" if flag.index else ""
            kind, style = ("rule", "bold red") if flag.is_lost_rule else ("", "cyan")
            page.line(flag.quote, label=(f"  {place:<5} {kind:<5}", style))
        if more := len(hidden) - len(shown):
            page.line((f"  … and {counted(more, 'other')}; --json lists them all", "dim"))
    return page


def _name_width(flags: Sequence[r.Flag]) -> int:
    lengths = (len(entry_name(flag.store, flag.index)) for flag in flags)
    return max([_LEAST_WIDTH, *(length for length in lengths if length <= _MOST_WIDTH)])
