"""The tools for memory and the corpus. A docstring here is what a model reads."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from memtend.agent.mcp.replies import page, text_page
from memtend.agent.mcp.tool import AN_ENTRY, Limit, Offset, Query, Reply, Tool, about
from memtend.client import Client
from memtend.client import records as r
from memtend.client.memory import MemoryWrite, Operation, Target, entry_name
from memtend.client.skills import AGENT
from memtend.client.trims import LOW_CONFIDENCE, Item, Proposal, Verdict
from memtend.client.verdicts import DEFAULT_TARGET, Advice, Drop, OwnAdvice, Tier
from memtend.core.errors import MemtendError

_WRITES_A_PAGE = 20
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
    twin: Annotated[str | None, about(f"REMOVE: the entry that says it too, as {AN_ENTRY}.")] = None
    tier: Annotated[Tier | None, about("MOVE: topic (default), skill, project or todo.")] = None
    destination: Annotated[str | None, about("MOVE: a topic word, or a skill's name.")] = None
    confidence: Annotated[float, Meta(ge=0, le=1)] = LOW_CONFIDENCE


class OwnMerge(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    entries: Annotated[
        tuple[str, ...],
        Meta(min_length=1, max_length=100, description=f"As {AN_ENTRY}. The first stays."),
    ]
    text: Annotated[str, about("All that they say, in fewer characters.")]
    reason: str = ""
    dropped: Annotated[list[str] | None, about("What it omits, word for word.")] = None


@Tool
def memory_read(client: Client, target: str | None = None, offset: Offset = 0) -> Reply:
    """Read the numbered entries of each of your memory files, and how full it is."""
    chars, entries = client.memory.read(target)
    stores = {
        name: {"chars": chars[name], "ceiling": client.memory.ceiling(name)} for name in chars
    }
    shown = [{"store": e.store, "index": e.index, "text": e.shown} for e in entries]
    return {"stores": stores, **page("entries", shown, offset)}


@Tool
def memory_write(
    client: Client,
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
    return written(client.memory.write(write, AGENT))


@Tool
def recall(client: Client, query: Query, limit: Limit = 10) -> Reply:
    """Search what was parked or left memory, and the corpus. A waiting hit is not approved yet."""
    return {"hits": client.history.recall(query, limit, for_agent=True).hits}


@Tool
def memory_audit(client: Client, offset: Offset = 0) -> Reply:
    """Flag outdated, repeated or misplaced memory entries, with guidance on what belongs where."""
    report, guidance = client.memory.examine()
    return {
        "stores": report.stores,
        **page("flags", report.flags, offset),
        "guidance": None if offset else guidance,
        "warnings": report.warnings or None,
    }


@Tool
def trim_propose(
    client: Client,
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
    own = [OwnAdvice(_merge(merge)) for merge in merges]
    own += [OwnAdvice(_advice(verdict), verdict.current or "") for verdict in verdicts]
    proposal, refused = client.trims.propose_for_agent(own, force=force, target=target)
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
    client: Client,
    id: Annotated[str | None, about("Default: the latest.")] = None,
    offset: Offset = 0,
) -> Reply:
    """Read a saved trim proposal."""
    return _proposal(client.trims.show(id, is_shown=False), offset)


@Tool
def pending_status(client: Client, id: str = "", offset: Offset = 0) -> Reply:
    """Learn what became of your staged writes: pending, approved, parked, or rejected and why."""
    found = client.memory.outcomes(id, offset, _WRITES_A_PAGE + 1)
    following = offset + _WRITES_A_PAGE if len(found) > _WRITES_A_PAGE else None
    return {"writes": found[:_WRITES_A_PAGE], "nextOffset": following}


@Tool
def corpus_search(client: Client, query: Query, limit: Limit = 10) -> Reply:
    """Search the long-term corpus of records. Read a hit with corpus_read."""
    if not query.strip():
        raise MemtendError("ERR_INVALID_FLAG", "A search needs words.", "Give some as query.")
    return {"hits": client.corpus.search(query, limit)}


@Tool
def corpus_read(client: Client, path: str, offset: Offset = 0) -> Reply:
    """Read one record of the corpus."""
    record = client.corpus.read(path)
    return {
        "path": record.path,
        "title": record.title,
        "type": record.memory_type,
        "status": record.status,
        "updatedAt": record.updated_at,
        "links": [f"{edge.rel} {edge.href}" for edge in record.links] or None,
        **text_page("text", record.prose(), offset, client),
    }


def written(result: "r.Submitted") -> Reply:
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
    return Advice(own.entries, "MERGE", own.reason, own.text, tuple(map(Drop, own.dropped or ())))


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
    """Give an entry's verdict. One that simply stays is not sent again: the model has it."""
    fields = {"store": item.store, "index": item.index, "verdict": item.verdict}
    if item.verdict == "KEEP" and not item.question:
        return fields
    details = {name: getattr(item, name) or None for name in _SHOWN_OF_A_CHANGE}
    return {**fields, "current": item.current, **details, "decidedBy": item.decided_by}


READING = (memory_read, recall, memory_audit, trim_show, pending_status, corpus_search, corpus_read)
WRITING = (memory_write, trim_propose)
