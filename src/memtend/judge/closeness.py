"""Tell whether two statements of a long document are about one thing, and not alike by chance.

The rules for repeats suit a small memory, where two shared words mean something. A page about one
project uses the same few words in every line, so there a word counts by how rare it is.
"""

import math
from collections import Counter
from collections.abc import Sequence, Set
from itertools import product

from memtend.core import limits
from memtend.judge.passage import Statement
from memtend.text.terms import weight

_WHOLE = 0.4
"""The share of their words that two whole statements must have in common."""
_PART = 0.6
"""The same for a clause of either. It is higher, as each clause is another chance."""
_PART_WORDS = 2.5
_STOCK = 4
"""A clause that so many statements have is a stock phrase."""


class Closeness:
    def __init__(self, statements: Sequence[Statement]) -> None:
        holders = Counter(term for statement in statements for term in statement.terms)
        total = len(statements)
        sentences = Counter(terms for s in statements for terms in {c.terms for c in s.clauses})
        self._stock = {terms for terms, count in sentences.items() if count >= _STOCK}
        # A word that only the two of them have counts as one.
        self._worth = {
            term: weight([term]) * math.log(1 + total / max(count, 2)) / math.log(1 + total / 2)
            for term, count in holders.items()
        }

    def are_close(self, one: Statement, other: Statement) -> bool:
        ours, theirs = ({clause.terms for clause in s.clauses} for s in (one, other))
        if ours & theirs & self._stock and ours - theirs and theirs - ours:
            return False  # two lines of one form
        if self._share(one.terms, other.terms) >= _WHOLE:
            return True
        if len(ours) * len(theirs) > limits.CLAUSE_PAIRS:
            return False
        return any(
            self._share(a, b) >= _PART and weight(a & b) >= _PART_WORDS
            for a, b in product(ours, theirs)
        )

    def _share(self, one: Set[str], other: Set[str]) -> float:
        shared = self._weigh(one & other)
        return 2 * shared / (self._weigh(one) + self._weigh(other)) if shared else 0

    def _weigh(self, terms: Set[str]) -> float:
        return sum(self._worth.get(term, 0) for term in terms)
