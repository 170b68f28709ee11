"""Split text into words and stems, in any script."""

import re
import unicodedata
from collections.abc import Iterable

import tantivy

# Kana and Han are written without spaces.
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+(?:'[a-z]{{1,2}}\b)?")

_FUNCTION_WORDS = re.compile(
    r"(?<![\w'-])(?:a|an|and|are|as|at|be|by|did|do|does|for|from|has|have|how|i|in|is|it|of|on|or"
    r"|that|the|this|to|was|we|were|what|when|where|which|who|why|with)(?![\w'-])",
    re.IGNORECASE,
)

# Each stemmer leaves the other's script alone.
_STEMMER = (
    tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    .filter(tantivy.Filter.stemmer("english"))
    .filter(tantivy.Filter.stemmer("russian"))
    .build()
)


def fold(text: str) -> str:
    """Erase the differences of case, width and typography that never change a meaning."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'").replace("ё", "е")


def split_words(text: str) -> list[str]:
    """Folded words. A run of unspaced characters is one item."""
    return _WORD.findall(fold(text))


def telling_words(query: str) -> str:
    """Among a few short texts, "has" is as rare as a name, and would count as much."""
    rest = _FUNCTION_WORDS.sub(" ", query)
    return rest if any(map(str.isalnum, rest)) else query


def is_unspaced(word: str) -> bool:
    return "\u3040" <= word[0] <= "\u30ff" or "\u3400" <= word[0] <= "\u9fff"


def bigrams(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(max(1, len(run) - 1))]


def stems(words: Iterable[str]) -> list[str]:
    return _STEMMER.analyze(" ".join(words))


def index_terms(text: str) -> list[str]:
    """What to index or look up: stems, and for unspaced scripts characters and their pairs."""
    pieces: list[str] = []
    for word in split_words(text):
        pieces += [*word, *bigrams(word)] if is_unspaced(word) else [word]
    return stems(pieces)
