"""The gate: check whether a landing makes the corpus harder to search."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from heapq import nsmallest
from typing import TYPE_CHECKING, NamedTuple

from memtend.core.records import Record
from memtend.corpus.memory import Memory
from memtend.corpus.search import hits, searcher_at, start_indexing
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.text.search.index import Searcher, words_of

if TYPE_CHECKING:
    from memtend.judge.relation import Judge

_PROBES = 200
_DEPTH = 10
_TOLERANCE = 0.02


class Skipped(Record, frozen=True):
    ran: bool = False
    passed: None = None


class Gate(Record, frozen=True, kw_only=True):
    ran: bool = True
    passed: bool
    mode: str = "head"
    mrr: float
    mrr_before: float
    mrr_floor: float
    floor: float
    probes: int
    inversions: int
    inversions_before: int
    base: str
    landed: str
    orphaned: list[str]
    """Records that left, and whose title finds no active successor."""


class Searchers(NamedTuple):
    """Each waits for its index."""

    before: Callable[[], Searcher]
    after: Callable[[], Searcher]


def index_ahead(corpus: Corpus, base: str, landed: Version) -> Searchers | None:
    """Start on the gate's indexing before the base is loaded, if the index already shows that."""
    if before := searcher_at(corpus, base):
        return Searchers(lambda: before, start_indexing(corpus, landed))
    return None


def judge_landing(
    corpus: Corpus,
    base: Version,
    landed: Version,
    *,
    strict: bool = False,
    ahead: Searchers | None = None,
) -> Gate:
    before, after = ahead or (start_indexing(corpus, base), start_indexing(corpus, landed))
    both = (memory.path for memory in landed.active() if memory.path in base.memories)
    probes = [landed.memories[path] for path in nsmallest(_PROBES, both, key=_draw)]
    mrr_before, inversions_before = _score(base, before(), probes)
    mrr, inversions = _score(landed, after(), probes)
    floor = round(max(0, mrr_before - _TOLERANCE), 4)
    orphaned = sorted(_orphaned(base, landed, after()))
    return Gate(
        passed=mrr >= floor and inversions <= inversions_before and not (strict and orphaned),
        mrr=mrr,
        mrr_before=mrr_before,
        mrr_floor=floor,
        floor=floor,
        probes=len(probes),
        inversions=inversions,
        inversions_before=inversions_before,
        base=base.sha,
        landed=landed.sha,
        orphaned=orphaned,
    )


def _draw(path: str) -> tuple[bytes, str]:
    return hashlib.sha1(f"1:{path}".encode(), usedforsecurity=False).digest()[:4], path


def _score(version: Version, searcher: Searcher, probes: Sequence[Memory]) -> tuple[float, int]:
    """Search for each probe by its title. Gives the mean reciprocal rank, and the inversions."""
    reciprocal, inversions = 0.0, 0
    for probe in probes:
        superseded, is_outranked = version.memories[probe.path].targets("supersedes"), False
        for place, hit in enumerate(hits(searcher, probe.title, _DEPTH), 1):
            if hit.path == probe.path:
                reciprocal += 1 / place
                break
            is_outranked = is_outranked or hit.path in superseded
        else:
            is_outranked = True
        if is_outranked:
            inversions += 1
    return round(reciprocal / max(1, len(probes)), 4), inversions


def _orphaned(base: Version, landed: Version, searcher: Searcher) -> Iterator[str]:
    """Find the records that left with no successor: one that supersedes them, or says the same."""
    articles, judge = {memory.content_hash for memory in landed.active()}, cache(_open_judge)
    for old in base.active():
        if old.path in landed.memories or old.content_hash in articles or old.is_entity_question:
            continue
        places = {old.path, *landed.archived_copies(old.path)}
        found = [landed.memories[hit.path] for hit in hits(searcher, old.title, _DEPTH)]
        if any(places & {*m.targets("supersedes")} or old.statement in m.body_text for m in found):
            continue
        words = set(words_of(old.statement))
        shared = {m.statement: len(words & {*words_of(m.statement)}) for m in found}
        # The closest is nearly always the successor, which spares judging the others.
        closest_first = sorted(shared, key=shared.__getitem__, reverse=True)
        alike = (statement for statement in closest_first if shared[statement] * 3 > len(words))
        if all(judge().compare(old.statement, other).relation != "same" for other in alike):
            yield old.path


def _open_judge() -> "Judge":
    from memtend.judge.choice import open_judge

    return open_judge()
