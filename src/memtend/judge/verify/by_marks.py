"""Compare the small words that a meaning hangs on: not, only, must, before, at most."""

from collections.abc import Iterator
from typing import NamedTuple

from memtend.judge.verify.alignment import Alignment
from memtend.judge.verify.check import Kind
from memtend.judge.verify.suspicion import Strength, Suspicion
from memtend.judge.verify.words import Text, Word

_OPPOSITES = {"atmost": "atleast", "atleast": "atmost", "before": "after", "after": "before"}
_BOUNDS = ("atmost", "atleast")
_FIRM = frozenset({"must", "always"})
_SOFT = frozenset({"should", "usually", "sometimes", "rarely", "maybe"})


class _Need(NamedTuple):
    """What follows when one text has a mark and the other lacks it."""

    kind: Kind
    strength: Strength
    meaning: str
    stand_ins: frozenset[str] = frozenset()
    """Marks that can say the same in other words."""


def _need(kind: Kind, strength: Strength, meaning: str, stand_ins: str = "") -> _Need:
    return _Need(kind, strength, meaning, frozenset(stand_ins.split()))


_HEDGE = _need("force", Strength.STRONG, "hedge", "should usually sometimes rarely maybe can")
_IF_NEW = {
    "not": _need("opposite", Strength.WEAK, "negation", "except only"),
    "only": _need("force", Strength.WEAK, "restriction", "not except must atmost"),
    "minus": _need("changed", Strength.STRONG, "minus sign"),
    **dict.fromkeys(_SOFT, _HEDGE),
}
_IF_GONE = {
    **_IF_NEW,
    "only": _need("force", Strength.STRONG, "restriction", "not except must atmost"),
    "ask": _need("force", Strength.STRONG, "need to ask"),
    "except": _need("dropped", Strength.STRONG, "exception", "not if only"),
    "if": _need("dropped", Strength.WEAK, "condition", "when after except only until"),
    "when": _need("dropped", Strength.WEAK, "condition", "if after except only until"),
    "always": _need("force", Strength.WEAK, "firmness", "must every only not"),
    "atmost": _need("changed", Strength.WEAK, "upper bound", "before until only"),
    "atleast": _need("changed", Strength.WEAK, "lower bound", "after"),
    "before": _need("changed", Strength.WEAK, "order", "until atmost then"),
    "after": _need("changed", Strength.WEAK, "order", "then if when atleast"),
}


def compare_marks(both: Alignment) -> Iterator[Suspicion]:
    olds, news = _marks(both.old), _marks(both.new)
    for mark, sense in olds.items():
        theirs = _senses_at(both, mark, news)
        added = theirs - {other for word, other in olds.items() if word.clause == mark.clause}
        phrase = both.old.phrase_of(mark)
        if sense in theirs:
            continue
        if _OPPOSITES.get(sense) in added:
            why = "The rewrite says the opposite of {}. Keep its direction."
            yield Suspicion("opposite", Strength.STRONG, both.old, phrase, why)
        elif sense in _FIRM and added & (_SOFT | {"can"}):
            why = "The rewrite softens {}. Keep it as firm."
            yield Suspicion("force", Strength.STRONG, both.old, phrase, why)
        elif sense in _SOFT | {"can"} and added & _FIRM:
            why = "The rewrite hardens {} into a duty. Keep it as mild."
            yield Suspicion("force", Strength.STRONG, both.old, phrase, why)
        elif (need := _IF_GONE.get(sense)) and not theirs & need.stand_ins:
            why = f"The {need.meaning} in {{}} is gone. Keep “{mark.text}”."
            yield Suspicion(need.kind, need.strength, both.old, phrase, why)
    for mark, sense in news.items():
        need = _IF_NEW.get(sense)
        if need and not _senses_at(both, mark, olds) & {sense, *need.stand_ins}:
            why = f"The original has no such {need.meaning} as {{}}. Leave “{mark.text}” out."
            yield Suspicion(need.kind, need.strength, both.new, both.new.phrase_of(mark), why)


def _senses_at(both: Alignment, mark: Word, others: dict[Word, str]) -> set[str]:
    """The senses of the other text's marks in and beside the phrases that answer to this one's."""
    places = {
        (clause, phrase + step) for clause, phrase in both.around(mark) for step in (-1, 0, 1)
    }
    return {sense for word, sense in others.items() if (word.clause, word.phrase) in places}


def _marks(text: Text) -> dict[Word, str]:
    """Each mark with its sense. "Not over" is one mark, and means "at most"."""
    marks: dict[Word, str] = {}
    for phrase in text.phrases.values():
        recent: list[Word] = []
        for word in (word for word in phrase if word.kind != "link"):
            if word.kind == "mark":
                marks[word] = word.key
            negation = next((other for other in recent[-2:] if marks.get(other) == "not"), None)
            if negation and word.key in _BOUNDS:
                marks[word] = _OPPOSITES[word.key]
                del marks[negation]
            recent.append(word)
    return marks
