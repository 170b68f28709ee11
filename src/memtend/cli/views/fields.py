"""The wording that the terminal and Markdown views of a proposal share."""

from memtend.trim.proposal import LOW_CONFIDENCE, Item, Proposal, Total

SECRET_NOTICE = "Holds a credential: remove it immediately, and rotate it."


def verdict_notes(item: Item) -> str:
    notes = [
        *item.categories,
        *(["your call"] if item.question else []),
        *([f"low confidence, {item.confidence:.0%}"] if item.confidence < LOW_CONFIDENCE else []),
    ]
    return f" ({', '.join(notes)})" if notes else ""


def destination(item: Item) -> str:
    if item.verdict == "REMOVE":
        return f"none; the original survives in {item.destination}"
    return item.destination or "stays where it is"


def no_replacement(item: Item) -> str:
    return "unchanged" if item.verdict == "KEEP" else "none"


def characters(item: Item) -> str:
    return f"{item.before:,} → {item.after:,}"


def saving(total: Total) -> str:
    return f"saves {total.current - total.projected:,}"


def summary(proposal: Proposal) -> str:
    verdicts = [item.verdict for item in proposal.entries]
    counts = ", ".join(f"{verdicts.count(v)} {v}" for v in ("KEEP", "TRIM", "MOVE", "REMOVE"))
    judge = f"the rules and {proposal.model}" if proposal.model else "the rules, with no model"
    guidance = f"Routing guidance: {proposal.guidance}."
    return f"{counts}. Judged by {judge}. {guidance} Nothing has changed yet."


def secret_notice(proposal: Proposal) -> str:
    how = " For a proposal that does, run: memtend trim --force" if proposal.skipped else ""
    return f"A credential is in {', '.join(proposal.secrets)}. Remove it immediately.{how}"
