"""Mend a ledger that a merge or a truncation broke: keep what can be read, and record the break."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memtend.core import actor, clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, write_atomically
from memtend.core.records import Record, new_id, save_record
from memtend.hosts.host import Host
from memtend.hosts.state import own_files
from memtend.store import journal, ledger
from memtend.store.baseline import has_baseline, read_baseline, save_baseline
from memtend.store.ledger import Event, Head, bookmark_end
from memtend.store.writer import exclusive

# The group is this side of git's conflict.
_CONFLICT = re.compile(
    rb"^<{7} [^\n]*\n(.*?)^(?:={7}\r?$|\|{7} ).*?^>{7} [^\n]*\n", re.MULTILINE | re.DOTALL
)


class Repair(Record, frozen=True):
    problem: str | None = None
    """What was wrong with the chain. None if it held, and was left as it was."""
    event: str | None = None
    kept: int = 0
    dropped: int = 0
    """Lines that were no event, or repeated one."""
    merged: tuple[str, ...] = ()
    """Other files of ours that held a merge's conflict, and now hold this side of it."""
    originals: str | None = None
    """The folder that has each changed file as it was."""


def repair(host: Host) -> Repair:
    """Mend the ledger. It is safe to run again after a crash, and on one that is whole."""
    _unblock_journal(host)
    with exclusive(host):
        originals = host.state / "repairs" / f"{clock.now():%Y-%m-%d}-{new_id()}"
        merged = tuple(_take_this_side(host, originals))
        if (problem := ledger.first_break(host)) is None:
            return Repair(merged=merged, originals=str(originals) if merged else None)
        lines = [line.removeprefix(codecs.BOM_UTF8) for _, line in ledger.lines_of(host)]
        kept = [line for line in dict.fromkeys(lines) if any(ledger.parse([line]))]
        for path in (ledger.ledger_path(host), ledger.head_path(host)):
            if path.exists():
                write_atomically(originals / path.name, path.read_bytes())
        event = _rewrite(host, kept, problem)
    return Repair(problem, event.id, len(kept), len(lines) - len(kept), merged, str(originals))


def _rewrite(host: Host, kept: Sequence[bytes], problem: str) -> Event:
    """Write the lines as they were, so that a governor's copies of them still match."""
    record = Event(
        new_id(), clock.now(), ledger.REPAIR, "ledger", new_id(), reason=problem, by=actor.current()
    )
    [event], head = ledger.link(Head(len(kept), ledger.seal_of(kept)), [record])
    baseline = None
    with suppress(MemtendError):  # drift watch reports a damaged one
        baseline = read_baseline(host) if has_baseline(host) else None  # with every readable event
    write_atomically(ledger.ledger_path(host), b"\n".join([*kept, ledger.event_line(event)]))
    save_record(ledger.head_path(host), head)
    if baseline:
        size, bookmark = bookmark_end(host)
        save_baseline(host, replace(baseline, ledger_size=size, bookmark=bookmark))
    return event


def _unblock_journal(host: Host) -> None:
    """Give an interrupted change a head to be settled by. It stands if its events were written."""
    with own_files(host):
        if not journal.journal_path(host).exists():
            return
        try:
            ledger.stored_head(host)
        except MemtendError as error:
            if error.code != "ERR_LEDGER":
                raise
            events = ledger.read_events(host)
            head = Head(len(events), events[-1].hash) if events else Head()
            save_record(ledger.head_path(host), head)


def _take_this_side(host: Host, originals: Path) -> Iterator[str]:
    """Settle git's conflicts in our records, and name each file. None of them holds history."""
    for path in sorted([*host.state.glob("*.json"), *host.state.glob("*/*.json")]):
        data = read_bytes(path, limits.STATE_FILE_BYTES) or b""
        ours, conflicts = _CONFLICT.subn(rb"\1", data)
        if conflicts:
            with suppress(msgspec.DecodeError):  # the command that needs it then names the damage
                msgspec.json.decode(ours)
                write_atomically(originals / path.relative_to(host.state), data)
                write_atomically(path, ours)
                yield host.name_of(path)
