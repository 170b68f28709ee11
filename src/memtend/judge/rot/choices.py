"""Compare two instructions that pick a thing, of which one also turns another down.

"Use pnpm, not npm" shares few words with "Use npm to install packages", and contradicts it.
"""

from functools import lru_cache
from itertools import product
from typing import NamedTuple

from memtend.core import limits
from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Passage, Statement
from memtend.text.terms import terms_in
from memtend.text.vocabulary import SCOPES

_INSTEAD = lazy_pattern(r"(?i)[,(—–] ?(?:and )?(?:not|never)(?: use)? | rather than | instead of ")
_PICKED = lazy_pattern(r"(?i)\b(?:use[sd]?|using|prefers?|with|via) ([^\s,;]++(?: [^\s,;]++)?)")
_TURNED_DOWN = lazy_pattern(r"[^,;()—–]*+")
_MOST_WORDS = 3
_QUOTE_CHARS = 200


class _Choice(NamedTuple):
    text: str
    topic: frozenset[str]
    """The terms before what it turns down."""
    picked: frozenset[str]
    refused: frozenset[str]


def find_choice(entry: Statement, other: Statement, name: str) -> Finding | None:
    """Ask about two that pick the opposite, or that make the same choice."""
    if len(entry.clauses) * len(other.clauses) > limits.CLAUSE_PAIRS:
        return None
    for ours, theirs in product(_choices_in(entry), _choices_in(other)):
        if ours.topic & SCOPES != theirs.topic & SCOPES:
            continue
        quotes = excerpt(ours.text), excerpt(theirs.text, _QUOTE_CHARS)
        if _refuses(ours, theirs) or _refuses(theirs, ours):
            return Finding(
                "conflict", f"It says {quotes[0]}, but {name} says {quotes[1]}. Which holds?"
            )
        is_same = ours.refused and ours.refused == theirs.refused and ours.picked & theirs.picked
        if is_same and len(entry.clauses) == 1 and len(entry.text) <= len(other.text):
            return Finding("duplicate", f"It seems to repeat {name}: {quotes[1]}. Can it go?")
    return None


def _refuses(one: _Choice, other: _Choice) -> bool:
    """Whether the other picks just what this one turns down, and does not name what it picks."""
    own = one.picked - one.refused
    is_picked = one.refused <= other.picked
    return bool(one.refused and own) and is_picked and not own <= other.topic


@lru_cache(maxsize=1024)
def _choices_in(statement: Statement) -> list[_Choice]:
    choices = []
    for clause in statement.clauses:
        head, *tails = _INSTEAD.split(clause.text, maxsplit=1)
        picked, before = _PICKED.search(head), Passage(head)
        is_plain = "not" not in before.polarity and not clause.is_conditional
        if picked and is_plain and not clause.has(hints.PAST):
            refused = "".join(_TURNED_DOWN.findall(tails[0])[:1]) if tails else ""
            if len(refused.split()) <= _MOST_WORDS:
                terms = (frozenset(terms_in(text)) for text in (head, picked[1], refused))
                choices.append(_Choice(clause.text, *terms))
    return choices
