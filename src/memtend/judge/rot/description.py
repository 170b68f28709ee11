"""Prove that a clause only says what or where something is, so that it can be looked up.

A rule can be phrased in more ways than any list holds: "Invoices go to Dana" and "Replies are three
lines long" are both rules. So the burden lies the other way, and few clauses carry it.
"""

import re

from memtend.judge import hints
from memtend.judge.passage import Clause, Passage, first_two, is_readable
from memtend.text.facts import LOCATORS

_DETERMINERS = {"the", "a", "an", "all", "each", "every", "your", "it", "them", "off", "up"}
_JOINERS = {"and", "or", "in", "on", "at", "of", "for", "with", "from", "is", "are"}
_RUSSIAN_ORDERS = ("ай", "яй", "уй", "йся", "йте", "ите", "ись")
_ADDRESSES = ("url", "host", "path", "version", "id", "hash")
_PORT = re.compile(r"\b(?:port|on) \d{4,5}\b")
# How a thing is done, where it goes or what it is for: a convention, whatever its grammar.
_CONVENTION = re.compile(
    r"\b(?:is|are) (?:\w+ly )?(?:\w{2,}ed|sent|kept|put|run|done|made|written|for|to|how|where)\b"
    r"|\b(?:go|goes|gets?|belongs?|use|uses|via"
    r"|all|any\w*|every\w*|each|new|right|place|way|to \w+ (?:is|are))\b"
)
# "Voice notes are ideas → append them to ideas.md" says what to do.
_CONSEQUENCE = re.compile(r"(?:→|->|=>) ?[^\W\d]+ ")
_ASIDE_WORDS = 3


def is_description(clause: Clause) -> bool:
    if not _is_neutral(clause):
        return False
    first, *others = clause.phrases
    verb = first.has(hints.STATIVE)
    if not verb:
        return False
    predicate = re.split(rf"(?<![a-z]){verb}(?![a-z])", first.text, maxsplit=1)[-1]
    return _has_address(Passage(predicate)) and all(map(_is_detail, others))


def is_listing(clause: Clause) -> bool:
    """Whether it is an address with no verb. What qualifies it is read when it is looked up."""
    if not _is_neutral(clause):
        return False
    first = clause.phrases[0]
    return len(first.text.split()) == 1 and any(fact.kind in LOCATORS for fact in first.facts)


def _is_neutral(clause: Clause) -> bool:
    is_convention = _CONVENTION.search(clause.spaced) or _CONSEQUENCE.search(clause.text)
    return bool(clause.phrases) and not is_convention and not may_be_an_order(clause)


def _is_detail(phrase: Passage) -> bool:
    """Whether it is an address or a short aside. A few Chinese characters can be an order."""
    is_aside = len(phrase.words) <= _ASIDE_WORDS and phrase.text[-1].isascii()
    return is_aside or _has_address(phrase)


def may_be_a_rule(passage: Passage) -> bool:
    """Whether text that is expected to give orders, such as steps, may also state a rule."""
    cues = (hints.OBLIGATION, hints.HYPOTHESIS)
    is_worded_so = passage.is_rule or passage.polarity or any(map(passage.has, cues))
    return bool(is_worded_so) or not is_readable(passage.text)


def may_be_an_order(clause: Clause) -> bool:
    """Whether it shows any sign of telling the agent what to do."""
    if may_be_a_rule(clause) or clause.has(hints.PERSON):
        return True
    return any(phrase.is_instruction or _opens_with_a_verb(phrase) for phrase in clause.phrases)


def _opens_with_a_verb(phrase: Passage) -> bool:
    first, second = first_two(phrase.words)
    has_object = first not in _JOINERS and second in _DETERMINERS and phrase.text[:1].isalpha()
    return has_object or first.endswith(_RUSSIAN_ORDERS)


def _has_address(phrase: Passage) -> bool:
    return any(fact.kind in _ADDRESSES for fact in phrase.facts) or bool(
        _PORT.search(phrase.folded)
    )
