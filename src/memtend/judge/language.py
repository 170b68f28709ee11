"""Whether the rules can read a text well enough to call any of it dead."""

import re

from memtend.search.terms import is_unspaced, split_words
from memtend.text.vocabulary import LATIN, VAGUE, language

_TECHNICAL = re.compile(r"`[^`\n]*`|(?<!\S)\S*?[/@_\\]\S*|(?<!\S)\S+?\.\w\S*")
_RUSSIAN = re.compile("[а-я0-9a-z]+")
_KANA = re.compile("[\u3040-\u30ff]")
_ENGLISH = (language("en").own | VAGUE) - {"a", "i", "as", "do", "me", "no", "on"}
_FOREIGN = {w for code in LATIN for w in language(code).own if len(w) > 1} - language("en").own


def is_readable(text: str) -> bool:
    """True for English, Chinese and Russian. A foreign name or two does not change that."""
    if _KANA.search(text):
        return False
    words = split_words(_TECHNICAL.sub(" ", text[:2000]))
    foreign = sum(
        word in _FOREIGN or not (word.isascii() or is_unspaced(word) or _RUSSIAN.fullmatch(word))
        for word in words
    )
    native = sum(word in _ENGLISH or is_unspaced(word) for word in words)
    return (foreign <= native and foreign <= max(1, len(words) // 5)) or foreign * 10 < len(words)
