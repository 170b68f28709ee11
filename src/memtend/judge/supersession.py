"""Has another text replaced what an entry says? Position in the file proves nothing."""

import re
from collections.abc import Iterator
from functools import lru_cache

from memtend.core import limits
from memtend.judge import hints, lexicon
from memtend.judge.clauses import Clause, Statement
from memtend.judge.compare import in_different_scopes, rival_facts, scopes
from memtend.judge.facts import LOCATORS, Fact
from memtend.judge.finding import Finding, excerpt
from memtend.judge.meaning import coverage, terms_in, terms_of, weight
from memtend.judge.passage import Passage

_HOST = re.compile(r"(?:\w+://)?([^/:]*)")
_QUANTITIES = ("number", "version", "time")
_SUCCESSORS = (*_QUANTITIES, *LOCATORS)
_RETIRED_WORDS = 8
_ONE_WORD = 0.85
_LIKELY_SHARE = 0.4
_SURE_SHARE = 0.66


def find_replaced(
    old: Statement, new: Statement, source: str, *, must_name_it: bool = False
) -> Finding | None:
    """Sure only where `new` names the old value as gone. `must_name_it` raises no other doubt."""
    if not new.has(lexicon.CHANGE) or len(old.clauses) * len(new.clauses) > limits.CLAUSE_PAIRS:
        return None
    retired = _retired(new) - _retired(old)
    may_guess = not must_name_it and not is_news(old)
    is_packed = len(old.clauses) > 2
    suspects, dead = set(), set()
    for number, clause in enumerate(old.clauses):
        claim = Passage(old.label.text + clause.text)
        gone = retired & clause.terms
        if weight(claim.terms & new.terms) < _ONE_WORD:
            continue
        topic = claim.terms - gone - _own_values(claim, new)
        share, shared = coverage(topic, new.terms), weight(topic & new.terms)
        is_comparable = not in_different_scopes(claim, new)
        is_on_topic = shared >= _ONE_WORD and share >= _LIKELY_SHARE
        is_named = any(_is_retired(fact, new, retired) for fact in claim.facts) or (
            is_comparable
            and weight(gone) >= (_ONE_WORD if is_on_topic else max(2, weight(topic)))
            and _is_behind(claim, new, retired)
        )
        if is_named or (may_guess and is_comparable and _is_overtaken(claim, new, is_packed)):
            suspects.add(number)
        is_proven = is_named and is_comparable and share >= _SURE_SHARE
        if is_proven and _loses_nothing(clause, new, gone) and _is_about(claim, new, gone):
            dead.add(number)
    if dead:
        dead |= {n for n, clause in enumerate(old.clauses) if _is_carried_over(clause, new)}
        subject = "it" if dead == old.everything else excerpt(old.quote(dead))
        return Finding("outdated", f"{source} has replaced {subject}.", frozenset(dead), new.text)
    if suspects:
        subject = excerpt(old.quote(suspects))
        return Finding("outdated", f"{source} seems to have replaced {subject}. Can that go?")
    return None


def retires_something(statement: Statement) -> bool:
    return bool(statement.has(lexicon.CHANGE) and _retired(statement))


def is_news(passage: Passage) -> bool:
    cues = set(lexicon.CHANGE.all_in(passage.spaced))
    return bool(cues - set(lexicon.WEAK_CHANGE.all_in(passage.spaced)))


@lru_cache(maxsize=256)
def _news_in(statement: Statement) -> Passage | None:
    """The clauses that announce a change, with their label and the clause before each."""
    if is_news(statement.label):
        return statement
    found = [number for number, clause in enumerate(statement.clauses) if is_news(clause)]
    context = {*found, *(number - 1 for number in found if number)}
    return statement.window(context) if found else None


@lru_cache(maxsize=256)
def _retired(statement: Statement) -> set[str]:
    """The terms that it names as former: after "from" or "instead of", or before "is gone"."""
    clauses = [clause for clause in statement.clauses if clause.has(lexicon.CHANGE)]
    spans = (span for clause in clauses for p in clause.phrases for span in _retired_spans(p))
    return {term for span in spans for term in terms_of(span)}


def _retired_spans(phrase: Passage) -> Iterator[list[str]]:
    text = hints.spaced(phrase.words)
    ends = [end for _, end in lexicon.RETIRES_NEXT.spans_in(text)]
    # "Moved from X" retires X. "Dashboards come from X" and "from now on" do not.
    if phrase.has(lexicon.MOVES):
        ends += [end for _, end in lexicon.ORIGIN.spans_in(text) if text[end:][:4] != "now "]
    for end in ends:
        rest = f" {text[end:].lstrip()}"
        stop = min((at for at, _ in lexicon.SUCCESSOR.spans_in(rest) if at), default=None)
        is_adjective = Passage(text[:end].split()[-1]).has(lexicon.FORMER)
        yield rest[:stop].split()[: 2 if is_adjective else _RETIRED_WORDS]
    for start, _ in lexicon.RETIRES_PREVIOUS.spans_in(text):
        yield text[2:start].split()[-_RETIRED_WORDS:]


def _is_retired(fact: Fact, new: Statement, retired: set[str]) -> bool:
    """An address is unique enough to tie two entries together on its own."""
    host = _HOST.match(fact.key)
    address = host[1] if host and fact.kind != "path" else fact.key
    is_cited = fact.kind in LOCATORS and new.has_whole(address.lower())
    return is_cited and len(terms := terms_in(address)) > 1 and terms <= retired


def _own_values(claim: Passage, new: Passage) -> set[str]:
    """The words inside values that `new` does not share. They say nothing about the topic."""
    values = (fact.text for fact in claim.facts if not new.holds(fact))
    return terms_in(" ".join(values)) - new.terms


def _is_behind(claim: Passage, new: Statement, retired: set[str]) -> bool:
    """False where the claim already has the new value, and only shares the old one's topic."""
    former = [terms for fact in new.facts if (terms := terms_in(fact.text)) and terms <= retired]
    return (
        not former or any(terms <= claim.terms for terms in former) or bool(rival_facts(claim, new))
    )


def _is_overtaken(claim: Passage, new: Statement, is_packed: bool) -> bool:
    """The same subject, said differently by a text that announces a change."""
    changing = [c for c in new.clauses if c.has(lexicon.CHANGE)]
    names = terms_in(" ".join(fact.text for fact in claim.facts if fact.kind == "name"))
    if any(len(names & clause.prose_terms) >= 2 for clause in changing):
        return True
    # The old value beside another of its kind: "144 rather than 152".
    for value in (fact for fact in claim.facts if fact.kind in _QUANTITIES and len(fact.key) > 1):
        successors = [f for f in new.facts if f.kind == value.kind and not claim.holds(f)]
        is_cited = any(clause.holds(value) for clause in changing)
        if (
            successors
            and is_cited
            and weight(claim.prose_terms & new.prose_terms - terms_in(value.text)) >= _ONE_WORD
        ):
            return True
    news = _news_in(new)
    if news is None:
        return False
    words = {term for term in claim.prose_terms - _own_values(claim, news) if not term.isdigit()}
    kinds = {fact.kind for fact in claim.facts}
    has_new_value = any(fact.kind in kinds and not claim.holds(fact) for fact in news.facts)
    differs = has_new_value or weight(claim.terms - news.terms) >= _ONE_WORD
    # Two long entries share a couple of words by chance.
    is_on_topic = weight(words & news.prose_terms) >= (3 if is_packed else 2) * _ONE_WORD
    return is_on_topic and differs and coverage(words, news.prose_terms) >= _LIKELY_SHARE


def _is_about(claim: Passage, new: Statement, gone: set[str]) -> bool:
    """Whether the change is stated outright, of the claim's own subject and no narrower one."""
    clause = next((c for c in new.clauses if c.terms & gone and c.has(lexicon.CHANGE)), None)
    if clause is None or any(
        map(clause.has, (lexicon.CONDITION, lexicon.HEDGE, lexicon.EXCEPTION))
    ):
        return False
    text = hints.spaced(clause.words)
    cue = min((start for start, _ in lexicon.CHANGE.spans_in(text)), default=0)
    lead = Passage(text[2:cue])
    subject = lead.terms | (new.label.terms if not is_news(new.label) else frozenset())
    has_new_day = any(f.kind == "day" for f in clause.facts) and all(
        f.kind != "day" for f in claim.facts
    )
    is_narrower = has_new_day or scopes(clause) - scopes(claim)
    own = subject - terms_in(" ".join(f.text for f in clause.facts if f.kind in _SUCCESSORS))
    is_denied = lead.polarity or re.search(r"(?:not|n't|never) (?:been )?\w+ed ", text)
    return bool(own) and own <= claim.terms and not is_denied and not is_narrower


def _loses_nothing(clause: Clause, new: Statement, gone: set[str]) -> bool:
    """It forbids nothing, and each of its values is retired, carried over or has a successor."""
    succeeded = {fact for fact, _ in rival_facts(clause, new)}
    return "not" not in clause.polarity and all(
        new.holds(fact) or fact in succeeded or terms_in(fact.text) & gone for fact in clause.facts
    )


def _is_carried_over(clause: Clause, new: Statement) -> bool:
    has_facts = all(map(new.holds, clause.facts)) and clause.polarity <= new.polarity
    return has_facts and coverage(clause.terms, new.terms) >= 0.75
