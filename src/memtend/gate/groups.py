"""Gather waiting memory writes into groups of repeats and rivals, each with a suggested winner.

Likeness is not passed along a chain. A write joins a group only if the winner says all that it
says, or if it is a wording of something that a later write has outdated.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from memtend.gate.memo import Memo
from memtend.gate.opinions import Opinion
from memtend.gate.traits import Reader, Traits
from memtend.judge.candidates import TermIndex, pairs_by_meaning
from memtend.judge.kinship import Kinship, keeps_values
from memtend.judge.relation import RULES, Judge

_NEIGHBOURS = 4
_HOLDERS_READ = 150
_WORTH_COMPARING = 0.33
_CLOSE_IN_MEANING = 0.6


class Candidate(NamedTuple):
    """A waiting write that adds or replaces one entry."""

    id: str
    text: str
    before: str | None
    """The entry that it replaces."""
    traits: Traits
    opinion: Opinion | None


class Tie(NamedTuple):
    """How a write stands to another."""

    other: str
    is_rival: bool
    is_sure: bool = True


@dataclass
class Groups:
    losers: dict[str, Tie] = field(default_factory=dict)
    """Each member that is not the winner, tied to the winner."""
    doubts: dict[str, Tie] = field(default_factory=dict)
    """Writes that are in no group with a fuller or later one, but may repeat or contradict it."""


def find_groups(
    oldest_first: Sequence[Candidate], reader: Reader, judge: Judge, memo: Memo
) -> Groups:
    return _Grouper(oldest_first, reader, judge, memo).groups()


class _Grouper:
    """Knows the writes by their positions, so a higher one is a later one."""

    def __init__(
        self, writes: Sequence[Candidate], reader: Reader, judge: Judge, memo: Memo
    ) -> None:
        self._writes, self._reader, self._judge, self._memo = writes, reader, judge, memo
        self._places = {write.id: at for at, write in enumerate(writes)}
        self._known: dict[tuple[int, int], Kinship] = {}
        self._near: defaultdict[int, dict[int, None]] = defaultdict(dict)
        for one, other in self._pairs():
            self._near[one][other] = self._near[other][one] = None

    def groups(self) -> Groups:
        heads, unsure = self._repeats()
        wordings = defaultdict(list)
        for at, head in sorted(heads.items()):
            wordings[head].append(at)
        winners = self._rivals(heads, wordings, unsure)
        found = Groups()
        for at, head in heads.items():
            if (winner := winners[head]) != at:
                tie = Tie(self._writes[winner].id, winner != head, unsure.isdisjoint((at, head)))
                found.losers[self._writes[at].id] = tie
            elif doubt := self._doubt(at, {o: winners[heads[o]] for o in self._near[at]}):
                found.doubts[self._writes[at].id] = doubt
        return found

    def _repeats(self) -> tuple[dict[int, int], set[int]]:
        """Map each write to the fullest wording of it. Also give those that are not sure."""
        heads: dict[int, int] = {}
        unsure = set()
        for at in sorted(range(len(self._writes)), key=self._fullness, reverse=True):
            fuller = dict.fromkeys(heads[other] for other in self._near[at] if other in heads)
            head = next((head for head in fuller if self._covers(head, at)), None)
            if head is None:
                head = next((head for head in fuller if self._kin(head, at) == "one_rule"), at)
                if head != at:
                    unsure.add(at)
            heads[at] = head
        return heads, unsure

    def _rivals(
        self, heads: Mapping[int, int], wordings: Mapping[int, list[int]], unsure: set[int]
    ) -> dict[int, int]:
        """Map each fullest wording to the latest version. What was said again is the later."""
        winners: dict[int, int] = {}
        for head in sorted(wordings, key=lambda head: wordings[head][-1], reverse=True):
            clashes = [
                (kin == "rival" and unsure.isdisjoint((at, other, heads[other])), heads[other])
                for at in wordings[head]
                for other in self._near[at]
                if heads[other] in winners
                if (kin := self._clash(at, other))
            ]
            is_sure, later = max(clashes, default=(True, None))
            winners[head] = head if later is None else winners[later]
            if not is_sure:
                unsure.add(head)
        return winners

    def _doubt(self, at: int, winners: Mapping[int, int]) -> Tie | None:
        """Find a write outside its group that it may repeat, or that may have outdated it."""
        alike = None
        for other, winner in winners.items():
            if winner == at:
                continue
            kin = self._kin(at, other)
            if other > at and kin == "at_odds" and not self._are_told_apart(at, other):
                return Tie(self._writes[other].id, is_rival=True, is_sure=False)
            is_like = kin not in ("distinct", "at_odds") or self._is_said_to_repeat(at, other)
            if is_like and self._fullness(winner) > self._fullness(at):
                alike = alike or Tie(self._writes[winner].id, is_rival=False, is_sure=False)
        return alike

    def _fullness(self, at: int) -> tuple[bool, int, int, int]:
        """Order wordings: a model's choice, then the firmest, the fullest and the first."""
        write = self._writes[at]
        is_lesser = bool(write.opinion and write.opinion.repeats in self._places)
        return not is_lesser, -write.traits.rank, len(self._reader.terms(write.text)), -at

    def _covers(self, head: int, at: int) -> bool:
        if self._writes[at].before not in (None, self._writes[head].before):
            return False  # it also takes an entry out, which the other would leave
        if self._kin(head, at) in ("same", "older_says_more" if head < at else "newer_says_more"):
            return True
        if not self._is_said_to_repeat(at, head):
            return False
        return keeps_values(*(self._reader.statement(self._writes[n].text) for n in (head, at)))

    def _clash(self, one: int, other: int) -> Kinship | None:
        older, newer = self._writes[min(one, other)], self._writes[max(one, other)]
        if self._writes[one].before not in (None, self._writes[other].before):
            return None
        if older.opinion and older.opinion.outdated_by == newer.id:
            return "rival"
        if older.before and older.before == newer.before and older.traits.is_status:
            return "rival"  # two reports of one job's progress
        kin = self._kin(one, other)
        if kin == "likely_rival" and self._are_told_apart(one, other):
            return None
        return kin if kin in ("rival", "likely_rival") else None

    def _is_said_to_repeat(self, at: int, other: int) -> bool:
        opinion = self._writes[at].opinion
        return opinion is not None and opinion.repeats == self._writes[other].id

    def _are_told_apart(self, one: int, other: int) -> bool:
        """Whether a model has read both, and found that the older one still holds."""
        older, newer = (self._writes[at].opinion for at in sorted((one, other)))
        return bool(older and newer and older.asked == newer.asked and not older.outdated_by)

    def _kin(self, one: int, other: int) -> Kinship:
        pair = (one, other) if one < other else (other, one)
        if pair not in self._known:
            older, newer = (self._reader.statement(self._writes[at].text) for at in pair)
            self._known[pair] = self._memo.kinship(older, newer, self._judge)
        return self._known[pair]

    def _pairs(self) -> Iterator[tuple[int, int]]:
        """Yield the pairs that are worth comparing."""
        terms = [frozenset(self._reader.terms(write.text)) for write in self._writes]
        index = TermIndex(
            (self._reader.terms(write.text) for write in self._writes), budget=_HOLDERS_READ
        )
        by_entry = defaultdict(list)
        for at, write in enumerate(self._writes):
            if write.opinion:
                named = (write.opinion.repeats, write.opinion.outdated_by)
                yield from ((at, self._places[id_]) for id_ in named if id_ in self._places)
            for other in index.neighbours(at, _NEIGHBOURS):
                least = _WORTH_COMPARING * min(len(terms[at]), len(terms[other]))
                if len(terms[at] & terms[other]) >= least:
                    yield at, other
            if write.before:
                by_entry[write.before].append(at)
        for places in by_entry.values():
            yield from pairwise(places)
        if self._judge.name != RULES and len(self._writes) > 1:
            texts = [self._reader.statement(write.text).text for write in self._writes]
            if (vectors := self._judge.vectors(texts)) is not None:
                yield from pairs_by_meaning(vectors, _NEIGHBOURS, _CLOSE_IN_MEANING, seed=0)
