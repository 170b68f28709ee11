"""The ledger and the corpus's landings, as a person reads it."""

from heapq import merge

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landings import Landing, read_landings
from memtend.corpus.messages import summary_in
from memtend.corpus.store import Corpus
from memtend.judge.secrets import redact
from memtend.profile import ledger
from memtend.profile.governor import RECEIPT
from memtend.profile.home import Profile
from memtend.profile.writer import exclusive


class History(Record, frozen=True):
    events: tuple[ledger.Event, ...]
    """Newest first."""
    undone: tuple[str, ...]
    verified: bool


def read_history(
    profile: Profile | None, corpus: Corpus | None = None, *, verify: bool = False
) -> History:
    if verify and profile:
        _verify(profile)
    events = all_events(profile, corpus)
    receipts = {event.target: event.governor for event in events if event.action == RECEIPT}
    changes = [
        replace(event, governor=receipts.get(event.id, event.governor))
        for event in reversed(events)
        if event.action != RECEIPT
    ]
    standing = {event.id for event in ledger.standing(events)}
    undone = tuple(event.id for event in changes if event.id not in standing)
    return History(tuple(changes), undone, verify)


def all_events(profile: Profile | None, corpus: Corpus | None) -> list[ledger.Event]:
    """The oldest first. Each store keeps its own order, whatever the clock did."""
    landings = map(_as_event, read_landings(corpus) if corpus else ())
    return list(merge(ledger.read_events(profile) if profile else (), landings, key=lambda e: e.at))


def _as_event(landing: Landing) -> ledger.Event:
    summary = redact(summary_in(landing.reason))
    return ledger.Event(
        landing.id,
        landing.at,
        landing.action,
        landing.target,
        approval=landing.id,
        before=landing.before,
        after=landing.after,
        undoes=landing.undoes,
        reason=f"{landing.ref}: {summary}" if landing.ref else summary,
    )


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
