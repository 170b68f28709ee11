"""Find the few entries that are worth comparing with each entry."""

from collections.abc import Mapping, Sequence
from itertools import islice

from memtend.judge.candidates import TermIndex, closest_by_meaning
from memtend.judge.relation import Judge
from memtend.text.terms import coverage, weight
from memtend.trim.snapshot import Entry

_NEIGHBOURS = 6
_JUDGED = 2
_WORTH_JUDGING = 0.5
_COMMON = 40
_LEAST_SHARED = 0.9


def find_neighbours(entries: Sequence[Entry]) -> dict[Entry, list[Entry]]:
    """Find each entry's neighbours, closest first. A copy has only the first entry with its text.

    Entries with different credentials are no neighbours: without those they only look alike.
    """
    originals: dict[tuple[str, frozenset[str]], Entry] = {}
    for entry in sorted(entries, key=lambda entry: not entry.is_about_user):
        originals.setdefault((entry.body.text, entry.credentials), entry)
    indexed = list(originals.values())
    index = TermIndex((entry.body.terms for entry in indexed), most_holders=_COMMON)
    neighbours = {}
    for entry in entries:
        if (original := originals[entry.body.text, entry.credentials]) is not entry:
            neighbours[entry] = [original]
            continue
        found = index.search(sorted(entry.body.terms), lambda term: weight([term]))
        close = (indexed[at] for at, shared in found if shared >= _LEAST_SHARED)
        others = (o for o in close if o is not entry and not entry.has_other_credentials(o))
        neighbours[entry] = list(islice(others, _NEIGHBOURS))
    return neighbours


def pairs_to_judge(
    neighbours: Mapping[Entry, list[Entry]], judge: Judge
) -> list[tuple[Entry, Entry]]:
    """Pair each entry with the few that are closest in meaning or, without models, in words."""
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
            for number in closest_by_meaning(vector, vectors, _JUDGED + 1)
        ]
    ordered = (sorted(pair, key=lambda entry: (entry.store, entry.index)) for pair in pairs)
    distinct = ((a, b) for a, b in ordered if a.body.text != b.body.text)
    return list(dict.fromkeys((a, b) for a, b in distinct if not a.has_other_credentials(b)))
