"""Tell how two waiting texts stand to each other: as repeats, as rivals, or as two facts.

A text is given up for another only on a narrow proof. Wherever each has a word of its own, the
rules cannot tell a synonym from a second subject, and say no more than that the two are alike.
"""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal

from memtend.judge import hints
from memtend.judge.by_rules import PROVEN, are_near_twins, by_rules, rival_facts
from memtend.judge.passage import Passage, Statement, lost_facts
from memtend.judge.reading import read
from memtend.judge.relation import RULES, Judge
from memtend.judge.rot.repetition import find_conflict, find_repeat, is_complete
from memtend.judge.rot.supersession import find_replaced
from memtend.text.facts import QUANTITIES, Fact
from memtend.text.search.terms import is_unspaced
from memtend.text.terms import POLARITY, coverage, terms_of, weight
from memtend.text.vocabulary import CONDITIONS, HEDGES, LIGHT, SCOPES

Kinship = Literal[
    "same", "older_says_more", "newer_says_more", "one_rule", "alike",
    "rival", "likely_rival", "at_odds", "distinct",
]  # fmt: skip
"""`one_rule` and `likely_rival` are grounds for a question, `alike` and `at_odds` for a warning."""

_LEAST_WORDS = 2
_ONE_RULE = 0.5
_FRAME = 0.5


def kinship(older: Statement, newer: Statement, judge: Judge) -> Kinship:
    ruled = by_rules(older.text, newer.text)
    if ruled.relation == "same":
        return "same"
    replaced = find_replaced(older, newer, "")
    if replaced and replaced.dead == older.everything:
        return "rival"
    if ruled.relation != "conflict" and (older.has(hints.CHANGE) or newer.has(hints.CHANGE)):
        ruled = by_rules(_without_news(older), _without_news(newer))
    if ruled.relation == "conflict":
        return _rivalry(older, newer, is_proven=ruled.confidence >= PROVEN)
    if says_all_of(newer, older):
        return "newer_says_more"
    if says_all_of(older, newer):
        return "older_says_more"
    if judge.name != RULES:
        relation = judge.compare(older.text, newer.text).relation
        if relation == "same":
            return _keeping_facts(older, newer)
        if relation == "conflict":
            return "at_odds"
    if replaced or find_conflict(older, newer, ""):
        return "at_odds"
    if not (_seems_to_repeat(older, newer) or _seems_to_repeat(newer, older)):
        return "distinct"
    if not (keeps_values(older, newer) or keeps_values(newer, older)):
        return "distinct"
    if older.is_instruction and newer.is_instruction and _ask_different_things(older, newer):
        return "distinct"
    return "one_rule" if _are_one_rule(older, newer) else "alike"


def _without_news(passage: Passage) -> str:
    """Leave out a word such as "now", which hides that the rest fills the same slot."""
    word = None if passage.has(hints.FORMER) else passage.has(hints.CHANGE)
    return (
        re.sub(rf"(?i)(?<![a-z]){re.escape(word)}(?![a-z])", "", passage.text)
        if word
        else passage.text
    )


def _rivalry(older: Statement, newer: Statement, *, is_proven: bool) -> Kinship:
    """Say how sure it is that the newer of two values has taken the place of the older."""
    rivals = rival_facts(older, newer)
    kinds = {fact.kind for fact, _ in rivals}
    if not (newer.has(hints.CHANGE) or newer.has(hints.STATIVE)):
        # One can swim on Mondays and on Thursdays, or take a pill at 8:00 and at 20:00.
        if kinds & {"day", "date"}:
            return "at_odds"
        is_proven = is_proven and "time" not in kinds
    if not newer.has(hints.CHANGE) and ("date" in kinds or len(rivals) > 1):
        is_proven = False  # a second appointment, or a second telephone
    # One that turns a rule round, or leaves other facts behind, is never followed unasked.
    is_plain = older.polarity == newer.polarity and len(older.clauses) <= len(newer.clauses)
    return "rival" if is_proven and is_plain else "likely_rival"


def says_all_of(full: Statement, part: Statement) -> bool:
    """Whether `full` has all that `part` says, in that order, and nothing that bends its sense."""
    ours, theirs = _words(part), _words(full)
    if (
        weight(ours) < _LEAST_WORDS
        or lost_facts(part, full)
        or not part.terms <= full.terms | _junk(part)
    ):
        return False
    if full.polarity != part.polarity or full.is_conditional != part.is_conditional:
        return False
    extra = full.terms - part.terms
    is_bent = any(full.has(cue) and not part.has(cue) for cue in (hints.CHANGE, hints.FORMER))
    if is_bent or not extra.isdisjoint(SCOPES | HEDGES) or are_near_twins(part, full):
        return False
    # Any further word may name another thing, or narrow it: "Never push to main on Fridays".
    return ours == theirs or any(ours == _words(opening) for opening in _openings(full))


def _openings(statement: Statement) -> Iterator[Passage]:
    """Yield each start of it that holds whatever follows. An order is not cut at a comma."""
    text = statement.label.text
    is_order = statement.is_instruction and not statement.has(hints.PREFERENCE)
    for number, clause in enumerate(statement.clauses):
        if not is_order:
            yield Passage(text + "".join(phrase.text for phrase in clause.phrases[:1]))
        text += clause.text + clause.ending
        if not is_order or is_complete(statement, number):
            yield Passage(text)


def keeps_values(winner: Passage, loser: Passage) -> bool:
    """Whether it has the other's hard facts. Another script spells names and units anew."""
    is_translation = _script(winner) != _script(loser)
    lost = [fact for fact in loser.facts if not winner.holds(fact)]
    if not is_translation:
        return not lost
    numbers = {number for fact in winner.facts for number in _numbers(f"{fact.text} {fact.key}")}
    return all(_is_translated(fact, numbers) for fact in lost)


def _is_translated(fact: Fact, numbers: set[str]) -> bool:
    """Whether a text in another script with these numbers may hold the fact."""
    if fact.kind not in QUANTITIES | {"date"}:
        return fact.kind == "name"
    if written := _numbers(fact.text):
        return written <= numbers
    # A Chinese numeral is as often a part of an ordinary word.
    return is_unspaced(fact.text) or not numbers.isdisjoint(_numbers(fact.key))


def _numbers(text: str) -> set[str]:
    return {digits.lstrip("0") for digits in re.findall(r"[0-9]+", text)} - {""}


def _keeping_facts(older: Statement, newer: Statement) -> Kinship:
    """Say which of two texts with one meaning can stand for both."""
    match keeps_values(older, newer), keeps_values(newer, older):
        case True, True:
            return "same"
        case True, False:
            return "older_says_more"
        case False, True:
            return "newer_says_more"
    return "alike"


def _seems_to_repeat(text: Statement, twin: Statement) -> bool:
    repeat = find_repeat(text, twin, "", ())
    return repeat is not None and repeat.finding.category == "duplicate"


def _ask_different_things(one: Passage, other: Passage) -> bool:
    """Whether two rules share only their occasion, or one is the other with a limit added."""
    less, more = sorted((_words(one), _words(other)), key=len)
    if len(less) < len(more) and more[: len(less)] == less:
        return True
    ours, theirs = _demand(one), _demand(other)
    return max(coverage(ours, theirs), coverage(theirs, ours)) < _ONE_RULE


def _demand(rule: Passage) -> frozenset[str]:
    """Give the terms of a rule up to its condition: "use metric units" of "… when cooking"."""
    opening = list(takewhile(lambda token: token.key not in CONDITIONS, rule.tokens))
    return (frozenset(terms_of(opening)) or rule.terms) - _junk(rule) - POLARITY.keys()


def _are_one_rule(older: Statement, newer: Statement) -> bool:
    shared = max(coverage(older.terms, newer.terms), coverage(newer.terms, older.terms))
    return (
        older.is_instruction
        and newer.is_instruction
        and shared >= _ONE_RULE
        and not _narrows_subject(older, newer)
        and not _fill_one_frame(_words(older), _words(newer))
    )


def _narrows_subject(one: Passage, other: Passage) -> bool:
    """Whether one is about "Ann" and the other about "Ann's teacher"."""
    less, more = sorted(
        (set(r.keys[: r.predicate]) for r in map(read, (one.text, other.text))), key=len
    )
    return bool(less) and less < more


def _fill_one_frame(one: list[str], other: list[str]) -> bool:
    """Whether they open and close alike, and put different things in between."""
    opening = list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))
    ends = zip(reversed(one), reversed(other), strict=False)
    closing = list(takewhile(lambda pair: pair[0] == pair[1], ends))
    is_each_own = bool(set(one) - set(other) and set(other) - set(one))
    return is_each_own and len(opening) + len(closing) > _FRAME * min(len(one), len(other))


def _words(passage: Passage) -> list[str]:
    junk = _junk(passage)
    return [term for term in passage.sequence if term not in junk]


def _junk(passage: Passage) -> set[str]:
    """Give the terms that say nothing of their own: light verbs, and pairs of characters."""
    return {t for t in passage.terms if t in LIGHT or (len(t) == 2 and is_unspaced(t))}


def _script(passage: Passage) -> str:
    if any(map(is_unspaced, passage.words)):
        return "unspaced"
    return "cyrillic" if any("а" <= letter <= "я" for letter in passage.folded) else "latin"
