"""Keep a parked record of the corpus in step with the event that parked it."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.corpus.landings import Landing, read_landings
from memtend.corpus.store import Corpus
from memtend.hosts.host import Host
from memtend.store import ledger
from memtend.store.draft import read_manifest
from memtend.store.ledger import PARK, Event

_RECORDED_WITHIN = timedelta(minutes=5)


def event_that_parked(host: Host, landing: Landing) -> Event | None:
    """Find the standing event that a landing is a part of."""
    for event in ledger.search(host, "action", PARK):
        is_near = abs(event.at - landing.at) < _RECORDED_WITHIN
        if is_near and landing.after in (f.commit for f in read_manifest(host, event).filed):
            return None if event.id in ledger.undone_ids(host) else event
    return None


def follow_undos(host: Host, undos: Sequence[Event]) -> Iterator[str]:
    """Take out the records of the parks that were undone, or bring them back. Yields warnings."""
    if not ledger.search(host, "action", PARK):
        return
    events = {e.id: e for action in (PARK, "undo") for e in ledger.search(host, "action", action)}
    for undo in undos:
        event, is_standing = undo, True
        while event.undoes in events:
            event, is_standing = events[event.undoes], not is_standing
        commits = {f.commit: f.path for f in read_manifest(host, event).filed if f.commit}
        for commit, path in commits.items():
            try:
                _set_landing(Path(path), commit, is_standing)
            except MemtendError as error:
                yield f"The corpus was left as it is. {error.message}"


def _set_landing(record: Path, commit: str, is_wanted: bool) -> None:
    from memtend.corpus.revert import revert

    root = next((folder for folder in record.parents if (folder / ".git").exists()), None)
    last, is_standing = None, True
    for landing in read_landings(Corpus(root)) if root else ():
        if landing.after == commit:
            last = landing
        elif last and landing.undoes == last.id:
            last, is_standing = landing, not is_standing
    if root is None or last is None:
        raise MemtendError("ERR_NOT_FOUND", f"It does not know how {record.name} was written.")
    if is_standing != is_wanted:
        revert(Corpus(root), last)
