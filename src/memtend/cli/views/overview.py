"""The parts that status and audit share."""

from collections.abc import Mapping, Sequence

from memtend.cli.page import Page, age, diff_page, gauge
from memtend.gate.drift import Drift
from memtend.review.waiting import Backlog
from memtend.trim.audit import Usage

_BRIEF_CHANGES = 3
_BRIEF_LINES = 12


def stores_page(stores: Mapping[str, Usage]) -> Page:
    page = Page()
    for store, usage in stores.items():
        entries = "1 entry" if usage.entries == 1 else f"{usage.entries} entries"
        page.line(*gauge(usage.chars, usage.ceiling), f"  in {entries}", label=f"{store:<7}")
    return page


def backlog_page(queue: Backlog) -> Page:
    counts = {
        "memory": queue.memory,
        "skills": queue.skills,
        "unreadable": queue.unreadable,
        "trim proposal": int(queue.proposal is not None),
        "outside": queue.drift,
        "curate": queue.branches,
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
        f" ({kinds}){oldest}. Run: memtend review",
        label="Queue  ",
    )


def drift_page(drift: Sequence[Drift], *, is_brief: bool = False) -> Page:
    page = Page()
    for change in drift[:_BRIEF_CHANGES] if is_brief else drift:
        lines = change.diff.split("\n")
        shown = lines[:_BRIEF_LINES] if is_brief else lines
        page.line().line((change.summary, "bold yellow")).extend(diff_page("\n".join(shown)))
        if len(shown) < len(lines):
            page.line((f"… and {len(lines) - len(shown)} more lines", "dim"))
    if drift and is_brief:
        page.line().line("To see every outside change in full and decide, run: memtend drift")
    elif drift:
        page.line().line(f"Decide with: memtend drift accept|revert {drift[0].id}")
    return page
