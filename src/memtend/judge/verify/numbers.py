"""Read each number with all the values that it can mean, so that two spellings can be compared."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from memtend.core.patterns import lazy_pattern
from memtend.judge.verify.words import SHORTHAND, Text, Word
from memtend.text.search.terms import fold
from memtend.text.vocabulary import MONTHS, stem

_MEASURES: dict[str, dict[str, float]] = SHORTHAND["measures"]
_CLOCK = lazy_pattern(r"(\d\d?)[:h](\d\d)")
_THOUSANDS = lazy_pattern(r"[1-9]\d{0,2}(?:([., ])\d{3})(?:\1\d{3})*(?:[.,]\d\d?)?")
_PLAIN = lazy_pattern(r"[0-9:.]+|[a-z]+", re.IGNORECASE)
_ORDINAL = lazy_pattern(r"(?:first|single|second|third|th)$", re.IGNORECASE)
_SCALES = {"k": 1e3, "K": 1e3, "к": 1e3, "M": 1e6, "w": 1e4, "tr": 1e6, "triệu": 1e6, "nghìn": 1e3}
_CURRENCIES = ("$", "€", "£")
_FRACTIONS = {"half": 0.5, "quarter": 0.25}
_PERIODS = {"am": (0,), "pm": (12,), "night": (0, 12)}
_EVERY = {stem(f"{unit}ly"): unit for unit in ("hour", "week", "month", "year")} | {
    stem("daily"): "day"
}
_MOST_DIGITS = 15
_MOST_EQUALS = 8
_NOON = 12

if TYPE_CHECKING:
    from unicode_rbnf import RbnfEngine

_READ_BY_TOKENIZER = ("zh", "ja")
# The tokenizer cannot tell these apart.
_UNRECOGNISED = ("vi", "nl", "pl", "tr", "id", "sv", "ar")
_LARGEST = 10**9
# How each begins. A text without one is spared the 50 ms that loading the spellings takes.
_ENGLISH_NUMBER = lazy_pattern(
    r"\b(?:one|two|twe|three|thir|four|fort|five|fif|first|second|six|seven|eight|nin|ten|eleven)",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Number:
    words: list[Word]
    """The number, then its scale and unit."""
    values: set[float]
    """1,200 is 1200, or in much of the world 1.2."""
    is_spelled: bool
    unit: str = ""
    times: set[float] = field(default_factory=set)
    """Hours of the day, if it is clearly a time."""
    period: Word | None = None
    """The word for the part of the day."""
    parts: tuple[float, ...] = ()
    """12.03 may be a date, and 3/4 two numbers."""
    is_implied: bool = False
    """No numeral stands there, but "March" may become 3, and "every minute" 60 s."""

    def equals(self, other: "Number") -> bool:
        if self.times and other.times:
            return bool(self.times & other.times)
        if self.times & other._as_hours() or other.times & self._as_hours():
            return True
        for large, small in ((self, other), (other, self)):
            is_clock = large.unit in ("hour", "oclock") and small.unit in ("", "oclock")
            if is_clock and not large.times and large.values & small._as_hours():
                return True
        ours, theirs = self.measures, other.measures
        if {kind for kind, _ in ours} & {kind for kind, _ in theirs}:
            return bool(ours & theirs)
        if (self.is_implied and self.unit) or (other.is_implied and other.unit):
            return False
        if not (self.values and other.values):
            return self.words[0].key == other.words[0].key
        return bool(self.values & other.values)

    def is_exactly(self, other: "Number") -> bool:
        """Whether two equal numbers are so in every reading, with no unit lost or guessed."""
        if self.is_implied or other.is_implied:
            return False
        if self.times or other.times:
            return self.times == other.times
        if not (self.unit or other.unit or self.is_spelled or other.is_spelled):
            # Python 3.10 is not Python 3.1, nor is room 007 room 7.
            return self.digits == other.digits or len(self.words) + len(other.words) > 2
        if self.unit == other.unit:
            return self.values == other.values or self.words[0].key == other.words[0].key
        return bool(self.measures & other.measures) and len(self.values) == len(other.values) == 1

    @property
    def is_unambiguous(self) -> bool:
        """Whether it has one reading: it is no "1,500", no "third" and no "5 Mb"."""
        text = self.words[0].text
        is_plain = bool(_PLAIN.fullmatch(text)) and not _ORDINAL.search(text)
        is_count = len(self.values) == 1 and not _MEASURES.get(self.unit, {}).get("bytes")
        return is_plain and (len(self.times) == 1 or is_count)

    @property
    def all_words(self) -> list[Word]:
        return [*self.words, self.period] if self.period else self.words

    @property
    def digits(self) -> str:
        return re.sub(r"\D", "", self.words[0].key)

    @property
    def keys(self) -> set[object]:
        """The keys to index it by. Two equal numbers share one, so not all pairs are compared."""
        hours = self._as_hours() | self.times
        return {self.words[0].key, *self.values, *hours, *self.measures}

    @property
    def shape(self) -> str:
        """Its separators, which tell one way of writing a date from another."""
        return re.sub(r"\d", "", self.words[0].key)

    def sayable(self) -> set[float]:
        """Give the numbers that one might say for it: for 9:30 pm also nine, ten and thirty."""
        said = {*self.values, *self.parts, *_first(self.words[0]).values}
        if self.times or self.unit in ("hour", "oclock"):
            hours = {float(int(hour)) for hour in self.values}
            said |= {hour + shift for hour in hours for shift in (0, 1, -_NOON, 1 - _NOON)}
        return said

    def _as_hours(self) -> set[float]:
        hours = {value % 24 for value in self.values if value <= 24}
        return hours | {hour + _NOON for hour in hours if hour < _NOON}

    @cached_property
    def measures(self) -> set[tuple[str, float]]:
        """Each kind of quantity that it may be, with its size in that kind's base unit."""
        sizes = _MEASURES.get(self.unit, {}).items()
        return {(kind, round(value * size, 6)) for kind, size in sizes for value in self.values}


def equal_pairs(ours: list[Number], theirs: list[Number]) -> Iterator[tuple[Number, Number]]:
    """Pair each of our numbers with the first few of theirs that equal it."""
    index: defaultdict[object, list[int]] = defaultdict(list)
    for at, number in enumerate(theirs):
        for key in number.keys:
            index[key].append(at)
    for number in ours:
        candidates = sorted({at for key in number.keys for at in index[key]})
        equal = filter(number.equals, (theirs[at] for at in candidates))
        yield from ((number, other) for other in islice(equal, _MOST_EQUALS))


def read_numbers(text: Text) -> list[Number]:
    """Read the numbers of a text in order, with its fractions and months."""
    words = [word for word in text.words if word.kind != "link"]
    numbers: list[Number] = []
    at = 0
    while at < len(words):
        word = words[at]
        if word.kind == "number" or word.key in _FRACTIONS:
            number = _fraction_of(words[at : at + 3], text) or _first(word)
            _join_what_follows(number, words[at + len(number.words) :][:5], text)
            if at and words[at - 1].text in _CURRENCIES and words[at - 1].end == word.start:
                number.unit = text.language.units[words[at - 1].text]
            _find_time(number, words[max(0, at - 1) : at], words[at + len(number.words) :][:1])
            numbers.append(number)
            at += len(number.words)
            continue
        if month := MONTHS.get(fold(word.text)):
            numbers.append(Number([word], {month}, is_spelled=True, is_implied=True))
        elif unit := _EVERY.get(word.key) or text.language.units.get(fold(word.text)):
            numbers.append(Number([word], {1}, is_spelled=True, unit=unit, is_implied=True))
        at += 1
    return numbers


def _first(word: Word) -> Number:
    is_spelled = not word.text[0].isdigit()
    if word.key in _FRACTIONS:
        share = _FRACTIONS[word.key]
        return Number([word], {share, share * 100, 1 + share}, is_spelled)
    if clock := _CLOCK.fullmatch(word.key):
        hours = int(clock[1]) + int(clock[2]) / 60
        return Number([word], {hours}, is_spelled, "hour" if "h" in word.key else "", {hours % 24})
    pieces = re.split(r"\D", word.key)
    if max(map(len, pieces)) > _MOST_DIGITS:
        return Number([word], set(), is_spelled)
    parts = tuple(map(float, pieces)) if len(pieces) > 1 else ()
    return Number([word], set(_values(word.key, parts)), is_spelled, parts=parts)


def _fraction_of(words: list[Word], text: Text) -> Number | None:
    """Read "half an hour", "a quarter past six" and "halb acht"."""
    if words[0].key not in _FRACTIONS:
        return None
    share = _FRACTIONS[words[0].key]
    is_past = len(words) > 2 and words[1].key == "past"
    words = words[: 3 if is_past else 2]
    if len(words) < 2 or not words[-1].key.isdecimal() or words[-1].phrase != words[0].phrase:
        return None
    whole = float(words[-1].key[:_MOST_DIGITS])
    return Number(words, {whole + share if is_past else whole - share, whole * share}, True)


def _values(digits: str, parts: tuple[float, ...]) -> Iterator[float]:
    if thousands := _THOUSANDS.fullmatch(digits):
        whole = digits.replace(thousands[1], "").replace(",", ".")
        yield float(whole)
    if re.fullmatch(r"\d+(?:[.,]\d+)?", digits):
        yield float(digits.replace(",", "."))
    elif len(parts) == 2 and "/" in digits and parts[1]:
        yield parts[0] / parts[1]


def _join_what_follows(number: Number, following: list[Word], text: Text) -> None:
    """Join "twenty five", "2 million", "400k", "an hour and a half" and "八点半"."""
    for word in following:
        if word.clause != number.words[0].clause:
            break
        is_next = not text.raw[number.words[-1].end : word.start].strip(" -")
        spelled = float(word.key) if word.kind == "number" and word.text.isalpha() else None
        unit = text.language.units.get(fold(word.text)) or text.language.units.get(word.key)
        if word.key == "half" and _adds_a_half(text.raw[number.words[-1].end : word.start], text):
            number.values = {value + 0.5 for value in number.values}
        elif number.unit or not (
            is_next or number.words[0].key in _FRACTIONS or word.start == number.words[-1].start
        ):
            break
        elif spelled is not None and spelled >= 100:
            number.values = {value * spelled for value in number.values}
        elif spelled is not None and number.is_spelled and min(number.values, default=0) >= 20:
            number.values = {value + spelled for value in number.values}
        elif word.text in _SCALES:
            scaled = {round(value * _SCALES[word.text], 6) for value in number.values}
            may_be_weeks = unit == "week"
            number.values = number.values | scaled if may_be_weeks else scaled
            number.unit = "week" if may_be_weeks else ""
        elif unit and word.key not in _PERIODS:
            number.unit = unit
        else:
            break
        number.words.append(word)


def _adds_a_half(gap: str, text: Text) -> bool:
    """Whether the gap joins as in "two and a half", and not as in "May 19 half marathon"."""
    return gap == " and a " if text.language.code == "en" else len(gap) <= len(" et ")


def _find_time(number: Number, before: list[Word], after: list[Word]) -> None:
    """Make a small number a time of day if it stands beside "pm" or "in the morning"."""
    if number.unit not in ("", "hour", "oclock") or any(v >= _NOON + 1 for v in number.values):
        return
    # "Pm" follows its number, and 下午 comes before it.
    suffixes = [word for word in after if word.text.lower() in _PERIODS]
    others = [word for word in (*before, *after) if word.text.lower() not in ("am", "pm")]
    for word in (*suffixes, *others):
        if word.key in _PERIODS and word.phrase == number.words[0].phrase:
            number.period = word
            number.times = {
                v % _NOON + shift for v in number.values for shift in _PERIODS[word.key]
            }
            return


def read_spelled(text: Text, values: Iterable[float]) -> None:
    """Turn the words of `text` that spell one of these values into one number each."""
    code = text.language.code
    if code in _READ_BY_TOKENIZER or (code == "en" and not _ENGLISH_NUMBER.search(text.raw)):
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
