"""The routes for one stored entry. Each names it as `GET memory` gave it."""

from memtend.client.live import LiveClient, Rewritten, ShownEntry
from memtend.client.memory import entry_name
from memtend.core.records import Record
from memtend.web.api.answers import Answered, answered
from memtend.web.route import Digest, Words, route


class PinnedEntry(Record, frozen=True):
    pinned: bool


@route("POST", "entry/preview", "entry.preview")
def preview_entry(
    client: LiveClient, store: Words, index: int, digest: Digest, text: str
) -> Rewritten:
    """Give the diff that this text would make, and the facts that it loses. Changes nothing."""
    return client.preview_entry(ShownEntry(store, index, digest), text)


@route("POST", "entry/rewrite", "entry.changed")
def rewrite_entry(
    client: LiveClient, store: Words, index: int, digest: Digest, text: str
) -> Answered:
    """Put your own text in its place."""
    return answered(client, client.edit_entry(ShownEntry(store, index, digest), text))


@route("POST", "entry/remove", "entry.changed")
def remove_entry(client: LiveClient, store: Words, index: int, digest: Digest) -> Answered:
    """Take it out. Recall still finds it."""
    return answered(client, client.edit_entry(ShownEntry(store, index, digest), None))


@route("POST", "entry/park", "entry.changed")
def park_entry(client: LiveClient, store: Words, index: int, digest: Digest) -> Answered:
    """Move it to a note or the corpus, from where it comes back when it bears on a message."""
    return answered(client, client.history.park_entry(entry_name(store, index), digest))


@route("POST", "entry/pin", "entry.pinned")
def pin_entry(
    client: LiveClient, store: Words, index: int, digest: Digest, pinned: bool
) -> PinnedEntry:
    """Keep every trim away from it, or let them judge it again. Either lifts a keep."""
    client.pin_entry(ShownEntry(store, index, digest), is_pinned=pinned)
    return PinnedEntry(pinned)
