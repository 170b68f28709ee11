import sys
from functools import partial
from pathlib import Path

from memtend.cli.call import Argument, Call, Result, command, switch
from memtend.cli.page import Page
from memtend.cli.views.markdown import proposal_markdown
from memtend.cli.views.terminal import proposal_page
from memtend.core.errors import MemtendError
from memtend.corpus.locate import checked_out_root
from memtend.trim.proposal import Proposal, load_proposal
from memtend.trim.propose import DEFAULT_TARGET, propose
from memtend.trim.shown import note_shown

_MARKDOWN = switch("--markdown", "print Markdown on a terminal too, as it is anywhere else")


def percent(text: str) -> float:
    return float(text.removesuffix("%"))


@command(
    switch("--force", "propose even if there is a reason to skip"),
    Argument(
        "--target",
        "how full each file should end up (default: %(default)s)",
        type=percent,
        metavar="PERCENT",
        default=DEFAULT_TARGET,
    ),
    Argument(
        "--model",
        "have a model write it: hermes, openai:NAME, proxy:NAME, bedrock:ID, command:CMD, "
        "replay:DIR or fake",
    ),
    Argument("--record", "keep each prompt and reply in this folder", type=Path, metavar="DIR"),
    _MARKDOWN,
)
def trim(
    call: Call, force: bool, target: float, model: str | None, record: Path | None, markdown: bool
) -> Result:
    if record and model is None:
        raise MemtendError("ERR_INVALID_FLAG", "--record needs a model.", "Add --model.")
    host = call.host()
    proposal = propose(
        host,
        call.now,
        force=force,
        target=target,
        model=model,
        corpus=checked_out_root(call.repo),
        progress=partial(_show_progress, call),
        record=record,
    )
    note_shown(host, proposal)
    return _result(proposal, markdown)


@command(Argument("--proposal", "default: the latest", metavar="ID"), _MARKDOWN)
def show(call: Call, proposal: str | None, markdown: bool) -> Result:
    host = call.host()
    saved = load_proposal(host, proposal)
    note_shown(host, saved)
    return _result(saved, markdown)


def _show_progress(call: Call, step: str) -> None:
    if sys.stderr.isatty():
        call.tell(Page().line((step, "dim")))


def _result(proposal: Proposal, markdown: bool) -> Result:
    def page() -> Page:
        if markdown or not sys.stdout.isatty():
            return Page(wraps=False).line(proposal_markdown(proposal))
        return proposal_page(proposal)

    return Result("trim.proposal", proposal, page, proposal.warnings)
