"""Does a clause tell of the past, and does it report finished work?"""

import re
from functools import lru_cache

from memtend.judge import hints
from memtend.judge.passage import Passage
from memtend.search.terms import is_unspaced

_RUSSIAN_PAST = re.compile(r"[а-я]{3,}(?:[иаяеыу]л[аио]?(?:с[ья])?|[ае]н[оы])")
_RUSSIAN_FINITE = re.compile(r"[а-я]+л[аи]?(?:с[ья])?")
_OBJECT_OPENERS = {"the", "a", "an", "all", "up", "out", "through", "both", "and", "pr", "bug"}
_NARRATORS = {"i", "we", "was", "were", "been", "successfully", "already", "just"}


@lru_cache(maxsize=64)
def past_verbs(clause: Passage) -> list[str]:
    """Without those in "is stored" or "gets merged", which describe the present."""
    words = clause.words
    single = [
        word
        for at, word in enumerate(words)
        if _is_past_word(word) and hints.COPULAS.isdisjoint(words[max(0, at - 2) : at])
    ]
    cues = (hints.PAST, hints.FINISHED, hints.DONE)
    phrases = [found for cue in cues for found in cue.all_in(clause.spaced)]
    others = [
        found
        for found in phrases
        if (" " in found or not found.isascii()) and not any(v.startswith(found) for v in single)
    ]
    return list(dict.fromkeys([*single, *others]))


def opens_in_the_past(clause: Passage) -> bool:
    """True for "Fixed the bug" and "I fixed bugs", but not for "Fixed IPs" or "Closed Sundays"."""
    first, second = [*clause.words, "", ""][:2]
    if first in _NARRATORS:
        return _is_past_word(second) or _is_past_word(first)
    has_object = second in _OBJECT_OPENERS or second.isdigit() or not first.isascii()
    return _is_past_word(first) and has_object


def finished_work(clause: Passage) -> str | None:
    """The word that names work as done."""
    if done := clause.has(hints.DONE):
        return done
    verbs = past_verbs(clause)
    work = hints.FINISHED.all_in(clause.spaced)
    return next((word for word in work if any(verb.startswith(word) for verb in verbs)), None)


def is_report(clause: Passage, work: str) -> bool:
    """Whether `work` is the clause's own verb, and no adjective as in "verified senders"."""
    if clause.has(hints.DONE) or is_unspaced(work) or "✅" in clause.text:
        return True
    if not work.isascii():
        # A Russian participle such as "закрыта" may name a lasting state.
        return any(is_russian_finite(word) for word in past_verbs(clause))
    words = clause.words
    before = words[words.index(work) - 1] if work in words[1:] else ""
    is_ticket = before.isdigit() and "#" in clause.text
    is_series = len(set(hints.FINISHED.all_in(clause.spaced))) > 1
    is_series = is_series and not clause.has(hints.PRESENT)
    return opens_in_the_past(clause) or before in _NARRATORS or is_ticket or is_series


def is_russian_finite(word: str) -> bool:
    return bool(_RUSSIAN_FINITE.fullmatch(word))


def _is_past_word(word: str) -> bool:
    is_regular = (word.endswith("ed") and len(word) > 4) or _RUSSIAN_PAST.fullmatch(word)
    return word in hints.PAST.words or bool(is_regular and word not in hints.NOT_PAST)
