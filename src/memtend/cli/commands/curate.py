"""Let a model curate the corpus on a branch, and show, land or discard that branch."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, positive, switch
from memtend.cli.page import Page
from memtend.client import records as r
from memtend.client.corpus import gate_of, has_failed
from memtend.core.wording import counted

_MODEL = Argument(
    "--model",
    "fake, hermes, bedrock:ID, proxy:NAME or openai:NAME (default: MEMHTML_CURATOR_MODEL)",
)
_CHARTER = Argument("--charter", "your own instructions for the model", type=Path, metavar="FILE")
_REF = Argument("ref", "the branch, such as curate/2026-07-20")
_INTO = Argument("--into", "the branch to land on (default: main)", metavar="BRANCH")
_EXPECT = Argument("--expect", "refuse unless this is still its tip", metavar="SHA")
_STEPS_SHOWN = 300
_ORPHANS_SHOWN = 10
_CLUSTERS_SHOWN = 40
_MEMBERS_SHOWN = 4
_PROGRESS_SECONDS = 0.5


def _number(spelling: str, help: str) -> Argument:
    return Argument(spelling, help, type=positive, metavar="N")


@command(
    _MODEL,
    Argument("--ref", "the branch to commit to (default: curate/<date>)"),
    switch("--resume", "continue the earlier run on this ref"),
    switch("--fresh", "drop the log of an earlier run whose branch does not exist"),
    switch("--dry-run", "run the whole loop, and write nothing"),
    switch("--allow-loss", "let it archive facts that no active record keeps, and list them"),
    switch("--push", "publish the branch, for review on another machine"),
    Argument(
        "--remote", "where --push sends it (default: origin)", default="origin", metavar="NAME"
    ),
    _CHARTER,
    _number("--max-steps", "the most calls to the model (default: 40)"),
    _number("--wall-clock-ms", "the longest that it may take (default: 1200000)"),
)
def run(call: Call, **options: Any) -> Result:
    done = call.client.corpus.curate(**options)
    status = PARTLY_DONE if done.pushed and done.pushed.error else 0
    return Result("curate.run", done, lambda: _run_page(done), done.warnings, status)


@command(
    _MODEL,
    Argument("--ref", "the branch to commit to (default: curate/<date>-collapse)"),
    Argument(
        "--rulings", "JSON lines of {path, verdict, theme, reason}", type=Path, metavar="FILE"
    ),
    Argument("--plan", "run the plan that a dry run gave", type=Path, metavar="FILE"),
    Argument(
        "--only", "these clusters, separated by commas", action="append", default=[], metavar="IDS"
    ),
    Argument("--limit", "at most this many clusters", type=positive, metavar="N"),
    switch("--dry-run", "only plan; it needs no model"),
    _CHARTER,
    _number("--concurrency", "folds at once (default: 4)"),
    _number("--max-steps", "the most calls to the model for one fold (default: 14)"),
    _number("--wall-clock-ms", "the longest that one fold may take (default: 900000)"),
)
def collapse(call: Call, **options: Any) -> Result:
    told_at = [-_PROGRESS_SECONDS]

    def tell(text: str) -> None:
        if time.monotonic() - told_at[-1] >= _PROGRESS_SECONDS:
            told_at.append(time.monotonic())
            call.tell(Page().line((text, "dim")))

    done = call.client.corpus.collapse(tell, **options)
    return Result("curate.collapse", done, lambda: _collapsed_page(done), done.warnings)


@command(
    _REF,
    _INTO,
    switch("--skip-gate", "land it without checking search"),
    switch("--strict", "also refuse if an archived record has no successor that its title finds"),
    _EXPECT,
    Argument("--remote", "land on this git remote, which other machines share", metavar="NAME"),
)
def merge(call: Call, ref: str, **options: Any) -> Result:
    merged = call.client.corpus.merge(ref, **options)
    return Result("curate.merged", merged, _merged_page(merged), merged.warnings)


@command(_REF, _INTO)
def show(call: Call, ref: str, into: str | None) -> Result:
    shown = call.client.corpus.show_branch(ref, into)
    return Result("curate.shown", shown, lambda: _shown_page(shown))


@command(_REF, _EXPECT)
def discard(call: Call, ref: str, expect: str | None) -> Result:
    gone = call.client.corpus.discard(ref, expect)
    text = f"Discarded {gone.ref}. To have it back: memtend undo {gone.event}"
    return Result("curate.discarded", gone, Page().hint(text))


def _run_page(run: r.Run) -> Page:
    counts = f"{run.briefing['active']:,} active records, {run.briefing['archived']:,} archived"
    page = Page().line((f"{run.ref}: {counts}", "bold")).line(run.report, label="  ").line()
    if run.commit:
        page.line(f"Committed {_counts(run.ops)} as {run.commit[:7]}. Nothing has landed yet.")
        return page.line(f"Read it with: memtend curate show {run.ref}").line(
            f"Land it with: {run.next}"
        )
    if run.dry_run:
        return page.line(f"A dry run, so nothing was written. It would commit {_counts(run.ops)}.")
    return page.line("No operations, so no commit.")


def _shown_page(shown: r.ShownBranch) -> Page:
    page = Page().line((f"{shown.ref} at {shown.tip[:7]}: {_counts(shown.ops)}", "bold"))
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


def _merged_page(merged: r.Merged) -> Page:
    if not merged.moved:
        return Page().line(f"{merged.into} already holds {merged.ref}.")
    page = _gate_page(gate) if (gate := gate_of(merged)) else Page()
    how = "replay" if merged.replayed else "fast-forward"
    page.line(
        f"Landed {merged.ref} on {merged.into} by {how}: {merged.from_[:7]} → {merged.to[:7]}."
    )
    return page.hint(f"To take it back: memtend undo {merged.event}")


def _counts(ops: Mapping[str, int]) -> str:
    counts = (counted(count, kind) for kind, count in ops.items() if count)
    return ", ".join(counts) or "no operation"


def _gate_page(gate: r.Gate) -> Page:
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


def _collapsed_page(done: r.Collapsed) -> Page:
    page, planned = Page(), {c.id: c for c in done.plan.clusters} if done.plan else {}
    noteworthy = [o for o in done.clusters if done.dry_run or has_failed(o.outcome) or o.losses]
    for outcome in noteworthy[:_CLUSTERS_SHOWN]:
        page.line((f"{outcome.kind} {outcome.members} records", "bold"), f"  {outcome.id}")
        for member in planned[outcome.id].members[:_MEMBERS_SHOWN] if planned else ():
            page.line((member.claim, "dim"), label="  - ")
        for loss in outcome.losses:
            page.line(
                f"{loss.path}: {', '.join(loss.facts)}", label=("  Facts that go: ", "yellow")
            )
        if outcome.error:
            page.line(outcome.error, label=(f"  {outcome.outcome}: ", "red"))
    if (more := len(noteworthy) - _CLUSTERS_SHOWN) > 0:
        page.line(f"… and {more:,} more, which --json lists.")
    for kept in done.untouched[:_CLUSTERS_SHOWN]:
        page.line((kept["rationale"], "yellow"))
        page.line("\n".join(kept["paths"]), label="  ")
    if done.changed:
        page.line(f"{len(done.changed):,} records have changed since the plan, and were left out.")
    if done.dry_run:
        return page.line("Nothing was written. To keep this plan, add: > plan.json")
    total = done.summary
    counts = (
        f"Archived {total['archived']:,} records and wrote {total['canonicals']:,} in their place"
    )
    page.line(f"{counts}; {total['failed']} clusters failed. Nothing has landed yet.")
    return page.line(f"Land it with: {done.next}") if done.next else page
