"""A difference between two texts that may change the meaning."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

from memtend.judge.finding import excerpt
from memtend.judge.verify.check import Doubt, Kind
from memtend.judge.verify.words import Text, Word


class Strength(IntEnum):
    WEAK = 1
    """Faithful rewrites often show it too. The entailment model can clear it."""
    STRONG = 2
    """The entailment model tends to overlook it. Only a chat model can clear it."""
    CERTAIN = 3
    """No model can clear it."""


@dataclass(frozen=True)
class Suspicion:
    kind: Kind
    strength: Strength
    text: Text
    words: list[Word]
    why: str
    """A sentence in which {} stands for the quoted words."""


def doubts_from(suspicions: Iterable[Suspicion]) -> list[Doubt]:
    """Put them into words, strongest first. Of several about the same words, one is enough."""
    doubts: list[Doubt] = []
    quoted: set[Word] = set()
    for one in sorted(suspicions, key=lambda suspicion: -suspicion.strength):
        if one.strength == Strength.CERTAIN or not quoted.issuperset(one.words):
            text = one.text.quote(one.words)
            doubts.append(Doubt(one.kind, text, one.why.replace("{}", excerpt(text, 120), 1)))
            quoted.update(one.words)
    return doubts
