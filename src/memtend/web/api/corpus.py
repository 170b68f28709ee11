from msgspec.structs import replace

from memtend.core.records import Record
from memtend.corpus.messages import summary_in
from memtend.curate import branches
from memtend.hosts.secrets import secrets_of
from memtend.review import stamps
from memtend.review.corpus_search import Found, find_records
from memtend.web.api.memory import Search
from memtend.web.context import Context
from memtend.web.route import Digest, Given, Words, route


class Branches(Record, frozen=True):
    root: str
    branches: list[branches.Branch]


class OneBranch(Given, frozen=True):
    ref: Words


class BranchAsShown(OneBranch, frozen=True):
    tip: Digest


class Landed(Record, frozen=True):
    to: str
    event: str | None
    """None if the corpus already held the branch."""
    warnings: tuple[str, ...]


class Records(Record, frozen=True):
    hits: list[Found]


@route("GET", "corpus", "corpus.branches")
def list_branches(context: Context, given: Given) -> Branches:
    """List the curate branches that wait."""
    return _waiting(context)


@route("GET", "corpus/search", "corpus.hits")
def search_corpus(context: Context, given: Search) -> Records:
    """Search the active records."""
    secrets = secrets_of(context.host_if_any)
    return Records(find_records(context.corpus, given.query, given.limit, secrets))


@route("GET", "branch", "curate.shown", "memtend.curate.show:Shown")
def show_branch(context: Context, given: OneBranch) -> Record:
    """Give a branch as operations in plain words, and what the gate would say."""
    from memtend.curate.show import show

    corpus = context.corpus
    ref = branches.curate_ref(corpus, given.ref)
    secrets = secrets_of(context.host_if_any)
    stamp = stamps.of_corpus(corpus), secrets
    return context.remembered(("branch", ref), stamp, lambda: show(corpus, ref, secrets=secrets))


@route("POST", "branch/merge", "curate.merged")
def merge_branch(context: Context, given: BranchAsShown) -> Landed:
    """Land a branch, if it is still at `tip` and passes the gate."""
    from memtend.curate.merge import Options, merge

    ref = branches.curate_ref(context.corpus, given.ref)
    merged = merge(context.corpus, ref, Options(expect=given.tip))
    return Landed(merged.to, merged.event, merged.warnings)


@route("POST", "branch/discard", "curate.discarded")
def discard_branch(context: Context, given: BranchAsShown) -> branches.Discarded:
    """Throw a branch away, if it is still at `tip`."""
    return branches.discard(context.corpus, given.ref, given.tip)


@route("POST", "branch/restore", "corpus.branches")
def restore_branch(context: Context, given: BranchAsShown) -> Branches:
    """Bring back a discarded branch at its `tip`."""
    branches.bring_back(context.corpus, given.ref, given.tip)
    return _waiting(context)


def _waiting(context: Context) -> Branches:
    found = branches.waiting_branches(context.corpus)
    return Branches(
        str(context.corpus.root), [replace(b, subject=summary_in(b.subject)) for b in found]
    )
