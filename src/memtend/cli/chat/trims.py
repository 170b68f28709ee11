"""Show a trim proposal, changes first, and apply an answer to the entries that were sent."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from memtend.cli.chat.deciding import UNDO
from memtend.cli.chat.lines import Line, Quote, for_chat, size_line, warning_lines
from memtend.cli.chat.pages import Block, Listing, key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.cli.views import fields
from memtend.client import Client
from memtend.client import records as r
from memtend.client.queue import undo_point
from memtend.client.trims import (
    Item,
    Proposal,
    answer_for,
    doubt_words,
    entry_name,
    governor,
    has_choices,
    parse_answer,
    units,
)
from memtend.core.errors import MemtendError

TRIM = "trim "
"""Starts the key of a proposed entry."""
_OPENED = f"{TRIM}opened"


def propose(client: Client, *, with_model: bool) -> Reply:
    model = client.trims.configured_model() if with_model else None
    proposal = (trimmed := client.trims.propose_unseen(model, force=True)).proposal
    warnings = warning_lines(trimmed.warnings)
    if proposal.skipped:
        return Reply([*warnings, f"Trim skipped: {proposal.skipped}", *_notices(proposal)])
    return Reply(warnings, "proposal")


def answer(chat: Chat, words: str) -> Reply:
    trims = chat.client.trims
    proposal = trims.show(is_shown=False)
    keys = {item.name: _key(unit) for unit in units(proposal.entries) for item in unit}
    parsed = parse_answer(words, keys, documents=chat.client.host.documents)
    unread = [d.name for d in parsed.decisions if keys[d.name] not in chat.place.seen]
    if not unread:
        return Reply(_outcome_lines(trims.apply(proposal, parsed)))
    if _OPENED not in chat.place.seen:  # it may have been read elsewhere, which the client knows
        forget_sightings = undo_point(chat.client.host)
        try:
            return Reply(_outcome_lines(trims.answer(words)))
        except MemtendError as error:
            if error.code != "ERR_STALE":
                raise
            forget_sightings()
    lines = [
        f"Nothing was done: not yet sent to you as it is now: {', '.join(unread)}.",
        "Read it, then answer again. For all entries: /memtend proposal",
    ]
    return Reply(lines, "entries", [keys[name] for name in unread])


def proposal_view(chat: Chat, _: Sequence[str]) -> Listing:
    trims = chat.client.trims
    proposal = trims.show(is_shown=False)
    unanswered = {item.name for item in trims.open_items(proposal)}
    every = units(proposal.entries)
    asked = [unit for unit in every if unit[0].name in unanswered]
    others = [unit for unit in every if unit[0].name not in unanswered]
    chat.forget(TRIM, but={_OPENED, *map(_key, every)})
    menu = key_of("menu", proposal.id)

    def blocks() -> Iterator[Block]:
        yield Block(key_of("head", proposal.id), _head(proposal, asked), {_OPENED: ""})
        yield from map(_block, sorted(asked, key=lambda unit: unit[0].verdict == "KEEP"))
        yield Block(menu, _menu(proposal, is_open=bool(asked), has_others=bool(others)))
        for unit in sorted(others, key=lambda unit: has_choices(unit)):
            yield _block(unit, note=" · answered" if has_choices(unit) else "")

    def on_sent(keys: Collection[str]) -> None:
        if menu in keys:  # every change comes before it
            trims.show(proposal.id)

    return Listing(blocks(), on_sent=on_sent)


def entries_view(chat: Chat, keys: Sequence[str]) -> Listing:
    """Show only these entries of the latest proposal."""
    chat.mark({_OPENED: ""})
    proposal = chat.client.trims.show(is_shown=False)
    return Listing(_block(unit) for unit in units(proposal.entries) if _key(unit) in keys)


def _key(unit: Sequence[Item]) -> str:
    """Key what an answer would do, so that the same edit in a newer proposal counts as read."""
    edits = [(i.name, i.digest, i.verdict, i.new_text, i.destination) for i in unit]
    return TRIM + key_of(edits, unit[0].destination_text, fields.doubts(unit[0]))


def _head(proposal: Proposal, asked: Sequence[Sequence[Item]]) -> list[Line]:
    used_model = any(item.decided_by == "model" for item in proposal.entries)
    judges = f"the rules and {proposal.model}" if used_model else "the rules"
    if any(item.decided_by == "agent" for item in proposal.entries):
        judges += " and the agent"
    lines: list[Line] = [f"Trim proposal {proposal.id}, by {judges}: {len(asked)} to answer."]
    for store, total in fields.totals(proposal).items():
        lines.append(f"{store}: {total.current:,} → {total.projected:,} of {total.ceiling:,}")
        lines += [for_chat(total.shortfall)] if total.shortfall else []
    return [*lines, *_notices(proposal)]


def _notices(proposal: Proposal) -> list[Line]:
    secrets = [for_chat(fields.secret_notice(proposal))] if proposal.secrets else []
    return [*secrets, *warning_lines(proposal.warnings)]


def _menu(proposal: Proposal, *, is_open: bool, has_others: bool) -> list[Line]:
    answers = [f"/memtend {words}" for words in proposal.menu]
    lines: list[Line] = ["Answers to copy:", *answers] if is_open else [fields.NO_CHOICES]
    return [*lines, "The entries that follow need no answer."] if has_others else lines


def _block(unit: Sequence[Item], note: str = "") -> Block:
    item = unit[0]
    lines: list[Line] = [f"{fields.title(unit)} · {item.verdict}{fields.verdict_notes(unit)}{note}"]
    if item.verdict == "KEEP":
        lines += [Quote(item.current), *([f"Why: {item.why}"] if item.question else [])]
    else:
        lines += _edit_lines(unit)
    if "secret" in item.categories:
        lines.append(fields.SECRET_NOTICE)
    lines += [f"Doubt: {doubt}" for doubt in fields.doubts(item)]
    if item.question and not note:
        lines.append(f"/memtend keep {item.name}, or remove or rewrite it")
    elif item.verdict != "KEEP" and not (note or item.is_suggested):
        lines.append(f"To take it: /memtend {answer_for(unit)}")
    return Block(_key(unit), lines, {_key(unit): ""})


def _edit_lines(unit: Sequence[Item]) -> list[Line]:
    item = unit[0]
    doubted = [doubt.text for doubt in item.check.doubts if doubt.text] if item.check else []
    lines: list[Line] = [Quote(_marked(member.current, doubted), "-") for member in unit]
    lines += [Quote(item.replacement, "+")] if item.replacement else []
    if item.moves_out:
        lines += [f"Written to {item.destination}:", Quote(str(item.destination_text))]
    elif item.verdict == "REMOVE":
        lines.append(f"It survives in {item.destination}.")
    ours, query = fields.retrieval(item)
    lines += [f"Why: {fields.why(unit)}", f"Risk: {item.risk}", f"Test: {for_chat(ours)}{query}"]
    return [*lines, f"Characters: {fields.characters(unit)}"]


def _marked(text: str, doubted: Sequence[str]) -> str:
    for words in doubted:
        text = text.replace(words, f"⟦{words}⟧", 1)
    return text


def _outcome_lines(outcome: r.Outcome) -> list[Line]:
    lines: list[Line] = []
    for done in outcome.applied:
        dropped = f" (left memory: {', '.join(done.dropped)})" if done.dropped else ""
        lines.append(f"applied {entry_name(done.store, done.index)}: {done.verdict}{dropped}")
    checks = (done.check for done in outcome.applied if done.check)
    lines += dict.fromkeys(f"Doubt: {doubt_words(d)}" for check in checks for d in check.doubts)
    lines += [f"held {entry_name(h.store, h.index)}: {h.reason}" for h in outcome.held]
    lines += [f"kept {', '.join(outcome.kept)}"] if outcome.kept else []
    lines += [f"rejected what was left of proposal {outcome.proposal}"] if outcome.rejected else []
    if outcome.events:
        lines += [size_line(store, x.actual, x.ceiling) for store, x in outcome.totals.items()]
    if outcome.governor not in (None, governor.NONE, governor.DELIVERED):
        lines.append(f"The governor hook {outcome.governor}.")
    lines += warning_lines(outcome.warnings)
    if outcome.is_for_good:
        return [*lines, "The credential is gone for good, and cannot be undone. Rotate it."]
    is_recorded = outcome.events or outcome.rejection or outcome.keeping
    return [*lines, UNDO if is_recorded else "Nothing was changed."]
