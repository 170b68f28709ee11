"""Look up what the words of each language mean to the judge, from `wording.toml`.

There a key is a sense, named in English, or several senses in a row. Its value lists the spellings,
with `_` for a space. `numbers`, `tens`, `days` and `units` list one value after another, with `/`
between the spellings of one. Each language has its own table, as "die" and "once" show it must.
"""

import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cache, cached_property, lru_cache
from itertools import chain
from pathlib import Path

from memtend.text.search.terms import is_unspaced, stems

_TABLES = tomllib.loads((Path(__file__).parent / "wording.toml").read_text("utf-8"))
_SENSES: dict[str, str] = _TABLES.pop("senses")
SECONDS: dict[str, int] = _TABLES.pop("seconds")

# Ranges, not patterns, which would take milliseconds to compile.
_SCRIPTS = {"ja": ("\u3040", "\u30ff"), "zh": ("\u3400", "\u9fff"), "ko": ("가", "힣")}
LATIN = [code for code in _TABLES if code not in (*_SCRIPTS, "ru")]
# People mix languages, and a negation must be seen whichever of them the text is taken for.
_BORROWED = {"not": "not", "never": "not", "only": "only", "always": "always"} | {
    word: sense
    for sense in ("not", "only", "always", "except")
    for word in _TABLES["other"][sense].split()
}
_WEEK = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")

LINKS = frozenset(_SENSES["links"].split())
MARKS = frozenset(_SENSES["marks"].split())
DAYS = frozenset(_WEEK)
MONTHS = {
    word: number
    for number, spellings in enumerate(_SENSES["months"].split(","), 1)
    for word in spellings.split()
}
_UNSTEMMED = LINKS | MARKS | DAYS | {"evening", "staging"}
_INFLECTION = re.compile(r"(?:e?s|ed|ings?|e)$")


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    """Take the inflection off an English word. Other endings stay: a reviewer is no review."""
    if word in _UNSTEMMED or not word.isascii():
        return word
    root, bare = "".join(stems([word])), _INFLECTION.sub("", word)
    return root if len(bare) <= len(root) + 1 else bare


def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, _SENSES[name].split()))


SCOPES = _stems("scopes")
CONDITIONS = _stems("conditions")
HEDGES = _stems("hedges")
PLURAL = _stems("plural")
ATTRIBUTES = _stems("attributes")
LIGHT = _stems("light")
STEPS = _stems("steps")
VERBS = _stems("verbs")
VAGUE = _stems("vague")
RIVALS = {
    stem(word): number
    for number, group in enumerate(_SENSES["rivals"].split(","))
    for word in group.split()
}


NEGATING_PREFIXES = ("un", "in", "im", "ir", "dis", "non", "de", "des", "dés", "не")


def exclude_each_other(one: str, other: str, prefixes: Collection[str] = NEGATING_PREFIXES) -> bool:
    """Whether two keys are listed rivals, or one is the other with a negating prefix."""
    if RIVALS.get(one, -1) == RIVALS.get(other):
        return True
    short, long = sorted((one, other), key=len)
    return len(short) > 3 and long.endswith(short) and long[: -len(short)] in prefixes


class Language:
    """The senses and units of one language. `extra` tables add to its own, or overrule it."""

    def __init__(self, code: str, *extra: dict[str, str]) -> None:
        self.code = code
        # Text in any language borrows English units, and in other scripts whole English phrases.
        english = None if code == "en" else language("en")
        self.senses: dict[str, list[str]] = (
            dict(english.senses) if english and code not in LATIN else {}
        )
        self.units: dict[str, str] = dict(english.units) if english else {}
        for sense, spellings in chain.from_iterable(map(_entries, (_TABLES[code], *extra))):
            for spelling in spellings:
                if sense.startswith("unit "):
                    self.units[spelling] = sense.removeprefix("unit ")
                else:
                    self.senses[spelling.replace("_", " ")] = sense.split()
        self.own = frozenset(self.senses)
        """The words by which the language is recognised."""
        for spelling, sense in _BORROWED.items():
            self.senses.setdefault(spelling, [sense])
        self.openers = {phrase.split()[0] for phrase in self.senses if " " in phrase}

    @cached_property
    def unspaced(self) -> re.Pattern[str]:
        """Cuts Chinese or Japanese into known words, numerals, loan words and single characters."""
        known = sorted(filter(is_unspaced, [*self.senses, *self.units]), key=len, reverse=True)
        return re.compile("|".join([*known, "[零一二两三四五六七八九十百千万]+", "[ァ-ー]+", "."]))


@cache
def language(code: str) -> Language:
    return Language(code)


def language_of(text: str, words: Collection[str]) -> Language:
    """Tell the language by its script, or by the words that each knows. English wins a tie."""
    if not text.isascii():
        characters = set(text)
        for code, (first, last) in _SCRIPTS.items():
            if any(first <= character <= last for character in characters):
                return language(code)
        if re.search("[а-я]{2}", text):
            return language("ru")
    return max(map(language, LATIN), key=lambda known: len(known.own.intersection(words)))


def _entries(table: dict[str, str]) -> Iterator[tuple[str, list[str]]]:
    for name, listed in table.items():
        items = listed.split()
        groups = [item.split("/") for item in items if item]
        match name:
            case "numbers":
                yield from ((str(n), group) for n, group in enumerate(groups) if group != ["-"])
            case "tens":
                yield from ((f"{n}0", group) for n, group in enumerate(groups, 2))
            case "days":
                yield from zip(_WEEK, groups, strict=True)
            case "units":
                yield from ((f"unit {group[0]}", group) for group in groups)
            case "whole":
                yield from ((item, [item]) for item in items)
            case _:
                yield name, items
