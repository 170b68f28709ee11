"""How much waits for the owner, and for how long. Cheap enough for every audit."""

from datetime import UTC, datetime
from pathlib import Path

from memtend.core.errors import MemtendError, explained
from memtend.core.records import Record
from memtend.corpus.locate import corpus_if_any
from memtend.gate.drift import Drift, watch
from memtend.hosts.hermes import pending
from memtend.hosts.host import Host
from memtend.store import ledger
from memtend.store.journal import journal_path
from memtend.trim.progress import open_proposal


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


class Overview(Record, frozen=True):
    queue: Backlog
    drift: tuple[Drift, ...]
    warnings: tuple[str, ...]


def overview(host: Host, now: datetime, repo: Path | None) -> Overview:
    """It marks no drift as seen: nobody may be reading, and its diffs may be cut short."""
    warnings: list[str] = []
    try:
        drift = watch(host, is_shown=False)
    except (OSError, MemtendError) as error:
        drift = []
        warnings.append(f"Outside changes could not be checked. {explained(error).message}")
    warnings += filter(None, [ledger_problem(host)])
    times = [change.since for change in drift]
    counts, unreadable = {}, 0
    for subsystem in pending.SUBSYSTEMS:
        records, broken = pending.read_queue(host, subsystem)
        counts[subsystem], unreadable = len(records), unreadable + len(broken)
        times += [datetime.fromtimestamp(record.created_at, UTC) for record in records]
        if records:
            from memtend.gate.queue import notice_new

            notice_new(host, subsystem, records)
    proposal, _ = open_proposal(host)
    times += [proposal.created_at] if proposal else []
    try:
        branches = _times_of_branches(repo)
    except (OSError, MemtendError) as error:
        branches = []
        warnings.append(f"The corpus's branches could not be counted. {explained(error).message}")
    times += branches
    oldest = min(times, default=None)
    backlog = Backlog(
        size=len(times) + unreadable,
        oldest_at=oldest,
        oldest_age_seconds=max(0, int((now - oldest).total_seconds())) if oldest else None,
        memory=counts["memory"],
        skills=counts["skills"],
        unreadable=unreadable,
        proposal=proposal.id if proposal else None,
        drift=len(drift),
        branches=len(branches),
    )
    return Overview(backlog, tuple(drift), tuple(warnings))


def _times_of_branches(repo: Path | None) -> list[datetime]:
    if (corpus := corpus_if_any(repo)) is None:
        return []
    from memtend.curate.branches import waiting_branches

    return [branch.at for branch in waiting_branches(corpus)]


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
