"""Proof that one entry says all that a clause of another says.

Having all its words is no proof: "Never push to main in the docs repo" has every word of "Never
push to main", and is a narrower rule. So the words must be the same, in the same order, with none
added. Only a claim that is pinned down by its commands or addresses may be worded more freely.
"""

import re
from collections.abc import Collection
from functools import lru_cache

from memtend.judge import lexicon
from memtend.judge.clauses import Clause, Statement
from memtend.judge.compare import is_swapped, scopes
from memtend.judge.meaning import concepts
from memtend.judge.passage import Passage
from memtend.search.terms import UNSPACED, fold

_TOKEN = re.compile(rf"[{UNSPACED}]+|[^\W{UNSPACED}]+(?:'\w+|[+#]+)?|[<>=≠≤≥%$€£¥~/-]")
_LONE_CAPITAL = re.compile(r"(?<=[a-z] )A\b")
_ANCHORS = ("code", "url", "host", "path", "id")
_LEAST_ANCHORS = 2
_LEAST_ANCHORED_TERMS = 6
_MOST_INSERTED_TERMS = 4


def restated_in(
    source: Statement, claim: Clause, topic: Passage, gone: Collection[int]
) -> set[int]:
    """The clauses of `source`, other than `gone`, that restate `claim` about `topic`, if any."""
    terms = topic.terms | claim.terms
    if len(terms) < 2 or not _required(terms) <= source.terms:
        return set()
    whole = Passage(topic.text + claim.text)
    alive = [number for number in range(len(source.clauses)) if number not in gone]
    spans = [[n] for n in alive if _has_same_words(source.label, source.clauses[n], topic, claim)]
    if not spans and _is_anchored(whole, source):
        pairs = ([n, n + 1] for n in alive if n + 1 in alive)
        spans = [
            s for s in (*([n] for n in alive), *pairs) if _is_paraphrase(whole, source.window(s))
        ]
    for span in spans:
        window = source.window(span)
        following = source.clauses[span[-1] + 1 : span[-1] + 2]
        is_qualified = _qualifiers(window) - _qualifiers(whole) or any(
            c.has(lexicon.EXCEPTION) for c in following
        )
        if (
            all(map(window.holds, whole.facts))
            and not is_qualified
            and (window.is_instruction or not whole.is_rule or not whole.text.isascii())
        ):
            return set(span)
    return set()


def _has_same_words(label: Passage, clause: Clause, topic: Passage, claim: Clause) -> bool:
    """The clause may go on after a comma, but nothing may stand before the claim or inside it."""
    wanted = _wording(topic.text + claim.text)
    words = _wording(label.text)
    for phrase in clause.phrases:
        words += _wording(phrase.text)
        if words == wanted:
            return True
    return False


@lru_cache(maxsize=4096)
def _wording(text: str) -> tuple[str, ...]:
    """Every word and sign that could change the meaning, synonyms merged."""
    tokens = _TOKEN.findall(fold(_LONE_CAPITAL.sub("A_", text)).replace("do not ", "not "))
    plain = ("not" if token in lexicon.PLAIN_NOT else token for token in tokens)
    return tuple(concepts(plain, lexicon.EMPTY))


def _is_anchored(claim: Passage, source: Passage) -> bool:
    anchors = sum(fact.kind in _ANCHORS and claim.holds(fact) for fact in source.facts)
    return anchors >= _LEAST_ANCHORS and len(claim.terms) >= _LEAST_ANCHORED_TERMS


def _is_paraphrase(claim: Passage, window: Passage) -> bool:
    """Words added at either end are the ones that narrow a statement."""
    if not _required(claim.terms) <= window.terms or claim.polarity != window.polarity:
        return False
    is_framed = {window.sequence[0], window.sequence[-1]} <= claim.terms
    has_rival = any(fact.kind != "name" and not claim.holds(fact) for fact in window.facts)
    is_tight = len(window.terms - claim.terms) <= _MOST_INSERTED_TERMS
    has_directions = lexicon.PIVOTS.intersection(claim.words) - {"first"} <= set(window.words)
    return (
        is_framed
        and is_tight
        and has_directions
        and not has_rival
        and not is_swapped(claim, window)
    )


def _required(terms: frozenset[str]) -> frozenset[str]:
    return terms - {word for word, cause in lexicon.IMPLIED_BY.items() if cause in terms}


def _qualifiers(passage: Passage) -> set[str]:
    """Words that limit where, when or whether a statement holds."""
    cues = (
        lexicon.CONDITION,
        lexicon.EXCEPTION,
        lexicon.HEDGE,
        lexicon.CHANGE,
        lexicon.POLARITY["only"],
    )
    return scopes(passage).union(*(cue.all_in(passage.spaced) for cue in cues))
