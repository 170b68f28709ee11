"""The words that the rules look for, merged from one TOML file per language.

A list is comma-separated and lower-case. `^word` must open the text, `stem*` takes any ending, and
Chinese matches anywhere. In a list of groups, spaces separate the members and the first names it.
"""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from memtend.search.terms import is_unspaced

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


class Cue:
    """Phrases to look for in `spaced` words. Plain look-ups: regexes this size compile slowly."""

    def __init__(self, name: str) -> None:
        self.words: set[str] = set()
        self._by_first_word: dict[str, list[str]] = {}
        self._stems: list[str] = []
        self._foreign: list[str] = []
        for phrase in _items(name):
            start, bare = "^ " * phrase.startswith("^"), phrase.strip("^*")
            if is_unspaced(bare):
                self._foreign.append(start + bare)
            elif phrase.endswith("*"):
                (self._stems if bare.isascii() else self._foreign).append((start or " ") + bare)
            else:
                fragments = self._by_first_word.setdefault(bare.partition(" ")[0], [])
                fragments.append(f"{start or ' '}{bare} ")
                if phrase == bare and " " not in bare:
                    self.words.add(bare)

    def all_in(self, spaced: str) -> list[str]:
        return [fragment.strip("^ ") for fragment in self._fragments_in(spaced)]

    def first_in(self, spaced: str) -> str | None:
        found = self._fragments_in(spaced)
        return found[0].strip("^ ") if found else None

    def spans_in(self, spaced: str) -> Iterator[tuple[int, int]]:
        for fragment in self._fragments_in(spaced):
            start = spaced.find(fragment)
            while start >= 0:
                yield start, start + len(fragment)
                start = spaced.find(fragment, start + 1)

    def _fragments_in(self, spaced: str) -> list[str]:
        index = self._by_first_word
        words = dict.fromkeys(filter(index.__contains__, spaced.split()))
        likely = [fragment for word in words for fragment in index[word]]
        likely += self._stems if spaced.isascii() else self._stems + self._foreign
        return [fragment for fragment in likely if fragment in spaced]


def spaced(words: list[str]) -> str:
    text = f"^ {' '.join(words)} "
    for word in () if text.isascii() else _FALSE_FRIENDS:
        text = text.replace(word, "_")
    return text


# Chinese words that only happen to contain a cue.
_FALSE_FRIENDS = _items("false_friends")


# Words that carry no meaning of their own, and words that mean the same.
STOP = frozenset(_items("stop"))
FOREIGN = frozenset(_items("foreign"))
SYNONYMS = _groups("synonyms")
IMPLIED_BY = dict(item.split() for item in _items("implied"))
EMPTY = frozenset(_items("empty"))
PLAIN_NOT = frozenset(_items("plain_not"))
POINTER = _items("pointer")

# What a paraphrase must not change.
POLARITY = {name: Cue(name) for name in ("not", "only", "always")}
CONDITION = Cue("condition")
HYPOTHESIS = Cue("hypothesis")
EXCEPTION = Cue("exception")
HEDGE = Cue("hedge")
SCOPE = Cue("scope")
PIVOTS = frozenset(_items("pivot"))
WEEKDAY = Cue("weekdays")
UNITS = _groups("units")
NUMBERS = {word: str(value) for value, word in enumerate(_items("numbers")) if word}
_ONES = _items("numbers")[2:10]
for _tens, _word in enumerate(_items("tens"), 2):
    NUMBERS[_word] = f"{_tens}0"
    NUMBERS |= {f"{_word}-{one}": f"{_tens}{n}" for n, one in enumerate(("one", *_ONES), 1)}
NUMBERS |= dict(zip(_items("scales"), (str(10**power) for power in (2, 3, 6, 9)), strict=True))
MONTHS = {
    word: number
    for months in _lists("months")
    for number, spellings in enumerate(months, 1)
    for word in spellings.split()
}

# Text that leans on what came before it.
ANAPHORA = Cue("anaphora")

# Signs that a clause still holds.
RULE = Cue("rule")
STRICT = Cue("strict")
PREFERENCE = Cue("preference")
OBLIGATION = Cue("obligation")
PERSON = Cue("person")
IMPERATIVE = Cue("imperative")
LESSON = Cue("lesson")
INCIDENT = Cue("incident")
RECURRING = Cue("recurring")
LASTING = Cue("lasting")
PRESENT = Cue("present")
ESTABLISHES = Cue("establishes")
CREATES = Cue("creates")
COPULAS = frozenset(_items("copula"))

# Signs that it is over, or may be.
PAST = Cue("past")
NOT_PAST = frozenset(_items("not_past"))
FINISHED = Cue("finished")
CLOSED = Cue("closed")
WORK_ITEM = Cue("work_item")
TIME_WORDS = frozenset(_items("time_words"))
DONE = Cue("done")
RELATIVE_TIME = Cue("relative_time")
UNTIL = Cue("until")
LAPSES = Cue("lapses")
MEANWHILE = Cue("meanwhile")
STATUS = Cue("status")
TODO = Cue("todo")

# Signs that one value has replaced another.
CHANGE = Cue("change")
WEAK_CHANGE = Cue("weak_change")
MOVES = Cue("moves")
ORIGIN = Cue("origin")
RETIRES_NEXT = Cue("retires_next")
RETIRES_PREVIOUS = Cue("retires_previous")
FORMER = Cue("former")
SUCCESSOR = Cue("successor")

# Signs of scratch: the first is enough alone, the others add up.
SCRATCH = Cue("scratch")
PURPOSE = Cue("purpose")
TRIAL = Cue("trial")
FAKE = Cue("fake")
DISPOSAL = Cue("disposal")
OWN_MEMORY = Cue("own_memory")
PROBING = Cue("probing")
DISPOSABLE = Cue("disposable")
DELETE_AFTER = Cue("delete_after")
