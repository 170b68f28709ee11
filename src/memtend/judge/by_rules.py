"""Compare two statements by rules, which call them the same only when they can prove it.

Two texts that share their words can still differ in a value, a scope, a role or a "not".
"""

from difflib import SequenceMatcher
from functools import cached_property

from memtend.core.patterns import lazy_pattern
from memtend.judge import order
from memtend.judge.finding import Comparison
from memtend.judge.passage import Passage
from memtend.judge.reading import WORDS, Reading, read
from memtend.text.facts import Fact
from memtend.text.terms import weight
from memtend.text.tokens import Token, case_sensitive
from memtend.text.vocabulary import (
    ATTRIBUTES,
    CONDITIONS,
    HEDGES,
    RIVALS,
    SCOPES,
    exclude_each_other,
    stem,
)

PROVEN = 0.9
"""From this confidence on, no model is asked."""

_SENTENCE_END = lazy_pattern(r"(?<=[.!?;])\s+|(?<=[。！？；])(?=.)|\n")

_POLAR = ("not", "only", "always")
_QUANTITIES = ("number", "time", "date", "version", "day")
_PERMISSION = frozenset(map(stem, ("always", "can", "allow", "ok", "okay", "fine", "every")))
_SLIGHT = ("can", "need", "or")
_WIDEST_SLOT = 4

_LONGEST_COMPARED = 200
_PARALLEL = 0.66


def by_rules(a: str, b: str) -> Comparison:
    if a.split() == b.split():
        return Comparison("same", 1.0, ())
    whole = Contrast(read(a), read(b))
    if whole.is_rewording() and not _differ_in_case(Passage(a), Passage(b)):
        return Comparison("same", 0.97, ())
    rest = without_common_sentences(a, b)
    contrast = whole if rest == (a, b) else Contrast(*map(read, rest))
    if contrast.is_denial() or contrast.is_swap():
        return Comparison("conflict", PROVEN, whole.lost())
    if contrast.has_rival_values():
        # Two numbers exclude each other. Two words may turn out to be synonyms.
        return Comparison("conflict", PROVEN if contrast.rivals() else 0.7, whole.lost())
    # The more they share, the likelier a rewording that the rules cannot follow.
    share = whole.shared / max(len(whole.a.keys), len(whole.b.keys), 1)
    return Comparison("distinct", round(0.85 - 0.35 * share, 2), whole.lost())


def without_common_sentences(a: str, b: str) -> tuple[str, str]:
    """Drop the sentences that both have. In a long text, a small difference is overlooked."""
    ours, theirs = _SENTENCE_END.split(a.strip()), _SENTENCE_END.split(b.strip())
    common = set(ours).intersection(filter(None, theirs))
    if not common:
        return a, b
    a, b = (" ".join(s for s in side if s not in common) for side in (ours, theirs))
    return a, b


class Contrast:
    def __init__(self, a: Reading, b: Reading) -> None:
        self.a, self.b = a, b
        self.ours, self.theirs = _unmatched(a, b), _unmatched(b, a)
        """The tokens that only one side has, by their position."""
        self.shared = len(a.tokens) - len(self.ours)
        self.is_negated = a.counts["not"] != b.counts["not"]

    @cached_property
    def runs(self) -> list[order.Run]:
        return order.align(self.a, self.b)

    @property
    def is_parallel(self) -> bool:
        """Whether both have the same prepositions and punctuation."""
        ours, theirs = (sorted((t.link, t.gap) for t in r.tokens) for r in (self.a, self.b))
        return ours == theirs

    @property
    def is_slight(self) -> bool:
        """Whether the words differ in no more than a "can", a "need" or an "or"."""
        return all(token.key in _SLIGHT for token in (*self.ours.values(), *self.theirs.values()))

    def lost(self) -> tuple[str, ...]:
        """List the hard facts of the first statement that the second lacks."""
        gone = (
            token
            for token in self.ours.values()
            if token.key in _POLAR
            or token.text == "not"
            or (token.kind not in ("word", "mark") and not self._is_held(token))
        )
        spelled = (t.text.lower() if t.kind == "mark" else t.span or t.text for t in gone)
        return tuple(dict.fromkeys(spelled))

    def _is_held(self, token: Token) -> bool:
        spelling = self.a.spellings.get(token.key)
        return token.key in self.b.counts and self.b.spellings.get(token.key, spelling) == spelling

    def is_rewording(self) -> bool:
        """Whether both have the same tokens, in an order and with grammar that keep the sense."""
        a, b = self.a, self.b
        has_same_mood = a.is_duty == b.is_duty or (b if a.is_duty else a).is_order
        return (
            bool(self.shared)
            and not (self.ours or self.theirs)
            and a.is_past == b.is_past
            and has_same_mood
            and order.keeps_sense(a, b, self.runs)
            and not order.trades_places(a, b)
        )

    def is_swap(self) -> bool:
        """Whether both have the same tokens, with two of them in each other's roles."""
        if self.ours or self.theirs:
            return False
        moved = (self.a.tokens[run.here] for run in self.runs if run.here != run.there)
        is_exchange = self.is_parallel and all(token.kind != "mark" for token in moved)
        return order.trades_places(self.a, self.b) or (is_exchange and order.is_reversed(self.runs))

    def is_denial(self) -> bool:
        """Whether one denies what the other says, or a part of it."""
        if not self.is_negated or self.a.is_past != self.b.is_past:
            return False
        denial, claim = self.ours, self.theirs
        if self.a.counts["not"] < self.b.counts["not"]:
            denial, claim = claim, denial
        extra = {token.key for token in claim.values()} - _PERMISSION
        said = [token.key for token in denial.values() if token.key not in _PERMISSION]
        is_narrower = not extra.isdisjoint(CONDITIONS | SCOPES | {"over"})
        return said == ["not"] and len(extra) < self.shared and not is_narrower

    def has_rival_values(self) -> bool:
        """Whether one slot of one subject is filled in two ways."""
        if self.is_negated or not self.shared:
            return False
        if rivals := self.rivals():
            here, there = rivals[0]
            rest = [
                [token for at, token in side.items() if at != slot]
                for side, slot in ((self.ours, here), (self.theirs, there))
            ]
            # One side may say a little more, as long as that does not name another thing.
            extra = rest[0] + rest[1]
            is_aside = len(extra) <= min(2, self.shared - 1) and not all(rest)
            if not extra or (is_aside and self._adds_nothing(here, there)):
                return self._is_exclusive(here, there)
        return self._is_one_slot() and self._is_exclusive(min(self.ours), min(self.theirs))

    def rivals(self) -> list[tuple[int, int]]:
        """Find the positions of two amounts of one kind, or of words that exclude each other."""
        if len(self.ours) * len(self.theirs) > 400:
            return []
        return [
            (here, there)
            for here, ours in self.ours.items()
            for there, theirs in self.theirs.items()
            if _are_rivals(ours, theirs)
        ]

    def _adds_nothing(self, here: int, there: int) -> bool:
        return all(
            at == slot
            or (
                token.kind == "word"
                and at >= (reading.predicate - 1 if reading.predicate > 2 else reading.predicate)
                and token.key not in SCOPES | HEDGES
                and token.link != "for"
            )
            for reading, side, slot in ((self.a, self.ours, here), (self.b, self.theirs, there))
            for at, token in side.items()
        )

    def _is_one_slot(self) -> bool:
        return all(
            side
            and max(side) - min(side) < _WIDEST_SLOT
            and all(token.kind != "mark" and token.key not in SCOPES for token in side.values())
            and len({token.kind in WORDS for token in side.values()}) == 1
            and not any(token.link or token.gap for at, token in side.items() if at > min(side))
            for side in (self.ours, self.theirs)
        )

    def _is_exclusive(self, here: int, there: int) -> bool:
        ours, theirs = self.a.tokens[here], self.b.tokens[there]
        is_rival = _are_rivals(ours, theirs)
        if is_rival and (" " in ours.key or ours.kind in ("time", "mark")):
            return not any(key in CONDITIONS for key in self.a.keys[:here])
        if ours.is_agent or theirs.is_agent:
            return "name" in (ours.kind, theirs.kind)
        return _takes_one(self.a, here, is_rival) and _takes_one(self.b, there, is_rival)


def _unmatched(reading: Reading, other: Reading) -> dict[int, Token]:
    left, found = dict(other.counts), {}
    for at, token in enumerate(reading.tokens):
        spelling = reading.spellings.get(token.key)
        if left.get(token.key) and (
            not spelling or other.spellings.get(token.key, spelling) == spelling
        ):
            left[token.key] -= 1
        else:
            found[at] = token
    return found


def _are_rivals(ours: Token, theirs: Token) -> bool:
    if ours.kind in _QUANTITIES or theirs.kind in _QUANTITIES:
        units = {token.key.partition(" ")[2] for token in (ours, theirs)}
        return ours.kind == theirs.kind and (len(units) == 1 or all(units))
    return exclude_each_other(ours.key, theirs.key)


def _takes_one(reading: Reading, at: int, is_rival: bool) -> bool:
    """Whether a second value in this place would contradict the first."""
    token, before = reading.tokens[at], reading.keys[:at]
    is_purpose = token.link == "for" and token.kind in WORDS
    if at < reading.predicate or is_purpose or not CONDITIONS.isdisjoint(before):
        return False
    state = reading.tokens[at - 1]
    is_setting = token.link == "in" and (token.key in SCOPES or token.key in RIVALS)
    if at and is_setting and state.gap == "is":
        return state.text.endswith("ed")  # what is late in winter may be late in summer too
    if is_rival and token.kind in ("number", "version"):
        return True
    if is_rival and token.kind == "word":
        return "not" not in before
    if reading.takes_many(at):
        return False
    after = reading.tokens[at + 1 : at + 3]
    is_tool = before[-1:] == ["use"] and any(t.link in ("for", "as", "to") for t in after)
    is_chosen = (
        reading.is_choice and before[-1:] == ["like"] and (token.kind == "name" or not after)
    )
    is_attribute = any(t.gap == "'s" and t.key in ATTRIBUTES for t in after) or (
        not ATTRIBUTES.isdisjoint(before[-2:]) and (token.gap == "is" or at > reading.predicate)
    )
    is_home = before[-1:] == ["live"] and token.link == "in"
    if is_tool or is_chosen or is_attribute or is_home or token.link == "as":
        return True
    # A name right after a verb is one of many: whom she met. Where she lives is not.
    is_placed = token.gap == "is" or (token.link in ("in", "to") and at - reading.predicate <= 2)
    return is_placed if token.kind == "name" else token.kind != "word"


def rival_facts(one: Passage, other: Passage) -> list[tuple[Fact, Fact]]:
    """Find pairs of values of one kind, where each text has one that the other lacks."""
    ours = [fact for fact in one.facts if not other.holds(fact)]
    theirs = {_family(fact): fact for fact in other.facts if not one.holds(fact)}
    return [(fact, theirs[_family(fact)]) for fact in ours if _family(fact) in theirs]


def are_near_twins(one: Passage, other: Passage) -> bool:
    """Whether they are worded alike but about different things, so that both may be true."""
    if rival_facts(one, other) or in_different_scopes(one, other) or _differ_in_case(one, other):
        return True
    if one.terms == other.terms:
        return Contrast(read(one.text), read(other.text)).is_swap()
    ours, theirs = one.sequence[:_LONGEST_COMPARED], other.sequence[:_LONGEST_COMPARED]
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    substitutes = any(
        tag == "replace"
        and one.terms.isdisjoint(theirs[j1:j2])
        and other.terms.isdisjoint(ours[i1:i2])
        for tag, i1, i2, j1, j2 in matcher.get_opcodes()
    )
    matched = sum(block.size for block in matcher.get_matching_blocks())
    is_one_word_off = matched + 1 == min(len(ours), len(theirs)) > 2
    return substitutes and (is_one_word_off or matcher.ratio() >= _PARALLEL)


def _differ_in_case(one: Passage, other: Passage) -> bool:
    """Whether they spell a value in different cases, as -d and -D, or MB and Mb."""
    ours, theirs = case_sensitive(one.tokens), case_sensitive(other.tokens)
    return not set(map(str.lower, ours - theirs)).isdisjoint(map(str.lower, theirs - ours))


def in_different_scopes(one: Passage, other: Passage) -> bool:
    ours, theirs = one.prose_terms & SCOPES, other.prose_terms & SCOPES
    return bool(ours - theirs and theirs - ours)


def are_opposites(one: Passage, other: Passage) -> bool:
    """Whether they have the same words, and only one of the two is negated."""
    return (
        bool(one.terms)
        and weight(one.terms ^ other.terms) <= 1
        and one.polarity - {"always"} ^ other.polarity - {"always"} == {"not"}
        and "only" not in one.polarity
    )


def _family(fact: Fact) -> str:
    return "host" if fact.kind == "url" else fact.kind
