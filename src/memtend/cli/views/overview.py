"""Show sizes, entries, warnings, the backlog and outside changes, for several commands."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Mapping, Sequence

from memtend.cli.page import Hint, Page, age, diff_page, gauge
from memtend.client import records as r
from memtend.core.wording import counted, listed

_URGENT = {"secret", "threat", "dangerous_command"}
_MOST_GAUGES = 10
_BRIEF_CHANGES = 3
_BRIEF_LINES = 12


def stores_page(stores: Mapping[str, r.Usage]) -> Page:
    """Show each document's gauges, or of many only the fullest. A shared one is shown once."""
    page, names = Page(), list(stores)
    if len(names) > _MOST_GAUGES:
        names = sorted(names, key=lambda name: -_fullness(stores[name]))[:_MOST_GAUGES]
    width = max([6, *map(len, names)]) + 1
    for name in names:
        page.extend(_usage_page(name.ljust(width), stores[name]))
    shared = (cap for name in names for cap in stores[name].gauges if len(cap.shared_by) > 1)
    if cap := max(shared, key=lambda cap: cap.percent, default=None):
        words = f" {cap.unit}, for {listed(cap.shared_by, 4)}"
        page.line(*gauge(cap.used, max(cap.cap, 1)), words, label="Shared".ljust(width))
    if more := len(stores) - len(names):
        page.line((f"… and {counted(more, 'emptier file')}", "dim"))
    return page


def _usage_page(label: str, usage: r.Usage) -> Page:
    entries = "1 entry" if usage.entries == 1 else f"{usage.entries} entries"
    if not usage.is_loaded:
        return Page().line(("not loaded", "red"), f"; {entries}", label=label)
    if usage.is_unlimited:
        return Page().line(f"loads whole: {usage.chars:,} characters; {entries}", label=label)
    if not usage.gauges:
        return Page().line(*gauge(usage.chars, usage.ceiling), f"  in {entries}", label=label)
    first, *others = [cap for cap in usage.gauges if len(cap.shared_by) < 2] or usage.gauges
    page = Page().line(
        *gauge(first.used, max(first.cap, 1)), f" {first.unit}; {entries}", label=label
    )
    for cap in others:
        page.line(*gauge(cap.used, max(cap.cap, 1)), f" {cap.unit}", label=" " * len(label))
    return page


def _fullness(usage: r.Usage) -> float:
    return max([usage.chars * 100 / usage.ceiling, *(cap.percent for cap in usage.gauges)])


def backlog_page(queue: r.Backlog) -> Page:
    counts = {
        "memory": queue.memory,
        "skills": queue.skills,
        "tidy": queue.tidy,
        "unreadable": queue.unreadable,
        "trim proposal": int(queue.proposal is not None),
        "outside": queue.drift,
        "curate": queue.branches,
        "contradictory": queue.contradictions,
    }
    if not queue.size:
        return Page().line("0 waiting", label="Queue  ")
    kinds = ", ".join(f"{count} {kind}" for kind, count in counts.items() if count)
    oldest = (
        ""
        if queue.oldest_age_seconds is None
        else f", the oldest for {age(queue.oldest_age_seconds)}"
    )
    return Page().line(
        (f"{queue.size} waiting", "bold"),
        Hint(f" ({kinds}){oldest}. Run: memtend review"),
        label="Queue  ",
    )


def drift_page(drift: Sequence[r.Drift], *, is_brief: bool = False) -> Page:
    page = Page()
    for change in drift[:_BRIEF_CHANGES] if is_brief else drift:
        lines = change.diff.split("\n")
        shown = lines[:_BRIEF_LINES] if is_brief else lines
        page.line().line((change.summary, "bold yellow")).extend(diff_page("\n".join(shown)))
        if len(shown) < len(lines):
            page.line((f"… and {len(lines) - len(shown)} more lines", "dim"))
        if not is_brief:
            page.extend(losses_page(change.parts))
    if drift and is_brief:
        page.line().hint("To see every outside change in full and decide, run: memtend drift")
    elif drift:
        name = shlex.quote(drift[0].id)
        page.line().hint(f"To let it stand: memtend drift accept {name}")
        page.hint(f"To put back what was there: memtend drift revert {name}")
    return page


def losses_page(parts: Sequence[r.Drift | r.Part]) -> Page:
    """List the entries that a file lost, each with the id that puts it back."""
    page, lost = Page(), [part for part in parts if part.fate]
    for part in lost:
        fate = f"{part.fate} rule" if part.is_rule else str(part.fate)
        page.line((part.id, "cyan"), "  ", (fate, "bold red" if part.is_rule else "yellow"))
        page.line(part.text, label="  ")
    if lost:
        first = max(lost, key=lambda part: (part.fate == "dropped", part.is_rule))
        page.hint(f"To put back one entry: memtend drift revert {shlex.quote(first.id)}")
    return page


def entries_page(entries: Iterable[r.Entry]) -> Page:
    page = Page()
    for entry in entries:
        page.line(entry.shown, label=(f"{entry.name:<11} ", "cyan"))
    return page


def cautions_page(cautions: Sequence[r.Caution], indent: int = 0) -> Page:
    page = Page()
    for caution in cautions:
        colour = "bold red" if caution.kind in _URGENT else "yellow"
        page.line((caution.message, colour), label=(" " * indent + "! ", colour))
    return page


def entries_data(entries: Iterable[r.Entry]) -> list[dict[str, str | int]]:
    """Give entries as they may be shown. The records themselves hold their secrets."""
    return [{"store": entry.store, "index": entry.index, "text": entry.shown} for entry in entries]
