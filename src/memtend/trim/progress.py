"""How far a proposal has been answered."""

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.profile import ledger
from memtend.profile.home import STORES, Profile
from memtend.profile.memory_file import read_memory
from memtend.trim import merges
from memtend.trim.choices import keep_key, read_choices
from memtend.trim.proposal import Item, Proposal, load_proposal
from memtend.trim.snapshot import entry_name

REJECT = "trim.reject"
"""The action of the event that closes a proposal."""


def applied_names(profile: Profile, proposal: Proposal) -> set[str]:
    """The proposal's entries that an earlier round applied, and no undo has put back."""
    # An undo names the proposal of the event that it reverses, so the search finds it too.
    return {
        entry_name(store, entry.index)
        for event in ledger.standing(ledger.search(profile, "proposal", str(proposal.id)))
        for store in STORES
        if event.proposal == proposal.id and event.target == store and not event.undoes
        for entry in event.entries
    }


def is_rejected(profile: Profile, proposal: Proposal) -> bool:
    """Whether the owner closed it, and has not undone that."""
    events = ledger.standing(ledger.search(profile, "proposal", str(proposal.id)))
    return proposal.id in read_choices(profile).rejected_proposals or any(
        event.action == REJECT and event.proposal == proposal.id for event in events
    )


def open_items(profile: Profile, proposal: Proposal) -> list[Item]:
    """Its edits and questions that are not answered, and whose entries have not changed."""
    choices, done = read_choices(profile), applied_names(profile, proposal)
    if is_rejected(profile, proposal):
        return []
    live = {keep_key(s, digest(text)) for s in STORES for text in read_memory(profile, s).entries}
    unanswered = live - set(choices.keeps)
    waiting = [
        item
        for item in proposal.entries
        if (item.verdict != "KEEP" or item.question)
        and item.name not in done
        and keep_key(item.store, item.digest) in unanswered
    ]
    return merges.whole(proposal.entries, waiting)


def open_proposal(profile: Profile) -> tuple[Proposal | None, list[Item]]:
    """The latest proposal, if any of it still waits."""
    try:
        proposal = load_proposal(profile)
        items = open_items(profile, proposal)
    except MemtendError:
        return None, []
    return (proposal if items else None), items
