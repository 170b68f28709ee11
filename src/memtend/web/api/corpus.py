"""The routes for the corpus and its branches."""

from memtend.client import records as r
from memtend.client.live import Found, LiveClient
from memtend.core.records import Record
from memtend.web.api.memory import Search
from memtend.web.route import Digest, Given, Words, route


class Branches(Record, frozen=True):
    root: str
    branches: list[r.Branch]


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
def list_branches(client: LiveClient, given: Given) -> Branches:
    """List the curate branches that wait."""
    return Branches(str(client.corpus.open().root), client.branches())


@route("GET", "corpus/search", "corpus.hits")
def search_corpus(client: LiveClient, given: Search) -> Records:
    """Search the active records."""
    return Records(client.find_records(given.query, given.limit))


@route("GET", "branch", "curate.shown", "memtend.curate.show:Shown")
def show_branch(client: LiveClient, given: OneBranch) -> Record:
    """Give a branch as operations in plain words, and what the gate would say."""
    return client.branch(given.ref)


@route("POST", "branch/merge", "curate.merged")
def merge_branch(client: LiveClient, given: BranchAsShown) -> Landed:
    """Land a branch, if it is still at `tip` and passes the gate."""
    merged = client.corpus.merge(client.curate_ref(given.ref), expect=given.tip)
    return Landed(merged.to, merged.event, merged.warnings)


@route("POST", "branch/discard", "curate.discarded")
def discard_branch(client: LiveClient, given: BranchAsShown) -> r.Discarded:
    """Throw a branch away, if it is still at `tip`."""
    return client.corpus.discard(given.ref, given.tip)


@route("POST", "branch/restore", "corpus.branches")
def restore_branch(client: LiveClient, given: BranchAsShown) -> Branches:
    """Bring back a discarded branch at its `tip`."""
    client.restore_branch(given.ref, given.tip)
    return Branches(str(client.corpus.open().root), client.branches())
