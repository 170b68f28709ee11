"""Search all text that ever left memory, and the corpus."""

from collections.abc import Iterator
from datetime import datetime

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.corpus.store import Corpus
from memtend.gate.drift import vanished_entries
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.review.departed import Departed, departed_like
from memtend.search.rank import rank
from memtend.store.baseline_record import Sighting
from memtend.store.copies import stored_copy
from memtend.text.secrets.find import redact

_SHORTLIST = 300


class Hit(Record, frozen=True):
    text: str
    source: str
    removed_at: datetime | None
    """None for a record of the corpus."""
    event: str | None


class Recall(Record, frozen=True):
    hits: tuple[Hit, ...]


def recall(host: Host | None, query: str, limit: int = 10, corpus: Corpus | None = None) -> Recall:
    if not query.strip() or not is_storable(query) or limit < 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "recall needs words to look for, and a limit above zero.",
            'Try: memtend recall "staging port"',
        )
    # Redacted before the search, so that a query cannot probe for a secret.
    known = secrets_of(host)
    found = _departed(host, query, limit) if host else []
    departed = {d.key: Hit(redact(d.text, known), d.source, d.at, d.event) for d in found}
    hits = [*departed.values(), *(_records(corpus, query, limit, known) if corpus else ())]
    ranked = [hits[at] for at in rank(query, [hit.text for hit in hits], len(hits))]
    # A pointer is short, so it outranks the entry that it stood for, which takes its place.
    entries = {departed[d.pointer]: departed[d.key] for d in found if d.pointer in departed}
    matching = set(ranked)
    best = (entries[hit] if entries.get(hit) in matching else hit for hit in ranked)
    return Recall(tuple(dict.fromkeys(best))[:limit])


def _records(corpus: Corpus, query: str, limit: int, known: frozenset[str]) -> Iterator[Hit]:
    from memtend.corpus.inspection import read_memories
    from memtend.corpus.search import search_commit

    if sha := corpus.head_if_any():
        paths = [hit.path for hit in search_commit(corpus, sha, query, limit)]
        for memory in read_memories(corpus, sha, paths):
            text = memory.prose()
            titled = (
                text if text.startswith(memory.title.rstrip("…")) else f"{memory.title}\n{text}"
            )
            yield Hit(redact(titled, known), f"corpus {memory.path}", None, None)


def _departed(host: Host, query: str, limit: int) -> list[Departed]:
    """Give the recorded texts that are worth ranking, and all that vanished with no record."""
    found = {d.key: d for d in departed_like(host, query, limit + _SHORTLIST)}
    for key, seen in _vanished(host).items():
        if key not in found and (data := stored_copy(host, key)) is not None:
            source = f"{seen.store} §{seen.index} (removed outside memtend)"
            found[key] = Departed(key, data.decode(errors="replace"), source, seen.at, None)
    return list(found.values())


def _vanished(host: Host) -> dict[str, Sighting]:
    try:
        return vanished_entries(host)
    except MemtendError:
        return {}  # a damaged baseline, which status reports, must not hide the rest
