"""Tell the agent's work log, and status that may have expired, from durable state.

A date and a past tense are no proof: "2026-03-02: Mum had a stroke" has both. A clause is cut only
if it is tied to a moment, reports the agent's own work, and leaves nothing behind that still holds.
"""

from collections.abc import Set
from datetime import date, timedelta
from itertools import pairwise, takewhile

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import (
    Clause,
    Passage,
    Statement,
    first_two,
    is_past_word,
    is_readable,
    past_verbs,
)
from memtend.text.dates import find_dates
from memtend.text.facts import LOCATORS
from memtend.text.search.terms import is_unspaced, split_words

# An agent's log is recent. An older date is biography, history or fiction that it was told.
_LOG_REACH = timedelta(days=3 * 365)
_COMMIT = lazy_pattern(r"(?:commit|коммит\w*|提交)\W{0,3}((?=[a-f]*\d)[0-9a-f]{7,40})(?![0-9a-z])")
_RECORD = lazy_pattern(r"\b(?:pr|mr) ?[#!]?\d+|\bsession\W{1,3}\d{6}\w*")
_LAST_WEEKDAY = lazy_pattern(r"\blast [a-z]{3,6}day\b(?! of)|в прошл(?:ую|ый|ое) \w+")
_COMMIT_POINTER = lazy_pattern(
    r"\W*(?:(?:see|cf|details|the|fix|change|is|are|in|at|git|см|见|详见)\W*){0,5}"
    r"(?:commit|коммит|提交)\W{0,3}[0-9a-f]{7,40}(?: for(?: [a-z]+){1,4})?\W*"
)
_GIT_URL = lazy_pattern(
    r".*\.git|https://(?:github\.com|gitlab\.com|codeberg\.org)/[\w.-]+/[\w.-]+"
)
# A price, a setting, a dose, a new place or name, or the cause or cure of something.
_VALUE = lazy_pattern(
    r"[$€£¥₽=]| --[a-z]|\bby \w+ing\b|\d ?(?:mg|ml)\b|\b(?:to|на|до) (?:port |commit |v)?[\d`]"
    r"|\b(?i:moved|migrated|copied|added|updated)\b.{0,80}\b(?:in|on)?to (?!another\b)"
    r"|\b(?:[Cc]reated|[Aa]dded|[Ww]rote|[Bb]uilt)\b.{0,80}(?:`|\w[._]\w)|\b(?:so|because|that)\b"
)
# In a report of work, these name what was worked on. They state no rule, habit or personal fact.
_INCIDENTAL = lazy_pattern(
    r"(?<=\bthe )(?:daily|nightly|weekly|monthly) |(?<=\b[Hh]elped )(?:the )?user\b"
    r"|(\b[Ff]ixed (?:\w+ ){1,3}(?:bug|issue|crash|error)) (?:where|in which|that|which)\b"
    r"(?:(?! (?:so|by|and|but|because) )[^,;:(—])*"
)
_UNSPACED_FUTURE = lazy_pattern(r"[完毕好].{0,4}[后再就]|已.{1,3}的")
_LEAD_INS = {"on", "at", "earlier", "also", "then", "just", "finally", "re", "я", "мы"}
_WRITERS = {"i", "we"}
_BEFORE_A_DEED = {"", "and", "then", "also", "but", "re", "и", *_WRITERS}
_OBJECT_OPENERS = {"the", "a", "an", "all", "both", "up", "out", "through", "and"}
_FEW_WORDS = 3
_DEEDS = 3

_PROGRESS = lazy_pattern(r"\b(?:day|week|phase) \d+ ?(?:of|/) ?\d+|第 ?\d+ ?天|день \d+ из")
_QUOTED = lazy_pattern(r"`[^`\n]{0,300}`|[\"“«「][^\"”»」\n]{0,200}[\"”»」]")


def find_history(entry: Statement, today: date, *, is_about_user: bool) -> Finding | None:
    """Find the agent's log. In a note about the user, "Finished the PhD" is their life."""
    if entry.label.is_rule or entry.label.has(hints.LASTING):
        return None
    moments = [find_moment(clause, today) for clause in entry.clauses]
    if moments and not moments[0]:
        moments[0] = find_moment(entry.label, today)
    reports = [_as_report(clause) for clause in entry.clauses]
    rules = [clause for clause in reports if clause.is_rule]
    rule_terms = {term for rule in rules for term in rule.terms}
    dead: set[int] = set()
    for number, (clause, moment) in enumerate(zip(reports, moments, strict=True)):
        # The incident that a rule cites is its reason.
        if _is_over(clause, today) and rule_terms.isdisjoint(clause.terms):
            is_anchored = bool(moment) or number - 1 in dead
            if is_anchored and _is_own_work(clause, entry.label, is_about_user):
                dead.add(number)
    if dead := _without_what_is_leaned_on(entry, dead):
        subject = "It" if dead == entry.everything else excerpt(entry.quote(dead))
        sign = next(filter(None, moments[min(dead) :: -1]))
        return Finding(
            "dated", f"{subject} is history, not durable state: {sign}.", frozenset(dead)
        )
    for clause, moment in zip(entry.clauses, moments, strict=True):
        # Beside a rule, what happened is most likely why the rule is there.
        is_a_reason = rules and not (clause.has(hints.WORK) or clause.has(hints.DONE))
        sign = _lapsed(clause, today) or ("" if is_a_reason else _looks_past(clause, moment, today))
        if sign:
            reason = f"{excerpt(clause.text)} looks like history: {sign}. Does it still matter?"
            return Finding("dated", reason)
    if not rules and _is_all_past(entry):
        return Finding("dated", "All of it is told in the past tense. Does it still matter?")
    if not rules and _is_a_report(entry):
        return Finding("dated", "It reads like a report of finished work. Does it still matter?")
    return None


def git_url(passage: Passage) -> str | None:
    """Find the repository that holds the commit which this text cites."""
    urls = (f.key for f in passage.facts if f.kind == "url" and _GIT_URL.fullmatch(f.key))
    return next(urls, None) if _COMMIT.search(passage.folded) else None


def series_name(entry: Statement, today: date) -> str:
    """Name the log that an entry is of: "daily digest" for "Daily digest 2026-03-01: …"."""
    return " ".join(_undated(entry.label)) if find_moment(entry.label, today) else ""


def find_moment(passage: Passage, today: date) -> str:
    """Say what ties the text to one moment in the past, as a reason."""
    for mention in find_dates(passage.text):
        if mention.latest and today - _LOG_REACH <= mention.latest <= today:
            return f"it is dated {mention.text}"
    if commit := _COMMIT.search(passage.folded):
        return f"it cites commit {commit[1]}"
    if record := _RECORD.search(passage.folded):
        return f"it cites {record[0]}"
    weekday = _LAST_WEEKDAY.search(passage.folded)
    when = weekday[0] if weekday else passage.has(hints.RECENTLY)
    return f"it says “{when}”" if when else ""


def _as_report(clause: Clause) -> Clause:
    """Drop from an account of one's own deed the words that only look as if they held."""
    if not _INCIDENTAL.search(clause.text):
        return clause
    is_own = not _WRITERS.isdisjoint(_undated(clause)[:1]) or _opens_with_a_deed(clause)
    return Clause(_INCIDENTAL.sub(r"\1", clause.text), clause.ending) if is_own else clause


def _is_standing(clause: Clause, today: date) -> bool:
    days = (mention.latest for mention in find_dates(clause.text) if mention.latest)
    return bool(
        any(not today - _LOG_REACH <= day <= today for day in days)
        or (clause.has(hints.HYPOTHESIS) and not _opens_with_a_deed(clause))
        or clause.has(hints.LASTING)
        or any(phrase.is_instruction for phrase in clause.phrases)
        or _UNSPACED_FUTURE.search(clause.text)
    )


def _is_over(clause: Clause, today: date) -> bool:
    """Whether all of the clause is in the past, and none of it says how things are."""
    if _COMMIT_POINTER.fullmatch(clause.folded):
        return not _is_standing(clause, today)
    if not past_verbs(clause) or _is_standing(clause, today) or has_value(clause):
        return False
    cues = (hints.PRESENT, hints.ESTABLISHES, hints.STATUS, hints.PERSON, hints.HYPOTHESIS)
    if clause.polarity or any(map(clause.has, cues)) or len(find_dates(clause.text)) > 1:
        return False
    return all(past_verbs(phrase) or _is_aside(phrase) for phrase in clause.phrases)


def _is_aside(phrase: Passage) -> bool:
    """Whether it is a date, a count or a commit beside the report, and no statement."""
    words = _undated(phrase)
    return not words or (len(words) <= _FEW_WORDS and any(map(str.isdigit, phrase.text)))


def has_value(passage: Passage) -> bool:
    """Whether it says where something is or how it is set. It may be the only record."""
    repository = git_url(passage)
    amounts = (fact.text for fact in passage.facts if fact.kind == "number")
    if _VALUE.search(passage.text) or any(f" to {amount}" in passage.text for amount in amounts):
        return True
    return any(
        fact.kind in LOCATORS | {"version"}
        and fact.key != repository
        and not fact.key.startswith("/tmp/")
        for fact in passage.facts
    )


def _is_own_work(clause: Clause, label: Passage, is_about_user: bool) -> bool:
    if _COMMIT_POINTER.fullmatch(clause.folded):
        return not _undated(label) or bool(label.has(hints.WORK) or label.has(hints.DONE))
    is_recent = _opens_recently(clause)
    if label.has(hints.PERSON) or (not is_recent and _may_have_lasting_effect(clause)):
        return False
    has_verb, has_object = clause.has(hints.WORK), clause.has(hints.WORKPIECE)
    if is_about_user:
        return bool(has_verb and has_object)
    first, second = first_two([word for word in _undated(clause) if word != "re"])
    is_chore = clause.has(hints.CHORE)
    if first in _WRITERS:
        return is_past_word(second) and bool(has_verb or has_object or is_recent)
    if first and (is_past_word(first) or is_unspaced(first)):
        return bool(has_verb or (has_object and (is_chore or is_recent or clause.has(hints.DONE))))
    # With another subject it may be a person's doing.
    if _COMMIT.search(clause.folded):
        return bool(has_verb)
    return bool(has_object and (has_verb or clause.has(hints.DONE) or is_recent))


def _may_have_lasting_effect(clause: Clause) -> bool:
    """Whether it tells of a deed that is not known to be over once done."""
    deeds = (
        Passage(word)
        for phrase in clause.phrases
        for before, word in pairwise(["", *_undated(phrase)])
        if before in _BEFORE_A_DEED and is_past_word(word)
    )
    return not all(any(map(deed.has, (hints.WORK, hints.CHORE, hints.DONE))) for deed in deeds)


def _opens_recently(clause: Clause) -> bool:
    when = clause.has(hints.RECENTLY)
    return bool(when) and clause.spaced.startswith((f"^ {when}", f"^ earlier {when}"))


def _undated(passage: Passage) -> list[str]:
    """List the words, without the dates and what leads up to the report."""
    text = passage.folded
    for when in (*(m.text for m in find_dates(passage.text)), passage.has(hints.RECENTLY)):
        text = text.replace(when, " ") if when else text
    words = split_words(text)
    starts = (at for at, word in enumerate(words) if word not in _LEAD_INS and not word.isdigit())
    return words[next(starts, len(words)) :]


def _without_what_is_leaned_on(entry: Statement, dead: Set[int]) -> set[int]:
    """Spare the dead clauses that a staying one refers to, or takes its subject from."""
    cut = set(dead)
    for number in reversed(range(1, len(entry.clauses))):
        clause = entry.clauses[number]
        is_outcome = clause.has(hints.LASTING) or len(clause.terms) < _FEW_WORDS
        lacks_subject = is_outcome and not entry.label.text and not clause.is_rule
        if number not in cut and (clause.leans_back or lacks_subject):
            cut.discard(number - 1)
    # A label goes with the last clause, and one that is a date must not end up dating another.
    if cut == entry.everything:
        return set() if has_value(entry.label) else cut
    return set() if 0 in cut and find_dates(entry.label.text) else cut


def _lapsed(clause: Clause, today: date) -> str:
    """Name a past day until which a state lasted. A missed deadline does not count."""
    if clause.is_rule or clause.has(hints.LASTING):
        return ""
    for mention in find_dates(clause.text):
        around = clause.folded[max(0, mention.start - 12) : mention.start + len(mention.text) + 3]
        if mention.latest and mention.latest < today and Passage(around).has(hints.UNTIL):
            return f"{mention.text} has passed"
    return ""


def _looks_past(clause: Clause, moment: str, today: date) -> str:
    """Say why a clause that cannot be cut is worth a question, if it is."""
    verbs = past_verbs(clause)
    # The rules cannot tell the tense of other languages.
    is_unread = (
        not is_readable(clause.text) and find_moment(clause, today) and not has_value(clause)
    )
    is_told = _opens_recently(clause) and not clause.has(hints.PRESENT)
    if not (verbs or is_unread or is_told) or _is_standing(clause, today):
        return ""
    if moment:
        return moment
    if clause.phrases[0].has(hints.PRESENT):
        return ""
    is_finished = clause.has(hints.DONE) or clause.has(hints.WORK) or find_dates(clause.text)
    signs = (_opens_with_a_deed(clause), is_finished, len(verbs) > 1)
    return "it reports finished work" if sum(map(bool, signs)) > 1 else ""


def _opens_with_a_deed(clause: Clause) -> bool:
    """Whether it opens as "Fixed the bug" does, and not as "Fixed IPs" or "Closed Sundays"."""
    first, second = first_two(_undated(clause))
    return is_past_word(first) and (second in _OBJECT_OPENERS or not first.isascii())


def _is_a_report(entry: Statement) -> bool:
    """Whether several deeds, or a word for "done", make it a story, however it ends."""
    deeds = len(past_verbs(entry))
    if entry.label.has(hints.DONE) and deeds > 1:
        return True
    if entry.has(hints.HYPOTHESIS) or any(clause.is_instruction for clause in entry.clauses):
        return False
    is_done = bool(entry.has(hints.DONE)) or "✅" in entry.text
    if not is_readable(entry.text):
        return is_done
    signs = deeds + 1 if is_done else deeds
    return signs >= max(_DEEDS, len(entry.clauses))


def _is_all_past(entry: Statement) -> bool:
    if any(map(entry.has, (hints.PRESENT, hints.LASTING, hints.HYPOTHESIS))):
        return False
    if not all(past_verbs(clause) and not clause.is_instruction for clause in entry.clauses):
        return False
    return len(past_verbs(entry)) > 1 or bool(entry.has(hints.DONE)) or "✅" in entry.text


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
