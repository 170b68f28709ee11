"""The routes for memory, recall and the trim."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memtend.client import records as r
from memtend.client.live import LiveClient, OpenProposal
from memtend.client.trims import Proposal
from memtend.client.verdicts import DEFAULT_TARGET
from memtend.core.records import Record
from memtend.web.route import Limit, Words, route

ProposalId = Annotated[str, Meta(min_length=8, pattern=r"^\w")]


class Sizes(Record, frozen=True):
    sizes: dict[str, list[r.SizeAt]]


@route("GET", "memory", "memory.report")
def show_memory(client: LiveClient) -> r.MemoryReport:
    """Give the documents against their ceilings, with each entry's audit flags."""
    return client.memory_report()


@route("GET", "memory/sizes", "memory.sizes")
def sizes(client: LiveClient) -> Sizes:
    """Give each file's size over time."""
    return Sizes(client.sizes())


@route("GET", "recall", "recall.hits")
def recall_text(client: LiveClient, query: Words, limit: Limit = 20) -> r.Recall:
    """Search all text that has left memory, and the corpus."""
    return client.history.recall(query, limit)


@route("GET", "trim", "trim.open")
def show_proposal(client: LiveClient) -> OpenProposal:
    """Give the latest proposal, if any of it still waits."""
    return client.open_proposal()


@route("POST", "trim/propose", "trim.proposal")
def propose_trim(
    client: LiveClient,
    force: bool = False,
    target: float = DEFAULT_TARGET,
    with_model: bool = False,
) -> Proposal:
    """Make a new proposal by the rules, or in some minutes by a model. Changes no document."""
    # A request cannot name the model: that could be a command.
    trimmed = client.trim(with_model=with_model, force=force, target=target)
    return replace(trimmed.proposal, warnings=(*trimmed.warnings, *trimmed.proposal.warnings))


@route("POST", "trim/preview", "trim.projected")
def preview_trim(client: LiveClient, proposal: ProposalId, choices: list[r.Choice]) -> r.Projected:
    """Give the sizes that these choices would lead to, and what rewrites lose. Changes nothing."""
    return client.trims.preview(proposal, choices)


@route("POST", "trim/apply", "trim.applied")
def apply_trim(
    client: LiveClient,
    proposal: ProposalId,
    choices: list[r.Choice],
    reject_the_rest: bool = False,
    over_ceiling: str | None = None,
) -> r.Outcome:
    """Verify and apply these choices."""
    return client.trims.choose(proposal, choices, reject_the_rest, over_ceiling)
