"""Ranked search over a version's active records."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from memtend.core.records import Record
from memtend.corpus.store import Corpus
from memtend.search.index import Index, Searcher
from memtend.search.terms import telling_words

if TYPE_CHECKING:
    from memtend.corpus.version import Version


class Hit(Record, frozen=True):
    path: str
    title: str
    score: float


Search = Callable[[str, int], list[Hit]]


def search_of(corpus: Corpus, version: "Version") -> Search:
    """As in memhtml, a record is its title, claim and body, and the newer of two equals leads."""
    active = {memory.path: memory for memory in version.active()}

    def note(path: str) -> str:
        memory = active[path]
        return f"{memory.event_at or memory.updated_at} {memory.title}"

    def texts(path: str) -> list[str]:
        memory = active[path]
        return [f"{memory.title}\n{memory.statement}\n{memory.body_text}"]

    stamps = {path: memory.content_hash[-16:] + note(path) for path, memory in active.items()}
    if not corpus.is_read_only:
        try:
            corpus.prepare(corpus.state)
        except OSError:
            corpus.is_read_only = True
    # tantivy works on another core, while the caller gets on with whatever needs no search.
    from concurrent.futures import ThreadPoolExecutor

    pool, is_kept = ThreadPoolExecutor(1), not corpus.is_read_only
    built = pool.submit(_index(corpus).showing, stamps, texts, version.sha, note, is_kept=is_kept)
    pool.shutdown(wait=False)
    return lambda query, limit: _search(built.result(), query, limit)


def search_commit(corpus: Corpus, sha: str, query: str, limit: int) -> list[Hit]:
    """No record is loaded if the index already shows this commit."""
    if corpus.state.exists() and (searcher := _index(corpus).labelled(sha)):
        return _search(searcher, query, limit)
    from memtend.corpus.loading import load_and_remember

    return search_of(corpus, load_and_remember(corpus, sha))(query, limit)


def _index(corpus: Corpus) -> Index:
    return Index(corpus.state / "search", {"text": 1})


def _search(searcher: Searcher, query: str, limit: int) -> list[Hit]:
    hits = searcher.search(telling_words(query), limit)
    found = (Hit(hit.key, hit.note.partition(" ")[2], hit.score) for hit in hits)
    return sorted(found, key=lambda hit: (-hit.score, hit.title != query))
