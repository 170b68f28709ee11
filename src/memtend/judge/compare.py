"""Does one text say what another says? `states` proves it, `resemblance` only suspects it."""

from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import combinations

from memtend.judge import lexicon
from memtend.judge.clauses import Clause, Statement
from memtend.judge.facts import Fact
from memtend.judge.meaning import coverage, terms_of, weight
from memtend.judge.passage import Passage
from memtend.search.terms import fold, split_words

_WINDOW_CLAUSES = 3
_WINDOW_PHRASES = 3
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
    return _is_swapped(original, new)


def states(
    source: Statement, claim: Clause, topic: Passage, gone: Collection[int] = ()
) -> set[int]:
    """The clauses of `source` that say all that `claim` says about `topic`. Empty if none do."""
    if len(topic.terms | claim.terms) < 2 or not (
        topic.terms <= source.terms and _required(claim) <= source.terms
    ):
        return set()
    used: set[int] = set()
    for phrase in claim.phrases:
        found = (
            number
            for number, clause in enumerate(source.clauses)
            if number not in gone and _says(clause, source.label, phrase, claim)
        )
        if (number := next(found, None)) is None:
            return set()
        used.add(number)
    span = range(min(used), max(used) + 1)
    window = Passage(source.label.text + source.quote(span))
    whole = Passage(topic.text + claim.text)
    narrower = _qualifiers(window) - _qualifiers(whole)
    values = {fact.kind for fact in claim.facts} - {"name", "code", "id"}
    rivals = [fact for fact in window.facts if fact.kind in values and not whole.holds(fact)]
    is_faithful = all(map(window.holds, whole.facts)) and not _is_swapped(claim, window)
    is_as_firm = window.is_instruction or not claim.is_rule
    fits = (
        is_faithful and is_as_firm and not narrower and not rivals and topic.terms <= window.terms
    )
    return used if fits and len(span) <= _WINDOW_CLAUSES else set()


def resemblance(claim: Passage, source: Statement) -> tuple[float, Passage]:
    """How much of `claim` the closest few clauses of `source` share, and those clauses."""
    size = _WINDOW_CLAUSES + len(claim.text) // 80
    best, span = 0.0, range(0)
    for start, first in enumerate(source.clauses):
        if claim.terms.isdisjoint(first.terms):
            continue
        terms = set(source.label.terms)
        for end in range(start, min(start + size, len(source.clauses))):
            terms |= source.clauses[end].terms
            if (share := coverage(claim.terms, terms)) > best:
                best, span = share, range(start, end + 1)
    return best, Passage(source.label.text + source.quote(span))


def rival_facts(one: Passage, other: Passage) -> list[tuple[Fact, Fact]]:
    """Pairs of values of one kind, where each text has one that the other lacks."""
    ours = [fact for fact in one.facts if not other.holds(fact)]
    theirs = {_family(fact): fact for fact in other.facts if not one.holds(fact)}
    return [(fact, theirs[_family(fact)]) for fact in ours if _family(fact) in theirs]


def are_near_twins(one: Passage, other: Passage) -> bool:
    """Alike in wording but about different things or values, so that both may be true."""
    if rival_facts(one, other) or in_different_scopes(one, other) or _is_swapped(one, other):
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
    ours, theirs = _scopes(one), _scopes(other)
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


def _says(clause: Clause, label: Passage, phrase: Passage, claim: Clause) -> bool:
    if not phrase.terms:
        return phrase.folded in clause.folded
    needed = phrase.terms & _required(claim)
    if not needed <= clause.terms | label.terms:
        return False
    for run in _runs(clause.phrases):
        # In "Ann: tea, Bo: coffee" every word of "Ann: coffee" occurs, but in two separate claims.
        separate = [p for p in run[1:] if p.terms - claim.terms and not p.has(lexicon.CONTINUATION)]
        if len(separate) + bool(run[0].terms - claim.terms) > 1:
            continue
        polarity = frozenset().union(*(part.polarity for part in (label, *run)))
        terms = frozenset().union(*(part.terms for part in (label, *run)))
        if (
            needed <= terms
            and phrase.polarity <= polarity
            and ("not" in polarity) == _is_negated(phrase)
        ):
            return True
    return False


def _runs(phrases: Sequence[Passage]) -> Iterator[Sequence[Passage]]:
    for size in range(1, _WINDOW_PHRASES + 1):
        yield from (phrases[start : start + size] for start in range(len(phrases) - size + 1))


def _required(claim: Passage) -> frozenset[str]:
    implied = {word for word, cause in lexicon.IMPLIED_BY.items() if cause in claim.terms}
    return claim.terms - implied


def _is_swapped(one: Passage, other: Passage) -> bool:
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


def _occurrences(cue: lexicon.Cue, passage: Passage) -> list[str]:
    return [
        passage.spaced[start:end].strip() for start, end in sorted(cue.spans_in(passage.spaced))
    ]


def _is_negated(passage: Passage) -> bool:
    return "not" in passage.polarity


def _scopes(passage: Passage) -> set[str]:
    return set(terms_of(split_words(" ".join(lexicon.SCOPE.all_in(passage.spaced)))))


def _qualifiers(passage: Passage) -> set[str]:
    """Words that limit where, when or whether a statement holds."""
    cues = (lexicon.CONDITION, lexicon.RETIRES_NEXT, lexicon.RETIRES_PREVIOUS, lexicon.HEDGE)
    found = {word for cue in cues for word in cue.all_in(passage.spaced)}
    return _scopes(passage) | found - lexicon.POLARITY["not"].words


def _family(fact: Fact) -> str:
    return "host" if fact.kind == "url" else fact.kind
