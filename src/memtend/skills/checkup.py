"""The report of a sweep: the faults that are left to the owner."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from heapq import nsmallest
from itertools import pairwise
from zlib import crc32

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.library import Entry, Job
from memtend.hosts.skills.files import SkillFiles
from memtend.hosts.skills.folders import ASSET_FOLDERS
from memtend.hosts.skills.recipe import split_skill
from memtend.judge.candidates import TermIndex
from memtend.judge.skills.links import links_in
from memtend.skills.incidents import failing
from memtend.skills.library import Library, Problem
from memtend.text.search.index import words_of

_SKETCH = 16
_RIVALS = 8
_ALIKE = 0.5


class Failing(Record, frozen=True):
    name: str
    errors: int
    error: str | None


class Twins(Record, frozen=True):
    names: tuple[str, str]
    similarity: float


class BrokenLink(Record, frozen=True):
    name: str
    link: str


class OrphanedJob(Record, frozen=True):
    job: str
    skill: str
    archived: bool


class Checkup(Record, frozen=True):
    failing: tuple[Failing, ...]
    duplicates: tuple[Twins, ...]
    broken_links: tuple[BrokenLink, ...]
    orphaned_jobs: tuple[OrphanedJob, ...]
    problems: tuple[Problem, ...]


def check_up(library: Library, jobs: Sequence[Job]) -> Checkup:
    live = [entry for entry in library.entries if not entry.is_archived]
    files, links = SkillFiles(live, library.host.project), list[BrokenLink]()
    phrases = {}
    for entry in live:
        try:
            text = entry.read()
        except MemtendError:
            continue  # it is among the problems
        dead = files.dead(entry.folder, links_in(text, ASSET_FOLDERS))
        links += (BrokenLink(entry.name, str(link)) for link in dead)
        words = words_of(f"{entry.description}\n{split_skill(text).body}")
        phrases[entry.name] = array("I", {crc32(f"{a} {b}".encode()) for a, b in pairwise(words)})
    return Checkup(
        tuple(_failing(library, live)),
        tuple(_twins(phrases)),
        tuple(links),
        tuple(_orphaned(library, jobs)),
        tuple(library.problems()),
    )


def _failing(library: Library, live: Sequence[Entry]) -> Iterator[Failing]:
    for entry in live:
        if found := failing(library, entry):
            yield Failing(entry.name, found.errors, found.error)


def _twins(phrases: Mapping[str, Sequence[int]]) -> Iterator[Twins]:
    """Find near copies. To stay linear, it compares only those that share a low hash."""
    names, index = list(phrases), TermIndex[int](budget=_SKETCH * _RIVALS * 4)
    for name, hashes in phrases.items():
        at, ours, scores = index.add(nsmallest(_SKETCH, hashes)), set(hashes), []
        for other in (names[number] for number in index.neighbours(at, _RIVALS)):
            common = len(ours.intersection(phrases[other]))
            scores.append((common / (len(ours) + len(phrases[other]) - common), other))
        if scores and (best := max(scores))[0] >= _ALIKE:
            yield Twins((best[1], name), round(best[0], 2))


def _orphaned(library: Library, jobs: Sequence[Job]) -> Iterator[OrphanedJob]:
    for job in jobs:
        for name in job.skills:
            entry, may_be_a_plugins = library.named_by_job(name), ":" in name
            if entry.is_archived if entry else not may_be_a_plugins:
                yield OrphanedJob(job.name, name.lstrip("/"), archived=entry is not None)
