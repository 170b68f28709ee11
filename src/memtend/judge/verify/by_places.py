"""Find words that changed places: two that were swapped, or a fact beside another subject."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise

from memtend.judge.verify.alignment import Alignment
from memtend.judge.verify.suspicion import Strength, Suspicion
from memtend.judge.verify.words import Word

_Anchor = tuple[Word, Word]
_DIRECTED = frozenset({"to", "from", "before", "after", "then", "than", "atleast"})
_SUBJECTS = ("name", "literal")
_SWAPPED = "The rewrite swaps the parts of {}. Keep each with its own subject."
_MOVED = "The rewrite puts {} with another subject. Keep it with its own."


def compare_places(both: Alignment) -> Iterator[Suspicion]:
    anchors = both.anchors()
    in_new_order = sorted(anchors, key=lambda anchor: anchor[1].start)
    yield from _traded_between_phrases(both, anchors)
    yield from _traded_roles(both, anchors, in_new_order)
    yield from _moved_facts(both, anchors, in_new_order)


def _traded_between_phrases(both: Alignment, anchors: list[_Anchor]) -> Iterator[Suspicion]:
    """Find two phrases that have each given words to the other: A is 1, B is 2 → A 2, B 1."""
    landings: defaultdict[int, defaultdict[int, list[Word]]] = defaultdict(
        lambda: defaultdict(list)
    )
    for old, new in anchors:
        landings[old.phrase][new.phrase].append(old)
    split = [landed for landed in landings.values() if len(landed) > 1]
    for one, other in combinations(split, 2):
        if len(shared := one.keys() & other.keys()) > 1:
            words = [word for phrase in shared for word in one[phrase] + other[phrase]]
            yield Suspicion("swapped", Strength.STRONG, both.old, words, _SWAPPED)


def _traded_roles(
    both: Alignment, anchors: list[_Anchor], in_new_order: list[_Anchor]
) -> Iterator[Suspicion]:
    """Find two words that each stand where the other stood: Ann pays Bo → Bo pays Ann."""
    new_place = {old: at for at, (old, _) in enumerate(in_new_order)}
    for here, (old, new) in enumerate(anchors):
        there = new_place[old]
        other, other_new = anchors[there]
        if there <= here or new_place[other] != here or old.clause != other.clause:
            continue
        between = both.old.between(old, other)
        if between and between == both.new.between(other_new, new):
            is_plain = "word" not in (old.kind, other.kind) or not _DIRECTED.isdisjoint(between)
            strength = Strength.STRONG if is_plain else Strength.WEAK
            if not {"and", "or"} >= set(between):
                yield Suspicion("swapped", strength, both.old, [old, other], _SWAPPED)


def _moved_facts(
    both: Alignment, anchors: list[_Anchor], in_new_order: list[_Anchor]
) -> Iterator[Suspicion]:
    """Find a phrase that has left its neighbours, and now follows words from another clause."""
    last_before: dict[int, Word] = {}
    for (before, _), (old, _) in pairwise(anchors):
        if before.phrase != old.phrase:
            last_before[old.phrase] = before
    openers: dict[int, Word] = {}
    for old, new in anchors:
        openers.setdefault(old.clause, new)
    old_subjects, new_subjects = _subjects(anchors), _subjects(in_new_order)
    for (host, host_new), (old, new) in pairwise(in_new_order):
        was_after = last_before.get(old.phrase)
        if was_after is None or host.phrase in (was_after.phrase, old.phrase):
            continue
        joins_a_stranger = host_new.clause == new.clause and host.clause != old.clause
        if joins_a_stranger and host_new.phrase != new.phrase:
            has_left_its_clause = openers[old.clause].clause != new.clause
            subjects = old_subjects[old], new_subjects[old]
            has_another_subject = all(subjects) and subjects[0] is not subjects[1]
            is_sure = has_left_its_clause or (has_another_subject and old.kind not in _SUBJECTS)
            strength = Strength.STRONG if is_sure else Strength.WEAK
            yield Suspicion("misattached", strength, both.old, both.old.phrase_of(old), _MOVED)


def _subjects(anchors: list[_Anchor]) -> dict[Word, Word | None]:
    """For each old word, the last name or literal that comes before it in this order."""
    subjects: dict[Word, Word | None] = {}
    latest = None
    for old, _ in anchors:
        subjects[old] = latest
        if old.kind in _SUBJECTS:
            latest = old
    return subjects
