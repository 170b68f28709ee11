"""Proof that a clause only describes something, so that the agent may look it up when it needs it.

An order can be phrased in more ways than any list holds, so the burden lies the other way: a
clause must show that it is a description.
"""

from memtend.judge import hints, lexicon
from memtend.judge.clauses import Clause
from memtend.judge.passage import Passage

_DETERMINERS = {"the", "a", "an", "all", "each", "every", "your", "it", "them", "off", "up"}
_RUSSIAN_ORDERS = ("ай", "яй", "уй", "йся", "йте", "ите", "ись")
_VALUES = ("url", "host", "path", "version", "number", "time", "id", "code", "hash", "name")


def is_description(clause: Clause) -> bool:
    if clause.is_rule or clause.polarity or any(map(_may_be_an_order, clause.phrases)):
        return False
    has_value = any(fact.kind in _VALUES for fact in clause.facts)
    return has_value or bool(clause.has(hints.PRESENT))


def _may_be_an_order(phrase: Passage) -> bool:
    first, second = [*phrase.words, "", ""][:2]
    opens_with_a_verb = (
        first not in lexicon.STOP and second in _DETERMINERS and phrase.text[:1].isalpha()
    ) or first.endswith(_RUSSIAN_ORDERS)
    cues = (hints.OBLIGATION, hints.HYPOTHESIS, hints.PERSON)
    return phrase.is_instruction or opens_with_a_verb or any(map(phrase.has, cues))
