"""List the contradictions among active records that wait for the owner.

A pair waits if one record links to the other, or if a clean-up found it. Nothing is judged here,
and the list is remembered by commit, as every count of the queue asks for it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import locked, read_bytes
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.corpus.store import Corpus

if TYPE_CHECKING:
    from memtend.corpus.memory import Memory
    from memtend.corpus.version import Version

APPROVE = "contradiction.approve"
REJECT = "contradiction.reject"
"""The actions of the landings that settle one. Their `ref` is its id."""
_ID_CHARS = 10


class Contradiction(Record, frozen=True):
    id: str
    """It stands for both articles and for which is the newer, wherever they are filed."""
    older: str
    newer: str
    """Their paths."""
    since: datetime
    is_linked: bool


class Waiting(Record, frozen=True):
    sha: str
    basis: str
    """The digest of what it rests on besides the commit."""
    contradictions: tuple[Contradiction, ...]


class _Found(Record, frozen=True):
    pairs: frozenset[tuple[str, str]]
    """By content hash, so that a record is followed when it moves."""


def waiting_at(corpus: Corpus, sha: str) -> Waiting:
    """List the contradictions of a commit, the oldest first."""
    basis = _basis(corpus)
    with suppress(MemtendError, OSError):
        known = load_record(corpus.contradictions, Waiting)
        if known and (known.sha, known.basis) == (sha, basis):
            return known
    from memtend.corpus.loading import load_and_remember

    return waiting_in(corpus, load_and_remember(corpus, sha))


def waiting_in(corpus: Corpus, version: Version) -> Waiting:
    """Work out the list for a version that is loaded, and remember it."""
    basis, both_true = _basis(corpus), _both_true(corpus)
    listed: dict[str, Contradiction] = {}
    for a, b, is_linked in _pairs(version, _read_found(corpus)):
        older, newer = (a, b) if _recency(a, b) < _recency(b, a) else (b, a)
        id_, since = _id(older, newer), clock.parse_time(newer.created_at)
        if both_true.isdisjoint((id_, _id(newer, older))):
            listed.setdefault(id_, Contradiction(id_, older.path, newer.path, since, is_linked))
    in_order = sorted(listed.values(), key=lambda one: (one.since, one.id))
    waiting = Waiting(version.sha, basis, tuple(in_order))
    if not corpus.is_read_only:
        with suppress(MemtendError, OSError):  # it only costs time
            corpus.prepare(corpus.state)
            save_record(corpus.contradictions, waiting)
    return waiting


def note_found(corpus: Corpus, pairs: Iterable[tuple[Memory, Memory]]) -> None:
    """Add pairs that a clean-up found. Earlier ones stay, as an undo may bring a record back."""
    hashes = {(a.content_hash, b.content_hash) for a, b in pairs}
    if not hashes or corpus.is_read_only:
        return
    corpus.prepare(corpus.state)
    with locked(corpus.found.with_suffix(".lock")):
        known = _read_found(corpus)
        if new := {(min(pair), max(pair)) for pair in hashes} - known:
            save_record(corpus.found, _Found(known | new))


def _read_found(corpus: Corpus) -> frozenset[tuple[str, str]]:
    found = load_record(corpus.found, _Found)
    return found.pairs if found else frozenset()


def _basis(corpus: Corpus) -> str:
    """Digest the findings, and the log's length: an answer is logged just after its commit."""
    logged = corpus.landings.stat().st_size if corpus.landings.exists() else 0
    return f"{digest(read_bytes(corpus.found, limits.STATE_FILE_BYTES) or b'')} {logged}"


def _both_true(corpus: Corpus) -> set[str | None]:
    from memtend.corpus.landings import in_force, read_landings

    return {landing.ref for landing in in_force(read_landings(corpus)) if landing.action == REJECT}


def _pairs(
    version: Version, found: Collection[tuple[str, str]]
) -> Iterator[tuple[Memory, Memory, bool]]:
    """Give each pair, and whether it is linked. A record that is superseded is no rival."""
    linking = sorted((m for m in version.active() if m.links), key=lambda memory: memory.path)
    superseded = {path for memory in linking for path in memory.targets("supersedes")}
    named = [(m.path, path, True) for m in linking for path in m.targets("contradicts")]
    for one, other in found:
        named += ((a, b, False) for a in version.with_hash(one) for b in version.with_hash(other))
    for one, other, is_linked in named:
        a, b = version.live(one), version.live(other)
        if a and b and a.content_hash != b.content_hash and superseded.isdisjoint((one, other)):
            yield a, b, is_linked


def _recency(memory: Memory, rival: Memory) -> tuple[str, bool, str, str]:
    """Order by when it was written. Of two from one moment, the later one was given the link."""
    has_link = rival.path in memory.targets("contradicts")
    return memory.created_at, has_link, memory.updated_at, memory.content_hash


def _id(older: Memory, newer: Memory) -> str:
    return digest(older.content_hash + newer.content_hash)[:_ID_CHARS]
