"""Keep edits from undermining each other: a text that goes as a repeat must stay somewhere."""

from collections.abc import Collection, Iterable, Mapping

from memtend.trim.advice import Refused
from memtend.trim.proposal import Item, holders
from memtend.trim.snapshot import Entry
from memtend.trim.vetting import Edit


def adopt(verdicts: Mapping[Entry, Item], edits: Iterable[Edit]) -> tuple[Edit, list[Refused]]:
    """Lay the edits over the verdicts, and refuse each that clashes with those before it."""
    adopted, refused = dict(verdicts), []
    standing = {item.name: item for item in verdicts.values()}
    # What stays goes first: it may lift a verdict that another edit would clash with.
    for edit in sorted(edits, key=lambda edit: any(map(_leaves, edit.values()))):
        own = {item.name: item for item in edit.values()}
        if problem := _clash(own, standing):
            refused.append(Refused(tuple(own), problem))
        else:
            adopted |= edit
            standing |= own
    return adopted, refused


def _clash(own: Mapping[str, Item], standing: Mapping[str, Item]) -> str | None:
    for name in (name for name, item in own.items() if _leaves(item)):
        if other := next((i for i in standing.values() if name in holders(i)), None):
            return f"{other.name} goes or is cut because this one holds its text"
    for holder in (holder for item in own.values() for holder in holders(item)):
        if _leaves(standing[holder]):
            return f"it relies on {holder}, which does not stay"
        if _leads_to(holder, own, standing):
            return f"it and {holder} each rely on the other; merge them instead"
    return None


def _leaves(item: Item) -> bool:
    return item.verdict in ("REMOVE", "MOVE") and not item.group


def _leads_to(start: str, goals: Collection[str], standing: Mapping[str, Item]) -> bool:
    seen, waiting = set(), [start]
    while waiting:
        name = waiting.pop()
        if name in goals:
            return True
        if name not in seen:
            seen.add(name)
            waiting += holders(standing[name])
    return False
