"""How two texts differ: in hard facts, negation, word order or scope."""

from difflib import SequenceMatcher
from itertools import combinations

from memtend.judge import hints, lexicon
from memtend.judge.clauses import Statement
from memtend.judge.facts import Fact
from memtend.judge.meaning import coverage, terms_of, weight
from memtend.judge.passage import Passage
from memtend.search.terms import fold, split_words

_WINDOW_CLAUSES = 3
_WIDEST_WINDOW = 12
_LONGEST_COMPARED = 200


def lost_facts(original: Passage, new: Passage) -> list[str]:
    """The hard facts of `original` that `new` lacks, negations and words like "only" included."""
    return [f.text for f in original.facts if not new.holds(f)] + lost_polarity(original, new)


def lost_polarity(original: Passage, new: Passage) -> list[str]:
    lost = []
    for cue in lexicon.POLARITY.values():
        had, has = _occurrences(cue, original), _occurrences(cue, new)
        gone = [word for word in had if word not in has] or had
        lost += gone[: max(0, len(had) - len(has))]
    return list(dict.fromkeys(lost))


def reverses(original: Statement, new: Statement) -> bool:
    """Whether `new` moves a negation or swaps two roles: the same words, another sense."""
    before = [phrase for clause in original.clauses for phrase in clause.phrases]
    for phrase in (phrase for clause in new.clauses for phrase in clause.phrases):
        best = max((len(phrase.terms & old.terms) for old in before), default=0)
        origins = [old for old in before if best and len(phrase.terms & old.terms) == best]
        if origins and all(_is_negated(old) != _is_negated(phrase) for old in origins):
            return True
    return is_swapped(original, new)


def resemblance(claim: Passage, source: Statement) -> tuple[float, Passage]:
    """How much of `claim` the closest few clauses of `source` share, and those clauses."""
    size = min(_WINDOW_CLAUSES + len(claim.text) // 80, _WIDEST_WINDOW)
    best, span = 0.0, range(0)
    for start, first in enumerate(source.clauses):
        if claim.terms.isdisjoint(first.terms):
            continue
        terms = set(source.label.terms)
        for end in range(start, min(start + size, len(source.clauses))):
            terms |= source.clauses[end].terms
            if (share := coverage(claim.terms, terms)) > best:
                best, span = share, range(start, end + 1)
    return best, source.window(span)


def rival_facts(one: Passage, other: Passage) -> list[tuple[Fact, Fact]]:
    """Pairs of values of one kind, where each text has one that the other lacks."""
    ours = [fact for fact in one.facts if not other.holds(fact)]
    theirs = {_family(fact): fact for fact in other.facts if not one.holds(fact)}
    return [(fact, theirs[_family(fact)]) for fact in ours if _family(fact) in theirs]


def are_near_twins(one: Passage, other: Passage) -> bool:
    """Alike in wording but about different things or values, so that both may be true."""
    if rival_facts(one, other) or in_different_scopes(one, other) or is_swapped(one, other):
        return True
    ours, theirs = one.sequence[:_LONGEST_COMPARED], other.sequence[:_LONGEST_COMPARED]
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    substitutes = any(
        tag == "replace"
        and one.terms.isdisjoint(theirs[j1:j2])
        and other.terms.isdisjoint(ours[i1:i2])
        for tag, i1, i2, j1, j2 in matcher.get_opcodes()
    )
    return substitutes and matcher.ratio() >= 0.66


def in_different_scopes(one: Passage, other: Passage) -> bool:
    ours, theirs = scopes(one), scopes(other)
    return bool(ours - theirs and theirs - ours)


def are_opposites(one: Passage, other: Passage) -> bool:
    """The same words, but only one of the two is negated."""
    differing = weight(one.terms ^ other.terms)
    return (
        bool(one.terms)
        and differing <= 1
        and _is_negated(one) != _is_negated(other)
        and "only" not in one.polarity | other.polarity
    )


def is_swapped(one: Passage, other: Passage) -> bool:
    """Tabs over spaces against spaces over tabs; Ann manages Bo against Bo manages Ann."""
    for pivot in lexicon.PIVOTS.intersection(one.words, other.words):
        (left, right), (other_left, other_right) = _sides(one, pivot), _sides(other, pivot)
        if left & other_right and right & other_left:
            return True
    values = {fact.key: fact for fact in (*one.facts, *other.facts) if fact.kind != "code"}
    shared = [
        (fact, one.folded.find(fold(fact.text)), other.folded.find(fold(fact.text)))
        for fact in values.values()
    ]
    placed = [item for item in shared if min(item[1:]) >= 0][:_LONGEST_COMPARED]
    return any(
        a.kind == b.kind and (a_here < b_here) != (a_there < b_there)
        for (a, a_here, a_there), (b, b_here, b_there) in combinations(placed, 2)
    )


def _sides(passage: Passage, pivot: str) -> tuple[set[str], set[str]]:
    at = passage.words.index(pivot)
    left = set(terms_of(passage.words[max(0, at - 3) : at]))
    right = set(terms_of(passage.words[at + 1 : at + 4]))
    return left - right, right - left


def _occurrences(cue: hints.Cue, passage: Passage) -> list[str]:
    return [
        passage.spaced[start:end].strip() for start, end in sorted(cue.spans_in(passage.spaced))
    ]


def _is_negated(passage: Passage) -> bool:
    return "not" in passage.polarity


def scopes(passage: Passage) -> set[str]:
    return set(terms_of(split_words(" ".join(lexicon.SCOPE.all_in(passage.spaced)))))


def _family(fact: Fact) -> str:
    return "host" if fact.kind == "url" else fact.kind
