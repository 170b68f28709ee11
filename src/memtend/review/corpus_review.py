"""What a reviewer needs of a corpus besides its branches: hits with their text, and a way back."""

import re
from collections.abc import Collection

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.corpus.messages import cut
from memtend.corpus.store import Corpus
from memtend.curate.branches import curate_ref
from memtend.judge.secrets import redact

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


def bring_back(corpus: Corpus, ref: str, tip: str) -> None:
    """Undo a discard. The branch waits again, though without the log of its run."""
    from memtend.corpus.landing import swap

    ref = curate_ref(corpus, ref)
    if not re.fullmatch(r"[0-9a-f]{40,64}", tip) or corpus.git.commit_of(tip) != tip:
        raise MemtendError("ERR_NOT_FOUND", "git has no such commit.", "Curate again.")
    if corpus.git.tip(ref):
        raise MemtendError("ERR_STALE", f"There is a branch {ref} already.", "Review that one.")
    swap(corpus, {ref: (None, tip)})
