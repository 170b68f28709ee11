"""Show what waits, its diffs, and what was decided."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from memtend.cli.page import Hint, Page, age, diff_page
from memtend.cli.views.advice import advice_page, beside_page
from memtend.cli.views.overview import cautions_page
from memtend.client import records as r
from memtend.client.queue import PLAIN_SKILL

WORTH_A_SHORTCUT = 2
_DONE = {"approve": "approved", "park": "parked", "reject": "rejected"}
_ORIGINS = {
    "assistant_tool": "agent",
    "background_review": "background review",
    "foreground": "script",
}


def items_page(items: Sequence[r.Change], now: datetime) -> Page:
    page, target = Page(), None
    for item in items:
        if item.target != target:
            target = item.target
            page.line((target, "bold"))
        notes = _notes(item, now)
        number = f"#{item.number}".ljust(5) if item.number else ""
        label = f"  {number}{item.id:<8}  "
        dim = f"  ({', '.join(notes)})" if notes else ""
        page.line(item.summary, (dim, "dim"), label=(label, "cyan"))
        page.extend(cautions_page(item.warnings, indent=12 + len(number)))
        page.extend(advice_page(item, indent=12 + len(number)))
    return page if items else page.line("Nothing waits.")


def list_page(items: Sequence[r.Change], now: datetime) -> Page:
    page = items_page(items, now)
    if sum(item.advice != "ask" for item in items) >= WORTH_A_SHORTCUT:
        page.line().hint("To see what following the advice would do, run: memtend review --plan")
    return page


def diffs_page(diffs: Sequence[r.Diff], now: datetime) -> Page:
    page = Page()
    for shown in diffs:
        change, notes = shown.change, _notes(shown.change, now)
        if shown.digest:
            notes.append(f"digest {shown.digest[:12]}")
        title = f"{change.id}  {shown.title}"
        dim = f"  {', '.join(notes)}".rstrip()
        page.line((Hint(title) if change.by_entry else title, "bold"), (dim, "dim"))
        page.extend(diff_page(shown.payload or shown.diff))
        for note in shown.notes:
            page.line(note)
        if shown.write and shown.write.evidence:
            page.extend(_evidence_page(change.id, shown.write.evidence))
        page.extend(cautions_page(change.warnings)).extend(beside_page(shown))
        page.extend(advice_page(change)).line()
    return page


def _notes(change: r.Change, now: datetime) -> list[str]:
    notes = [_ORIGINS.get(change.origin, change.origin)] if change.origin else []
    if change.since:
        notes.append(age((now - change.since).total_seconds()))
    if change.members:
        notes.append(f"settles {len(change.members)} more")
    if change.repeats:
        notes.append(f"staged {len(change.repeats) + 1} times")
    return notes


def _evidence_page(record_id: str, evidence: r.Evidence) -> Page:
    page = Page().line(evidence.error, label=("Error  ", "dim")) if evidence.error else Page()
    if trial := evidence.trial:
        verdict = ("passed", "green") if trial.passed else ("failed", "red")
        return page.line(verdict, f": {trial.output}", label=("Trial  ", "dim"))
    is_plain = str(evidence.untried).startswith(PLAIN_SKILL)
    hint = "" if is_plain else f" Run: memtend skills try {record_id}"
    return page.line(f"None, as {evidence.untried}.{hint}", label=("Trial  ", "dim"))


def decided_page(verb: str, result: r.Decided, plan: r.Plan | None = None) -> Page:
    page, steps = Page(), {step.id: step.advice for step in plan.steps} if plan else {}
    for record_id, event in zip(result.decided, result.events, strict=True):
        said = (
            "settled" if record_id in result.settled else _DONE.get(steps.get(record_id, ""), verb)
        )
        page.line(record_id, (f"  event {event}", "dim"), label=(f"{said:<9}", "green"))
    for held in result.held:
        page.line(f"{held.id}  {held.reason}", label=("held     ", "yellow")).extend(
            diff_page(held.diff or "")
        )
    return page if result.events or result.held else page.line(f"Nothing was {verb}.")
