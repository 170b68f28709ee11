"""Find scratch from a test or an experiment, as opposed to a real rule about testing."""

import re
from datetime import date

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Clause, Passage, Statement
from memtend.text.dates import find_dates
from memtend.text.secrets.find import REMOVED

_TEST_ID = lazy_pattern(
    r"(?<![a-z/.])(?:teste?|probe|canary|dummy|fake|eval|smoke|tmp)(?:[-_][a-z]{1,12}){0,3}[-_]?\d"
    r"|\b(?:asdf|foo\W?bar|testy)|\s123\b|/tmp/"
)
_CODE_AND_PATHS = lazy_pattern(r"`[^`\n]{0,300}`|(?<!\S)[!-~]*?/[!-~]*")
# "Only there to see if it boots" gives a purpose. It is no rule, and no condition.
_MERELY = lazy_pattern(
    r"\b(?:only|just) (?:\w+ )?(?:to (?:see|check|try|prove|test)|for (?:try|test)ing)(?: if)?"
    r"|\bto (?:make sure|see if)|\b(?:one-off|this) (?:\w+ )?(?:check|test)\b|只是为了"
)
_SIGNS = (hints.SCRATCH, hints.TRIAL, hints.FAKE, hints.DISPOSAL)
_SHORT_ENTRY_CLAUSES = 3
_HEADLINE_WORDS = 8


def find_scratch(entry: Statement, today: date) -> Finding | None:
    if any(m.latest and m.latest >= today for m in find_dates(entry.text)):
        return None
    if len(entry.clauses) <= _SHORT_ENTRY_CLAUSES and (signs := _signs(entry)):
        is_sure = _is_disowned(entry) or _is_overdue(entry)
        if is_sure and all(_goes_along(clause) for clause in entry.clauses[1:]):
            return Finding("test", f"It is scratch: it has {signs}.", entry.everything)
        return Finding("test", f"It looks like scratch: it has {signs}. Can it go?")
    for clause in entry.clauses:
        if signs := _signs(clause):
            reason = f"{excerpt(clause.text)} looks like scratch: it has {signs}. Can it go?"
            return Finding("test", reason)
    return None


def _prose(passage: Passage) -> Passage:
    return Passage(_CODE_AND_PATHS.sub(" ", passage.text.replace(REMOVED, " ")))


def _signs(passage: Passage) -> str:
    """Quote the words that point to scratch, if there are enough of them to ask."""
    prose = _prose(passage)
    test_id = _TEST_ID.search(passage.folded)
    signs = [*map(prose.has, _SIGNS), test_id[0] if test_id else None]
    if merely := _MERELY.search(prose.text):
        signs.append(merely[0])
    if prose.has(hints.TRIAL) or test_id or merely:
        signs.append(prose.has(hints.NOTEBOOK))
    found = [sign for sign in signs if sign]
    is_standing = _instructs(Passage(_MERELY.sub(" ", prose.text))) or prose.has(hints.LASTING)
    least = 3 if is_standing else 1 if _is_headline(prose) else 2
    return ", ".join(f"“{sign}”" for sign in dict.fromkeys(found)) if len(found) >= least else ""


def _instructs(prose: Passage) -> bool:
    return bool(prose.is_rule or prose.has(hints.IMPERATIVE) or prose.has(hints.HYPOTHESIS))


def _is_headline(prose: Passage) -> bool:
    said = prose.has(hints.SCRATCH)
    return bool(said) and prose.spaced.startswith(f"^ {said}")


def _is_disowned(entry: Statement) -> bool:
    """Whether it calls itself scratch, and is no more than that or says that it can go."""
    prose = _prose(entry)
    if not prose.has(hints.SCRATCH) or _instructs(prose):
        return False
    rest = Passage(re.sub(r"\bthis is\b", " ", prose.folded))
    if rest.has(hints.PRESENT) or any(fact.kind in ("url", "host") for fact in entry.facts):
        return False
    if _is_headline(prose) and prose.has(hints.DISPOSAL):
        return True
    # "Test entry fee: 40 EUR" only starts like one.
    after = prose.folded.partition(str(prose.has(hints.SCRATCH)))[2]
    stands_apart = not re.match(r" (?!please|dolor|entry|to )[^\W\d]", after)
    is_bare = _is_headline(rest) and len(prose.words) <= _HEADLINE_WORDS
    return stands_apart and bool(is_bare or (prose.has(hints.DISPOSAL) and prose.has(hints.TRIAL)))


def _is_overdue(entry: Statement) -> bool:
    """Whether its day to go has passed. "Delete after 30 days (audit 2026-02-01)" is a policy."""
    prose = _prose(entry)
    if entry.is_rule or _instructs(prose) or prose.has(hints.LASTING) or not prose.has(hints.FAKE):
        return False
    return any(
        mention.latest
        and Passage(entry.folded[max(0, mention.start - 14) : mention.start]).has(hints.DISPOSAL)
        for mention in find_dates(entry.text)
    )


def _goes_along(clause: Clause) -> bool:
    """Whether a clause of a scratch entry is scratch too, rather than a fact stored beside it."""
    return any(map(clause.has, _SIGNS)) and not clause.has(hints.STATIVE)
