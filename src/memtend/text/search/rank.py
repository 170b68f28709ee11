"""Ranked (BM25) search over a list of texts."""

from collections.abc import Sequence

from memtend.text.search.index import scores
from memtend.text.search.terms import fold, index_terms, sought_terms


def rank(query: str, texts: Sequence[str], limit: int) -> list[int]:
    """Give the positions of the texts that match, best first. Those with the very query lead."""
    needle, terms = fold(query).strip(), sought_terms(query)
    literal = {position for position, text in enumerate(texts) if needle in fold(text)}
    scored = scores(terms, list(map(index_terms, texts))) if terms and texts else {}
    found = sorted({*literal, *scored}, key=lambda at: (at not in literal, -scored.get(at, 0), at))
    return found[:limit]
