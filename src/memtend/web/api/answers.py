"""The reply to an answer of the owner's."""

from msgspec.structs import asdict

from memtend.client import records as r
from memtend.client.live import LiveClient


class Answered(r.Decided, frozen=True, kw_only=True):
    final: tuple[str, ...]
    """Those of its events that cannot be undone, as a credential was purged."""


def answered(client: LiveClient, done: r.Decided) -> Answered:
    return Answered(**asdict(done), final=tuple(client.history.why_not_undone(done.events)))
