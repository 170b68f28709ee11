"""The few entries worth comparing with each entry, found without comparing all pairs."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from memtend.judge.relation import Judge
from memtend.judge.similar import closest
from memtend.text.terms import coverage, weight
from memtend.trim.snapshot import Entry

_NEIGHBOURS = 6
_JUDGED = 2
_WORTH_JUDGING = 0.5
_COMMON = 40
_LEAST_SHARED = 0.9


def find_neighbours(entries: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    """Closest first. The first entry with the same text always leads.

    Entries with different credentials are no neighbours: without those they only look alike.
    """
    holders: defaultdict[str, list[Entry]] = defaultdict(list)
    originals: dict[tuple[str, frozenset[str]], Entry] = {}
    for entry in sorted(entries, key=lambda entry: entry.store != "USER"):
        if originals.setdefault((entry.body.text, entry.credentials), entry) is entry:
            for term in entry.body.terms:
                holders[term].append(entry)
    neighbours = {}
    for entry in entries:
        if (original := originals[entry.body.text, entry.credentials]) is not entry:
            neighbours[entry] = [original]
            continue
        shared: defaultdict[Entry, float] = defaultdict(float)
        for term in sorted(entry.body.terms):
            if len(holders[term]) <= _COMMON:
                value = weight([term])
                for other in holders[term]:
                    shared[other] += value
        shared.pop(entry, None)
        comparable = (other for other in shared if not entry.has_other_credentials(other))
        close = sorted(comparable, key=lambda other: -shared[other])[:_NEIGHBOURS]
        neighbours[entry] = [other for other in close if shared[other] >= _LEAST_SHARED]
    return neighbours


def pairs_to_judge(
    neighbours: Mapping[Entry, list[Entry]], judge: Judge
) -> list[tuple[Entry, Entry]]:
    """Each entry with the few that are closest in meaning or, without models, in words."""
    entries = list(neighbours)
    vectors = judge.vectors([entry.body.text for entry in entries])
    if vectors is None:
        pairs = [
            (entry, other)
            for entry in entries
            for other in neighbours[entry][:_JUDGED]
            if coverage(entry.body.terms, other.body.terms) >= _WORTH_JUDGING
        ]
    else:
        pairs = [
            (entry, entries[number])
            for entry, vector in zip(entries, vectors, strict=True)
            for number in closest(vector, vectors, _JUDGED + 1)
        ]
    ordered = (sorted(pair, key=lambda entry: (entry.store, entry.index)) for pair in pairs)
    distinct = ((a, b) for a, b in ordered if a.body.text != b.body.text)
    return list(dict.fromkeys((a, b) for a, b in distinct if not a.has_other_credentials(b)))
