"""Whether a clause tells of the past."""

import re

from memtend.judge import hints
from memtend.judge.passage import Passage

_REGULAR_PAST = re.compile(r"[a-z]{3,}ed|[а-я]{3,}(?:[иаяеыу]л[аио]?(?:с[ья])?|[ае]н[оы]?)")
_COPULAS = {"is", "are", "be", "being", "get", "gets", "isn't", "aren't", "stay", "stays"}


def is_past_word(word: str) -> bool:
    if word in hints.PAST.words:
        return True
    return word not in hints.NOT_PAST and bool(_REGULAR_PAST.fullmatch(word))


def past_verbs(passage: Passage) -> list[str]:
    """Without those in "is stored" or "gets merged", which describe the present."""
    words = passage.words
    verbs = [
        word
        for at, word in enumerate(words)
        if is_past_word(word) and _COPULAS.isdisjoint(words[max(0, at - 2) : at])
    ]
    return verbs + [mark for mark in hints.PAST.all_in(passage.spaced) if mark not in verbs]
