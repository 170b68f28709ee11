"""Tell history (what happened once) from durable state, clause by clause."""

import re
from datetime import date, timedelta
from enum import Enum, auto
from typing import NamedTuple

from memtend.judge import lexicon
from memtend.judge.clauses import Clause, Statement
from memtend.judge.dates import Mention, find_dates
from memtend.judge.facts import Fact
from memtend.judge.finding import Finding, excerpt
from memtend.judge.meaning import weight
from memtend.judge.passage import Passage

# An agent's log is recent. An older date is biography, history or fiction that it was told.
_LOG_REACH = timedelta(days=3 * 365)
_COMMIT = re.compile(
    r"(?:commit|sha|merged (?:as|in)|коммит\w*|提交)\W{0,3}([0-9a-f]{7,40})(?![0-9a-z])"
)
_SESSION_ID = re.compile(r"session\W{1,3}(?:id\W{1,3})?\w*\d")
_RUSSIAN_PAST = re.compile(r"[а-я]{3,}(?:[иаяеыу]л[аио]?(?:с[ья])?|[ае]н[оы])")
_NOT_VERBS = {
    "need",
    "speed",
    "feed",
    "seed",
    "shed",
    "embed",
    "hundred",
    "based",
    "named",
    "called",
}
_OBJECT_OPENERS = {
    "the",
    "a",
    "an",
    "all",
    "up",
    "out",
    "his",
    "her",
    "their",
    "its",
    "both",
    "and",
}
_NARRATORS = {"i", "we", "was", "were", "been", "successfully", "already", "just"}
_DAY_OF = re.compile(r"\b(?:day|week|step|phase) \d+ ?(?:of|/) ?\d+|第 ?\d+ ?天|день \d+ из")
_GIT_URL = re.compile(r".*\.git|https://(?:github\.com|gitlab\.com|codeberg\.org)/[\w.-]+/[\w.-]+")


class _State(Enum):
    LIVE = auto()
    NEUTRAL = auto()
    """No sign either way."""
    NARRATIVE = auto()
    """Past tense and nothing more: history if its neighbour is."""
    DOUBTFUL = auto()
    DEAD = auto()


class _Reading(NamedTuple):
    state: _State
    sign: str = ""


def find_history(entry: Statement, today: date) -> Finding | None:
    stamp = _stamp(entry, today)
    readings = [
        _read(clause, stamp if number == 0 else "", today)
        for number, clause in enumerate(entry.clauses)
    ]
    suspects = [n for n, r in enumerate(readings) if r.state in (_State.DEAD, _State.DOUBTFUL)]
    suspects = [n for n in suspects if not _explains_a_rule(entry, n, readings)]
    if not suspects or entry.label.is_rule or entry.label.has(lexicon.LESSON):
        return None
    dead = {number for number in suspects if readings[number].state is _State.DEAD}
    for number, (clause, reading) in enumerate(zip(entry.clauses, readings, strict=True)):
        if number - 1 in dead and _continues(clause, reading, readings[number - 1]):
            dead.add(number)
    for number in reversed(range(1, len(entry.clauses))):
        if number not in dead and entry.clauses[number].leans_back:
            dead.discard(number - 1)
    if any(map(_is_endpoint, entry.label.facts)) and dead == entry.everything:
        dead.clear()
    first = min(dead or suspects)
    sign = readings[first].sign or readings[suspects[0]].sign
    if not dead:
        return Finding(
            "dated", f"Looks like history ({sign}), but may hold a fact that still matters."
        )
    subject = "It" if dead == entry.everything else excerpt(entry.quote(dead))
    return Finding("dated", f"{subject} is history, not durable state: {sign}.", frozenset(dead))


def find_status(entry: Statement) -> Finding | None:
    """The file cannot tell whether a status still holds, so this only ever asks."""
    for part in (entry.label, *entry.clauses):
        if part.is_rule or part.has(lexicon.CONDITION) in (
            "if",
            "when",
            "whenever",
            "如果",
            "если",
        ):
            continue
        count = _DAY_OF.search(part.folded)
        if sign := part.has(lexicon.STATUS) or part.has(lexicon.TODO) or (count and count[0]):
            return Finding(
                "status", f"“{sign}” is a status that may have expired. Does it still hold?"
            )
    return None


def git_url(passage: Passage) -> str | None:
    """The repository that holds the commit which this text cites."""
    urls = (
        fact.key for fact in passage.facts if fact.kind == "url" and _GIT_URL.fullmatch(fact.key)
    )
    return next(urls, None) if _COMMIT.search(passage.folded) else None


def _stamp(entry: Statement, today: date) -> str:
    """A label that dates what follows it, or calls it done."""
    label = entry.label
    if label.has(lexicon.LASTING) or label.has(lexicon.RECURRING):
        return ""
    passed = _passed(find_dates(label.text), today)
    said = label.has(lexicon.RELATIVE_TIME) or label.has(lexicon.DONE)
    return f"{passed.text} has passed" if passed else f"it says “{said}”" if said else ""


def _read(clause: Clause, stamp: str, today: date) -> _Reading:
    dates = find_dates(clause.text)
    if any(mention.latest and not today - _LOG_REACH < mention.latest < today for mention in dates):
        is_today = all(mention.latest == today for mention in dates)
        if not (is_today and _is_past_tense(clause)):
            return _Reading(_State.LIVE)
    passed = _passed(dates, today)
    if passed and _has_expired(clause, passed):
        is_plain = not clause.is_rule and not clause.has(lexicon.RECURRING)
        return _Reading(_State.DEAD if is_plain else _State.DOUBTFUL, f"it ended on {passed.text}")
    is_past = _is_past_tense(clause)
    if _is_standing(clause, is_past):
        return _Reading(_State.LIVE)
    commit = _COMMIT.search(clause.folded)
    relative = clause.has(lexicon.RELATIVE_TIME)
    when = (
        (passed and f"{passed.text} has passed")
        or (relative and f"it says “{relative}”")
        or (commit and f"it cites commit {commit[1]}")
        or (_SESSION_ID.search(clause.folded) and "it cites a session")
        or stamp
    )
    work = _finished_work(clause)
    is_present = bool(clause.has(lexicon.PRESENT))
    if when and is_past:
        sign = when
    elif work and (_is_report(clause, work) or dates):
        sign = f"“{work}” reports finished work"
    elif (when or (work and clause.words[0] == work)) and not is_present:
        return _Reading(_State.DOUBTFUL, when or f"“{work}” may report finished work")
    elif is_present:
        return _Reading(_State.LIVE)
    else:
        return _Reading(_State.NARRATIVE if is_past else _State.NEUTRAL)
    endpoints = [
        fact for fact in clause.facts if _is_endpoint(fact) and fact.key != git_url(clause)
    ]
    may_hold_state = is_present or endpoints or _sets_a_value(clause)
    return _Reading(_State.DOUBTFUL if may_hold_state else _State.DEAD, sign)


def _is_standing(clause: Clause, is_past: bool) -> bool:
    if clause.has(lexicon.DONE) and not clause.is_rule and not clause.has(lexicon.CONDITION):
        return False
    lasting = clause.has(lexicon.LASTING) or clause.has(lexicon.LESSON)
    habit = clause.has(lexicon.RECURRING) or clause.has(lexicon.CONDITION)
    opens_in_past = is_past and any(map(_is_past_word, clause.words[:2]))
    instructs = any(phrase.is_instruction for phrase in clause.phrases)
    return bool(lasting or clause.is_rule or ((habit or instructs) and not opens_in_past))


def _passed(dates: list[Mention], today: date) -> Mention | None:
    return next((m for m in dates if m.latest and today - _LOG_REACH < m.latest < today), None)


def _has_expired(clause: Clause, passed: Mention) -> bool:
    around = clause.folded[max(0, passed.start - 16) : passed.start + len(passed.text) + 3]
    return (
        bool(Passage(around).has(lexicon.UNTIL))
        and not clause.has(lexicon.LASTING)
        and not _is_past_tense(clause)
    )


def _is_past_word(word: str) -> bool:
    regular = word.endswith("ed") and len(word) > 4 and word not in _NOT_VERBS
    return regular or word in lexicon.PAST.words or bool(_RUSSIAN_PAST.fullmatch(word))


def _is_past_tense(clause: Clause) -> bool:
    """Not so for "is stored" or "gets merged", which describe the present."""
    words = clause.words
    active = any(
        _is_past_word(word) and lexicon.COPULAS.isdisjoint(words[max(0, at - 2) : at])
        for at, word in enumerate(words)
    )
    phrase = clause.has(lexicon.PAST) or clause.has(lexicon.FINISHED)
    return (
        active
        or bool(clause.has(lexicon.DONE))
        or bool(phrase and phrase not in words)
        or bool(phrase and not phrase.isascii())
    )


def _finished_work(clause: Clause) -> str | None:
    return (
        (clause.has(lexicon.DONE) or clause.has(lexicon.FINISHED))
        if _is_past_tense(clause)
        else None
    )


def _is_report(clause: Clause, work: str) -> bool:
    """True for "Fixed the login bug" and "PR 7 merged", but not for "Fixed IPs" or "Closed Sundays"."""
    if clause.has(lexicon.DONE) or not work.isascii() or "✅" in clause.text:
        return True
    words = ["", *clause.words, ""]
    at = words.index(work) if work in words else 0
    before, after = words[at - 1], words[at + 1]
    has_object = at == 1 and (after in _OBJECT_OPENERS or after.isdigit() or after in ("pr", "bug"))
    is_ticket = before.isdigit() and "#" in clause.text
    verbs = len(set(lexicon.FINISHED.all_in(clause.spaced)))
    return (
        has_object
        or is_ticket
        or before in _NARRATORS
        or (verbs > 1 and not clause.has(lexicon.PRESENT))
    )


def _sets_a_value(clause: Clause) -> bool:
    """ "Upgraded to Postgres 16" is a log line, and also the only record of the version."""
    changes = set(lexicon.CHANGE.all_in(clause.spaced)) - {"was", "new", "the old", "replaced"}
    sets = {"set", "configured", "installed", "enabled", "disabled", "bought"} & set(clause.words)
    return bool(changes or sets or "=" in clause.text)


def _is_endpoint(fact: Fact) -> bool:
    is_rooted = fact.kind == "path" and fact.key.startswith(("/", "~", "$"))
    return fact.kind in ("url", "host") or (is_rooted and not fact.key.startswith("/tmp/"))


def _continues(clause: Clause, reading: _Reading, previous: _Reading) -> bool:
    if previous.sign.startswith("it ended") and {"then", "meanwhile", "meantime"} & set(
        clause.words
    ):
        return True
    return (
        reading.state is _State.NARRATIVE
        and not any(map(_is_endpoint, clause.facts))
        and not _sets_a_value(clause)
    )


def _explains_a_rule(entry: Statement, number: int, readings: list[_Reading]) -> bool:
    """A standing rule that cites the incident behind it is not history."""
    clause = entry.clauses[number]
    neighbours = [
        entry.clauses[at]
        for at in (number - 1, number + 1)
        if 0 <= at < len(readings) and readings[at].state is _State.LIVE
    ]
    rules = [other for other in neighbours if other.is_instruction or other.has(lexicon.LESSON)]
    is_related = any(weight(clause.terms & rule.terms) >= 1 or rule.leans_back for rule in rules)
    is_work = bool(_finished_work(clause)) and not clause.has(lexicon.INCIDENT)
    return (
        bool(rules)
        and not is_work
        and (is_related or bool(clause.has(lexicon.INCIDENT)) or len(readings) == 2)
    )
