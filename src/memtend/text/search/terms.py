"""Split text into words and stems, in any script."""

import re
import unicodedata
from collections.abc import Callable, Iterable

import tantivy

from memtend.core.patterns import lazy_pattern

# Kana and Han are written without spaces.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"

_FUNCTION_WORDS = lazy_pattern(
    r"(?<![\w'-])(?:a|an|and|are|as|at|be|by|did|do|does|for|from|has|have|how|i|in|is|it|of|on|or"
    r"|that|the|this|to|was|we|were|what|when|where|which|who|why|with)(?![\w'-])",
    re.IGNORECASE,
)

_QUERY_TERMS = 256
_LONGEST_WORD = 100


def script_pattern(pattern: str) -> Callable[[str], re.Pattern[str]]:
    """Give a pattern with `UNSPACED` by the text to search. That range takes 3 ms to compile."""
    whole, short = lazy_pattern(pattern), lazy_pattern(pattern.replace(UNSPACED, "\u3040"))
    return lambda text: short if text.isascii() or not _BEYOND_SIGNS.search(text) else whole


_BEYOND_SIGNS = lazy_pattern("[^\0-\u052f\u2000-\u21ff]")
_WORD = script_pattern(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+(?:'[a-z]{{1,2}}\b)?")


def analyzer(*languages: str, is_split: bool = False) -> tantivy.TextAnalyzer:
    """Build a chain that splits a text into words, and stems them in these languages.

    Each stemmer leaves the other's script alone. `is_split` takes the words as they are given.
    """
    if is_split:
        builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    else:
        builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        builder = builder.filter(tantivy.Filter.remove_long(_LONGEST_WORD))
        builder = builder.filter(tantivy.Filter.lowercase())
    for language in languages:
        builder = builder.filter(tantivy.Filter.stemmer(language))
    return builder.build()


_STEMMER = analyzer("english", "russian", is_split=True)


def fold(text: str) -> str:
    """Erase the differences of case, width and typography that never change a meaning."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("ё", "е")


def split_words(text: str) -> list[str]:
    """Split a text into folded words. A run of unspaced characters is one item."""
    folded = fold(text)
    return _WORD(folded).findall(folded)


def telling_words(query: str) -> str:
    """Drop a query's function words. Among a few short texts, "has" is as rare as a name."""
    rest = _FUNCTION_WORDS.sub(" ", query)
    return rest if any(map(str.isalnum, rest)) else query


def is_unspaced(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u30ff" or "\u3400" <= word[0] <= "\u9fff"


def bigrams(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


def stems(words: Iterable[str]) -> list[str]:
    return _STEMMER.analyze(" ".join(words))


def index_terms(text: str) -> list[str]:
    """Split a text into stems, and unspaced scripts into characters and their pairs."""
    pieces: list[str] = []
    for word in split_words(text):
        pieces += [*word, *bigrams(word)] if is_unspaced(word) else [word]
    return stems(pieces)


def sought_terms(query: str) -> list[str]:
    """Choose the `index_terms` to look up for a query."""
    return distinct(index_terms(telling_words(query)))


def distinct(terms: Iterable[str]) -> list[str]:
    """Keep each term once, and only as many as a query may have."""
    return list(dict.fromkeys(terms))[:_QUERY_TERMS]
