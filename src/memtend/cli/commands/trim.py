import sys
from collections.abc import Sequence
from typing import Annotated

from cyclopts import App, Parameter, Token

from memtend.cli.call import Call, Result
from memtend.cli.page import Page
from memtend.cli.views.markdown import proposal_markdown
from memtend.cli.views.terminal import proposal_page
from memtend.trim.proposal import Proposal, load_proposal
from memtend.trim.propose import DEFAULT_TARGET, propose

app = App(name="trim")
app.command("memtend.cli.commands.apply:apply", help="Answer a proposal in its menu's words.")


def _percent(_: object, tokens: Sequence[Token]) -> float:
    return float(tokens[0].value.removesuffix("%"))


@app.default
def trim(
    *,
    force: bool = False,
    target: Annotated[float, Parameter(converter=_percent)] = DEFAULT_TARGET,
    model: str | None = None,
    markdown: bool = False,
    call: Call,
) -> Result:
    """Propose a verdict for every entry. Changes neither file.

    Parameters
    ----------
    force
        Propose even if there is a reason to skip.
    target
        The percentage of its ceiling that each file should come down to.
    model
        Ask a model about unclear entries: openai:NAME, proxy:NAME, bedrock:ID or fake.
    markdown
        Print Markdown on a terminal too. It is the default anywhere else.
    """
    return _result(
        propose(call.profile(), call.now, force=force, target=target, model=model), markdown
    )


@app.command
def show(*, proposal: str | None = None, markdown: bool = False, call: Call) -> Result:
    """Print a saved proposal again.

    Parameters
    ----------
    proposal
        Its id. Default: the latest.
    markdown
        Print Markdown on a terminal too.
    """
    return _result(load_proposal(call.profile(), proposal), markdown)


def _result(proposal: Proposal, markdown: bool) -> Result:
    def page() -> Page:
        if markdown or not sys.stdout.isatty():
            return Page(wraps=False).line(proposal_markdown(proposal))
        return proposal_page(proposal)

    return Result("trim.proposal", proposal, page, proposal.warnings)
