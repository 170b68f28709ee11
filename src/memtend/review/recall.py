"""Search all text that ever left memory, and the corpus."""

from collections.abc import Iterator
from datetime import datetime

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.corpus.store import Corpus
from memtend.gate.drift import vanished_entries
from memtend.judge.secrets import redact
from memtend.profile.baseline import Sighting
from memtend.profile.copies import stored_copy
from memtend.profile.env_file import secrets_of
from memtend.profile.home import Profile
from memtend.profile.ledger import read_events
from memtend.review.recall_skills import lost_passages
from memtend.search.rank import rank


class Hit(Record, frozen=True):
    text: str
    source: str
    removed_at: datetime | None
    """None for a record of the corpus."""
    event: str | None


class Recall(Record, frozen=True):
    hits: tuple[Hit, ...]


def recall(
    profile: Profile | None, query: str, limit: int = 10, corpus: Corpus | None = None
) -> Recall:
    if not query.strip() or not is_storable(query) or limit < 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "recall needs words to look for, and a limit above zero.",
            'Try: memtend recall "staging port"',
        )
    # Redacted before the search, so that a query cannot probe for a secret.
    known = secrets_of(profile)
    departed, origins = _departed(profile, known) if profile else ({}, {})
    hits = [*departed.values(), *(_records(corpus, query, limit, known) if corpus else ())]
    hits += _of_skills(profile, known) if profile else ()
    ranked = [hits[at] for at in rank(query, [hit.text for hit in hits], len(hits))]
    # A pointer is short, so it outranks the entry that it stood for, which takes its place.
    entries = {departed[p]: departed[o] for p, o in origins.items() if {p, o} <= departed.keys()}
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


def _departed(profile: Profile, known: frozenset[str]) -> tuple[dict[str, Hit], dict[str, str]]:
    """The texts by their hash, and for the hash of each pointer that of the entry which moved."""
    origins: dict[str, str] = {}
    places: dict[str, tuple[str, datetime, str | None]] = {}
    for event in reversed(read_events(profile)):
        for entry in event.entries:
            source = f"{event.target} §{entry.index} ({entry.verdict or event.action})"
            if entry.before:
                places.setdefault(entry.before, (source, event.at, event.id))
            is_pointer = entry.verdict == "MOVE" and not entry.group and not event.undoes
            if is_pointer and entry.before and entry.after:
                origins.setdefault(entry.after, entry.before)
    for key, sighting in _vanished(profile).items():
        source = f"{sighting.store} §{sighting.index} (removed outside memtend)"
        places.setdefault(key, (source, sighting.at, None))
    hits = {
        key: Hit(redact(data.decode(errors="replace"), known), *place)
        for key, place in places.items()
        if (data := stored_copy(profile, key)) is not None
    }
    return hits, origins


def _of_skills(profile: Profile, known: frozenset[str]) -> Iterator[Hit]:
    for text, path, event in lost_passages(profile, read_events(profile)):
        yield Hit(redact(text, known), f"{path} ({event.action})", event.at, event.id)


def _vanished(profile: Profile) -> dict[str, Sighting]:
    try:
        return vanished_entries(profile)
    except MemtendError:
        return {}  # a damaged baseline, which status reports, must not hide the rest
