"""Find that another text has replaced what an entry says. Position in the file proves nothing."""

from collections.abc import Iterator
from functools import lru_cache

from memtend.core import limits
from memtend.judge import hints
from memtend.judge.by_rules import in_different_scopes, rival_facts
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Passage, Statement
from memtend.judge.rot.repetition import QUOTED, claims_of
from memtend.text.facts import LOCATORS, QUANTITIES, Fact, address_of
from memtend.text.search.terms import fold, is_unspaced
from memtend.text.terms import ONE_WORD, coverage, terms_in, weight
from memtend.text.tokens import Token
from memtend.text.vocabulary import LIGHT

CHANGE = hints.CHANGE

_RETIRED_WORDS = 6
_ON_TOPIC = 0.33
_ONE_SUBJECT = 0.5


def find_replaced(
    old: Statement, new: Statement, source: str, *, must_name_it: bool = False
) -> Finding | None:
    """Give a cut where `new` only says that the old value has changed, else a question.

    With `must_name_it`, it asks only where `new` names the old value as gone.
    """
    if not new.has(CHANGE) or len(old.clauses) * len(new.clauses) > limits.CLAUSE_PAIRS:
        return None
    question = None
    for number, claim in enumerate(claims_of(old)):
        if claim.has(CHANGE) or claim.terms.isdisjoint(new.terms):
            continue
        for news, retired in _announcements(new):
            if in_different_scopes(claim, news):
                continue
            subject = "it" if len(old.clauses) == 1 else excerpt(old.quote([number]))
            quote = excerpt(news.text, QUOTED)
            if len(old.clauses) == 1 and _is_plain_change(claim, news, retired):
                reason = f"{source} has replaced it: {quote}."
                return Finding("outdated", reason, old.everything, new.text)
            is_cited = any(_is_former(fact, claim, news, retired) for fact in claim.facts)
            if is_cited or (
                not must_name_it
                and (
                    _is_named(claim, news, retired) or _is_overtaken(claim, news, len(old.clauses))
                )
            ):
                reason = f"{source} seems to have replaced {subject}: {quote}. Can that go?"
                question = question or Finding("outdated", reason)
    return question


@lru_cache(maxsize=256)
def _announcements(statement: Statement) -> list[tuple[Passage, set[str]]]:
    """List each clause that announces a change, with its neighbours, and the terms it retires."""
    found = []
    for number, clause in enumerate(statement.clauses):
        if clause.has(CHANGE) or statement.label.has(CHANGE):
            spans = (span for phrase in clause.phrases for span in _retired_spans(phrase))
            beside = statement.everything & {number - 1, number, number + 1}
            found.append((statement.window(beside), terms_in(" ".join(spans))))
    return found


def _retired_spans(phrase: Passage) -> Iterator[str]:
    """Yield the words after "from" or "instead of", and before "is gone"."""
    text = hints.spaced(phrase.words)
    for _, end in hints.RETIRES_NEXT.spans_in(text):
        rest = f" {text[end:].lstrip()}"
        stop = min((at for at, _ in hints.SUCCESSOR.spans_in(rest)), default=None)
        yield " ".join(rest[:stop].split()[:_RETIRED_WORDS])
    for start, _ in hints.RETIRES_PREVIOUS.spans_in(text):
        yield " ".join(text[2:start].split()[-_RETIRED_WORDS:])


def _is_named(claim: Passage, news: Passage, retired: set[str]) -> bool:
    """Whether the news speaks of a word of the claim as the former one."""
    topic = claim.prose_terms - retired
    shares_a_word = weight(topic & news.terms) >= ONE_WORD
    # A claim that has the new value only shares the old one's words.
    is_current = bool(claim.facts) and all(
        news.holds(fact) and not terms_in(fact.text) & retired for fact in claim.facts
    )
    is_on_topic = shares_a_word and coverage(topic, news.terms) >= _ON_TOPIC
    return is_on_topic and weight(retired & claim.terms) >= ONE_WORD and not is_current


def _is_former(fact: Fact, claim: Passage, news: Passage, retired: set[str]) -> bool:
    """Whether the news cites the value as gone, or beside another of its kind."""
    others = [other for other in news.facts if not claim.holds(other)]
    if fact.kind in LOCATORS:
        # An address is unique enough to tie two texts together on its own.
        address = address_of(fact)
        has_successor = not news.holds(fact) and any(
            other.kind in LOCATORS and address not in other.key for other in others
        )
        is_unique = bool(address) and not address.isalpha()  # the folder cron/ is any "cron"
        is_cited = is_unique and news.has_whole(address.lower())
        return is_cited and (has_successor or terms_in(address) <= retired)
    if fact.kind in ("name", "version") and news.holds(fact) and terms_in(fact.text) <= retired:
        return fact.kind == "version" or weight(claim.prose_terms & news.terms) >= 2 * ONE_WORD
    return (
        fact.kind in QUANTITIES
        and len(fact.key) > 1
        and news.holds(fact)
        and any(other.kind == fact.kind for other in others)
        and weight(claim.prose_terms & news.terms) >= ONE_WORD
    )


def _is_overtaken(claim: Passage, news: Passage, clauses: int) -> bool:
    """Whether it is the same subject, said differently by a text that announces a change."""
    topic = claim.prose_terms - LIGHT  # every service "runs on" a port
    shared, share = weight(topic & news.prose_terms), coverage(topic, news.prose_terms)
    if clauses > 1:
        # Two long entries share a couple of words, and differ in a name, by chance.
        differs = any(fact.kind != "name" for fact, _ in rival_facts(claim, news))
        return differs and shared >= 2 * ONE_WORD and share >= _ONE_SUBJECT
    if rival_facts(claim, news):
        return shared >= 2 * ONE_WORD and share >= _ON_TOPIC
    return shared >= 2 * ONE_WORD and _ONE_SUBJECT <= share < 1


def _is_plain_change(claim: Passage, news: Passage, retired: set[str]) -> bool:
    """Whether `news` is the claim's own words, plus one word of change and one new value.

    "The wiki is at A" and "The wiki moved from A to B". Any further word may narrow or deny it.
    """
    ours, theirs = _spelled_out(claim), _spelled_out(news)
    old_words, new_words = ([fold(token.text) for token in side] for side in (ours, theirs))
    subject = next((at for at, token in enumerate(ours) if terms_in(token.text) & retired), 0)
    former = old_words[subject:]
    starts = range(subject, len(new_words))
    start = next((at for at in starts if new_words[at : at + len(former)] == former), None)
    if not subject or start is None or claim.polarity or "?" in news.text:
        return False
    if old_words[:subject] != new_words[:subject]:
        return False
    marker = 1 if theirs[start - 1].key in ("not", "over") else 0
    added = theirs[subject : start - marker] + theirs[start + len(former) :]
    return (
        terms_in(claim.text[ours[subject].start :]) <= retired
        and sum(0.5 if is_unspaced(token.text) else 1 for token in added) == 2
        and all(token.kind != "mark" for token in added)
        and not Passage(added[-1].text).has(CHANGE)
    )


def _spelled_out(passage: Passage) -> list[Token]:
    """List its tokens without articles, copulas, prepositions and punctuation."""
    return [
        token
        for token in passage.tokens
        if token.key == "must"
        or (token.kind not in ("grammar", "link") and token.text not in ("用", "已", "从"))
    ]
