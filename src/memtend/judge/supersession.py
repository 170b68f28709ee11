"""Has a later text replaced what an entry says?"""

from memtend.judge import lexicon
from memtend.judge.clauses import Clause, Statement
from memtend.judge.compare import in_different_scopes, resemblance, rival_facts
from memtend.judge.finding import Finding, excerpt
from memtend.judge.meaning import coverage, terms_in, terms_of, weight
from memtend.judge.passage import Passage
from memtend.search.terms import is_unspaced

_RETIRED_WORDS = 6


def find_replaced(
    old: Statement, new: Statement, source: str, strict: bool = False
) -> Finding | None:
    """Sure only where `new` names the old value as gone. Position in the file proves nothing.

    With `strict`, not even a doubt is raised otherwise.
    """
    if not new.has(lexicon.CHANGE) or in_different_scopes(old, new):
        return None
    retired = _retired(new) - _retired(old)
    dead: set[int] = set()
    doubt = False
    for number, clause in enumerate(old.clauses):
        claim = Passage(old.label.text + clause.text)
        if _is_news(clause) and not retired & clause.terms:
            continue
        gone = retired & clause.terms
        topic = claim.terms - gone - _value_terms(claim, new)
        share, shared = coverage(topic, new.terms), weight(topic & new.terms)
        if gone and shared >= 0.9 and share >= 0.4 and not _agrees(clause, new, retired):
            doubt = True
            if (
                share >= 0.66
                and "not" not in clause.polarity
                and _loses_no_value(clause, new, gone)
            ):
                dead.add(number)
        elif (
            not strict and _is_news(new) and shared >= 1.8 and share >= 0.5 and _differs(claim, new)
        ):
            doubt = True
    if not doubt:
        return None
    if not dead:
        return Finding(
            "outdated", f"{source} may have replaced it: {excerpt(new.text)} Which holds?"
        )
    dead |= {n for n, clause in enumerate(old.clauses) if _is_carried_over(clause, new)}
    subject = "it" if dead == old.everything else excerpt(old.quote(dead))
    return Finding("outdated", f"{source} has replaced {subject}.", frozenset(dead), new.text)


def _is_news(passage: Passage) -> bool:
    weak = {"new", "was", "the old", "нов", "стар"}
    return bool(set(lexicon.CHANGE.all_in(passage.spaced)) - weak)


def _retired(statement: Statement) -> set[str]:
    """The terms that it names as former: after "from" or "instead of", or before "is gone"."""
    retired: set[str] = set()
    if not statement.has(lexicon.CHANGE):
        return retired
    for clause in statement.clauses:
        for phrase in clause.phrases:
            text = phrase.spaced
            for start, end in lexicon.RETIRES_NEXT.spans_in(text):
                is_plain_word = text[start:end].strip() in (
                    "from",
                    "off",
                    "с",
                    "со",
                    "из",
                    "从",
                    "由",
                )
                if is_plain_word and not _announces_a_move(text[:start], text[end:]):
                    continue
                rest = f" {text[end:].lstrip()}"
                stop = min((at for at, _ in lexicon.SUCCESSOR.spans_in(rest) if at), default=None)
                retired.update(terms_of(rest[:stop].split()[:_RETIRED_WORDS]))
            for start, _ in lexicon.RETIRES_PREVIOUS.spans_in(text):
                retired.update(terms_of(text[2:start].split()[-_RETIRED_WORDS:]))
    return retired


def _announces_a_move(before: str, after: str) -> bool:
    """True for "moved from X", but not for "dashboards come from X" or "from now on"."""
    if after.startswith("now"):
        return False
    near = lexicon.spaced(before.split()[-5:]) + (
        after if (after and is_unspaced(after[0])) or not before.isascii() else ""
    )
    return bool(set(lexicon.CHANGE.all_in(near)) - {"now", "new", "теперь"}) or " cut " in near


def _value_terms(claim: Passage, new: Passage) -> set[str]:
    """The words inside the values that `new` does not share. They say nothing about the topic."""
    return {
        term for fact in claim.facts if not new.holds(fact) for term in terms_in(fact.text)
    } - new.terms


def _agrees(clause: Clause, new: Statement, retired: set[str]) -> bool:
    """Whether the clause already has the new value, and only mentions the topic of the old one."""
    current = [fact for fact in new.facts if not terms_in(fact.text) <= retired]
    former = [fact for fact in new.facts if fact not in current]
    return (
        bool(former)
        and not any(terms_in(fact.text) <= clause.terms for fact in former)
        and not rival_facts(clause, new)
    )


def _loses_no_value(clause: Clause, new: Statement, gone: set[str]) -> bool:
    """Each of its values is retired, carried over, or has a successor of its kind."""
    succeeded = {fact for fact, _ in rival_facts(clause, new)}
    names_the_value = weight(gone) >= 0.9
    return names_the_value and all(
        new.holds(f) or f in succeeded or terms_in(f.text) & gone for f in clause.facts
    )


def _differs(claim: Passage, new: Statement) -> bool:
    _, window = resemblance(claim, new)
    has_other_words = weight(claim.terms - new.terms) >= 0.9 and _is_news(window)
    return bool(rival_facts(claim, new)) or has_other_words


def _is_carried_over(clause: Clause, new: Statement) -> bool:
    has_facts = all(map(new.holds, clause.facts)) and clause.polarity <= new.polarity
    return has_facts and coverage(clause.terms, new.terms) >= 0.75
