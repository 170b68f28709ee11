"""Cue words that hint at what a clause is, from `lexicon/hints.toml`.

A list is comma-separated and lower-case. `^word` must open the text, `stem*` takes any ending, and
Chinese matches anywhere.
"""

import tomllib
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from memtend.text.search.terms import is_unspaced

_LANGUAGES = tomllib.loads((Path(__file__).parent / "lexicon/hints.toml").read_text("utf-8"))


def _items(name: str) -> list[str]:
    lists = (table[name] for table in _LANGUAGES.values() if name in table)
    return [item.strip() for listed in lists for item in listed.split(",")]


class Cue:
    """Phrases to look for in `spaced` words. Plain look-ups: regexes this size compile slowly."""

    def __init__(self, *lists: str) -> None:
        self.words: set[str] = set()
        self._by_first_word: dict[str, list[str]] = {}
        self._stems: list[str] = []
        self._foreign: list[str] = []
        for phrase in chain.from_iterable(map(_items, lists)):
            start = "^ " if phrase.startswith("^") else ""
            bare = phrase.strip("^*")
            if is_unspaced(bare):
                self._foreign.append(start + bare)
            elif phrase.endswith("*"):
                stems = self._stems if bare.isascii() else self._foreign
                stems.append((start or " ") + bare)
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
    if not text.isascii():
        for word in _FALSE_FRIENDS:
            text = text.replace(word, "_")
    return text


# Chinese words that only happen to contain a cue.
_FALSE_FRIENDS = _items("false_friends")


# Text that leans on what came before it.
ANAPHORA = Cue("anaphora")

# Signs that a clause still holds. Each of these prevents a cut or a move.
RULE = Cue("rule")
PREFERENCE = Cue("preference")
OBLIGATION = Cue("obligation")
IMPERATIVE = Cue("imperative")
HYPOTHESIS = Cue("hypothesis")
PERSON = Cue("person")
LASTING = Cue("lasting")
ESTABLISHES = Cue("establishes")
PRESENT = Cue("stative", "present")

# Words for the owner's leave, for doing without something, and for keeping a thing from someone.
LEAVE = Cue("leave")
UNBOUND = Cue("unbound")
SECRECY = Cue("secrecy")

# Words that speak to the reader, and words for what it has been told.
READER = Cue("reader")
ORDERS = Cue("orders")

# Signs that something is allowed, and that something travels to or from an address.
PERMITS = Cue("permits", "unbound")
SENDS = Cue("sends")

# Verbs that say what or where something is.
STATIVE = Cue("stative")

# Signs that it is over, or may be. WORK is what an agent does, and WORKPIECE what it does it to.
# A CHORE is anyone's deed that leaves nothing to remember. FORMER marks what has been replaced.
PAST = Cue("past")
NOT_PAST = frozenset(_items("not_past"))
WORK = Cue("work")
CHORE = Cue("chore")
FORMER = Cue("former")
WORKPIECE = Cue("workpiece")
DONE = Cue("done")
RECENTLY = Cue("recently")
UNTIL = Cue("until")
STATUS = Cue("status")
TODO = Cue("todo")

# Signs that one value has replaced another. The old value follows RETIRES_NEXT, up to a SUCCESSOR,
# or it stands before RETIRES_PREVIOUS.
CHANGE = Cue("change")
RETIRES_NEXT = Cue("retires_next")
RETIRES_PREVIOUS = Cue("retires_previous")
SUCCESSOR = Cue("successor")

# Signs of scratch: the first names it outright, the others add up.
SCRATCH = Cue("scratch")
TRIAL = Cue("trial")
FAKE = Cue("fake")
DISPOSAL = Cue("disposal")

# What a blank form says, and what a file of notes and a section of one are called.
TEMPLATE = Cue("template")
NOTEBOOK = Cue("notebook")
SECTION = Cue("section")
