"""The tools for memory and the corpus. A docstring here is what a model reads."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from memtend.agent.mcp.replies import page, text_page
from memtend.agent.mcp.tool import Context, Limit, Offset, Query, Reply, Tool, about
from memtend.core.errors import MemtendError
from memtend.corpus.locate import checked_out_root
from memtend.gate.submit import Submitted, submit
from memtend.gate.writes import MemoryWrite, Operation, Target
from memtend.hosts.hermes.config import read_config_or_defaults
from memtend.hosts.hermes.pending import AGENT
from memtend.hosts.secrets import secrets_of
from memtend.review import recall as recalling
from memtend.review.outcomes import write_outcomes
from memtend.trim import submitted
from memtend.trim.advice import Advice, Drop, Tier, canonical_name
from memtend.trim.audit import examine
from memtend.trim.guidance import load_guidance
from memtend.trim.proposal import LOW_CONFIDENCE, Item, Proposal, Verdict, load_proposal
from memtend.trim.propose import DEFAULT_TARGET
from memtend.trim.snapshot import entry_name, read_live_memory, take_snapshot

_WRITES_A_PAGE = 20
_GUIDANCE_CHARS = 5000
_SHOWN_OF_A_CHANGE = (
    "why",
    "replacement",
    "destination",
    "dropped",
    "confidence",
    "check",
    "group",
    "cautions",
)


class OwnVerdict(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    store: str
    index: int
    verdict: Verdict
    reason: str = ""
    current: Annotated[str | None, about("A few words of the entry, to be sure of it.")] = None
    replacement: Annotated[str | None, about("TRIM: shorter, with the same meaning.")] = None
    dropped: Annotated[list[str] | None, about("TRIM: what it omits, word for word.")] = None
    twin: Annotated[str | None, about("REMOVE: the entry that says it too, as USER §2.")] = None
    tier: Annotated[Tier | None, about("MOVE: topic (default), skill, project or todo.")] = None
    destination: Annotated[str | None, about("MOVE: a topic word, or a skill's name.")] = None
    confidence: Annotated[float, Meta(ge=0, le=1)] = LOW_CONFIDENCE


class OwnMerge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    entries: Annotated[
        tuple[str, ...],
        Meta(min_length=1, max_length=100, description="As MEMORY §3. The first takes the text."),
    ]
    text: Annotated[str, about("All that they say, in fewer characters.")]
    reason: str = ""
    dropped: Annotated[list[str] | None, about("What it omits, word for word.")] = None


@Tool
def memory_read(context: Context, target: Target | None = None, offset: Offset = 0) -> Reply:
    """Read the numbered entries of your memory and of the user profile, and how full each is."""
    live, config = read_live_memory(context.host), read_config_or_defaults(context.host)
    stores = {
        store: {"chars": file.chars, "ceiling": None if config.error else config.ceiling(store)}
        for store, file in live.files.items()
        if target in (None, store.lower())
    }
    entries = [
        {"store": entry.store, "index": entry.index, "text": entry.shown}
        for entry in live.entries
        if entry.store in stores
    ]
    return {"stores": stores, **page("entries", entries, offset)}


@Tool
def memory_write(
    context: Context,
    action: Literal["add", "replace", "remove", "batch"],
    target: Target = "memory",
    content: Annotated[str | None, about("The whole new entry.")] = None,
    old_text: Annotated[str | None, about("A part of the one entry to replace or remove.")] = None,
    operations: Annotated[tuple[Operation, ...], about("For batch: all apply, or none.")] = (),
) -> Reply:
    """Add, replace or remove a memory entry. It may wait for the owner's approval."""
    if operations and action != "batch":
        raise MemtendError("ERR_INVALID_FLAG", "operations go with a batch.", "Use action: batch.")
    write = MemoryWrite(action, target, content, old_text, operations or None)
    return written(submit(context.host, write, AGENT))


@Tool
def recall(context: Context, query: Query, limit: Limit = 10) -> Reply:
    """Search all that was trimmed, moved, replaced or removed from memory, and the corpus."""
    host, corpus = context.stores
    return {"hits": recalling.recall(host, query, limit, corpus).hits}


@Tool
def memory_audit(context: Context, offset: Offset = 0) -> Reply:
    """Flag outdated, repeated or misplaced memory entries, with guidance on what belongs where."""
    snapshot = take_snapshot(context.host, context.now)
    report = examine(snapshot)
    return {
        "stores": report.stores,
        **page("flags", report.flags, offset),
        "guidance": None
        if offset
        else snapshot.redact(load_guidance(snapshot).text)[:_GUIDANCE_CHARS],
        "warnings": report.warnings or None,
    }


@Tool
def trim_propose(
    context: Context,
    verdicts: Annotated[
        tuple[OwnVerdict, ...], Meta(max_length=500, description="The rules decide the rest.")
    ] = (),
    force: Annotated[bool, about("Propose even if there is little to gain.")] = False,
    target: Annotated[float, Meta(ge=1, le=100, description="Percent full.")] = DEFAULT_TARGET,
    merges: Annotated[
        tuple[OwnMerge, ...], Meta(max_length=250, description="Entries to make one.")
    ] = (),
) -> Reply:
    """Propose a trim of memory, with your own verdicts, rewrites and merges if you have any.
    Changes nothing: show it to the owner, who answers it."""
    own = [submitted.Submitted(_merge(merge)) for merge in merges]
    own += [submitted.Submitted(_advice(verdict), verdict.current or "") for verdict in verdicts]
    proposal, refused = submitted.propose_for_agent(
        context.host,
        context.now,
        own,
        force=force,
        target=target,
        corpus=checked_out_root(context.repo),
    )
    if proposal.skipped:
        return {"skipped": proposal.skipped, "next": "Tell the owner why, and stop."}
    step = "Show the owner the changes, the id and the menu, then stop. Only they can apply it."
    if any(item.is_doubtful for item in proposal.entries):
        step += " An edit with doubts or cautions is not in the menu: mend it, or tell them why."
    if refused:
        step = (
            f"The rules decided the refused ones. Send all your verdicts again, mended, or: {step}"
        )
    return {"refused": refused or None, **_proposal(proposal, 0), "next": step}


@Tool
def trim_show(
    context: Context,
    id: Annotated[str | None, about("Default: the latest.")] = None,
    offset: Offset = 0,
) -> Reply:
    """Read a saved trim proposal."""
    return _proposal(load_proposal(context.host, id), offset)


@Tool
def pending_status(context: Context, id: str = "", offset: Offset = 0) -> Reply:
    """Learn what became of your staged writes: pending, approved, or rejected and why."""
    found = write_outcomes(context.host, id, offset, _WRITES_A_PAGE + 1)
    following = offset + _WRITES_A_PAGE if len(found) > _WRITES_A_PAGE else None
    return {"writes": found[:_WRITES_A_PAGE], "nextOffset": following}


@Tool
def corpus_search(context: Context, query: Query, limit: Limit = 10) -> Reply:
    """Search the long-term corpus of records. Read a hit with corpus_read."""
    from memtend.corpus.search import search_commit

    if not query.strip():
        raise MemtendError("ERR_INVALID_FLAG", "A search needs words.", "Give some as query.")
    return {"hits": search_commit(context.corpus, context.corpus.head(), query, limit)}


@Tool
def corpus_read(context: Context, path: str, offset: Offset = 0) -> Reply:
    """Read one record of the corpus."""

    from memtend.corpus.inspection import read_memory

    record = read_memory(context.corpus, context.corpus.head(), path)
    secrets = secrets_of(context.stores.host)
    return {
        "path": record.path,
        "title": record.title,
        "type": record.memory_type,
        "status": record.status,
        "updatedAt": record.updated_at,
        "links": [f"{edge.rel} {edge.href}" for edge in record.links] or None,
        **text_page("text", record.prose(), offset, secrets),
    }


def written(result: Submitted) -> Reply:
    if not result.staged:
        step = "It is saved." if result.events else "It was so already; nothing changed."
    else:
        step = "Not saved yet: it waits for the owner. Do not send it again."
        if any(caution.kind == "ceiling" for caution in result.warnings):
            step += " Memory is full: make room with trim_propose. recall finds whatever leaves."
    return {
        "staged": result.staged,
        "id": result.id,
        "warnings": result.warnings or None,
        "notes": result.notes or None,
        "next": step,
    }


def _advice(own: OwnVerdict) -> Advice:
    return Advice(
        (entry_name(own.store, own.index),),
        own.verdict,
        own.reason,
        own.replacement or "",
        tuple(map(Drop, own.dropped or ())),
        own.twin,
        own.tier or "topic",
        own.destination or "",
        own.confidence,
    )


def _merge(own: OwnMerge) -> Advice:
    names = tuple(map(canonical_name, own.entries))
    return Advice(names, "MERGE", own.reason, own.text, tuple(map(Drop, own.dropped or ())))


def _proposal(proposal: Proposal, offset: int) -> Reply:
    return {
        "id": proposal.id,
        "totals": proposal.totals,
        **page("entries", [_item(item) for item in proposal.entries], offset),
        "menu": proposal.menu,
        "usage": proposal.usage if proposal.usage.calls else None,
        "warnings": proposal.warnings or None,
    }


def _item(item: Item) -> Reply:
    """The model has the entries that simply stay, so it is not sent them again."""
    fields = {"store": item.store, "index": item.index, "verdict": item.verdict}
    if item.verdict == "KEEP" and not item.question:
        return fields
    details = {name: getattr(item, name) or None for name in _SHOWN_OF_A_CHANGE}
    return {**fields, "current": item.current, **details, "decidedBy": item.decided_by}


READING = (memory_read, recall, memory_audit, trim_show, pending_status, corpus_search, corpus_read)
WRITING = (memory_write, trim_propose)
