"""A skill or a note. A profile has megabytes of them, so they are skimmed before any is read."""

import string
from collections.abc import Iterator, Set
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from memtend.judge.passage import Passage
from memtend.search.terms import is_unspaced, split_words
from memtend.text.terms import terms_of

_TO_SPACES = bytes.maketrans(f"{string.punctuation}\n\t".encode(), b" " * 34)
_SPACE = ord(" ")
_PREFIX = 4
_HEAD_CHARS = 600
_WINDOW_BYTES = 700
_PLACES_PER_KEY = 20


class Window(NamedTuple):
    keys: int
    start: int
    end: int


@lru_cache(maxsize=256)
def skim_keys(claim: Passage) -> frozenset[bytes]:
    """Cheap stand-ins for the claim's terms: word beginnings, and pairs of Chinese characters."""
    telling = split_words(" ".join(token.text for token in claim.tokens if terms_of([token])))
    words = {word[:_PREFIX] for word in telling if not is_unspaced(word)}
    # A word that the tables know has an English term, and is looked for as it is written.
    known = {word for word in telling if is_unspaced(word) and word not in claim.terms}
    pairs = {term for term in claim.terms if is_unspaced(term) and len(term) > 1}
    return frozenset(key.encode() for key in words | known | pairs)


class Manual:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self._text = text
        self._lowered = text.lower().replace("ё", "е").encode()

    @cached_property
    def head(self) -> Passage:
        return Passage(self._text[:_HEAD_CHARS])

    def skim(self, keys: Set[bytes]) -> int:
        """How many of the keys occur anywhere."""
        found = self._prefixes.intersection(keys)
        if self._is_ascii:
            return len(found)
        others = (key for key in keys - found if not key.isascii())
        return len(found) + sum(key in self._lowered for key in others)

    def densest(self, keys: Set[bytes], size: int) -> Window:
        """The stretch that holds most of the keys. A long skill has every word somewhere."""
        places = sorted((at, key) for key in keys for at in self._places(key))
        size = max(size, 30 * len(keys))
        last_seen: dict[bytes, int] = {}
        best, first = Window(0, 0, 0), 0
        for at, key in places:
            last_seen[key] = at
            while places[first][0] < at - size or last_seen[places[first][1]] > places[first][0]:
                place, leaving = places[first]
                if last_seen[leaving] == place:
                    del last_seen[leaving]
                first += 1
            if len(last_seen) > best.keys:
                best = Window(len(last_seen), places[first][0], at)
        return best

    def read(self, window: Window) -> str:
        """The whole lines that the window touches."""
        first, last = (self._lowered.count(b"\n", 0, at) for at in (window.start, window.end))
        return "\n".join(self._lines[first : last + 1])[: 20 * _WINDOW_BYTES]

    def heading(self, window: Window) -> str:
        """The nearest heading above the window."""
        above = self._lines[: self._lowered.count(b"\n", 0, window.start)]
        return next((line.strip("# ") for line in reversed(above) if line.startswith("#")), "")

    def lines_with(self, value: str) -> Iterator[str]:
        for at in islice(_find_all(self._lowered, value.lower().encode()), _PLACES_PER_KEY):
            yield self._lines[self._lowered.count(b"\n", 0, at)][:_WINDOW_BYTES].strip()

    def _places(self, key: bytes) -> Iterator[int]:
        if not key.isascii():
            return islice(_find_all(self._lowered, key), _PLACES_PER_KEY)
        needle = key if len(key) == _PREFIX else key + b" "
        found = _find_all(self._spaced, needle) if key in self._prefixes else ()
        return islice((at for at in found if self._spaced[at - 1] == _SPACE), _PLACES_PER_KEY)

    @cached_property
    def _lines(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _is_ascii(self) -> bool:
        return self._text.isascii()

    @cached_property
    def _spaced(self) -> bytes:
        return self._lowered.translate(_TO_SPACES) + b" "

    @cached_property
    def _prefixes(self) -> set[bytes]:
        return {word[:_PREFIX] for word in set(self._spaced.split())}


def _find_all(text: bytes, needle: bytes) -> Iterator[int]:
    at = text.find(needle)
    while at >= 0:
        yield at
        at = text.find(needle, at + 1)
