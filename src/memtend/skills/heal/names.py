"""Compare the names of fields by their words, in whatever case they are written."""

import re

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SHORTEST_ABBREVIATION = 3


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def is_abbreviation(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    return short == long or (len(short) >= _SHORTEST_ABBREVIATION and long.startswith(short))


def is_akin(one: str, other: str) -> bool:
    """They share a word, as days and forecastDays do."""
    return any(is_abbreviation(ours, theirs) for ours in words(one) for theirs in words(other))
