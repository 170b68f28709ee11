"""Search a version's active records, and keep their index up to date."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from memtend.core.records import Record
from memtend.corpus.store import Corpus
from memtend.text.search.index import Document, Index, Searcher, query_terms
from memtend.text.search.terms import telling_words

if TYPE_CHECKING:
    from memtend.corpus.loading import Loaded
    from memtend.corpus.memory import Memory
    from memtend.corpus.version import Version


class Hit(Record, frozen=True):
    path: str
    title: str
    score: float


Search = Callable[[str, int], list[Hit]]


def search_of(corpus: Corpus, version: "Version") -> Search:
    searcher = start_indexing(corpus, version)
    return lambda query, limit: list(hits(searcher(), query, limit))


def search_commit(corpus: Corpus, sha: str, query: str, limit: int) -> list[Hit]:
    """Search a commit. No record is loaded if the index already shows it."""
    if searcher := searcher_at(corpus, sha):
        return list(hits(searcher, query, limit))
    from memtend.corpus.loading import remember

    loaded = load_for_search(corpus, sha)
    search = search_of(corpus, loaded.version)
    remember(corpus, loaded)
    return search(query, limit)


def searcher_at(corpus: Corpus, sha: str) -> Searcher | None:
    """Open the index if it already shows this commit."""
    return _index(corpus).labelled(sha) if corpus.state.exists() else None


def load_for_search(corpus: Corpus, sha: str) -> "Loaded":
    """Load a commit. If there is no index yet, another core makes it as the records are parsed."""
    from queue import SimpleQueue

    from memtend.corpus.loading import load

    if _index(corpus).exists or not _may_write(corpus):
        return load(corpus, sha)
    parsed: SimpleQueue[list[Memory]] = SimpleQueue()
    active = (memory for some in iter(parsed.get, []) for memory in some if not memory.archived)
    documents = (Document(m.path, _stamp(m), _texts(m), _note(m)) for m in active)
    corpus.indexer.submit(_index(corpus).begin, documents)
    try:
        return load(corpus, sha, parsed.put)
    finally:
        parsed.put([])


def start_indexing(corpus: Corpus, version: "Version") -> Callable[[], Searcher]:
    """Bring the index to this version on another core. Gives a function that waits for it."""
    index, sha, active, is_kept = _index(corpus), version.sha, version.active(), _may_write(corpus)

    def update() -> Searcher:
        if is_kept and sha and (current := index.labelled(sha)):
            return current
        records = {memory.path: memory for memory in active}
        return index.showing(
            {memory.path: _stamp(memory) for memory in active},
            lambda path: _texts(records[path]),
            sha,
            lambda path: _note(records[path]),
            is_kept=is_kept,
        )

    return corpus.indexer.submit(update).result


def hits(searcher: Searcher, query: str, limit: int) -> Iterator[Hit]:
    """Give the best records, reading each only when asked. Of equals, the very title leads."""
    for tier in searcher.tiers(query_terms(telling_words(query)), limit):
        found = [Hit(hit.key, hit.note.partition(" ")[2], hit.score) for hit in tier]
        yield from sorted(found, key=lambda hit: hit.title != query)


def _texts(memory: "Memory") -> list[str]:
    """Give what is searched: as in memhtml, the title, the claim and the body."""
    return [f"{memory.title}\n{memory.statement}\n{memory.body_text}"]


def _note(memory: "Memory") -> str:
    """Give the date, by which the newer of two equals leads, and the title."""
    return f"{memory.event_at or memory.updated_at} {memory.title}"


def _stamp(memory: "Memory") -> str:
    return memory.content_hash[-16:] + _note(memory)


def _may_write(corpus: Corpus) -> bool:
    if not corpus.is_read_only:
        try:
            corpus.prepare(corpus.state)
        except OSError:
            corpus.is_read_only = True
    return not corpus.is_read_only


def _index(corpus: Corpus) -> Index:
    return Index(corpus.state / "search", {"text": 1})
