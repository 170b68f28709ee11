"""Show advice, a write's group, and the plan that follows the advice."""

from __future__ import annotations

from memtend.cli.page import Page
from memtend.cli.views.overview import losses_page
from memtend.client import records as r

_COLOURS = {"approve": "green", "park": "cyan", "reject": "red", "ask": "yellow"}


def advice_page(change: r.Change, indent: int = 0) -> Page:
    label = " " * indent + f"{change.advice}: "
    return Page().line((change.reason, "dim"), label=(label, _COLOURS[change.advice]))


def beside_page(shown: r.Diff) -> Page:
    """Show what else a decision on it touches."""
    page = Page()
    for member in shown.members:
        page.line(f"{member.id}  {member.text}", label=("Settles      ", "dim"))
    if entry := shown.contradicted:
        page.line(f"{entry.name}  {entry.text}", label=("Contradicts  ", "dim"))
    if any(part.fate for part in shown.parts):
        page.extend(losses_page(shown.parts))
    elif shown.parts:
        page.line(", ".join(part.id for part in shown.parts), label=("Each alone   ", "dim"))
    return page


def plan_page(plan: r.Plan) -> Page:
    page = Page()
    for advice, colour in _COLOURS.items():
        steps = [step for step in plan.steps if step.advice == advice]
        if steps:
            page.line((f"{advice.title()} {len(steps)}", "bold"))
        for step in steps:
            settles = f" It settles {', '.join(step.settles)}." if step.settles else ""
            note = (f"  ({step.reason}{settles})", "dim")
            page.line(step.summary, note, label=(f"  {step.id:<8}  ", colour))
            for member in step.members:
                page.line(member.text, label=(f"    drops {member.id}  ", "dim"))
    for room in plan.room:
        sizes = f"{room.before:,} → {room.after:,} of {room.ceiling:,} characters"
        page.line(sizes, label=(f"{room.store:<7} ", "bold"))
    if not plan.steps:
        page.line("Nothing is advised that could be done without you.")
    if plan.asks:
        page.line(f"That leaves {plan.asks} for you to decide.")
    return page
