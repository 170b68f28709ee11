"""Show a proposal on a terminal, with a word-level diff and gauges, and what an answer did."""

import re
import sys
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from memtend.cli.page import Hint, Page, Span, gauge, has_colour
from memtend.cli.views import fields
from memtend.client import records as r
from memtend.client import trims
from memtend.client.trims import UNSPACED, Item, Proposal, doubt_words, entry_name, governor

_COLOURS = {"KEEP": "green", "TRIM": "yellow", "MOVE": "blue", "REMOVE": "red"}
_LABEL_WIDTH = 21
_LONGEST_DIFF = 2000
_DOUBTED = "black on yellow"


def proposal_page(proposal: Proposal) -> Page:
    title = f"Trim proposal {proposal.id}" if proposal.id else "Trim skipped"
    page = Page().line((title, "bold"), (f"  {proposal.profile}", "dim"))
    if proposal.project:
        page.line((f"for {proposal.project}", "dim"))
    page.line(proposal.skipped or fields.summary(proposal))
    if proposal.secrets:
        page.line((Hint(fields.secret_notice(proposal)), "bold red"))
    if proposal.skipped:
        return page
    shown, others = fields.shown(proposal)
    for unit in shown:
        page.line().extend(unit_page(unit, has_colours=has_colour(sys.stdout)))
    if others:
        page.line().line((others, "dim"))
    page.line().line(("Totals", "bold"))
    totals = fields.totals(proposal)
    width = max([6, *map(len, totals)])
    for store, total in totals.items():
        name = f"  {store:<{width}} "
        in_unit = fields.in_unit(total.unit)
        page.line(*gauge(total.current, total.ceiling), in_unit, label=f"{name}now        ")
        page.line(
            *gauge(total.projected, total.ceiling),
            f"{in_unit}  {fields.saving(total)}",
            label=f"{' ' * len(name)}projected  ",
        )
        if loading := fields.loading(total):
            page.line((loading, "red" if total.stays_cut else ""), label=" " * 9)
        if total.shortfall:
            page.line((Hint(total.shortfall), "yellow"), label=" " * 9)
    if not trims.has_choices(proposal.entries):
        return page.line().line(fields.NO_CHOICES)
    page.line().line(("Approval menu", "bold"))
    for answer in proposal.menu:
        page.line(Hint(f'memtend trim apply "{answer}"'), label="  ")
    return page.line(Hint("memtend trim apply"), ("  (entry by entry)", "dim"), label="  ")


def unit_page(unit: Sequence[Item], *, has_colours: bool) -> Page:
    """Show one entry, or the members of a merge together."""
    item = unit[0]
    colour = f"bold {_COLOURS[item.verdict]}"
    page = Page().line((fields.title(unit), colour))

    def field(label: str, *spans: Span) -> None:
        page.line(*spans, label=(f"  {label}".ljust(_LABEL_WIDTH), "dim"))

    olds: list[list[Span]] = [[member.current] for member in unit]
    new: list[Span] = [item.replacement or fields.no_replacement(item)]
    if item.replacement and not item.moves_out:
        olds = [word_diff(member.current, item.replacement)[0] for member in unit]
        new = word_diff("\n".join(member.current for member in unit), item.replacement)[1]
    doubted = [doubt.text for doubt in item.check.doubts if doubt.text] if item.check else []
    for member, old in zip(unit, olds, strict=True):
        label = f"{member.name}:" if item.group else "Current text:"
        field(label, *_marked(old, doubted, has_colours))
    if "secret" in item.categories:
        field("", (fields.SECRET_NOTICE, "bold red"))
    field("Verdict:", (item.verdict, colour), fields.verdict_notes(unit))
    field("Why:", fields.why(unit))
    field("Destination:", fields.destination(item))
    if item.moves_out:
        field("  written there:", str(item.destination_text))
    # Without colour a mark is a character, which the exact text must not gain.
    field("Exact replacement:", *(_marked(new, doubted, has_colours) if has_colours else new))
    if item.verdict == "TRIM" and not item.check and not has_colours:
        field("  words cut:", " … ".join(s[0].strip() for s in olds[0] if isinstance(s, tuple)))
    if item.pointer:
        field("  and a pointer:", item.pointer, (f"  ({fields.SHARED_POINTER})", "dim"))
    field("Characters:", fields.characters(unit))
    field("Risk:", item.risk)
    for doubt in fields.doubts(item):
        field("Doubt:", (doubt, "yellow"))
    if item.is_doubtful:
        field("  to take it:", trims.answer_for(unit))
    ours, query = fields.retrieval(item)
    field("Retrieval test:", Hint(ours), query)
    return page


def _marked(spans: Sequence[Span], doubted: Collection[str], has_colours: bool) -> Iterator[Span]:
    """Lay the marks of the doubted words over the spans."""
    pieces = [(span, "") if isinstance(span, str) else span for span in spans]
    text = "".join(piece for piece, _ in pieces)
    styles = [style for piece, style in pieces for _ in piece]
    for words in doubted:
        if (start := text.find(words)) >= 0:
            styles[start : start + len(words)] = [_DOUBTED] * len(words)
    for style, run in groupby(zip(text, styles, strict=True), key=lambda pair: pair[1]):
        piece = "".join(character for character, _ in run)
        yield f"⟦{piece}⟧" if style == _DOUBTED and not has_colours else (piece, style)


def word_diff(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """Give both texts in full, with the words that go and the words that come marked."""
    old, new = (
        re.findall(rf"[{UNSPACED}]\s*|[^\W{UNSPACED}]+\s*|\W\s*", text) for text in (before, after)
    )
    if len(old) > _LONGEST_DIFF:
        return [before], [after]
    old_spans: list[Span] = []
    new_spans: list[Span] = []
    matcher = SequenceMatcher(
        None, [w.strip() for w in old], [w.strip() for w in new], autojunk=False
    )
    for tag, i1, i2, j1, j2 in matcher.get_opcodes():
        gone, come = "".join(old[i1:i2]), "".join(new[j1:j2])
        old_spans.append(gone if tag == "equal" or not gone else (gone, "red strike"))
        new_spans.append(come if tag == "equal" else (come, "green"))
    return old_spans, new_spans


def outcome_page(outcome: "r.Outcome") -> Page:
    page = Page()
    last_of = {done.group or entry_name(done.store, done.index): done for done in outcome.applied}
    for done in outcome.applied:
        dropped = f"  (left memory: {', '.join(done.dropped)})" if done.dropped else ""
        name = entry_name(done.store, done.index)
        verdict = f"{done.verdict} (merged)" if done.group else done.verdict
        label = "asked    " if done.store in outcome.requested else "applied  "
        page.line(f"{name:<11} {verdict}", (dropped, "dim"), label=(label, "green"))
        if done.check and done is last_of[done.group or name]:
            for doubt in done.check.doubts:
                page.line(doubt_words(doubt), label=("  doubt  ", "yellow"))
    for held in outcome.held:
        page.line(
            f"{entry_name(held.store, held.index):<11} {held.reason}", label=("held     ", "yellow")
        )
    for name in outcome.kept:
        page.line(name, label="kept     ")
    if outcome.rejected:
        page.line(f"all that was left of proposal {outcome.proposal}", label="rejected ")
    if not outcome.events:
        is_event = outcome.rejection or outcome.keeping
        reopen = " To take this answer back, run: memtend undo" if is_event else ""
        return page.hint(f"No file was changed.{reopen}")
    page.line()
    sizes, changed = outcome.totals, {done.store for done in outcome.applied}
    if len(sizes) > fields.FEW_DOCUMENTS:
        sizes = {store: size for store, size in sizes.items() if store in changed}
    width = max([6, *map(len, sizes)])
    for number, (store, size) in enumerate(sizes.items()):
        page.line(
            f"{store:<{width}} ",
            *gauge(size.actual, size.ceiling),
            fields.in_unit(size.unit),
            ("  a part is still cut" if size.is_cut else "", "red"),
            label=("         " if number else "1. Size  ", "bold"),
        )
    facts = "those that failed are held" if outcome.held else "all hold"
    page.line(
        f"every source and destination was checked again: {facts}", label=("2. Facts ", "bold")
    )
    hook = {
        governor.NONE: "no governor hook is set, so the local ledger stands alone",
        governor.DELIVERED: "delivered to the governor hook",
    }.get(
        str(outcome.governor),
        f"the governor hook {outcome.governor}, so the local ledger stands alone",
    )
    page.line(f"{', '.join(outcome.events)}; {hook}", label=("3. Trail ", "bold"))
    if outcome.is_for_good:
        page.line().line(
            "The credential is gone for good, so its entry cannot be undone. Rotate it."
        )
        if len(outcome.applied) == 1:
            return page
    return page.line().line("To reverse this, run: ", (Hint("memtend undo"), "bold"))
