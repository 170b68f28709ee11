"""Whether a landing makes the corpus harder to search."""

import hashlib
from collections.abc import Iterator, Sequence
from heapq import nsmallest

from memtend.core.records import Record
from memtend.corpus.memory import Memory
from memtend.corpus.search import Search, search_of
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.search.index import words_of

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


def judge_landing(corpus: Corpus, base: Version, landed: Version, *, strict: bool = False) -> Gate:
    both = (memory.path for memory in landed.active() if memory.path in base.memories)
    probes = [landed.memories[path] for path in nsmallest(_PROBES, both, key=_draw)]
    mrr_before, inversions_before = _score(base, search_of(corpus, base), probes)
    search = search_of(corpus, landed)
    mrr, inversions = _score(landed, search, probes)
    floor = round(max(0, mrr_before - _TOLERANCE), 4)
    orphaned = sorted(_orphaned(base, landed, search))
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


def _score(version: Version, search: Search, probes: Sequence[Memory]) -> tuple[float, int]:
    reciprocal, inversions = 0.0, 0
    for probe in probes:
        found = [hit.path for hit in search(probe.title, _DEPTH)]
        if probe.path not in found:
            inversions += 1
            continue
        ahead = found[: found.index(probe.path)]
        reciprocal += 1 / (len(ahead) + 1)
        inversions += not set(ahead).isdisjoint(version.memories[probe.path].targets("supersedes"))
    return round(reciprocal / max(1, len(probes)), 4), inversions


def _orphaned(base: Version, landed: Version, search: Search) -> Iterator[str]:
    """A successor supersedes the record, or says the same. A moot question needs none."""
    gone = (old for old in base.active() if old.path not in landed.memories)
    for old in (
        m for m in gone if not landed.with_hash(m.content_hash) and not m.is_entity_question
    ):
        places = {old.path, *landed.archived_copies(old.path)}
        hits = [landed.memories[hit.path] for hit in search(old.title, _DEPTH)]
        if all(places.isdisjoint(hit.targets("supersedes")) for hit in hits) and not _restated(
            old, hits
        ):
            yield old.path


def _restated(old: Memory, hits: Sequence[Memory]) -> bool:
    if any(old.statement in hit.body_text for hit in hits):
        return True
    words = set(words_of(old.statement))
    alike = (
        hit for hit in hits if len(words.intersection(words_of(hit.statement))) * 3 > len(words)
    )
    if not (pairs := [(old.statement, hit.statement) for hit in alike]):
        return False
    from memtend.judge.choice import open_judge

    return any(comparison.relation == "same" for comparison in open_judge().compare_all(pairs))
