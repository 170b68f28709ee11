"""Decide whether what an author leaves out on purpose may be suggested.

The verifier takes a declared drop on trust, so here code decides, and the author's word is not
enough. What fails is still shown, with the reason.
"""

from collections.abc import Collection, Iterator

from memtend.judge.clauses import Statement
from memtend.judge.facts import LOCATORS
from memtend.judge.finding import excerpt
from memtend.judge.passage import Passage
from memtend.judge.status import find_status
from memtend.judge.verify.words import read_text
from memtend.search.terms import index_terms, telling_words
from memtend.trim.diagnosis import Diagnosis

_SIGNS_OF_ROT = {"dated", "test", "debris", "outdated"}
# The verifier knows their words for must, if, only and not.
_PARTLY_READ = ("de", "es", "fr", "it", "ja", "pt")
_ACRONYM = 3
_MOST_CLAUSES = 2
_MOST_DROPPED = 0.5
_LEAST_SHARED_WORDS = 0.25


def seems_wholly_dead(case: Diagnosis) -> bool:
    """Whether a flag can speak for all of it: it is short, and has no instruction or address.

    A flag that cuts nothing is only a guess. A guess that a value was replaced is not enough, nor
    that something about the person is past.
    """
    body = case.entry.body
    signs = {"test", "debris"} if case.entry.store == "USER" else {"test", "debris", "dated"}
    has_address = any(fact.kind in LOCATORS for fact in body.facts)
    is_slight = len(body.clauses) <= _MOST_CLAUSES and not (body.is_instruction or has_address)
    return is_slight and bool(signs & _open_flags(case))


def is_rule_or_status(case: Diagnosis, passage: str) -> bool:
    """Judge the whole clauses that it touches: "on Fridays" is no rule, but may be part of one."""
    body = case.entry.body
    if passage in body.label.text:
        return _binds(body.label)
    touched = [clause for clause in _touched(body, passage) if clause.words]
    if any(find_status(Statement(clause.text)) for clause in touched):
        return True
    parts = [body.label, *touched]
    if any(map(_binds, parts)):
        return True
    return not case.entry.is_readable and any(_may_bind(part, body) for part in parts)


def cautions_about(case: Diagnosis, passages: Collection[str]) -> Iterator[str]:
    """Say why these passages of the entry, which nothing else holds, are the owner's to drop."""
    for passage in passages:
        if is_rule_or_status(case, passage):
            yield f"It drops {excerpt(passage)}, which is part of a rule or a status."
    if not passages:
        return
    name, text = case.entry.name, case.entry.body.text
    is_read = case.entry.is_readable or read_text(text).language.code in _PARTLY_READ
    if not (is_read or _SIGNS_OF_ROT & _open_flags(case)):
        yield f"It drops a part of {name}, in a language in which memtend cannot tell a rule."
    elif sum(map(len, passages)) > _MOST_DROPPED * len(text) and not seems_wholly_dead(case):
        yield f"It drops most of {name}, which the rules cannot confirm to be dead."


def could_repeat(passage: str, holder: str) -> bool:
    """Whether the two have enough words in common for a reviewer's yes to be believed."""
    words = set(index_terms(telling_words(passage)))
    return len(words.intersection(index_terms(holder))) >= _LEAST_SHARED_WORDS * len(words)


def _open_flags(case: Diagnosis) -> set[str]:
    """Give the flags that only ask. One that cuts says nothing of what it leaves."""
    flags: set[str] = {finding.category for finding, _ in case.findings if not finding.dead}
    return flags - {"debris"} if case.entry.debris else flags


def _binds(part: Passage) -> bool:
    return part.is_instruction or bool(part.polarity)


def _may_bind(part: Passage, entry: Statement) -> bool:
    """Without cue words for its language, go by any must, if or only, and by shouted words."""
    words = read_text(part.text, read_text(entry.text).language).words
    shouted = (word.text for word in words if word.text.isupper() and word.text.isalpha())
    return any(word.kind == "mark" for word in words) or any(len(s) > _ACRONYM for s in shouted)


def _touched(body: Statement, passage: str) -> Iterator[Passage]:
    start = len(body.label.text)
    for clause in body.clauses:
        end = start + len(clause.text)
        if passage in body.text[max(0, start - len(passage) + 1) : end + len(passage) - 1]:
            yield clause
        start = end + len(clause.ending)
