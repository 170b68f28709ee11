"""The log, recall, undo, and clearing up."""

from __future__ import annotations

from collections import Counter

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.page import Hint, Page
from memtend.client import records as r
from memtend.client.history import governor, what_stays


@command(
    switch("--verify", "exit 1 if an event was edited, removed or reordered"),
    switch("--repair", "mend a broken chain: keep every readable event, and record the break"),
)
def log(call: Call, verify: bool, repair: bool) -> Result:
    if repair:
        done = call.client.history.repair()
        return Result("log.repaired", done, _repair_page(done))
    history = call.client.history.log(verify=verify)
    return Result("log.events", history, lambda: _log_page(history))


def _log_page(history: r.History) -> Page:
    page = Page()
    undone = set(history.undone)
    for event in history.events:
        entries = ", ".join(f"§{e.index} {e.verdict or ''}".strip() for e in event.entries)
        possible = (
            f"by {event.by.user}, {event.by.surface}" if event.by else None,
            event.undoes and f"reverses {event.undoes}",
            event.pending
            and f"{'change' if event.action.startswith('tidy') else 'write'} {event.pending}",
            "edited" if event.edited else None,
            event.reason,
            "undone" if event.id in undone else None,
            f"governor {event.governor}" if event.governor != governor.NONE else None,
        )
        notes = "; ".join(filter(None, possible))
        page.line(
            f"{event.action} {event.target} {entries}".strip(),
            (f"  ({notes})" if notes else "", "dim"),
            label=(f"{event.id}  {event.at:%Y-%m-%d %H:%M}Z  ", "cyan"),
        )
    if not history.events:
        page.line("No changes yet.")
    return page.line(("The chain holds.", "green")) if history.verified else page


def _repair_page(done: r.Repair) -> Page:
    page = Page()
    if done.problem:
        page.line(f"The chain was broken: {done.problem}. Event {done.event} records that.")
        page.line(f"Events kept: {done.kept:,}. Lines that were no event: {done.dropped:,}.")
    else:
        page.line("The chain holds, so the ledger was left as it is.")
    if done.merged:
        page.line(f"Took this side of the merge in {', '.join(done.merged)}.")
    if done.originals:
        page.line(f"The files as they were are in {done.originals}.")
    return page


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument("--limit", "the most hits to show (default: 10)", type=int, default=10, metavar="N"),
)
def recall(call: Call, query: list[str], limit: int) -> Result:
    found = call.client.history.recall(" ".join(query), limit)
    return Result("recall.hits", found, lambda: _recall_page(found))


def _recall_page(found: r.Recall) -> Page:
    page = Page()
    for hit in found.hits:
        details = f"  {hit.state}"
        if hit.removed_at:
            details += f", left {hit.removed_at:%Y-%m-%d}"
        if hit.event:
            details += f", event {hit.event}"
        page.line((hit.source, "bold"), (details, "dim"))
        page.line(hit.text, label="  ")
    return page if found.hits else page.line("Nothing that left memory matches.")


@command(Argument("message", "what a person might say to the agent", nargs="+"))
def context(call: Call, message: list[str]) -> Result:
    found = call.client.history.context(" ".join(message))
    page = Page()
    for note in found.notes:
        page.line((note.source, "bold"))
        page.line(note.text, label="  ")
    if not found.notes:
        page.line("No note would be handed over with that message.")
    return Result("context.notes", found, page)


@command(Argument("event", "an id or its start (default: the last change)", nargs="?"))
def undo(call: Call, event: str | None) -> Result:
    result = call.client.history.undo(event)
    page = Page().line(f"Undid {', '.join(result.undone)}, as event {', '.join(result.events)}.")
    if held := what_stays(result):
        page.line((Hint("\n".join(held)), "yellow"))
    return Result("undo.done", result, page, result.warnings, PARTLY_DONE if held else 0)


@command(Argument("event", "the id, or its start, of the event that took the credential out"))
def purge(call: Call, event: str) -> Result:
    done = call.client.history.purge(event)
    text = (
        f"Credentials erased from memtend's files: {done.purged}. Rotate them all the same."
        if done.purged
        else f"Nothing was erased: what left in {done.event} holds no credential, or only a name."
    )
    return Result("purge.done", done, Page().line(text))


@command(switch("--dry-run", "only list what would go"))
def prune(call: Call, dry_run: bool) -> Result:
    pruned = call.client.history.prune(dry_run=dry_run)
    return Result("prune.done", pruned, _pruned_page(pruned))


def _pruned_page(pruned: r.Pruned) -> Page:
    page = Page()
    if pruned.removed:
        counts = Counter(cleared.kind for cleared in pruned.removed)
        kinds = ", ".join(f"{kind} ({count:,})" for kind, count in counts.items())
        verb = "Would remove" if pruned.dry_run else "Removed"
        page.line(f"{verb} {pruned.freed_bytes / 1000:,.0f} kB of old files: {kinds}.")
    else:
        page.line("Nothing is old enough to remove.")
    if pruned.purged:
        page.line(f"Credentials erased from memtend's copies: {pruned.purged}.")
    return page
