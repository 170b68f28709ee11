"""Scratch from a test or an experiment, as opposed to a real rule about testing."""

import re
from datetime import date

from memtend.judge import lexicon
from memtend.judge.clauses import Statement
from memtend.judge.dates import find_dates
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Passage

_TEST_ID = re.compile(
    r"(?<![\w/.-])(?:[a-z0-9]{1,12}[-_]){0,3}(?:zz)?(?:test|probe|canary|dummy|fixture|smoke|exp|val)"
    r"(?:[-_][a-z]{1,12}){0,3}[-_]?[a-z]?\d|\bzz\w*test|_(?:foo|bar)\b|(?:run|test|trial) #\d"
)
_SANDBOX_PATH = re.compile(r"/tmp/|/var/folders/|/sandbox|/scratch[-_/]")
_CODE_AND_PATHS = re.compile(r"`[^`\n]*`|(?<!\S)\S*?/\S*")
_SHORT_ENTRY_CLAUSES = 3


def find_scratch(entry: Statement, today: date) -> Finding | None:
    deadlines = [mention.latest for mention in find_dates(entry.text) if mention.latest]
    if any(day >= today for day in deadlines):
        return None
    is_overdue = bool(deadlines)
    if len(entry.clauses) <= _SHORT_ENTRY_CLAUSES and (sign := _judge(entry, is_overdue)):
        reason, is_sure = sign
        dead = [n for n, clause in enumerate(entry.clauses) if _goes_along(clause, entry)]
        if is_sure and len(dead) == len(entry.clauses):
            return Finding("test", f"It is scratch: {reason}.", entry.everything)
    else:
        sign = None
    signs = {n: s for n, clause in enumerate(entry.clauses) if (s := _judge(clause, is_overdue))}
    if sure := frozenset(number for number, (_, is_sure) in signs.items() if is_sure):
        if sure == entry.everything or not entry.label.has(lexicon.TRIAL):
            reason = signs[min(sure)][0]
            return Finding("test", f"{excerpt(entry.quote(sure))} is scratch: {reason}.", sure)
    if sign := sign or next(iter(signs.values()), None):
        return Finding(
            "test", f"Looks like scratch ({sign[0]}), but may be a real note about testing."
        )
    return None


def _judge(passage: Passage, is_overdue: bool) -> tuple[str, bool] | None:
    """Why it looks like scratch, and whether that is certain."""
    prose = Passage(_CODE_AND_PATHS.sub(" ", passage.text))
    if prose.has(lexicon.DELETE_AFTER) and is_overdue:
        return "its delete-after date has passed", not prose.has(lexicon.RECURRING)
    said = prose.has(lexicon.SCRATCH)
    test_id = _TEST_ID.search(passage.folded)
    path = _SANDBOX_PATH.search(passage.folded)
    signs = [
        prose.has(lexicon.TRIAL),
        prose.has(lexicon.FAKE),
        prose.has(lexicon.DISPOSAL),
        test_id and test_id[0],
        path and path[0],
    ]
    found = list(dict.fromkeys(sign for sign in (said, *signs) if sign))
    reason = "it has " + ", ".join(f"“{sign}”" for sign in found)
    is_habit = prose.is_rule or prose.has(lexicon.RECURRING) or prose.has(lexicon.CONDITION)
    if said and not _is_about_something_else(said, prose, len(found)):
        return (reason, not is_habit) if not is_habit or len(found) > 2 else None
    if is_habit or prose.has(lexicon.IMPERATIVE) or len(found) < 2:
        return None
    if prose.has(lexicon.PRESENT) and len(found) < 3:
        return None
    return reason, len(found) > 2 and bool(signs[2] or not prose.has(lexicon.PRESENT))


def _is_about_something_else(said: str, prose: Passage, signs: int) -> bool:
    """ "Files in the cache are safe to delete" says so of the files, not of itself."""
    is_disposal = any(word in said for word in ("delete", "ignore", "删", "忽略", "удал"))
    return (
        signs < 2 and len(prose.words) > (4 if is_disposal else 8)
        if said.isascii()
        else signs < 2 and is_disposal
    )


def _goes_along(clause: Passage, entry: Statement) -> bool:
    """Whether a clause of a scratch entry is scratch too, rather than a fact stored beside it."""
    cues = (lexicon.SCRATCH, lexicon.TRIAL, lexicon.FAKE, lexicon.DISPOSAL, lexicon.DELETE_AFTER)
    is_marked = any(map(clause.has, cues)) or _TEST_ID.search(clause.folded)
    is_headed = clause is entry.clauses[0] and any(map(entry.label.has, cues))
    return bool(
        is_marked
        or is_headed
        or not (clause.has(lexicon.PRESENT) or clause.is_instruction or clause.facts)
    )
