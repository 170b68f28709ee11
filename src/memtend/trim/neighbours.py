"""Choose the pairs of entries that are worth comparing, so that not all pairs are."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import islice

from memtend.core.patterns import lazy_pattern
from memtend.judge.candidates import TermIndex, closest_by_meaning
from memtend.judge.closeness import Closeness
from memtend.judge.relation import Judge
from memtend.judge.rot.choices import find_choice
from memtend.text.terms import coverage, terms_in, weight
from memtend.text.vocabulary import SCOPES
from memtend.trim.entry import Entry
from memtend.trim.snapshot import Snapshot

_ITSELF = lazy_pattern(r"(?i)\bthis (?:file|document|folder|directory|package)\b")
_NEIGHBOURS = 6
_JUDGED = 2
_WORTH_JUDGING = 0.5
_COMMON = 40
_LEAST_SHARED = 0.9


def find_neighbours(snapshot: Snapshot) -> dict[Entry, list[Entry]]:
    """Find each entry's neighbours, closest first. A copy has only its original."""

    def narrowness(entry: Entry) -> tuple[bool, int, int, bool, bool]:
        folder, conditions = snapshot.host.documents[entry.store].reach
        depth = len(folder.parts) if folder else 0
        is_hidden, is_promoted = not snapshot.is_shown(entry), entry.standing == "promoted"
        return is_hidden, len(conditions), depth, is_promoted, not entry.is_about_user

    originals: defaultdict[tuple[str, frozenset[str]], list[Entry]] = defaultdict(list)
    neighbours = {}
    for entry in sorted(snapshot.entries, key=narrowness):
        alike = originals[entry.body.text, entry.credentials]
        twins = (o for o in alike if snapshot.can_stand_in(o, entry))
        if original := next((o for o in twins if not _only_look_alike(entry, o)), None):
            neighbours[entry] = [original]
        else:
            alike.append(entry)
    indexed = [entry for alike in originals.values() for entry in alike]
    index = TermIndex((entry.body.terms for entry in indexed), most_holders=_COMMON)
    closeness = Closeness([entry.body for entry in indexed]) if snapshot.host.project else None
    for entry in indexed:
        found = index.search(sorted(entry.body.terms), lambda term: weight([term]))
        close = (indexed[at] for at, shared in found if shared >= _LEAST_SHARED)
        others = (o for o in close if o is not entry and not _only_look_alike(entry, o))
        near = (
            o for o in others if snapshot.loads_with(o, entry) or snapshot.can_stand_in(o, entry)
        )
        neighbours[entry] = [
            other
            for other in islice(near, _NEIGHBOURS)
            if closeness is None
            or closeness.are_close(entry.body, other.body)
            or find_choice(entry.body, other.body, other.name)
        ]
    return {entry: neighbours[entry] for entry in snapshot.entries}


def _only_look_alike(one: Entry, other: Entry) -> bool:
    """Whether they hold different credentials, or each speaks of its own file or section."""
    if one.store != other.store and all(_ITSELF.search(entry.text) for entry in (one, other)):
        return True
    return one.has_other_credentials(other) or _have_own_subjects(one, other)


def _have_own_subjects(one: Entry, other: Entry) -> bool:
    """Whether their headings name two things, as "Staging" and "Production" do.

    Most headings only sort entries. One gives the subject if it is a known scope, if its entry
    names it too, or if both entries fill in the same field, such as "Port:".
    """
    if one.place == other.place or one.store != other.store:
        return False
    above, others = (terms_in(" ".join(entry.place[1:])) for entry in (one, other))
    ours, theirs = above - others - other.body.terms, others - above - one.body.terms
    is_one_field = one.body.label.terms and one.body.label.terms == other.body.label.terms
    if ours and theirs and is_one_field and one.text != other.text:
        return True
    return bool(ours & (SCOPES | one.body.terms) and theirs & (SCOPES | other.body.terms))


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
