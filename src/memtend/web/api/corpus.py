"""The routes for the corpus and its branches."""

from memtend.client import records as r
from memtend.client.corpus import Found, FoundPage
from memtend.client.live import LiveClient
from memtend.core.records import Record
from memtend.web.route import Digest, Limit, Offset, Words, route


class Branches(Record, frozen=True):
    root: str
    branches: list[r.Branch]


class Landed(Record, frozen=True):
    to: str
    event: str | None
    """None if the corpus already held the branch."""
    warnings: tuple[str, ...]


class Archived(Record, frozen=True):
    to: str
    events: tuple[str, ...]


@route("GET", "corpus", "corpus.branches")
def list_branches(client: LiveClient) -> Branches:
    """List the curate branches that wait."""
    return Branches(str(client.corpus.open().root), client.corpus.branches())


@route("GET", "corpus/search", "corpus.hits")
def search_corpus(
    client: LiveClient, query: Words, limit: Limit = 20, offset: Offset = 0
) -> FoundPage:
    """Search the active records, and count the hits."""
    return client.corpus.find_page(query, limit, offset)


@route("GET", "corpus/record", "corpus.record")
def show_record(client: LiveClient, path: Words) -> Found:
    """Give a record with all its text."""
    return client.corpus.whole(path)


@route("POST", "corpus/archive", "corpus.archived")
def archive_record(client: LiveClient, path: Words, digest: Digest) -> Archived:
    """Archive a record, if `digest` is still its `contentHash`."""
    done = client.corpus.archive(path, expect=digest)
    return Archived(done.to, (done.event,))


@route("GET", "branch", "curate.shown", "memtend.curate.show:Shown")
def show_branch(client: LiveClient, ref: Words) -> Record:
    """Give a branch as operations in plain words, and what the gate would say."""
    return client.branch(ref)


@route("POST", "branch/merge", "curate.merged")
def merge_branch(client: LiveClient, ref: Words, tip: Digest) -> Landed:
    """Land a branch, if it is still at `tip` and passes the gate."""
    merged = client.corpus.merge(client.corpus.curate_ref(ref), expect=tip)
    return Landed(merged.to, merged.event, merged.warnings)


@route("POST", "branch/discard", "curate.discarded")
def discard_branch(client: LiveClient, ref: Words, tip: Digest) -> r.Discarded:
    """Throw a branch away, if it is still at `tip`."""
    return client.corpus.discard(ref, tip)


@route("POST", "branch/restore", "corpus.branches")
def restore_branch(client: LiveClient, ref: Words, tip: Digest) -> Branches:
    """Bring back a discarded branch at its `tip`."""
    client.corpus.restore_branch(ref, tip)
    return Branches(str(client.corpus.open().root), client.corpus.branches())
