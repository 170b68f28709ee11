"""Status that may have expired. The file cannot tell, so this only ever asks."""

import re
from itertools import takewhile

from memtend.judge import hints
from memtend.judge.clauses import Statement
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Passage

_PROGRESS = re.compile(r"\b(?:day|week|phase) \d+ ?(?:of|/) ?\d+|第 ?\d+ ?天|день \d+ из")
_QUOTED = re.compile(r"`[^`\n]{0,300}`|[\"“«「][^\"”»」\n]{0,200}[\"”»」]")


def find_status(entry: Statement) -> Finding | None:
    if entry.label.has(hints.HYPOTHESIS) or entry.label.is_rule:
        return None
    if entry.label.has(hints.TODO) or _is_status(entry.label):
        return _question(entry)
    for clause in entry.clauses:
        # "X is down, so do not use it" rests on a status. "Never retry while X is down" does not.
        claims = takewhile(lambda phrase: not phrase.is_rule, clause.phrases)
        if not clause.has(hints.HYPOTHESIS) and any(map(_is_status, claims)):
            return _question(clause)
    return None


def _is_status(phrase: Passage) -> bool:
    prose = Passage(_QUOTED.sub(" ", phrase.text))
    if prose.has(hints.IMPERATIVE) or prose.words[:1] in (["while"], ["при"]):
        return False
    return bool(prose.has(hints.STATUS) or _PROGRESS.search(prose.folded))


def _question(part: Passage) -> Finding:
    reason = f"{excerpt(part.text)} is a status that may have expired. Is it still so?"
    return Finding("status", reason)
