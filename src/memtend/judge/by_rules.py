"""The judge by rules. It calls two statements the same only when it can prove that."""

import re

from memtend.judge.comparison import Comparison
from memtend.judge.contrast import Contrast
from memtend.judge.passage import Passage
from memtend.judge.reading import read
from memtend.judge.twins import differ_in_case

PROVEN = 0.9
"""From this confidence on, no model is asked."""

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=[。！？；])(?=.)|\n")


def by_rules(a: str, b: str) -> Comparison:
    if a.split() == b.split():
        return Comparison("same", 1.0, ())
    whole = Contrast(read(a), read(b))
    if whole.is_rewording() and not differ_in_case(Passage(a), Passage(b)):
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
    """What is left to judge. In a long text, a small difference is easily overlooked."""
    ours, theirs = _SENTENCE_END.split(a.strip()), _SENTENCE_END.split(b.strip())
    common = set(ours).intersection(filter(None, theirs))
    if not common:
        return a, b
    a, b = (" ".join(s for s in side if s not in common) for side in (ours, theirs))
    return a, b
