"""Find a number that one text has in digits where the other spells it out, in any language."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from memtend.judge.verify.words import Text, Word

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_READ_BY_TOKENIZER = ("zh", "ja")
# The tokenizer cannot tell these apart.
_UNRECOGNISED = ("vi", "nl", "pl", "tr", "id", "sv", "ar")
_LARGEST = 10**9


def read_spelled(text: Text, values: Iterable[float]) -> None:
    """Turn the words of `text` that spell one of these values into one number each."""
    code = text.language.code
    if code in _READ_BY_TOKENIZER:
        return
    whole = {int(value) for value in values if value.is_integer() and 0 < value < _LARGEST}
    for value in sorted(whole, reverse=True):
        for language in _UNRECOGNISED if code == "other" else [code]:
            for match in _spellings(value, language).finditer(text.raw):
                _replace(text, value, *match.span())


def _replace(text: Text, value: int, start: int, end: int) -> None:
    inside = [at for at, word in enumerate(text.words) if start <= word.start and word.end <= end]
    if inside and all(text.words[at].kind != "literal" for at in inside):
        first = text.words[inside[0]]
        number = Word("number", str(value), text.raw[start:end], start, end)
        number.phrase, number.clause = first.phrase, first.clause
        text.words[inside[0] : inside[-1] + 1] = [number]


@lru_cache(maxsize=1024)
def _spellings(value: int, language: str) -> re.Pattern[str]:
    from unicode_rbnf import FormatPurpose

    forms: set[str] = set()
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
        with suppress(ValueError):  # the language has no rules for that purpose
            forms.update(_engine(language).format_number(value, purpose).text_by_ruleset.values())
    joined = (
        r"[\s-]+(?:and )?".join(map(re.escape, re.split(r"[\s-]", form)))
        for form in sorted(forms, key=len, reverse=True)
    )
    return re.compile(rf"(?<!\w)(?:{'|'.join(joined)})(?!\w)", re.IGNORECASE)


@cache
def _engine(language: str) -> "RbnfEngine":
    from unicode_rbnf import RbnfEngine

    return RbnfEngine.for_language(language)
