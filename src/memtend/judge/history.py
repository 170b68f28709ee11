"""Tell history (what happened once) from durable state, clause by clause."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from enum import Enum, auto
from typing import NamedTuple

from memtend.judge import hints, lexicon, tense
from memtend.judge.clauses import Clause, Statement
from memtend.judge.dates import Mention, find_dates
from memtend.judge.finding import Finding, excerpt
from memtend.judge.meaning import weight
from memtend.judge.passage import Passage
from memtend.judge.work_log import is_work_log, looks_ahead

# An agent's log is recent. An older date is biography, history or fiction that it was told.
_LOG_REACH = timedelta(days=3 * 365)
_COMMIT = re.compile(
    r"(?:commit|sha|merged (?:as|in)|коммит\w*|提交)\W{0,3}([0-9a-f]{7,40})(?![0-9a-z])"
)
_SESSION_ID = re.compile(r"session\W{1,3}(?:id\W{1,3})?(?=\w{6})\w{0,40}\d|session #\d")
_GIT_URL = re.compile(r".*\.git|https://(?:github\.com|gitlab\.com|codeberg\.org)/[\w.-]+/[\w.-]+")
_OWN_SUBJECT_WORDS = 3


class _State(Enum):
    LIVE = auto()
    NEUTRAL = auto()
    NARRATIVE = auto()
    """Past tense and nothing more: history if the clause before it is."""
    DOUBTFUL = auto()
    DEAD = auto()


class _Reading(NamedTuple):
    state: _State
    sign: str = ""


def find_history(entry: Statement, today: date, *, is_about_user: bool) -> Finding | None:
    """In a note about the user, "Finished the PhD in June" is their life, not the agent's log."""
    label = entry.label
    if label.is_rule or label.has(hints.LESSON) or label.has(hints.LASTING):
        return None
    stamp = "" if label.has(hints.RECURRING) else _when(label, today) or _calls_done(label)
    readings = [_read(c, stamp if n == 0 else "", today) for n, c in enumerate(entry.clauses)]
    suspects = [
        number
        for number, reading in enumerate(readings)
        if reading.state in (_State.DEAD, _State.DOUBTFUL)
        and not _explains_a_rule(entry, number, readings)
    ]
    if not suspects:
        return _all_in_the_past(entry, readings)
    is_biography = is_about_user and not entry.has(hints.RELATIVE_TIME)
    if not is_biography and (dead := _removable(entry, readings, suspects)):
        subject = "It" if dead == entry.everything else excerpt(entry.quote(dead))
        sign = readings[min(dead)].sign or readings[suspects[0]].sign
        return Finding("dated", f"{subject} is history, not durable state: {sign}.", dead)
    clause, sign = excerpt(entry.clauses[suspects[0]].text), readings[suspects[0]].sign
    return Finding("dated", f"{clause} looks like history ({sign}). Does it still matter?")


def _all_in_the_past(entry: Statement, readings: Sequence[_Reading]) -> Finding | None:
    states = {reading.state for reading in readings}
    verbs = len(tense.past_verbs(entry)) + ("✅" in entry.text)
    if _State.LIVE in states or verbs < max(2, len(readings)):
        return None
    return Finding("dated", "All of it is told in the past tense. Does it still matter?")


def git_url(passage: Passage) -> str | None:
    """The repository that holds the commit which this text cites."""
    urls = (f.key for f in passage.facts if f.kind == "url" and _GIT_URL.fullmatch(f.key))
    return next(urls, None) if _COMMIT.search(passage.folded) else None


def _read(clause: Clause, stamp: str, today: date) -> _Reading:
    dates, verbs = find_dates(clause.text), tense.past_verbs(clause)
    days = [mention.latest for mention in dates if mention.latest]
    if any(day > today or day < today - _LOG_REACH or (day == today and not verbs) for day in days):
        return _Reading(_State.LIVE)
    if expired := _expired(clause, dates):
        return expired
    when, work = _when(clause, today) or stamp, tense.finished_work(clause)
    if _is_standing(clause) or (not when and looks_ahead(clause)):
        lasts = clause.is_rule or clause.has(hints.LASTING) or clause.has(hints.RECURRING)
        is_anecdote = verbs and (stamp or clause.has(hints.RELATIVE_TIME)) and not lasts
        return _Reading(_State.DOUBTFUL, when) if is_anecdote else _Reading(_State.LIVE)
    sign = when or (f"“{work}” reports finished work" if work else "it is told in the past tense")
    is_present = bool(clause.has(hints.PRESENT))
    may_hold = is_present or len(days) > 1 or _leaves_state(clause)
    if verbs and not may_hold and is_work_log(clause, is_dated=bool(when or len(dates) == 1)):
        return _Reading(_State.DEAD, sign)
    is_reported = work and (when or dates or tense.is_report(clause, work))
    is_logged = when and (stamp or _moment(clause) or dates[0].start < 4) and (verbs or dates)
    if is_present and not (is_reported or is_logged):
        return _Reading(_State.LIVE)
    is_story = tense.opens_in_the_past(clause) or (len(verbs) > 1 and clause.has(hints.PAST))
    may_be_work = work and (len(verbs) > 1 or work == clause.words[0] or not work.isascii())
    if when or (verbs and dates) or is_reported or is_story or may_be_work:
        return _Reading(_State.DOUBTFUL, sign)
    return _Reading(_State.NARRATIVE if verbs else _State.NEUTRAL)


def _when(passage: Passage, today: date) -> str:
    for mention in find_dates(passage.text):
        if mention.latest and today - _LOG_REACH <= mention.latest <= today:
            return f"it is dated {mention.text}"
    return _moment(passage)


def _moment(passage: Passage) -> str:
    if commit := _COMMIT.search(passage.folded):
        return f"it cites commit {commit[1]}"
    if _SESSION_ID.search(passage.folded):
        return "it cites a session"
    return _says(passage, hints.RELATIVE_TIME)


def _calls_done(label: Passage) -> str:
    """As in "Job 12 finished:", but not "Finished drafts:"."""
    work = tense.finished_work(label)
    is_done = work and (label.has(hints.DONE) or label.words[-1].endswith(work))
    return f"it says “{work}”" if is_done else ""


def _says(passage: Passage, cue: hints.Cue) -> str:
    return f"it says “{found}”" if (found := passage.has(cue)) else ""


def _expired(clause: Clause, dates: Sequence[Mention]) -> _Reading | None:
    """A state that lasted until a past day is over. A missed deadline may matter all the more."""
    if clause.is_rule or clause.has(hints.LASTING) or tense.opens_in_the_past(clause):
        return None
    for mention in dates:
        end = mention.start + len(mention.text)
        around = Passage(clause.folded[max(0, mention.start - 12) : end + 3])
        if mention.latest and around.has(hints.UNTIL):
            # "Orders until 2025-04-01 are in cold storage" gives a range, and is still true.
            closes = len(Passage(clause.folded[end:]).words) <= 1 and around.has(hints.LAPSES)
            is_over = closes and not (
                tense.past_verbs(clause)
                or clause.has(hints.RECURRING)
                or clause.has(hints.ESTABLISHES)
            )
            return _Reading(
                _State.DEAD if is_over else _State.DOUBTFUL, f"{mention.text} has passed"
            )
    return None


def _is_standing(clause: Clause) -> bool:
    if clause.is_rule or clause.has(hints.HYPOTHESIS):
        return True
    if (
        clause.has(hints.DONE)
        or "✅" in clause.text
        or (_COMMIT.search(clause.folded) and tense.finished_work(clause))
    ):
        return False
    is_habit = clause.has(hints.RECURRING) or clause.has(lexicon.CONDITION)
    instructs = any(phrase.is_instruction for phrase in clause.phrases)
    is_lasting = clause.has(hints.LASTING) or clause.has(hints.LESSON)
    return bool(is_lasting or ((is_habit or instructs) and not tense.opens_in_the_past(clause)))


def _leaves_state(clause: Clause) -> bool:
    """A log line such as "Upgraded to Postgres 16" may be the only record of how things are."""
    names_a_thing = any(fact.kind in ("code", "id", "path", "hash") for fact in clause.facts)
    return bool(
        _has_endpoint(clause)
        or clause.has(hints.ESTABLISHES)
        or clause.has(hints.LASTING)
        or any(map(clause.text.__contains__, "$€£¥₽"))
        or (clause.has(hints.CREATES) and names_a_thing and not _COMMIT.search(clause.folded))
        or any(phrase.is_instruction for phrase in clause.phrases)
        or "=" in clause.text
    )


def _has_endpoint(passage: Passage) -> bool:
    return any(
        (fact.kind in ("url", "host") and fact.key != git_url(passage))
        or (fact.kind == "path" and fact.key[:1] in "/~$" and not fact.key.startswith("/tmp/"))
        for fact in passage.facts
    )


def _removable(
    entry: Statement, readings: Sequence[_Reading], suspects: Sequence[int]
) -> frozenset[int]:
    clauses = entry.clauses
    dead = {number for number in suspects if readings[number].state is _State.DEAD}
    for number, clause in enumerate(clauses):
        is_story = readings[number].state is _State.NARRATIVE and not _leaves_state(clause)
        is_story &= not clause.has(hints.PERSON)
        if number - 1 in dead and (is_story or clause.has(hints.MEANWHILE)):
            dead.add(number)
    # What stays must still make sense: it may lean on a dead clause, or take its subject from it.
    for number in reversed(range(1, len(clauses))):
        clause = clauses[number]
        is_outcome = clause.has(hints.LASTING) or clause.has(hints.LESSON)
        lacks_subject = number == 1 and not entry.label.text
        lacks_subject &= bool(is_outcome or weight(clause.terms) < _OWN_SUBJECT_WORDS)
        if number not in dead and (clause.leans_back or lacks_subject):
            dead.discard(number - 1)
    # A label goes with the last clause, and one that is a date must not end up dating another.
    label = entry.label
    is_whole = dead == entry.everything
    is_misleading = _has_endpoint(label) if is_whole else 0 in dead and find_dates(label.text)
    return frozenset() if is_misleading else frozenset(dead)


def _explains_a_rule(entry: Statement, number: int, readings: Sequence[_Reading]) -> bool:
    """A standing rule that cites the incident behind it is not history."""
    clause = entry.clauses[number]
    if any(other.has(hints.MEANWHILE) for other in entry.clauses[number + 1 : number + 2]):
        return False
    beside = [at for at in (number - 1, number + 1) if 0 <= at < len(readings)]
    live = [entry.clauses[at] for at in beside if readings[at].state is _State.LIVE]
    rules = [other for other in live if other.is_instruction or other.has(hints.LESSON)]
    if clause.has(hints.INCIDENT) and not clause.has(hints.DONE):
        return any(other.is_instruction for other in entry.clauses if other is not clause) or bool(
            rules
        )
    if tense.finished_work(clause):
        return False
    return any(
        weight(clause.terms & rule.terms) >= 1
        or rule.leans_back
        or (rule.has(hints.RULE) and not clause.has(hints.RELATIVE_TIME))
        for rule in rules
    )
