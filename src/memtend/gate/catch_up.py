"""Check cheaply, before a command, whether the agent has applied a write that we expected."""

from contextlib import suppress

from memtend.core.errors import MemtendError
from memtend.gate.expected_writes import read_expected, waiting_ids
from memtend.hosts.host import Host


def catch_up(host: Host) -> None:
    """Record what the agent has applied since the last look. Costs little if there is nothing.

    What cannot be recorded now shows as drift, so a failure here stops no command.
    """
    with suppress(MemtendError, OSError):
        notes = read_expected(host).notes
        waiting = waiting_ids(host) if notes else ()
        if any((note.subsystem, note.id) not in waiting for note in notes):
            from memtend.gate.reconcile import look

            look(host)
