"""Start and check a corpus, and write, read, search and archive its records."""

from __future__ import annotations

from typing import Any

from memtend.cli.call import Argument, Call, Result, command, positive, switch
from memtend.cli.page import Page
from memtend.client import records as r
from memtend.client.corpus import TYPES, entity
from memtend.core.wording import counted


def confidence(text: str) -> float:
    if not 0 <= (number := float(text)) <= 1:
        raise ValueError(text)
    return number


@command()
def init(call: Call) -> Result:
    started = call.client.corpus.init()
    root = started.root
    text = f"Started a corpus in {root}." if started.created else f"{root} is already a corpus."
    return Result("corpus.init", started, Page().line(text))


@command(
    Argument("--title", "it also names the file", required=True),
    Argument("--claim", "the one sentence that matters", required=True),
    Argument("--body", "a paragraph of detail; may be repeated", action="append", default=[]),
    Argument("--type", "default: semantic", choices=TYPES, default="semantic", metavar="TYPE"),
    Argument("--entity", "type:name; may be repeated", type=entity, action="append", default=[]),
    Argument("--tag", "may be repeated; the first chooses the folder", action="append", default=[]),
    Argument("--workspace", "file it under projects/", metavar="NAME"),
    Argument("--confidence", "from 0 to 1", type=confidence, metavar="X"),
    Argument("--path", "where to put it, instead of by memhtml's rules"),
)
def write(call: Call, type: str, entity: list[str], tag: list[str], **fields: Any) -> Result:
    stored = call.client.corpus.write(memory_type=type, entities=entity, tags=tag, **fields)
    text = f"Wrote {stored.path}." if stored.created else f"{stored.path} already says this."
    return Result("corpus.written", stored, Page().line(text))


@command(Argument("path", "from the top of the corpus"), Argument("--ref", "a branch or commit"))
def read(call: Call, path: str, ref: str | None) -> Result:
    memory = call.client.corpus.read(path, ref)
    return Result("corpus.record", memory, _memory_page(memory))


def _memory_page(memory: r.Memory) -> Page:
    facts = [memory.memory_type, memory.status, memory.created_at, *memory.entities, *memory.tags]
    page = Page().line((memory.title, "bold")).line((" · ".join(facts), "dim"))
    for edge in memory.links:
        page.line((f"{edge.rel} {edge.href}", "dim"))
    return page.line().line(memory.prose())


@command(
    Argument("query", "words to look for", nargs="+"),
    Argument(
        "--limit", "the most hits to show (default: 10)", type=positive, default=10, metavar="N"
    ),
    Argument("--ref", "search this branch or commit instead"),
)
def search(call: Call, query: list[str], limit: int, ref: str | None) -> Result:
    hits, page = call.client.corpus.search(" ".join(query), limit, ref), Page()
    for hit in hits:
        page.line((hit.title, "bold"), (f"\n{hit.path}", "dim"), label=f"{hit.score:5.1f}  ")
    if not hits:
        page.line("No active record matches.")
    return Result("corpus.hits", {"hits": hits}, page)


@command(Argument("path", "from the top of the corpus"), Argument("--reason", "kept in the log"))
def archive(call: Call, path: str, reason: str | None) -> Result:
    done = call.client.corpus.archive(path, reason)
    text = f"Archived {done.path} as {done.to}. To take that back: memtend undo {done.event}"
    return Result("corpus.archived", done, Page().hint(text))


@command()
def check(call: Call) -> Result:
    checked, page = call.client.corpus.check(), Page()
    for problem in checked.problems:
        page.line(f"{problem.path}: {problem.message}", label=(f"{problem.kind:<12}", "yellow"))
    problems = counted(len(checked.problems), "problem") if checked.problems else "no problems"
    page.line(f"{checked.records:,} records, {problems}.")
    return Result("corpus.check", checked, page)


@command(
    Argument("--older-than", "default: %(default)s", default="7d", metavar="AGE"),
    switch("--dry-run", "only count what would go"),
)
def prune(call: Call, older_than: str, dry_run: bool) -> Result:
    pruned = call.client.corpus.prune_sessions(older_than, dry_run=dry_run)
    counts = f"{pruned.logs['count']} logs and {pruned.locks['count']} dead locks"
    page = Page().line(f"{'Would remove' if dry_run else 'Removed'} {counts}.")
    kept = {"Unlanded": pruned.unlanded, "Busy": pruned.busy, "Unreadable": pruned.unreadable}
    for why, sessions in kept.items():
        if sessions:
            page.line(", ".join(sessions), label=f"{why}, so kept: ")
    return Result("session.pruned", pruned, page)
