"""Search a corpus, and give the hits with their text."""

from collections.abc import Collection

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.corpus.messages import cut
from memtend.corpus.store import Corpus
from memtend.text.secrets.find import redact

_TEXT_CHARS = 2000


class Found(Record, frozen=True):
    path: str
    title: str
    text: str
    """Its prose, without any markup."""
    memory_type: str
    updated_at: str


def find_records(corpus: Corpus, query: str, limit: int, secrets: Collection[str]) -> list[Found]:
    from memtend.corpus.inspection import read_memories
    from memtend.corpus.search import search_commit

    if not query.strip() or not is_storable(query):
        raise MemtendError("ERR_INVALID_FLAG", "A search needs words.", "Give some.")
    sha = corpus.head()
    paths = [hit.path for hit in search_commit(corpus, sha, query, limit)]
    return [
        Found(
            m.path,
            m.title,
            cut(redact(m.prose(), secrets), _TEXT_CHARS),
            m.memory_type,
            m.updated_at,
        )
        for m in read_memories(corpus, sha, paths)
    ]
