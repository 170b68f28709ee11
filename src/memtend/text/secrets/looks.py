"""How much a value looks like a credential, whatever stands around it."""

import re
from enum import IntEnum
from itertools import pairwise

from memtend.text.secrets.words import ORDINARY, ORDINARY_ENDINGS, STAND_INS


class Look(IntEnum):
    """The higher it is, the less its label has to say."""

    NONE = 0
    WORD = 1  # teapot
    JOINED = 2  # amber-falcon
    DIGITS = 3  # 50417733
    MIXED = 4  # bananas4, and also ubuntu22
    CHOSEN = 5  # Tundra88, otter2031, blue!fox
    STRONG = 6  # Fjord!Lamp3
    RANDOM = 7


_SHORTEST = 4
_ENOUGH = 120
_REFERENCES = (
    r"[<{%(\[\\-]|\$[{(]|\$[A-Za-z_]+$|\$env:|\w{0,9}\$?\{|.*\{\w*\}|.*%[sd(]",  # to be filled in
    r"\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9*]+)+$",  # the name of a variable
    r".*(?:xxx|XXX|\*\*\*|\.\.\.|…|•)|(?i:your[-_])",  # blanked out
    r"[~.]{1,2}/|/[a-z_.-]+(?:/|$)|[a-z_.-]+(?:/[\w.-]+)+/?$|[A-Z]:\\|.*://|\.\w+$",  # a path
    r"[\w.+-]*@[\w-]+\.[a-z.]+(?::\d+)?$|[a-z][\w.-]*@[\d.]{7,}",  # an address
    r"[a-z0-9_./-]+\.[a-z]{2,8}(?::\d+)?$",  # a host or a file
    r"[a-z_]\w*(?:\.[A-Za-z_]+)+$",  # an attribute
    r"[a-z_]+=(?!=|$)|[a-z_]{1,15}=$|![a-z]+$",  # an argument, or a tag in YAML
    r"v?[\d.:/-]+[.:/-][\d.:/-]+$",  # a date, a time or a version
    r"\d[\d.]*\+?(?:[A-Za-z]{1,3}(?:-[a-z]+)?|-[a-z]+)$",  # an amount
    r"(?i:sha-?\d|id_|(?:utf|base|rfc|iso|pkcs|aes|rsa|ed|argon|oauth|wpa)-?\d+[a-z]{0,2}$)",
)
_REFERENCE = "|".join(_REFERENCES)
_SYMBOL = r"[!#$%&*+^?]|.@"


def look_of(value: str) -> Look:
    value = value[:_ENOUGH]
    if len(value) < _SHORTEST or _is_stand_in(value):
        return Look.NONE
    if _is_random(value):
        return Look.RANDOM
    if re.fullmatch(r"[#*]?\d+[#*]?", value):
        return Look.DIGITS
    if not any(map(str.isalpha, value)) or value.lower() in ORDINARY:
        return Look.NONE
    is_exclaimed = value.endswith("!") and is_ordinary(value.rstrip("!").lower())
    if " " not in value and not is_exclaimed and re.search(rf"\d|{_SYMBOL}", value):
        return _look_of_mixed(value)
    return _look_of_words(words_in(value))


def _is_stand_in(value: str) -> bool:
    """Whether it only says where a credential is, or would go."""
    return bool(re.match(_REFERENCE, value)) or is_placeholder(value)


def is_placeholder(value: str) -> bool:
    """Whether it is a word such as "password" or "my-token"."""
    return bool(re.fullmatch(r"[A-Za-z_ -]+", value)) and STAND_INS.issuperset(words_in(value))


def words_in(text: str) -> list[str]:
    """Its words in lower case, those of snake_case and camelCase among them."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def is_ordinary(word: str) -> bool:
    return word in ORDINARY or (len(word) > _SHORTEST and word.endswith(ORDINARY_ENDINGS))


def _look_of_words(words: list[str]) -> Look:
    if len(words) == 1:
        return Look.NONE if is_ordinary(words[0]) else Look.WORD
    # As "case-sensitive", "read-only" and "self-chosen" are.
    is_description = is_ordinary(words[-1]) and (len(words) == 2 or is_ordinary(words[0]))
    if is_description or sum(map(is_ordinary, words)) > len(words) / 2:
        return Look.NONE
    return Look.JOINED


def _look_of_mixed(value: str) -> Look:
    has_digit, has_symbol = bool(re.search(r"\d", value)), bool(re.search(_SYMBOL, value))
    has_cases = value not in (value.lower(), value.upper())
    if len(value) < 7 or re.search(r"\d\.\d|[=/]", value):
        return Look.MIXED
    if has_digit and has_cases and (has_symbol or (len(value) >= 10 and not value.isalnum())):
        return Look.STRONG
    is_uuid = re.fullmatch(r"[\da-f]{8}(?:-[\da-f]{4,12}){4}", value)
    is_numbered = (value.isalnum() or is_uuid) and len(re.findall(r"\d", value)) > 2
    return Look.CHOSEN if has_symbol or has_cases or is_numbered else Look.MIXED


def _is_random(value: str) -> bool:
    """One long run must look so. A model's name is as mixed, but comes in short pieces."""
    if len(value) < 16 or " " in value:
        return False
    if re.fullmatch(r"(?=.*\d)(?=.*[a-f])[\da-f]+", value):
        return True
    run = max(re.split(r"[\W_]", value), key=len)
    if sum(map(len, re.findall(r"[A-Z]?[a-z]{3,}", run))) > len(run) * 0.75:
        return False
    classes = [0 if c.isdigit() else 1 if c.isupper() else 2 for c in run]
    return len(run) >= 12 and sum(a != b for a, b in pairwise(classes)) >= max(4, len(run) * 0.28)
