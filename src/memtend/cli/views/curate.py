"""A curator's pass, and its landing, for a person."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from memtend.cli.page import Page
from memtend.core.wording import counted
from memtend.curate.branches import Discarded
from memtend.curate.head_gate import Gate

if TYPE_CHECKING:
    from memtend.curate.merge import Merged
    from memtend.curate.run import Run
    from memtend.curate.show import Shown

_STEPS_SHOWN = 300
_ORPHANS_SHOWN = 10


def run_page(run: "Run") -> Page:
    counts = f"{run.briefing['active']:,} active records, {run.briefing['archived']:,} archived"
    page = Page().line((f"{run.ref}: {counts}", "bold")).line(run.report, label="  ").line()
    if run.commit:
        page.line(
            f"Committed {operation_counts(run.ops)} as {run.commit[:7]}. Nothing has landed yet."
        )
        return page.line(f"Read it with: memtend curate show {run.ref}").line(
            f"Land it with: {run.next}"
        )
    if run.dry_run:
        return page.line(
            f"A dry run, so nothing was written. It would commit {operation_counts(run.ops)}."
        )
    return page.line("No operations, so no commit.")


def shown_page(shown: "Shown") -> Page:
    page = Page().line((f"{shown.ref} at {shown.tip[:7]}: {operation_counts(shown.ops)}", "bold"))
    page.line(shown.report, label="  ").line()
    for step in shown.operations[:_STEPS_SHOWN]:
        page.line(step.words, (f"\n{step.text}" if step.text else "", "dim"), label="- ")
        for member in step.members:
            page.line((member.text, "dim"), label="    was: ")
    if (more := len(shown.operations) - _STEPS_SHOWN) > 0:
        page.line(f"… and {more:,} more, which --json lists.")
    for rejected in shown.rejected:
        page.line(f"{rejected.path}: {rejected.reason}", label=("! Not an operation: ", "yellow"))
    if shown.gate:
        page.line().extend(_gate_page(shown.gate))
        return page.line(f"It would land on {shown.into} by {shown.landing}.")
    return page.line().line(
        (shown.problem, "red") if shown.problem else f"{shown.into} already holds it."
    )


def merged_page(merged: "Merged") -> Page:
    if not merged.moved:
        return Page().line(f"{merged.into} already holds {merged.ref}.")
    page = _gate_page(merged.gate) if isinstance(merged.gate, Gate) else Page()
    how = "replay" if merged.replayed else "fast-forward"
    page.line(
        f"Landed {merged.ref} on {merged.into} by {how}: {merged.from_[:7]} → {merged.to[:7]}."
    )
    return page.line(f"To take it back: memtend undo {merged.event}")


def discarded_page(gone: Discarded) -> Page:
    return Page().line(f"Discarded {gone.ref}. To have it back: memtend undo {gone.event}")


def operation_counts(ops: Mapping[str, int]) -> str:
    counts = (counted(count, kind) for kind, count in ops.items() if count)
    return ", ".join(counts) or "no operation"


def _gate_page(gate: Gate) -> Page:
    figures = (
        f"MRR {gate.mrr_before:g} → {gate.mrr:g}, inversions {gate.inversions_before} → "
        f"{gate.inversions}, on {gate.probes} probes."
    )
    verdict = ("The gate passes: ", "green") if gate.passed else ("The gate fails: ", "bold red")
    page = Page().line(verdict, figures)
    for path in gate.orphaned[:_ORPHANS_SHOWN]:
        page.line(f"the title of {path} finds no successor.", label=("  Orphaned: ", "yellow"))
    more = len(gate.orphaned) - _ORPHANS_SHOWN
    return page.line(f"  … and {more:,} more orphans.") if more > 0 else page
