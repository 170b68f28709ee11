"""Staged writes and the review queue."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from memtend.cli.page import Page, age, diff_page
from memtend.gate.cautions import Caution
from memtend.gate.decide import Decided
from memtend.gate.evidence import NO_CALL, Evidence
from memtend.review.queue import Item

if TYPE_CHECKING:
    from memtend.review.kinds import ItemDiff

_ORIGINS = {
    "assistant_tool": "agent",
    "background_review": "background review",
    "foreground": "script",
}
_URGENT = {"secret", "threat", "dangerous_command"}


def items_page(items: Sequence[Item], now: datetime) -> Page:
    page, target = Page(), None
    for item in items:
        if item.target != target:
            target = item.target
            page.line((target, "bold"))
        notes = [
            *([_ORIGINS.get(item.origin, item.origin)] if item.origin else []),
            *([age((now - item.since).total_seconds())] if item.since else []),
            *([f"staged {len(item.repeats) + 1} times"] if item.repeats else []),
        ]
        page.line(
            item.summary,
            (f"  ({', '.join(notes)})" if notes else "", "dim"),
            label=(f"  {item.id:<8}  ", "cyan"),
        )
        page.extend(cautions_page(item.warnings, indent=12))
    return page if items else page.line("Nothing waits.")


def cautions_page(cautions: Sequence[Caution], indent: int = 0) -> Page:
    page = Page()
    for caution in cautions:
        colour = "bold red" if caution.kind in _URGENT else "yellow"
        page.line((caution.message, colour), label=(" " * indent + "! ", colour))
    return page


def diffs_page(items: Sequence["ItemDiff"], now: datetime) -> Page:
    page = Page()
    for item in items:
        notes = []
        if write := item.write:
            waited = age((now - datetime.fromtimestamp(write.created_at, UTC)).total_seconds())
            notes += [_ORIGINS.get(write.origin, write.origin), waited]
        if item.digest:
            notes.append(f"digest {item.digest[:12]}")
        page.line((f"{item.id}  {item.summary}", "bold"), (f"  {', '.join(notes)}".rstrip(), "dim"))
        page.extend(diff_page(item.payload or item.diff))
        if item.evidence:
            page.extend(_evidence_page(item.id, item.evidence))
        page.extend(cautions_page(item.warnings)).line()
    return page


def _evidence_page(record_id: str, evidence: Evidence) -> Page:
    page = Page().line(evidence.error, label=("Error  ", "dim")) if evidence.error else Page()
    if trial := evidence.trial:
        verdict = ("passed", "green") if trial.passed else ("failed", "red")
        return page.line(verdict, f": {trial.output}", label=("Trial  ", "dim"))
    hint = "" if evidence.untried == NO_CALL else f" Run: memtend skills try {record_id}"
    return page.line(f"None, as {evidence.untried}.{hint}", label=("Trial  ", "dim"))


def decided_page(verb: str, result: Decided) -> Page:
    page = Page()
    for record_id, event in zip(result.decided, result.events, strict=True):
        page.line(record_id, (f"  event {event}", "dim"), label=(f"{verb:<9}", "green"))
    for held in result.held:
        page.line(f"{held.id}  {held.reason}", label=("held     ", "yellow")).extend(
            diff_page(held.diff or "")
        )
    return page if result.events or result.held else page.line(f"Nothing was {verb}.")
