"""Check cheaply, before a command, whether Hermes has applied a write that we expected."""

from contextlib import suppress

from memtend.core.errors import MemtendError
from memtend.gate.expected_writes import read_expected, waiting_ids
from memtend.profile.home import Profile


def catch_up(profile: Profile) -> None:
    """Record what Hermes has applied since the last look. Costs little if there is nothing.

    What cannot be recorded now shows as drift, so a failure here stops no command.
    """
    with suppress(MemtendError, OSError):
        notes = read_expected(profile).notes
        waiting = waiting_ids(profile) if notes else ()
        if any((note.subsystem, note.id) not in waiting for note in notes):
            from memtend.gate.witness import look

            look(profile)
