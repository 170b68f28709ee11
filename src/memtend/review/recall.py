"""Search all text that ever left memory."""

from datetime import datetime

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.judge.secrets import redact
from memtend.profile.copies import stored_copy
from memtend.profile.env_file import credentials
from memtend.profile.home import Profile
from memtend.profile.ledger import read_events
from memtend.search.rank import rank


class Hit(Record, frozen=True):
    text: str
    source: str
    removed_at: datetime
    event: str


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
    hits: dict[str, Hit] = {}
    for event in reversed(read_events(profile)):
        for entry in event.entries:
            key = entry.before
            if key and key not in hits and (data := stored_copy(profile, key)) is not None:
                # Redacted before the search, so that a query cannot probe for a secret.
                text = redact(data.decode(errors="replace"), known)
                source = f"{event.target} §{entry.index} ({entry.verdict or event.action})"
                hits[key] = Hit(text, source, event.at, event.id)
    found = list(hits.values())
    return Recall(tuple(found[at] for at in rank(query, [hit.text for hit in found], limit)))
