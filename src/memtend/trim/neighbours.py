"""The few entries worth comparing with each entry, found without comparing all pairs."""

from collections import defaultdict
from collections.abc import Sequence

from memtend.judge.meaning import weight
from memtend.trim.snapshot import Entry

_NEIGHBOURS = 6
_COMMON = 40
_LEAST_SHARED = 0.9


def find_neighbours(entries: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    """Closest first. The first entry with the same text always leads."""
    holders: defaultdict[str, list[Entry]] = defaultdict(list)
    originals: dict[str, Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.store != "USER"):
        if originals.setdefault(entry.body.text, entry) is entry:
            for term in entry.body.terms:
                holders[term].append(entry)
    neighbours = {}
    for entry in entries:
        if (original := originals[entry.body.text]) is not entry:
            neighbours[entry] = [original]
            continue
        shared: defaultdict[Entry, float] = defaultdict(float)
        for term in sorted(entry.body.terms):
            if len(holders[term]) <= _COMMON:
                value = weight([term])
                for other in holders[term]:
                    shared[other] += value
        shared.pop(entry, None)
        close = sorted(shared, key=lambda other: -shared[other])[:_NEIGHBOURS]
        neighbours[entry] = [other for other in close if shared[other] >= _LEAST_SHARED]
    return neighbours
