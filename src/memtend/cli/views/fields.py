"""The wording that the terminal and Markdown views of a proposal share."""

from collections.abc import Sequence

from memtend.client.trims import (
    LOW_CONFIDENCE,
    Item,
    Proposal,
    Total,
    Usage,
    doubt_words,
    has_choices,
    units,
)
from memtend.core.wording import counted, listed

FEW_DOCUMENTS = 10
SHARED_POINTER = "one for all that moves to this note"
NO_CHOICES = "There is nothing to change, and nothing to answer."
SECRET_NOTICE = "Holds a credential: remove it immediately, and rotate it."


def title(unit: Sequence[Item]) -> str:
    return " + ".join(item.name for item in unit)


def shown(proposal: Proposal) -> tuple[list[list[Item]], str]:
    """Give what to show, and a line on the rest. A project has too many entries to show all."""
    every = units(proposal.entries)
    asked = [unit for unit in every if has_choices(unit)]
    if not proposal.project or len(asked) == len(every):
        return every, ""
    staying = len(every) - len(asked)
    return asked, f"Not shown: {staying:,} to KEEP as they are. --json lists every verdict."


def verdict_notes(unit: Sequence[Item]) -> str:
    first = unit[0]
    notes = ["merge"] if first.group else []
    notes += dict.fromkeys(category for item in unit for category in item.categories)
    if first.question:
        notes.append("your call")
    if first.is_doubtful:
        notes.append("doubtful, not suggested")
    elif first.confidence < LOW_CONFIDENCE:
        notes.append(f"low confidence, {first.confidence:.0%}")
    return f" ({', '.join(notes)})" if notes else ""


def why(unit: Sequence[Item]) -> str:
    """Give the members' reasons, with the ending that they share said once."""
    shared = min((item.why for item in unit), key=len)
    own = ((item.name, item.why.removesuffix(shared).strip()) for item in unit)
    return " ".join([shared, *(f"{name}: {text}" for name, text in own if text)])


def doubts(item: Item) -> list[str]:
    return [*map(doubt_words, item.check.doubts if item.check else ()), *item.cautions]


def destination(item: Item) -> str:
    if item.group:
        return f"one entry, in the place of {item.destination}; applied together or not at all"
    if item.verdict == "REMOVE":
        return f"none; the original survives in {item.destination}"
    return item.destination or "stays where it is"


def no_replacement(item: Item) -> str:
    return "unchanged" if item.verdict == "KEEP" else "none"


def loading(total: Total) -> str:
    """Say which cap the figures are of, and whether everything loads afterwards."""
    if total.is_idle:
        return "It does not load, so it needs no room."
    said = []
    if len(total.shared_by) > 1:
        said.append(f"One cap counts {listed(total.shared_by, FEW_DOCUMENTS)} together.")
    if total.stays_cut:
        said.append("After the suggested edits, the agent would still not be shown everything.")
    elif total.is_cut:
        said.append("A part is cut now. After the suggested edits, everything loads.")
    return " ".join(said)


def in_unit(name: str) -> str:
    """Name a unit after a figure. Characters go without saying."""
    return "" if name == "characters" else f" {name}"


def characters(unit: Sequence[Item]) -> str:
    return f"{sum(item.before for item in unit):,} → {sum(item.after for item in unit):,}"


def retrieval(item: Item) -> tuple[str, str]:
    """Split the retrieval test into our words, which name a command, and the quoted memory."""
    ours, quote, query = item.retrieval.partition('"')
    return ours, quote + query


def totals(proposal: Proposal) -> dict[str, Total]:
    """Give each document's totals. Of many documents, only those that change or are cut."""
    is_few = len(proposal.totals) <= FEW_DOCUMENTS
    return {
        n: t for n, t in proposal.totals.items() if is_few or t.is_cut or t.current != t.projected
    }


def saving(total: Total) -> str:
    saved = total.current - total.projected
    return f"saves {saved:,}" if saved >= 0 else f"grows by {-saved:,}"


def usage(used: Usage) -> str:
    calls = counted(used.calls, "call")
    if not (used.input_tokens or used.output_tokens):
        return f"{calls}, tokens not reported"
    return f"{calls}, {used.input_tokens:,} tokens in, {used.output_tokens:,} out"


def summary(proposal: Proposal) -> str:
    verdicts = [item.verdict for item in proposal.entries]
    counts = ", ".join(f"{verdicts.count(v)} {v}" for v in ("KEEP", "TRIM", "MOVE", "REMOVE"))
    edits = [unit[0] for unit in units(proposal.entries)]
    if merges := sum(bool(item.group) for item in edits):
        counts += f". Merges: {merges}"
    if doubtful := sum(item.is_doubtful for item in edits):
        counts += f". Doubtful, so not in the menu or the totals: {doubtful}"
    model = (
        "a recording of a model" if str(proposal.model).startswith("replay:") else proposal.model
    )
    judge = f"the rules and {model}" if model else "the rules, with no model"
    if model and not any(item.decided_by == "model" for item in proposal.entries):
        judge = f"the rules alone: no verdict of {model} was used"
    if proposal.usage.calls:
        judge += f" ({usage(proposal.usage)})"
    guidance = f"Routing guidance: {proposal.guidance}."
    return f"{counts}. Judged by {judge}. {guidance} Nothing has changed yet."


def secret_notice(proposal: Proposal) -> str:
    how = " For a proposal that does, run: memtend trim --force" if proposal.skipped else ""
    return f"A credential is in {', '.join(proposal.secrets)}. Remove it immediately.{how}"
