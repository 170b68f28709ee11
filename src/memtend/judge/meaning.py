"""Reduce text to the terms that carry its meaning, and weigh how much two texts share."""

import re
from collections.abc import Iterable, Set
from functools import cache

from memtend.judge import lexicon
from memtend.search.terms import bigrams, is_unspaced, split_words, stems

_CONCEPTS = dict(zip(stems(lexicon.SYNONYMS), stems(lexicon.SYNONYMS.values()), strict=True))
_POLAR = {word for cue in lexicon.POLARITY.values() for word in cue.words}


def terms_of(words: Iterable[str]) -> list[str]:
    """Stems in order, synonyms merged. Polarity is left out: it is compared on its own."""
    pieces: list[str] = []
    for word in words:
        if not word.isascii() and is_unspaced(word):
            pieces += _unspaced_terms(word)
        elif word not in lexicon.STOP and word not in _POLAR:
            pieces.append(lexicon.NUMBERS.get(word, word))
    return [_CONCEPTS.get(stem, stem) for stem in stems(pieces)]


def concepts(words: Iterable[str], empty: Set[str]) -> list[str]:
    """Stems in order, synonyms merged, and no word left out but the `empty` ones."""
    pieces = [
        piece
        for word in words
        for piece in (_known_unspaced().split(word) if is_unspaced(word) else [word])
        if piece and piece not in empty
    ]
    # A Russian ending can tell two people apart, so only English words lose theirs.
    return [
        _CONCEPTS.get(stem, stem if piece.isascii() else piece)
        for piece, stem in zip(
            pieces, stems(lexicon.NUMBERS.get(p, p) for p in pieces), strict=True
        )
    ]


def terms_in(text: str) -> set[str]:
    return set(terms_of(split_words(text)))


def weight(terms: Iterable[str]) -> float:
    """About one per word. A Chinese word is spread over its characters and their pairs."""
    return sum(
        1 if term.isascii() or not is_unspaced(term) else 0.2 if len(term) > 1 else 0.35
        for term in terms
    )


def coverage(terms: Set[str], source: Set[str]) -> float:
    """The share of `terms` that `source` has too."""
    return weight(terms & source) / weight(terms) if terms else 0


def _unspaced_terms(run: str) -> list[str]:
    terms: list[str] = []
    for piece in filter(None, _known_unspaced().split(run)):
        if piece in lexicon.SYNONYMS:
            terms.append(piece)
        elif piece not in lexicon.STOP:
            terms += [*piece, *bigrams(piece)] if len(piece) > 1 else [piece]
    return terms


@cache
def _known_unspaced() -> re.Pattern[str]:
    known = filter(is_unspaced, [*lexicon.SYNONYMS, *lexicon.STOP])
    return re.compile(f"({'|'.join(sorted(known, key=len, reverse=True))})")
