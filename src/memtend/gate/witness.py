"""Bring the writes that Hermes applies itself into the ledger.

Hermes fires no hook when it approves a write. So we note each write beforehand, with a copy of its
target, and later record those that explain what we find. All else stays drift.
"""

import json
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
from memtend.profile import ledger, pending
from memtend.profile.baseline import read_baseline, save_baseline, sight_memory
from memtend.profile.config import read_config_or_defaults
from memtend.profile.draft import Draft
from memtend.profile.home import Profile
from memtend.profile.skill_folders import SkillFolders
from memtend.profile.state import own_files
from memtend.profile.writer import change

# A call can wait this long for an answer at the terminal. After that its process has died.
_LONGEST_CALL = timedelta(hours=1)


def expect_write(profile: Profile, write: pending.Staged) -> str:
    """Call this before Hermes's tool runs, and pass the result to `look` afterwards."""
    call = write._replace(id=f"call-{new_id()}")
    _look(profile, None, call)
    return call.id


def look(profile: Profile, finished: str | None = None) -> tuple[str, ...]:
    """Record what Hermes has applied, and copy the target of all that waits. Gives the events."""
    return _look(profile, finished, None)


def _look(profile: Profile, finished: str | None, call: pending.Staged | None) -> tuple[str, ...]:
    settled: set[Note] = set()
    with acting("hermes"):  # whoever is looking, these writes were its own
        written = change(profile, lambda draft: settled.update(_record(draft, finished)))
    with own_files(profile):
        baseline = read_baseline(profile)
        sight_memory(profile, baseline)  # for recall, whatever removes an entry later
        save_baseline(profile, baseline)
        save_expected(profile, _renewed(profile, settled, call))
    return tuple(event.id for event in written.events)


def _record(draft: Draft, finished: str | None) -> Iterator[Note]:
    """Gives the notes that are done with."""
    profile = draft.profile
    expected, waiting = read_expected(profile), waiting_ids(profile)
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


def _renewed(profile: Profile, settled: set[Note], call: pending.Staged | None) -> Expected:
    earlier, waiting = read_expected(profile), waiting_ids(profile)
    notes = [n for n in earlier.notes if n not in settled and (n.subsystem, n.id) not in waiting]
    # Hermes may be writing these targets right now, so a new copy could already hold the change.
    bases = {n.target: earlier.bases[n.target] for n in notes if n.target in earlier.bases}
    skills = SkillFolders(profile, read_config_or_defaults(profile))
    notes += _notes_of_queue(profile, skills)
    if call:
        data = json.dumps(pending.stored_fields(call)).encode()
        target = target_of(profile, skills, call)
        notes.append(Note(call.id, call.subsystem, target, stash(profile, data), clock.now()))
    for target in {note.target for note in notes} - bases.keys():
        with suppress(MemtendError, OSError):
            bases[target] = Base(take_base(profile, skills, target), ledger.ledger_size(profile))
    return Expected(tuple(notes), bases)


def _notes_of_queue(profile: Profile, skills: SkillFolders) -> Iterator[Note]:
    for subsystem in pending.SUBSYSTEMS:
        for record in pending.read_queue(profile, subsystem)[0]:
            path = pending.record_path(profile, subsystem, record.id)
            if data := read_bytes(path, limits.PENDING_BYTES):
                target = target_of(profile, skills, record)
                yield Note(record.id, subsystem, target, stash(profile, data))
