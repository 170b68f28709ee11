"""The routes for memory, recall and the trim."""

from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memtend.client import records as r
from memtend.client.live import (
    DEFAULT_TARGET,
    LiveClient,
    answer_of,
    is_trimming,
    model_name,
    project,
)
from memtend.client.trims import Proposal
from memtend.core.records import Record
from memtend.web.route import Given, Limit, Words, route

_AGENTS_MODEL = "hermes"


class Sizes(Record, frozen=True):
    sizes: dict[str, list[r.SizeAt]]


class Search(Given, frozen=True):
    query: Words
    limit: Limit = 20


class OpenProposal(Record, frozen=True):
    proposal: Proposal | None
    open: list[str]
    """The entries that wait for an answer, such as "MEMORY §2"."""
    suggested: list[str]
    model: str = _AGENTS_MODEL
    """The one that `withModel` would call."""
    is_trimming: bool = False
    """A new proposal is being written."""


class TrimRequest(Given, frozen=True):
    force: bool = False
    target: float = DEFAULT_TARGET
    with_model: bool = False
    """Ask the model in the settings. A request cannot name one: that could be a command."""


class Choices(Given, frozen=True):
    proposal: Annotated[str, Meta(min_length=8, pattern=r"^\w")]
    choices: list[r.Choice]


class TrimAnswer(Choices, frozen=True):
    reject_the_rest: bool = False
    over_ceiling: str | None = None


@route("GET", "memory", "memory.report")
def show_memory(client: LiveClient, given: Given) -> r.MemoryReport:
    """Give the documents against their ceilings, with each entry's audit flags."""
    return client.memory_report()


@route("GET", "memory/sizes", "memory.sizes")
def sizes(client: LiveClient, given: Given) -> Sizes:
    """Give each file's size over time."""
    return Sizes(client.sizes())


@route("GET", "recall", "recall.hits")
def recall_text(client: LiveClient, given: Search) -> r.Recall:
    """Search all text that has left memory, and the corpus."""
    return client.history.recall(given.query, given.limit)


@route("GET", "trim", "trim.open")
def show_proposal(client: LiveClient, given: Given) -> OpenProposal:
    """Give the latest proposal, if any of it still waits."""
    proposal, items = client.trims.waiting()
    return OpenProposal(
        proposal,
        [item.name for item in items],
        [item.name for item in items if item.is_suggested],
        model_name(_trim_model(client)),
        is_trimming(client.host),
    )


@route("POST", "trim/propose", "trim.proposal")
def propose_trim(client: LiveClient, given: TrimRequest) -> Proposal:
    """Make a new proposal by the rules, or in some minutes by a model. Changes no document."""
    model = _trim_model(client) if given.with_model else None
    trimmed = client.trims.propose_unseen(model, force=given.force, target=given.target)
    return replace(trimmed.proposal, warnings=(*trimmed.warnings, *trimmed.proposal.warnings))


def _trim_model(client: LiveClient) -> str:
    return client.trims.configured_model() or _AGENTS_MODEL


@route("POST", "trim/preview", "trim.projected")
def preview_trim(client: LiveClient, given: Choices) -> r.Projected:
    """Give the sizes that these choices would lead to, and what rewrites lose. Changes nothing."""
    proposal = client.trims.show(given.proposal, is_shown=False)
    answer = answer_of(proposal, given.choices, rejects_the_rest=False)
    return project(client.host, proposal, answer)


@route("POST", "trim/apply", "trim.applied")
def apply_trim(client: LiveClient, given: TrimAnswer) -> r.Outcome:
    """Verify and apply these choices."""
    proposal = client.trims.show(given.proposal, is_shown=False)
    answer = answer_of(proposal, given.choices, rejects_the_rest=given.reject_the_rest)
    return client.trims.apply(proposal, answer, given.over_ceiling)
