"""How far a proposal has been answered."""

from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.store import ledger
from memtend.trim import merges
from memtend.trim.choices import keep_key, read_choices
from memtend.trim.proposal import Item, Proposal, load_proposal
from memtend.trim.snapshot import entry_name

REJECT = "trim.reject"
"""The action of the event that closes a proposal."""
KEEP = "trim.keep"
"""The action of the event by which the owner keeps entries as they are."""


class Progress(NamedTuple):
    """What earlier answers did to a proposal, and no undo has taken back."""

    applied: set[str]
    """The names of the entries that were changed."""
    is_rejected: bool


def read_progress(host: Host, proposal: Proposal) -> Progress:
    # An undo names the proposal of the event that it reverses, so the search finds it too.
    found = ledger.standing(ledger.search(host, "proposal", str(proposal.id)))
    events = [event for event in found if event.proposal == proposal.id and not event.undoes]
    applied = {
        entry_name(store, entry.index)
        for event in events
        for store in host.documents
        if event.target == store
        for entry in event.entries
    }
    is_rejected = any(event.action == REJECT for event in events)
    return Progress(applied, is_rejected or proposal.id in read_choices(host).rejected_proposals)


def open_items(host: Host, proposal: Proposal) -> list[Item]:
    """Its edits and questions that are not answered, and whose entries have not changed."""
    done, is_rejected = read_progress(host, proposal)
    if is_rejected:
        return []
    live = {keep_key(s, digest(text)) for s in host.documents for text in host.read(s).entries}
    unanswered = live - set(read_choices(host).keeps)
    waiting = [
        item
        for item in proposal.entries
        if (item.verdict != "KEEP" or item.question)
        and item.name not in done
        and keep_key(item.store, item.digest) in unanswered
    ]
    return merges.whole(proposal.entries, waiting)


def open_proposal(host: Host) -> tuple[Proposal | None, list[Item]]:
    """The latest proposal, if any of it still waits."""
    try:
        proposal = load_proposal(host)
        items = open_items(host, proposal)
    except MemtendError:
        return None, []
    return (proposal if items else None), items
