"""The documents as they are now, each entry with what an audit would flag. It saves nothing."""

from datetime import datetime

from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.judge.choice import open_judge
from memtend.trim.audit import Flag, flags_of
from memtend.trim.choices import read_choices
from memtend.trim.diagnosis import diagnose
from memtend.trim.snapshot import take_snapshot


class FlaggedEntry(Record, frozen=True):
    index: int
    text: str
    chars: int
    pinned: bool
    flags: tuple[Flag, ...]


class StoreReport(Record, frozen=True):
    store: str
    chars: int
    ceiling: int
    entries: tuple[FlaggedEntry, ...]


class MemoryReport(Record, frozen=True):
    stores: tuple[StoreReport, ...]
    warnings: tuple[str, ...]


def report_memory(host: Host, now: datetime) -> MemoryReport:
    snapshot = take_snapshot(host, now)
    judge = open_judge()
    cases, pinned = diagnose(snapshot, judge=judge), read_choices(host).pinned(snapshot.entries)

    def report(store: str) -> StoreReport:
        entries = tuple(
            FlaggedEntry(e.index, e.shown, len(e.text), e in pinned, tuple(flags_of({e: cases[e]})))
            for e in snapshot.entries
            if e.store == store
        )
        return StoreReport(store, snapshot.files[store].chars, snapshot.ceilings[store], entries)

    warnings = (*snapshot.warnings, *filter(None, [judge.warning]))
    return MemoryReport(tuple(map(report, host.documents)), warnings)
