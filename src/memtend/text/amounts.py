"""Join the tokens of one number, duration, time or date, and spell each in one way."""

from decimal import Decimal

from memtend.search.terms import fold
from memtend.text.tokens import Token
from memtend.text.vocabulary import MONTHS, SECONDS, Language

_CLOCKS = ("am", "pm", "oclock")
_MOST_DIGITS = 24
_NOON = 12
_LAST_DAY = 31


def join_amounts(tokens: list[Token], language: Language) -> list[Token]:
    if all(token.kind != "number" for token in tokens):
        return tokens
    joined: list[Token] = []
    for token in tokens:
        last = joined[-1] if joined and joined[-1].kind == "number" else None
        if last and (merged := _after_number(last, token, language)):
            merged.start, merged.end = last.start, token.end
            joined[-1] = merged
        else:
            joined.append(token)
    for token in joined:
        if token.kind == "number" and ":" in token.key:
            token.kind, token.key = (
                "time",
                token.key.removeprefix("0") if len(token.key) > 4 else token.key,
            )
    return _join_dates(joined)


def _after_number(number: Token, token: Token, language: Language) -> Token | None:
    if " " in number.key:
        return None
    text = f"{number.text} {token.text}".strip()
    if token.kind == "number" and token.text.isalpha():
        return _compound(number, token, text)
    unit = language.units.get(token.key if token.kind == "unit" else fold(token.text))
    if unit is None:
        return None
    if unit in _CLOCKS:
        return _time(number.key, unit, text)
    if unit in SECONDS and ":" not in number.key:
        seconds = (Decimal(number.key) * SECONDS[unit]).normalize()
        return Token(f"{seconds:f} sec", "number", text)
    # Mb is megabits.
    is_bits = text[-1] == "b" and text[-2].isupper()
    return Token(f"{number.key} {unit}it" if is_bits else f"{number.key} {unit}", "number", text)


def _compound(first: Token, second: Token, text: str) -> Token | None:
    """Twenty five, or 2 million."""
    if not (first.key + second.key).isdecimal() or len(first.key) > _MOST_DIGITS:
        return None
    one, other = int(first.key), int(second.key)
    if second.key.startswith("100"):
        return Token(str(one * other), "number", text)
    is_sum = one >= 20 and first.text[-1].isalpha() and first.key.endswith("0" * len(second.key))
    return Token(str(one + other), "number", text) if is_sum else None


def _time(number: str, clock: str, text: str) -> Token | None:
    hour, _, minute = number.partition(":")
    if not hour.isdecimal():
        return None
    hours = int(hour) if clock == "oclock" else int(hour) % _NOON
    if clock == "pm":
        hours += _NOON
    return Token(f"{hours}:{minute or '00'}", "time", text)


def _join_dates(tokens: list[Token]) -> list[Token]:
    """31 March 2027 and March 31, 2027 become 2027-03-31."""
    for at, token in enumerate(tokens):
        if not (month := MONTHS.get(token.text.lower())) or token.kind == "date":
            continue
        beside = (n for n in (at - 1, at + 1) if 0 <= n < len(tokens) and _is_day(tokens[n]))
        if (day := next(beside, None)) is None:
            continue
        start, end = min(at, day), max(at, day) + 1
        key = f"{month:02}-{int(tokens[day].key):02}"
        year = end + (end < len(tokens) and tokens[end].key == ",")
        if year < len(tokens) and len(tokens[year].key) == 4 and tokens[year].key.isdecimal():
            key, end = f"{tokens[year].key}-{key}", year + 1
        text = " ".join(part.text for part in tokens[start:end]).replace(" ,", ",")
        tokens[start:end] = [Token(key, "date", text, "", tokens[start].start, tokens[end - 1].end)]
    return tokens


def _is_day(token: Token) -> bool:
    return token.kind == "number" and token.key.isdecimal() and 1 <= int(token.key) <= _LAST_DAY
