"""Bring the writes that Hermes applies itself into the ledger.

Hermes fires no hook when it approves a write. So we note each write beforehand, with a copy of its
target, and later record those that explain what we find. All else stays drift.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta

from memtend.core import clock, limits
from memtend.core.actor import acting
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.records import new_id
from memtend.gate.expected_writes import (
    Base,
    Expected,
    Note,
    read_expected,
    save_expected,
    stash,
    waiting_ids,
)
from memtend.gate.reconcile import Reconciler, take_base, target_of
from memtend.hosts.host import Host
from memtend.hosts.staged import SUBSYSTEMS, Staged
from memtend.hosts.state import own_files
from memtend.store import ledger, pending
from memtend.store.baseline import read_baseline, save_baseline, sight_memory
from memtend.store.draft import Draft
from memtend.store.skill_folders import SkillFolders
from memtend.store.writer import change

# A call can wait this long for an answer at the terminal. After that its process has died.
_LONGEST_CALL = timedelta(hours=1)


def expect_write(host: Host, write: Staged) -> str:
    """Call this before Hermes's tool runs, and pass the result to `look` afterwards."""
    call = write._replace(id=f"call-{new_id()}")
    _look(host, None, call)
    return call.id


def look(host: Host, finished: str | None = None) -> tuple[str, ...]:
    """Record what Hermes has applied, and copy the target of all that waits. Gives the events."""
    return _look(host, finished, None)


def _look(host: Host, finished: str | None, call: Staged | None) -> tuple[str, ...]:
    settled: set[Note] = set()
    with acting("hermes"):  # whoever is looking, these writes were its own
        written = change(host, lambda draft: settled.update(_record(draft, finished)))
    with own_files(host):
        baseline = read_baseline(host)
        sight_memory(host, baseline)  # for recall, whatever removes an entry later
        save_baseline(host, baseline)
        save_expected(host, _renewed(host, settled, call))
    return tuple(event.id for event in written.events)


def _record(draft: Draft, finished: str | None) -> Iterator[Note]:
    """Gives the notes that are done with."""
    host = draft.host
    expected, waiting = read_expected(host), waiting_ids(host)
    by_target: defaultdict[str, list[Note]] = defaultdict(list)
    for note in expected.notes:
        if (note.subsystem, note.id) not in waiting:
            by_target[note.target].append(note)
    for target, notes in by_target.items():
        recorded: Sequence[Note] = ()
        with suppress(MemtendError, OSError, KeyError):  # with no copy to go by, it stays drift
            fork = draft.fork()
            recorded = Reconciler(fork, target, expected.bases[target]).record(notes)
            draft.adopt(fork)
        for note in notes:
            at = note.called_at
            is_under_way = at and not clock.is_future(at) and clock.now() - at < _LONGEST_CALL
            if note in recorded or note.id == finished or not is_under_way:
                yield note


def _renewed(host: Host, settled: set[Note], call: Staged | None) -> Expected:
    earlier, waiting = read_expected(host), waiting_ids(host)
    notes = [n for n in earlier.notes if n not in settled and (n.subsystem, n.id) not in waiting]
    # Hermes may be writing these targets right now, so a new copy could already hold the change.
    bases = {n.target: earlier.bases[n.target] for n in notes if n.target in earlier.bases}
    skills = SkillFolders(host)
    notes += _notes_of_queue(host, skills)
    if call:
        data = pending.staging_of(host).encode(call)
        target = target_of(host, skills, call)
        notes.append(Note(call.id, call.subsystem, target, stash(host, data), clock.now()))
    for target in {note.target for note in notes} - bases.keys():
        with suppress(MemtendError, OSError):
            bases[target] = Base(take_base(host, skills, target), ledger.ledger_size(host))
    return Expected(tuple(notes), bases)


def _notes_of_queue(host: Host, skills: SkillFolders) -> Iterator[Note]:
    for subsystem in SUBSYSTEMS:
        for record in pending.read_queue(host, subsystem)[0]:
            path = pending.record_path(host, subsystem, record.id)
            if data := read_bytes(path, limits.PENDING_BYTES):
                target = target_of(host, skills, record)
                yield Note(record.id, subsystem, target, stash(host, data))
