"""The kinds of change that wait for the owner, and a count that is cheap enough for every audit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from memtend.core.errors import MemtendError, explained
from memtend.core.records import Record
from memtend.corpus.locate import corpus_if_any
from memtend.corpus.store import Corpus
from memtend.gate.drift import Drift
from memtend.hosts.host import Host
from memtend.hosts.staged import SUBSYSTEMS
from memtend.review.kinds import Branches, Kind, OutsideChanges, TrimProposal
from memtend.skills.tidy.paths import waiting_ids
from memtend.store import ledger, pending
from memtend.store.journal import journal_path


class Backlog(Record, frozen=True):
    size: int
    oldest_at: datetime | None
    oldest_age_seconds: int | None
    memory: int
    skills: int
    unreadable: int
    proposal: str | None
    drift: int
    branches: int
    tidy: int = 0
    contradictions: int = 0


class Overview(Record, frozen=True):
    queue: Backlog
    drift: tuple[Drift, ...]
    warnings: tuple[str, ...]


def kinds_in(host: Host | None, corpus: Corpus | None) -> list[Kind]:
    """List the kinds in the order in which they are decided. A new kind is added here.

    Outside changes come first, as the rest build on them, and then a trim, which makes room.
    """
    kinds: list[Kind] = []
    if host:
        kinds += [OutsideChanges(host), TrimProposal(host)]
        for subsystem in SUBSYSTEMS:
            if pending.record_ids(host, subsystem):  # the gate is slow to import
                from memtend.review.writes import StagedWrites

                kinds.append(StagedWrites(host, subsystem, corpus))
        if waiting_ids(host):
            from memtend.review.tidyings import Tidyings

            kinds.append(Tidyings(host))
    if corpus:
        from memtend.review.contradictions import Contradictions

        kinds += [Branches(corpus, host), Contradictions(corpus, host)]
    return kinds


def overview(host: Host, now: datetime, repo: Path | None) -> Overview:
    """Count what waits. It marks no drift as seen: nobody may be reading."""
    warnings: list[str] = []
    corpus, drift = None, list[Drift]()
    waiting: defaultdict[str, Mapping[str, datetime | None]] = defaultdict(dict)
    with _or_warning(Branches.uncounted, warnings):
        corpus = corpus_if_any(repo)
    for kind in kinds_in(host, corpus):
        with _or_warning(kind.uncounted, warnings):
            waiting[kind.name] = kind.since()
            if isinstance(kind, OutsideChanges):
                drift = kind.found
    warnings += filter(None, [ledger_problem(host)])
    times = [since for ids in waiting.values() for since in ids.values()]
    oldest = min(filter(None, times), default=None)
    backlog = Backlog(
        size=len(times),
        oldest_at=oldest,
        oldest_age_seconds=max(0, int((now - oldest).total_seconds())) if oldest else None,
        memory=sum(map(bool, waiting["memory"].values())),
        skills=sum(map(bool, waiting["skills"].values())),
        unreadable=times.count(None),
        proposal=next(iter(waiting["trim"]), None),
        drift=len(drift),
        branches=len(waiting["curate"]),
        tidy=sum(map(bool, waiting["tidy"].values())),
        contradictions=len(waiting["contradiction"]),
    )
    return Overview(backlog, tuple(drift), tuple(warnings))


@contextmanager
def _or_warning(warning: str | None, warnings: list[str]) -> Iterator[None]:
    try:
        yield
    except (OSError, MemtendError) as error:
        if warning is None:
            raise
        warnings.append(f"{warning} {explained(error).message}")


def ledger_problem(host: Host) -> str | None:
    """Say if writes are blocked or the ledger was cut, and the way out. It reads only the end."""
    try:
        head = ledger.head_to_extend(host)
    except MemtendError as error:
        return " ".join([error.message, *error.suggestions])
    last = next(ledger.newest_first(host), None)
    if head.hash == (last and last.hash):
        return None
    if journal_path(host).exists() or head != ledger.stored_head(host):
        return None  # another process is writing
    return f"The ledger does not end with its last recorded event. {ledger.REPAIR_ADVICE}"
