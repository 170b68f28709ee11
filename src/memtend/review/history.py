"""The ledger as a person reads it."""

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.profile import ledger
from memtend.profile.governor import RECEIPT
from memtend.profile.home import Profile
from memtend.profile.writer import exclusive


class History(Record, frozen=True):
    events: tuple[ledger.Event, ...]
    """Newest first."""
    undone: tuple[str, ...]
    verified: bool


def read_history(profile: Profile, *, verify: bool = False) -> History:
    if verify:
        _verify(profile)
    events = ledger.read_events(profile)
    receipts = {event.target: event.governor for event in events if event.action == RECEIPT}
    changes = [
        replace(event, governor=receipts.get(event.id, event.governor))
        for event in reversed(events)
        if event.action != RECEIPT
    ]
    standing = {event.id for event in ledger.standing(events)}
    undone = tuple(event.id for event in changes if event.id not in standing)
    return History(tuple(changes), undone, verify)


def _verify(profile: Profile) -> None:
    if ledger.first_break(profile) is None:
        return
    # It may only be that another process is halfway through an append.
    with exclusive(profile):
        problem = ledger.first_break(profile)
    if problem:
        raise MemtendError(
            "ERR_LEDGER",
            f"The ledger's chain is broken: {problem}.",
            f"Compare {ledger.ledger_path(profile)} with a backup, or with your governor's copy.",
        )
