"""Propose a trim, show it, answer it, and pin entries against it."""

import sys
from functools import partial
from pathlib import Path
from typing import Any

from memtend.cli.ask import which_document
from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.views.markdown import proposal_markdown
from memtend.cli.views.overview import entries_data, entries_page
from memtend.cli.views.terminal import outcome_page, proposal_page
from memtend.cli.walk import walk
from memtend.client.trims import Proposal
from memtend.core.errors import MemtendError

_MARKDOWN = switch("--markdown", "print Markdown on a terminal too, as it is anywhere else")
_ENTRIES = "such as MEMORY §2, numbered as the files are now"


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


@command(
    switch("--force", "propose even if there is a reason to skip"),
    Argument(
        "--target",
        "how full each file should end up (default: 80)",
        type=percent,
        metavar="PERCENT",
    ),
    Argument(
        "--model",
        "have a model write it: hermes, claude, openclaw, openai:NAME, proxy:NAME, bedrock:ID, "
        "command:CMD, replay:DIR or fake",
    ),
    Argument("--record", "keep each prompt and reply in this folder", type=Path, metavar="DIR"),
    _MARKDOWN,
)
def trim(call: Call, markdown: bool, **options: Any) -> Result:
    proposal = call.client.trims.propose(**options, progress=partial(_show_progress, call))
    return _result(call, proposal, markdown)


@command(Argument("--proposal", "default: the latest", metavar="ID"), _MARKDOWN)
def show(call: Call, proposal: str | None, markdown: bool) -> Result:
    return _result(call, call.client.trims.show(proposal), markdown)


@command(
    Argument(
        "words",
        "apply MEMORY §2 and §3 | keep USER §1 | remove MEMORY §5 | "
        "rewrite MEMORY §4 as TEXT | reject all",
        nargs="*",
    ),
    Argument("--proposal", "default: the latest", metavar="ID"),
    Argument("--over-ceiling", "approve the diff that a halted call showed", metavar="DIGEST"),
)
def apply(call: Call, words: list[str], proposal: str | None, over_ceiling: str | None) -> Result:
    trims, which = call.client.trims, which_document if call.can_ask else None
    if words:
        outcome = trims.answer(" ".join(words), proposal, over_ceiling=over_ceiling, which=which)
    else:
        chosen = trims.show(proposal, is_shown=False)
        if not call.can_ask:
            menu = (f'memtend trim apply "{line}"' for line in chosen.menu)
            problem = "Say what to apply. There is no “apply all”."
            raise MemtendError("ERR_INVALID_FLAG", problem, *menu)
        outcome = trims.apply(chosen, walk(call, trims.open_items(chosen)), over_ceiling)
    status = PARTLY_DONE if outcome.held else 0
    return Result("trim.applied", outcome, lambda: outcome_page(outcome), outcome.warnings, status)


@command(Argument("entries", _ENTRIES, nargs="*"))
def pin(call: Call, entries: list[str]) -> Result:
    return _pins(call, " ".join(entries), is_pinned=True)


@command(Argument("entries", _ENTRIES, nargs="+"))
def unpin(call: Call, entries: list[str]) -> Result:
    return _pins(call, " ".join(entries), is_pinned=False)


def _pins(call: Call, words: str, *, is_pinned: bool) -> Result:
    which = which_document if call.can_ask else None
    pinned = call.client.trims.pin(words, is_pinned=is_pinned, which=which)
    page = Page().line("Pinned:" if pinned else "Nothing is pinned.").extend(entries_page(pinned))
    return Result("trim.pins", {"pins": entries_data(pinned)}, page)


def _show_progress(call: Call, step: str) -> None:
    if sys.stderr.isatty():
        call.tell(Page().line((step, "dim")))


def _result(call: Call, proposal: Proposal, markdown: bool) -> Result:
    def page() -> Page:
        if markdown or not sys.stdout.isatty():
            return Page(wraps=False).line(proposal_markdown(proposal, call.client.pasteable))
        return proposal_page(proposal)

    return Result("trim.proposal", proposal, page, proposal.warnings)
