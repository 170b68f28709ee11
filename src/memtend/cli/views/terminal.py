"""A proposal for a terminal, with a word-level diff and gauges."""

import re
import sys
from difflib import SequenceMatcher

from memtend.cli.page import Page, Span, gauge, has_colour
from memtend.cli.views import fields
from memtend.search.terms import UNSPACED
from memtend.trim.proposal import Item, Proposal

_COLOURS = {"KEEP": "green", "TRIM": "yellow", "MOVE": "blue", "REMOVE": "red"}
_LABEL_WIDTH = 21
_LONGEST_DIFF = 2000


def proposal_page(proposal: Proposal, *, is_for_chat: bool = False) -> Page:
    title = f"Trim proposal {proposal.id}" if proposal.id else "Trim skipped"
    page = Page().line((title, "bold"), (f"  {proposal.profile}", "dim"))
    page.line(proposal.skipped or fields.summary(proposal))
    if proposal.secrets:
        page.line((fields.secret_notice(proposal), "bold red"))
    if proposal.skipped:
        return page
    for item in proposal.entries:
        page.line().extend(item_page(item))
    page.line().line(("Totals", "bold"))
    for store, total in proposal.totals.items():
        page.line(*gauge(total.current, total.ceiling), label=f"  {store:<7}now        ")
        page.line(
            *gauge(total.projected, total.ceiling),
            f"  {fields.saving(total)}",
            label="         projected  ",
        )
        if total.shortfall:
            page.line((total.shortfall, "yellow"), label=" " * 9)
    page.line().line(("Approval menu", "bold"))
    if is_for_chat:
        return page.line("\n".join(f"/memtend {answer}" for answer in proposal.menu), label="  ")
    for answer in proposal.menu:
        page.line(f'memtend trim apply "{answer}"', label="  ")
    return page.line("memtend trim apply", ("  (entry by entry)", "dim"), label="  ")


def item_page(item: Item) -> Page:
    page = Page().line((item.name, f"bold {_COLOURS[item.verdict]}"))

    def field(label: str, *spans: Span) -> None:
        page.line(*spans, label=(f"  {label}".ljust(_LABEL_WIDTH), "dim"))

    old: list[Span] = [item.current]
    new: list[Span] = [item.replacement or fields.no_replacement(item)]
    if item.verdict == "TRIM":
        old, new = word_diff(item.current, item.replacement or "")
    field("Current text:", *old)
    if "secret" in item.categories:
        field("", (fields.SECRET_NOTICE, "bold red"))
    field("Verdict:", (item.verdict, f"bold {_COLOURS[item.verdict]}"), fields.verdict_notes(item))
    field("Why:", item.why)
    field("Destination:", fields.destination(item))
    if item.destination_text:
        field("  written there:", item.destination_text)
    field("Exact replacement:", *new)
    if item.verdict == "TRIM" and not has_colour(sys.stdout):
        field("  words cut:", " … ".join(s[0].strip() for s in old if isinstance(s, tuple)))
    field("Characters:", fields.characters(item))
    field("Risk:", item.risk)
    field("Retrieval test:", item.retrieval)
    return page


def word_diff(before: str, after: str) -> tuple[list[Span], list[Span]]:
    """Both texts in full, with the words that go and the words that come marked."""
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
