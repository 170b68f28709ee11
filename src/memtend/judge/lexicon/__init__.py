"""The words that the rules look for, merged from one TOML file per language.

A list is comma-separated and lower-case. `^word` must open the text, `stem*` takes any ending, and
Chinese matches anywhere. In a list of groups, spaces separate the members and the first names it.
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from memtend.judge.hints import Cue

_LANGUAGES = [
    tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))
    for name in ("en", "zh", "ru", "other")
]


def _lists(name: str) -> Iterator[list[str]]:
    for language in _LANGUAGES:
        if name in language:
            yield [item.strip() for item in language[name].split(",")]


def _items(name: str) -> list[str]:
    return [item for items in _lists(name) for item in items]


def _groups(name: str) -> dict[str, str]:
    return {word: group.split()[0] for group in _items(name) for word in group.split()}


# Words that carry no meaning of their own, and words that mean the same.
STOP = frozenset(_items("stop"))
FOREIGN = frozenset(_items("foreign"))
SYNONYMS = _groups("synonyms")
IMPLIED_BY = dict(item.split() for item in _items("implied"))
EMPTY = frozenset(_items("empty"))
PLAIN_NOT = frozenset(_items("plain_not"))
POINTER = _items("pointer")

# What a paraphrase must not change.
POLARITY = {name: Cue(_items(name)) for name in ("not", "only", "always")}
CONDITION = Cue(_items("condition"))
EXCEPTION = Cue(_items("exception"))
HEDGE = Cue(_items("hedge"))
SCOPE = Cue(_items("scope"))
PIVOTS = frozenset(_items("pivot"))
WEEKDAY = Cue(_items("weekdays"))
UNITS = _groups("units")
NUMBERS = {word: str(value) for value, word in enumerate(_items("numbers")) if word}
_ONES = _items("numbers")[2:10]
for _tens, _word in enumerate(_items("tens"), 2):
    NUMBERS[_word] = f"{_tens}0"
    NUMBERS |= {f"{_word}-{one}": f"{_tens}{n}" for n, one in enumerate(("one", *_ONES), 1)}
NUMBERS |= dict(zip(_items("scales"), (str(10**power) for power in (2, 3, 6, 9)), strict=True))

# Signs that one value has replaced another.
CHANGE = Cue(_items("change"))
WEAK_CHANGE = Cue(_items("weak_change"))
MOVES = Cue(_items("moves"))
ORIGIN = Cue(_items("origin"))
RETIRES_NEXT = Cue(_items("retires_next"))
RETIRES_PREVIOUS = Cue(_items("retires_previous"))
FORMER = Cue(_items("former"))
SUCCESSOR = Cue(_items("successor"))
