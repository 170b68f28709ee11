"""Scratch from a test or an experiment, as opposed to a real rule about testing."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from memtend.judge import hints
from memtend.judge.clauses import Statement
from memtend.judge.dates import find_dates
from memtend.judge.finding import Finding, excerpt
from memtend.judge.meaning import weight
from memtend.judge.passage import Passage
from memtend.judge.secrets import REMOVED

_TEST_ID = re.compile(
    r"(?<![\w/.-])(?:[a-z0-9]{1,12}[-_]){0,3}(?:teste?|probe|canary|dummy|fake|demo|eval|fixture|smoke)"
    r"(?:[-_][a-z]{1,12}){0,3}[-_]?[a-z]?\d+|\bzz\w{0,9}test|\btest_?(?:value|token|marker)"
    r"|_(?:foo|bar)\b|(?:run|test|trial) #\d+"
)
_SANDBOX_PATH = re.compile(r"/tmp/|/sbx|/var/folders/|/sandbox|/scratch[-_/]")
_CODE_AND_PATHS = re.compile(r"`[^`\n]*`|(?<!\S)[!-~]*?/[!-~]*")
_MARKS = (hints.SCRATCH, hints.TRIAL, hints.FAKE, hints.DISPOSAL, hints.DELETE_AFTER)
_SHORT_ENTRY_CLAUSES = 4
_FEW_WORDS = 3


class _Sign(NamedTuple):
    reason: str
    is_sure: bool


def find_scratch(entry: Statement, today: date) -> Finding | None:
    days = [mention.latest for mention in find_dates(entry.text) if mention.latest]
    if any(day >= today for day in days):
        return None
    whole = _judge(entry) if len(entry.clauses) <= _SHORT_ENTRY_CLAUSES else None
    if whole and whole.is_sure and all(_goes_along(entry, n) for n in entry.everything):
        return Finding("test", f"It is scratch: {whole.reason}.", entry.everything)
    parts = {n: sign for n, c in enumerate(entry.clauses) if (sign := _judge(c))}
    # Alone, "Safe to delete." speaks of the clauses around it.
    sure = frozenset(
        n
        for n, sign in parts.items()
        if sign.is_sure and weight(entry.clauses[n].terms) > _FEW_WORDS
    )
    if sure and not whole:
        reason = parts[min(sure)].reason
        return Finding("test", f"{excerpt(entry.quote(sure))} is scratch: {reason}.", sure)
    if sign := whole or next(iter(parts.values()), None):
        return Finding("test", f"It looks like scratch ({sign.reason}). Can it go?")
    return None


def _judge(passage: Passage) -> _Sign | None:
    prose = Passage(_CODE_AND_PATHS.sub(" ", passage.text.replace(REMOVED, " ")))
    if overdue := _overdue(prose):
        return overdue
    test_id, path = _TEST_ID.search(passage.folded), _SANDBOX_PATH.search(passage.folded)
    said, disposal = prose.has(hints.SCRATCH), prose.has(hints.DISPOSAL)
    probes_memory = prose.has(hints.PROBING) and prose.has(hints.OWN_MEMORY)
    purpose = prose.has(hints.PURPOSE)
    families: list[Sequence[str | None]] = [
        [said] if said else hints.TRIAL.all_in(prose.spaced),
        [probes_memory],
        [purpose],
        hints.FAKE.all_in(prose.spaced),
        [disposal or prose.has(hints.DISPOSABLE)],
        [test_id[0]] if test_id else [],
        [path[0]] if path else [],
    ]
    words = list(dict.fromkeys(word for family in families for word in family if word))
    kinds = sum(map(any, families))
    reason = "it has " + ", ".join(f"“{word}”" for word in words)
    if prose.has(hints.STRICT) or prose.has(hints.RECURRING):
        return (
            _Sign(reason, False) if kinds > (2 if said or probes_memory or purpose else 3) else None
        )
    instructs = prose.is_rule or prose.has(hints.IMPERATIVE) or prose.has(hints.HYPOTHESIS)
    describes = instructs or prose.has(hints.PRESENT)
    is_disowned = bool(disposal or test_id or prose.has(hints.DISPOSABLE))
    if said:
        is_headline = prose.spaced.startswith(f"^ {said}") and (len(prose.words) <= 8 or kinds > 1)
        return _Sign(reason, not instructs and (is_disowned or is_headline))
    if probes_memory and kinds > 2:
        return _Sign(reason, is_disowned and not instructs)
    if purpose:
        return _Sign(reason, False)
    if kinds >= (3 if prose.has(hints.IMPERATIVE) else 2):
        return _Sign(reason, kinds > 2 and bool(path) and is_disowned and not describes)
    return None


def _overdue(prose: Passage) -> _Sign | None:
    """The date must belong to the cue: "delete after 30 days (audit 2026-02-01)" is a policy."""
    for mention in find_dates(prose.text) if prose.has(hints.DELETE_AFTER) else ():
        around = prose.folded[max(0, mention.start - 18) : mention.start + len(mention.text) + 5]
        if mention.latest and Passage(around).has(hints.DELETE_AFTER):
            return _Sign("its delete-after date has passed", not prose.has(hints.RECURRING))
    return None


def _goes_along(entry: Statement, number: int) -> bool:
    """Whether a clause of a scratch entry is scratch too, rather than a fact stored beside it."""
    clause = entry.clauses[number]
    marked = Passage(entry.label.text + clause.text) if number == 0 else clause
    if any(map(marked.has, (*_MARKS, hints.DISPOSABLE))) or _TEST_ID.search(marked.folded):
        return True
    return not (clause.has(hints.PRESENT) or clause.is_instruction or clause.facts)
