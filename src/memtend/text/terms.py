"""Find the terms that say what a text is about, and how much of them two texts share."""

from collections.abc import Iterable, Set
from functools import lru_cache

from memtend.text.search.terms import fold, is_unspaced, split_words, stems
from memtend.text.tokens import Token, join_amounts, tokenize
from memtend.text.vocabulary import VAGUE, stem

POLARITY = {"not": "not", "forbidden": "not", "only": "only", "always": "always"}
"""By a token's key. These words are no terms: they are compared on their own."""
ONE_WORD = 0.85
"""The least weight of one word, in any script."""


@lru_cache(maxsize=256)
def tokens_of(text: str) -> list[Token]:
    """Give the tokens, which callers share and so must not change."""
    return join_amounts(*tokenize(text))


def terms_of(tokens: Iterable[Token]) -> list[str]:
    """List the terms in order, synonyms merged. Chinese gives its characters and their pairs."""
    terms: list[str] = []
    before = ""
    for token in tokens:
        terms += (found := _terms(key := token.key, token.kind, token.text))
        is_character = key >= "\u3040" and found and len(key) == 1 and is_unspaced(key)
        if is_character and before:
            terms.append(before + key)
        before = key if is_character else ""
    return terms


def terms_in(text: str) -> set[str]:
    return set(terms_of(tokens_of(text)))


def is_function_word(word: str) -> bool:
    """Whether a word is an article, a preposition, a pronoun or the like."""
    return all(t.key not in POLARITY and not terms_of([t]) for t in tokens_of(word))


def weight(terms: Iterable[str]) -> float:
    """Count about one per word. A Chinese word is spread over its characters and their pairs."""
    terms = list(terms)
    if "".join(terms).isascii():
        return len(terms)
    return sum(
        1 if term.isascii() or not is_unspaced(term) else 0.2 if len(term) == 2 else 0.35
        for term in terms
    )


def coverage(terms: Set[str], source: Set[str]) -> float:
    """Give the share of `terms` that `source` has too."""
    return weight(terms & source) / weight(terms) if terms else 0


@lru_cache(maxsize=1 << 16)
def _terms(key: str, kind: str, text: str) -> tuple[str, ...]:
    if kind in ("grammar", "link", "unit") or key in POLARITY:
        return ()
    if kind in ("number", "time", "day"):
        return (key.partition(" ")[0],)
    if kind not in ("word", "name", "mark"):
        return tuple(map(_root, split_words(text)))
    # The tokenizer takes endings off only in English text, and not off capitals.
    root = _root(key) if key == fold(text) else key
    return () if key in VAGUE or root in VAGUE else (root,)


def _root(word: str) -> str:
    return stem(word) if word.isascii() else "".join(stems([word])) or word
