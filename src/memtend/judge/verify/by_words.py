"""Compare two texts word by word, with no model."""

import re
from collections.abc import Sequence

from memtend.judge.verify.alignment import Alignment
from memtend.judge.verify.by_content import compare_content
from memtend.judge.verify.by_marks import compare_marks
from memtend.judge.verify.by_places import compare_places
from memtend.judge.verify.by_values import compare_values
from memtend.judge.verify.suspicion import Suspicion

_PIECE = re.compile(r"\w+|[^\w\s]")
_ARTICLES = ("a", "an", "the", "The", "An")
_BREAKS = " \t\n;；|.。"


def compare_words(both: Alignment) -> list[Suspicion]:
    """Every difference that may change the meaning, but for those that the author declared."""
    comparisons = (compare_values, compare_marks, compare_content, compare_places)
    found = (suspicion for compare in comparisons for suspicion in compare(both))
    return [suspicion for suspicion in found if not both.declared.issuperset(suspicion.words)]


def is_proven(both: Alignment) -> bool:
    """Whether the same clauses stand in the same order.

    They may differ in articles, spacing, case and the spelling of numbers, and a clause may go if
    it is declared or repeats the one before it.
    """
    olds = [
        both.old_clause_respelled(number)
        for number, clause in both.old.clauses.items()
        if not both.declared.issuperset(clause)
    ]
    news = [both.new.clause_text(number) for number in both.new.clauses]
    is_whole = all(
        both.declared.issuperset(both.old.clauses[word.clause]) for word in both.declared
    )
    return is_whole and bool(news) and _pieces(olds) == _pieces(news)


def _pieces(clauses: Sequence[str]) -> list[list[str]]:
    read: list[list[str]] = []
    for clause in clauses:
        pieces = _PIECE.findall(clause.strip(_BREAKS))
        pieces = [piece.casefold() for piece in pieces if piece not in _ARTICLES]
        if read[-1:] != [pieces]:
            read.append(pieces)
    return read
