from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from memtend.core.records import Record
from memtend.corpus.locate import checked_out_root
from memtend.hosts.hermes.agent_model import model_for
from memtend.hosts.hermes.config import read_config_or_defaults
from memtend.models.spec import model_name
from memtend.review import stamps
from memtend.review.memory_report import MemoryReport, report_memory
from memtend.review.model_trim import is_trimming, trim_with
from memtend.review.recall import Recall, recall
from memtend.review.sizes import SizeAt, sizes_over_time
from memtend.review.trim_answer import Choice, Projected, answer_of, project
from memtend.trim.apply import Outcome, apply_answer
from memtend.trim.progress import open_proposal
from memtend.trim.proposal import Proposal, load_proposal
from memtend.trim.propose import DEFAULT_TARGET
from memtend.web.context import Context
from memtend.web.route import Given, Limit, Words, route

_AGENTS_MODEL = "hermes"


class Sizes(Record, frozen=True):
    sizes: dict[str, list[SizeAt]]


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
    choices: list[Choice]


class TrimAnswer(Choices, frozen=True):
    reject_the_rest: bool = False
    over_ceiling: str | None = None


@route("GET", "memory", "memory.report")
def show_memory(context: Context, given: Given) -> MemoryReport:
    """Give both files against their ceilings, with each entry's audit flags."""
    stamp = context.content_stamp, stamps.of_notes(context.host), context.hour
    return context.remembered("report", stamp, lambda: report_memory(context.host, context.now))


@route("GET", "memory/sizes", "memory.sizes")
def sizes(context: Context, given: Given) -> Sizes:
    """Give each file's size over time."""
    stamp = stamps.of_decisions(context.host), stamps.of_audits(context.host)
    return Sizes(context.remembered("sizes", stamp, lambda: sizes_over_time(context.host)))


@route("GET", "recall", "recall.hits")
def recall_text(context: Context, given: Search) -> Recall:
    """Search all text that has left memory, and the corpus."""
    return recall(context.stores.host, given.query, given.limit, context.stores.corpus)


@route("GET", "trim", "trim.open")
def show_proposal(context: Context, given: Given) -> OpenProposal:
    """Give the latest proposal, if any of it still waits."""
    proposal, items = open_proposal(context.host)
    return OpenProposal(
        proposal,
        [item.name for item in items],
        [item.name for item in items if item.is_suggested],
        model_name(_trim_model(context)),
        is_trimming(context.host),
    )


@route("POST", "trim/propose", "trim.proposal")
def propose_trim(context: Context, given: TrimRequest) -> Proposal:
    """Make a new proposal by the rules, or in some minutes by a model. Changes neither file."""
    corpus = checked_out_root(context.site.repo)
    model = _trim_model(context) if given.with_model else None
    trimmed = trim_with(
        model, context.host, context.now, corpus, force=given.force, target=given.target
    )
    return replace(trimmed.proposal, warnings=(*trimmed.warnings, *trimmed.proposal.warnings))


def _trim_model(context: Context) -> str:
    return model_for(read_config_or_defaults(context.host), "trim") or _AGENTS_MODEL


@route("POST", "trim/preview", "trim.projected")
def preview_trim(context: Context, given: Choices) -> Projected:
    """Give the sizes that these choices would lead to, and what rewrites lose. Changes nothing."""
    proposal = load_proposal(context.host, given.proposal)
    answer = answer_of(proposal, given.choices, rejects_the_rest=False)
    return project(context.host, proposal, answer)


@route("POST", "trim/apply", "trim.applied")
def apply_trim(context: Context, given: TrimAnswer) -> Outcome:
    """Verify and apply these choices."""
    proposal = load_proposal(context.host, given.proposal)
    answer = answer_of(proposal, given.choices, rejects_the_rest=given.reject_the_rest)
    return apply_answer(context.host, proposal, answer, given.over_ceiling)
