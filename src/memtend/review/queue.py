"""The one queue: all that waits for the owner, of every kind."""

from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Literal

from memtend.core.records import Record
from memtend.corpus.messages import summary_in
from memtend.corpus.store import Corpus
from memtend.curate.branches import waiting_branches
from memtend.gate.cautions import Caution
from memtend.gate.drift import Drift, watch
from memtend.gate.queue import Queue, list_queue
from memtend.hosts.hermes.pending import SUBSYSTEMS, Subsystem
from memtend.hosts.host import Host
from memtend.trim.progress import open_proposal

UNREADABLE = "unreadable"


class Item(Record, frozen=True):
    id: str
    kind: Literal["memory", "skills", "trim", "drift", "curate"]
    summary: str
    target: str
    since: datetime | None = None
    origin: str | None = None
    warnings: tuple[Caution, ...] = ()
    repeats: tuple[str, ...] = ()
    """Other waiting writes that are the same as this one."""


class Inbox(Record, frozen=True):
    items: tuple[Item, ...]


ReadQueue = Callable[[Host, Subsystem], Queue]
ReadDrift = Callable[[Host], list[Drift]]


def unseen_drift(host: Host) -> list[Drift]:
    return watch(host, is_shown=False)


def inbox(
    host: Host | None,
    corpus: Corpus | None = None,
    read_queue: ReadQueue = list_queue,
    read_drift: ReadDrift = unseen_drift,
) -> Inbox:
    """A server passes readers that remember their answers."""
    branches = waiting_branches(corpus) if corpus else []
    passes = (Item(b.ref, "curate", summary_in(b.subject), "Corpus", b.at) for b in branches)
    return Inbox((*(_of_profile(host, read_queue, read_drift) if host else ()), *passes))


def _of_profile(host: Host, read_queue: ReadQueue, read_drift: ReadDrift) -> list[Item]:
    """Outside changes first, as the rest build on them, then a trim, which makes room."""
    items = [Item(d.id, "drift", d.summary, "Outside changes", d.since) for d in read_drift(host)]
    proposal, entries = open_proposal(host)
    if proposal:
        summary = f"{len(entries)} to answer: {', '.join(item.name for item in entries[:12])}"
        if len(entries) > 12:
            summary += " and more"
        if doubtful := sum(item.is_doubtful for item in entries):
            summary += f"; {doubtful} in doubt"
        items.append(Item(str(proposal.id), "trim", summary, "Trim proposal", proposal.created_at))
    for subsystem in SUBSYSTEMS:
        items += grouped(subsystem, read_queue(host, subsystem))
    return items


def grouped(subsystem: Subsystem, queue: Queue) -> list[Item]:
    """By target, oldest first, and each repeat under its original."""
    repeats: defaultdict[str | None, list[str]] = defaultdict(list)
    for write in queue.pending:
        repeats[write.repeat_of].append(write.id)
    items = [
        Item(
            w.id,
            subsystem,
            w.change,
            w.target,
            datetime.fromtimestamp(w.created_at, UTC),
            w.origin,
            w.warnings,
            tuple(repeats[w.id]),
        )
        for w in sorted(queue.pending, key=lambda write: write.target)
        if not w.repeat_of
    ]
    return items + [
        Item(
            b.id,
            subsystem,
            f"{b.path} {b.reason}",
            "Unreadable",
            warnings=(Caution(UNREADABLE, "Mend the file, reject it, or delete it."),),
        )
        for b in queue.unreadable
    ]
