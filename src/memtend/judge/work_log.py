"""Proof that a clause is a line of the agent's own work log.

A date and a past tense are no proof: "2026-03-02: Mum had a stroke" has both. The clause must
open with a verb of finished work, done by the writer, or report a named piece of work as closed.
"""

import re

from memtend.judge import hints, tense
from memtend.judge.dates import find_dates
from memtend.judge.passage import Passage
from memtend.search.terms import is_unspaced

_WRITERS = {"i", "we", "я", "мы"}
_OBJECTS = {"the", "all", "both", "up", "out", "pr", "bug", "issue", "ticket"}
_UNSPACED_FUTURE = re.compile(r"[完毕好].{0,4}[后再就]|已.{1,3}的")


def is_work_log(clause: Passage, is_dated: bool) -> bool:
    """`is_dated` is whether the clause or its label names a past day, a commit or a session."""
    if not clause.words or clause.has(hints.PERSON):
        return False
    if any(map(is_unspaced, clause.words)):
        return is_dated and bool(clause.has(hints.FINISHED)) and not looks_ahead(clause)
    words = _after_the_date(clause)
    verb, following = [*words[bool(words) and words[0] in _WRITERS :], "", ""][:2]
    if _is_work_verb(verb) or (verb == "re" and _is_work_verb(following)):
        # Undated, "Replaced the boiler" may be how things stand. A series or a ticket is a log.
        is_series = len(hints.FINISHED.all_in(clause.spaced)) > 1
        is_chore = is_series or bool(clause.has(hints.WORK_ITEM))
        has_object = following in _OBJECTS or not verb.isascii()
        return is_dated or (has_object and is_chore)
    is_closed = clause.has(hints.CLOSED) in tense.past_verbs(clause) and clause.has(hints.WORK_ITEM)
    return bool(is_closed) and (is_dated or "#" in clause.text or "✅" in clause.text)


def looks_ahead(clause: Passage) -> bool:
    """Chinese says "after finishing X, do Y" and "finished ones" with the words for "finished"."""
    return not clause.text.isascii() and bool(_UNSPACED_FUTURE.search(clause.text))


def _is_work_verb(word: str) -> bool:
    is_finite = word.isascii() or tense.is_russian_finite(word)
    return bool(word) and is_finite and bool(Passage(word).has(hints.FINISHED))


def _after_the_date(clause: Passage) -> list[str]:
    text = clause.folded
    for mention in find_dates(clause.text):
        text = text.replace(mention.text, " ")
    words = Passage(text).words
    while words and (words[0] in hints.TIME_WORDS or words[0].isdigit()):
        words = words[1:]
    return words
