"""How two texts that share their words can still differ: in a value, a scope, a role or a "not"."""

from difflib import SequenceMatcher

from memtend.judge.contrast import Contrast
from memtend.judge.passage import Passage
from memtend.judge.reading import read
from memtend.text.facts import Fact
from memtend.text.terms import weight
from memtend.text.tokens import case_sensitive
from memtend.text.vocabulary import SCOPES

_LONGEST_COMPARED = 200
_PARALLEL = 0.66


def rival_facts(one: Passage, other: Passage) -> list[tuple[Fact, Fact]]:
    """Pairs of values of one kind, where each text has one that the other lacks."""
    ours = [fact for fact in one.facts if not other.holds(fact)]
    theirs = {_family(fact): fact for fact in other.facts if not one.holds(fact)}
    return [(fact, theirs[_family(fact)]) for fact in ours if _family(fact) in theirs]


def are_near_twins(one: Passage, other: Passage) -> bool:
    """Alike in wording but about different things or values, so that both may be true."""
    if rival_facts(one, other) or in_different_scopes(one, other) or differ_in_case(one, other):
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


def differ_in_case(one: Passage, other: Passage) -> bool:
    """Each has a value that the other spells in another case, as -d and -D, or MB and Mb."""
    ours, theirs = case_sensitive(one.tokens), case_sensitive(other.tokens)
    return not set(map(str.lower, ours - theirs)).isdisjoint(map(str.lower, theirs - ours))


def in_different_scopes(one: Passage, other: Passage) -> bool:
    ours, theirs = one.prose_terms & SCOPES, other.prose_terms & SCOPES
    return bool(ours - theirs and theirs - ours)


def are_opposites(one: Passage, other: Passage) -> bool:
    """The same words, but only one of the two is negated."""
    return (
        bool(one.terms)
        and weight(one.terms ^ other.terms) <= 1
        and one.polarity - {"always"} ^ other.polarity - {"always"} == {"not"}
        and "only" not in one.polarity
    )


def _family(fact: Fact) -> str:
    return "host" if fact.kind == "url" else fact.kind
