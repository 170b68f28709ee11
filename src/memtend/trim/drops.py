"""Decide whether what an author leaves out on purpose may be suggested.

The verifier takes a declared drop on trust, so here code decides, and the author's word is not
enough. What fails is still shown, with the reason.
"""

import re
from collections.abc import Collection, Iterator
from datetime import date

from memtend.judge import hints
from memtend.judge.finding import excerpt
from memtend.judge.passage import Passage, Statement, past_verbs
from memtend.judge.rot.history import find_moment, find_status
from memtend.judge.verify.words import read_text
from memtend.text.search.terms import index_terms, telling_words
from memtend.trim.diagnosis import Diagnosis

_SIGNS_OF_ROT = {"dated", "test", "debris", "outdated"}
# The verifier knows their words for must, if, only and not.
_PARTLY_READ = ("de", "es", "fr", "it", "ja", "pt")
_QUOTED_SPEECH = re.compile(
    r'["“«„](?:[^\s"“”«»]+ ){2,}[^"“”«»]+["”»“]|[“「][^\x00-\x7f”」]{6,}[”」]'
)
_PERFECT = re.compile(r"\bha(?:s|ve) been\b")
_ACRONYM = 3
_MOST_DROPPED = 0.5
_LEAST_SHARED_WORDS = 0.25


def is_rule_or_status(case: Diagnosis, passage: str) -> bool:
    """Whether a clause that it touches is one: "on Fridays" is no rule, but may be in one."""
    body = case.entry.body
    if passage in body.label.text:
        return _binds(body.label)
    touched = [clause for clause in _touched(body, passage) if clause.words]
    if any(find_status(Statement(clause.text)) for clause in touched):
        return True
    parts = [body.label, *touched]
    if any(map(_binds, parts)):
        return True
    return not case.entry.is_readable and _may_bind(parts, body)


def cautions_about(case: Diagnosis, passages: Collection[str], today: date) -> Iterator[str]:
    """Say why these passages of the entry, which nothing else holds, are the owner's to drop."""
    for passage in passages:
        if is_rule_or_status(case, passage):
            yield f"It drops {excerpt(passage)}, which is part of a rule or a status."
        elif not _seems_past(case, passage, today):
            yield f"It drops {excerpt(passage)}, which may still hold."
    if not passages:
        return
    name, text = case.entry.name, case.entry.body.text
    is_read = case.entry.is_readable or read_text(text).language.code in _PARTLY_READ
    if not (is_read or _SIGNS_OF_ROT & _open_flags(case)):
        yield f"It drops a part of {name}, in a language in which memtend cannot tell a rule."
    elif sum(map(len, passages)) > _MOST_DROPPED * len(text):
        yield f"It drops most of {name}, which the rules cannot confirm to be dead."


def could_repeat(passage: str, holder: str) -> bool:
    """Whether the two have enough words in common for a reviewer's yes to be believed."""
    words = set(index_terms(telling_words(passage)))
    return len(words.intersection(index_terms(holder))) >= _LEAST_SHARED_WORDS * len(words)


def _seems_past(case: Diagnosis, passage: str, today: date) -> bool:
    """Whether each of its clauses shows a sign of being over, or of being an aside."""
    reasons = " ".join(f.reason for f, _ in case.findings if f.category in _SIGNS_OF_ROT)
    unquoted = Statement(_PERFECT.sub("was", _QUOTED_SPEECH.sub("“”", passage)))
    is_flagged = all(excerpt(c.text) in reasons for c in _touched(case.entry.body, passage))
    is_flagged &= passage not in case.entry.body.label.text
    for number, clause in enumerate(unquoted.clauses):
        part = clause if number else unquoted.window([0])
        # "Switched to pnpm" and "diabetic since May" are past in form, and say how things are.
        if any(map(part.has, (hints.PRESENT, hints.ESTABLISHES, hints.LASTING))):
            return False
        # A participle that opens a note is a state: "Married to Sam".
        is_past = past_verbs(part) not in ([], part.words[:1]) or part.has(hints.WORK)
        is_over = is_past or part.has(hints.FORMER) or find_moment(part, today)
        if part.words and not (is_over or is_flagged or "“”" in part.text):
            return False
    return True


def _open_flags(case: Diagnosis) -> set[str]:
    """Give the flags that only ask. One that cuts says nothing of what it leaves."""
    flags: set[str] = {finding.category for finding, _ in case.findings if not finding.dead}
    return flags - {"debris"} if case.entry.debris else flags


def _binds(part: Passage) -> bool:
    return part.is_instruction or bool(part.polarity)


def _may_bind(parts: list[Passage], entry: Statement) -> bool:
    """Whether it has any must, if or only, or a shouted word. For a language without cue words."""
    language = read_text(entry.text).language
    words = [word for part in parts for word in read_text(part.text, language).words]
    shouted = (word.text for word in words if word.text.isupper() and word.text.isalpha())
    return any(word.kind == "mark" for word in words) or any(len(s) > _ACRONYM for s in shouted)


def _touched(body: Statement, passage: str) -> Iterator[Passage]:
    start = len(body.label.text)
    for clause in body.clauses:
        end = start + len(clause.text)
        if passage in body.text[max(0, start - len(passage) + 1) : end + len(passage) - 1]:
            yield clause
        start = end + len(clause.ending)
