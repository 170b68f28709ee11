"""Give an index the events that it lacks."""

from collections.abc import Iterator
from typing import NamedTuple

from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.store import ledger


class Unread(NamedTuple):
    events: Iterator[ledger.Event]
    mark: str
    is_anew: bool
    """The old mark is void, so the events are all that there are."""


def events_since(host: Host, mark: str) -> Unread:
    """Read on from a mark, which is a ledger offset and the hash of the bytes that end there.

    So a repair voids the mark, and so does the rollback of an append that was under way.
    """
    number = mark.partition("@")[0]
    offset = int(number) if number.isdecimal() else 0
    ending = ledger.ending_at(host, offset)
    is_anew = mark != f"{offset}@{digest(ending)}" or not ending.endswith(b"\n")
    size = ledger.ledger_size(host)
    blocks = ledger.blocks(host, 0 if is_anew else offset)
    events = (event for block in blocks for event in ledger.parse(block.splitlines()))
    return Unread(events, f"{size}@{digest(ledger.ending_at(host, size))}", is_anew)
