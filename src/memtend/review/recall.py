"""Search all text that ever left memory."""

from datetime import datetime

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.gate.drift import vanished_entries
from memtend.judge.secrets import redact
from memtend.profile.baseline import Sighting
from memtend.profile.copies import stored_copy
from memtend.profile.env_file import credentials
from memtend.profile.home import Profile
from memtend.profile.ledger import read_events
from memtend.search.rank import rank


class Hit(Record, frozen=True):
    text: str
    source: str
    removed_at: datetime
    event: str | None


class Recall(Record, frozen=True):
    hits: tuple[Hit, ...]


def recall(profile: Profile, query: str, limit: int = 10) -> Recall:
    if not query.strip() or not is_storable(query) or limit < 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "recall needs words to look for, and a limit above zero.",
            'Try: memtend recall "staging port"',
        )
    known = credentials(profile)
    places: dict[str, tuple[str, datetime, str | None]] = {}
    for event in reversed(read_events(profile)):
        for entry in event.entries:
            source = f"{event.target} §{entry.index} ({entry.verdict or event.action})"
            if entry.before:
                places.setdefault(entry.before, (source, event.at, event.id))
    for key, sighting in _vanished(profile).items():
        source = f"{sighting.store} §{sighting.index} (removed outside memtend)"
        places.setdefault(key, (source, sighting.at, None))
    # Redacted before the search, so that a query cannot probe for a secret.
    hits = [
        Hit(redact(data.decode(errors="replace"), known), *place)
        for key, place in places.items()
        if (data := stored_copy(profile, key)) is not None
    ]
    return Recall(tuple(hits[at] for at in rank(query, [hit.text for hit in hits], limit)))


def _vanished(profile: Profile) -> dict[str, Sighting]:
    try:
        return vanished_entries(profile)
    except MemtendError:
        return {}  # a damaged baseline, which status reports, must not hide the rest
