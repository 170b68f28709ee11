"""Cue words that hint at what a clause is, from `lexicon/hints.toml`.

A list is comma-separated and lower-case. `^word` must open the text, `stem*` takes any ending, and
Chinese matches anywhere.
"""

import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path

from memtend.search.terms import is_unspaced

_LANGUAGES = tomllib.loads((Path(__file__).parent / "lexicon/hints.toml").read_text("utf-8"))


def _items(name: str) -> list[str]:
    lists = (table[name] for table in _LANGUAGES.values() if name in table)
    return [item.strip() for listed in lists for item in listed.split(",")]


class Cue:
    """Phrases to look for in `spaced` words. Plain look-ups: regexes this size compile slowly."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self.words: set[str] = set()
        self._by_first_word: dict[str, list[str]] = {}
        self._stems: list[str] = []
        self._foreign: list[str] = []
        for phrase in phrases:
            start = "^ " if phrase.startswith("^") else ""
            bare = phrase.strip("^*")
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


# Text that leans on what came before it.
ANAPHORA = Cue(_items("anaphora"))

# Signs that a clause still holds. Each of these prevents a cut or a move.
RULE = Cue(_items("rule"))
PREFERENCE = Cue(_items("preference"))
OBLIGATION = Cue(_items("obligation"))
IMPERATIVE = Cue(_items("imperative"))
HYPOTHESIS = Cue(_items("hypothesis"))
PERSON = Cue(_items("person"))
LASTING = Cue(_items("lasting"))
ESTABLISHES = Cue(_items("establishes"))
PRESENT = Cue(_items("stative") + _items("present"))

# Verbs that say what or where something is.
STATIVE = Cue(_items("stative"))

# Signs that it is over, or may be. WORK is what an agent does, and WORKPIECE what it does it to.
# A CHORE is anyone's deed that leaves nothing to remember. FORMER marks what has been replaced.
PAST = Cue(_items("past"))
NOT_PAST = frozenset(_items("not_past"))
WORK = Cue(_items("work"))
CHORE = Cue(_items("chore"))
FORMER = Cue(_items("former"))
WORKPIECE = Cue(_items("workpiece"))
DONE = Cue(_items("done"))
RECENTLY = Cue(_items("recently"))
UNTIL = Cue(_items("until"))
STATUS = Cue(_items("status"))
TODO = Cue(_items("todo"))

# Signs that one value has replaced another. The old value follows RETIRES_NEXT, up to a SUCCESSOR,
# or it stands before RETIRES_PREVIOUS.
CHANGE = Cue(_items("change"))
RETIRES_NEXT = Cue(_items("retires_next"))
RETIRES_PREVIOUS = Cue(_items("retires_previous"))
SUCCESSOR = Cue(_items("successor"))

# Signs of scratch: the first names it outright, the others add up.
SCRATCH = Cue(_items("scratch"))
TRIAL = Cue(_items("trial"))
FAKE = Cue(_items("fake"))
DISPOSAL = Cue(_items("disposal"))

# What a blank form says, and what a file of notes and a section of one are called.
TEMPLATE = Cue(_items("template"))
NOTEBOOK = Cue(_items("notebook"))
SECTION = Cue(_items("section"))
