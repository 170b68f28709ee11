"""Name the pairs of records that a clean-up found to contradict each other, for the queue."""

from collections.abc import Iterable, Iterator, Sequence

from memtend.corpus.memory import Memory
from memtend.curate.claims import Slot, is_rivalry
from memtend.judge.relation import Judge

Pair = tuple[Memory, Memory]
_NEWEST = 3
"""A side is paired with this many others, so that a crowded slot stays linear."""


def rival_pairs(judge: Judge, slots: Iterable[Slot]) -> list[Pair]:
    """Pair each record of a contested slot with the newest of each side that it contradicts."""
    sides = [(slot.key, *two) for slot in slots if slot.is_contested for two in facing(slot.sides)]
    compared = judge.compare_all([(a[0].statement, b[0].statement) for _, a, b in sides])
    return [
        pair
        for (key, ours, theirs), comparison in zip(sides, compared, strict=True)
        if is_rivalry(key, comparison.relation)
        for pair in across(ours, theirs)
    ]


def facing(sides: Iterable[Sequence[Memory]]) -> Iterator[tuple[list[Memory], list[Memory]]]:
    """Give each side with the newest of those that came after it. Its newest record is last."""
    dated = [sorted(side, key=lambda memory: memory.created_at) for side in sides]
    dated.sort(key=lambda side: side[-1].created_at, reverse=True)
    for at, side in enumerate(dated):
        yield from ((side, newer) for newer in dated[: min(at, _NEWEST)])


def across(ours: Sequence[Memory], theirs: Sequence[Memory]) -> Iterator[Pair]:
    """Pair each record of two sides with the last of the other side."""
    yield from ((memory, theirs[-1]) for memory in ours)
    yield from ((ours[-1], memory) for memory in theirs[:-1])
