"""Find calendar dates in text, in the spellings of several languages."""

import calendar
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.text.search.terms import fold
from memtend.text.vocabulary import MONTHS


class Mention(NamedTuple):
    text: str
    start: int
    latest: date | None
    """The last day that it can mean (01/02 has two readings), or None without a year."""


# A date inside code, a path or a file name is part of a name.
_NAMES = lazy_pattern(
    r"`[^`\n]*`|(?<![!-~])(?=[!-~]*?(?:[a-z_~]/|/[a-z]|_|\.[a-z]|[a-z]-\d))[!-~]+"
)
_NUMERIC = lazy_pattern(
    r"(?<![\d.])(?:(\d{4}) ?[-/.年] ?(\d\d?) ?(?:[-/.月] ?(\d\d?)日?|月)"
    r"|(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
    r"|(\d\d?) ?月 ?(\d\d?) ?[日号])(?!\d|\.\d)"
)
_WORD = lazy_pattern(r"[^\W\d_]{3,}")
_DAY_BEFORE = lazy_pattern(r"(?<![\d:])(\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:of |de )?$")
_DAY_AND_YEAR_AFTER = lazy_pattern(
    r"\.?(?: (?:\d\d?[-–])?(\d\d?)(?:st|nd|rd|th)?(?![\d:]))?(?:,?[ -](?:de )?(\d{4})(?!\d))?"
)


@lru_cache(maxsize=64)
def find_dates(text: str) -> list[Mention]:
    if not any(map(str.isdigit, text)):
        return []
    plain = _NAMES.sub(lambda name: " " * len(name[0]), fold(text))
    return sorted([*_numeric(plain), *_spelled(plain)], key=lambda mention: mention.start)


def _numeric(text: str) -> Iterator[Mention]:
    for match in _NUMERIC.finditer(text):
        numbers = [int(group) for group in match.groups() if group]
        if match[7]:
            yield Mention(match[0], match.start(), None)
            continue
        if match[4]:
            first, second, year = numbers
            readings = [
                _day(year, second, first),
                None if "." in match[0] else _day(year, first, second),
            ]
        else:
            readings = [_day(*numbers)]
        if days := [day for day in readings if day]:
            yield Mention(match[0], match.start(), max(days))


def _spelled(text: str) -> Iterator[Mention]:
    for word in _WORD.finditer(text):
        if not (month := MONTHS.get(word[0])):
            continue
        before = _DAY_BEFORE.search(text, max(0, word.start() - 10), word.start())
        after = _DAY_AND_YEAR_AFTER.match(text, word.end())
        day, year = (after[1], after[2]) if after else (None, None)
        day = before[1] if before else day
        if day or year:
            start = before.start() if before else word.start()
            latest = _day(int(year), month, int(day) if day else None) if year else None
            yield Mention(text[start : after.end() if after else word.end()], start, latest)


def _day(year: int, month: int, day: int | None = None) -> date | None:
    if not 1900 <= year <= 2200:
        return None
    try:
        return date(year, month, day or calendar.monthrange(year, month)[1])
    except ValueError:
        return None
