"""Find the waiting changes that a person's words name: by number, range, id or an id's start."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from memtend.cli.chat.lines import unclear
from memtend.cli.chat.pages import key_of
from memtend.cli.chat.place import Chat
from memtend.client import records as r
from memtend.client.memory import safe_label
from memtend.client.queue import Member
from memtend.core.errors import MemtendError

ITEM = "item "
"""Starts the key of a waiting change."""

_Naming = Literal["id", "#", "number", "range"]
_NUMBER = re.compile(r"#?([0-9]{1,15})")
_RANGE = re.compile(r"#?([0-9]{1,6})(?:-|--|–|\.\.)#?([0-9]{1,6})")
_SPACED_RANGE = re.compile(r"(?<=[0-9]) (?:-|–|to) (?=#?[0-9]+(?:[\s,]|$))")
# In Chinese and Japanese, no space follows the colon before a reason.
_WORD = re.compile(r"#?[0-9]{1,15}:(?=[^\x00-\x7f])|[^\s,]+")
_LEAD_IN = re.compile(r"^(?:because|:)\s+", re.IGNORECASE)
_ID = re.compile(r"\b[0-9a-f]{8}\b")
_SURELY_AN_ID = re.compile(r"#[0-9]+|(?=.*[0-9])(?=.*[a-f])[0-9a-f]{4,}|[0-9a-f]{8}", re.IGNORECASE)
_LEAST_DIGITS_OF_AN_ID = 3
_SEE_THE_LIST = "See: /memtend list"


class Pick(NamedTuple):
    kind: str
    id: str
    named_by: _Naming = "id"

    @property
    def key(self) -> str:
        return item_key(self.kind, self.id)


def item_key(kind: str, id_: str) -> str:
    return ITEM + key_of(kind, id_)


def replacing_key(key: str) -> str:
    """Key the mark of the stored entry that a change was shown to contradict."""
    return f"{key} replacing"


def words_in(text: str) -> list[str]:
    """Split a list of names at spaces and at the commas of any keyboard."""
    return _WORD.findall(_folded(text))


def _folded(text: str) -> str:
    """Give full-width digits and marks their plain forms. Each character keeps its position."""
    forms = ((char, unicodedata.normalize("NFKC", char)) for char in text)
    return "".join(form if len(form) == 1 else char for char, form in forms).replace("、", ",")


class Waiting:
    """The queue at one moment, with the names that its changes have in a chat."""

    def __init__(self, chat: Chat) -> None:
        self.queue = chat.client.queue
        picks = (Pick(kind.name, id_) for kind in self.queue.kinds for id_ in kind.ids())
        self.by_key = {pick.key: pick for pick in picks}
        self._ids = {pick.id for pick in self.by_key.values()}
        chat.forget(ITEM, but={*self.by_key, *map(replacing_key, self.by_key)})
        chat.update(begun=chat.place.begun.intersection(self.by_key))

    @cached_property
    def changes(self) -> dict[str, r.Change]:
        """By key, in the order of their numbers."""
        items = sorted(self.queue.inbox().items, key=lambda change: change.number or 0)
        return {item_key(change.kind, change.id): change for change in items}

    @cached_property
    def winners(self) -> dict[str, str]:
        """The key of its group's winner, by the key of each other member."""
        above = {
            item_key(change.kind, other): key
            for key, change in self.changes.items()
            for other in (*change.members, *change.repeats)
        }
        return {key: above.get(head, head) for key, head in above.items()}  # a member's repeat too

    @cached_property
    def followers(self) -> Counter[str]:
        """How many changes each winner stands for, besides itself."""
        return Counter(self.winners.values())

    def members_of(self, key: str) -> list[r.Member]:
        """Give the others of a winner's group, without exact repeats."""
        winner = self.changes[key]
        others = (self.changes.get(item_key(winner.kind, id_)) for id_ in winner.members)
        return [Member(other.id, other.summary) for other in others if other]

    def sent_ids(self, chat: Chat) -> set[str]:
        """Give the ids of the changes whose text this sender has had, in full or in brief."""
        return {pick.id for key, pick in self.by_key.items() if key in chat.place.seen}

    def look(self, key: str) -> r.Diff:
        """Give a change's diff. It does not count as seen."""
        kind, id_, _ = self.by_key[key]
        return self.queue.kind_of(kind, id_).look(id_)

    def label(self, key: str) -> str:
        change = self.changes.get(key)
        return f"#{change.number}" if change and change.number else self.by_key[key].id

    def labels(self, keys: Iterable[str]) -> str:
        """Name changes briefly, as in "#1, #3-7"."""
        labels = list(dict.fromkeys(map(self.label, keys)))
        numbers = sorted(int(label[1:]) for label in labels if re.fullmatch("#[0-9]+", label))
        runs = [
            [n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])
        ]
        names = [f"#{run[0]}-{run[-1]}" if len(run) > 1 else f"#{run[0]}" for run in runs]
        return ", ".join([*names, *(x for x in labels if not re.fullmatch("#[0-9]+", x))])

    def with_numbers(self, message: str) -> str:
        """Name the other changes in a warning or a reason as the list does."""
        return _ID.sub(lambda id_: self._labels_by_id.get(id_[0], id_[0]), message)

    @cached_property
    def _labels_by_id(self) -> dict[str, str]:
        return {change.id: self.label(key) for key, change in self.changes.items()}

    def is_listed(self, word: str) -> bool:
        """Whether it is a number that a list has ever given."""
        number = _NUMBER.fullmatch(word)
        return bool(number and self.queue.is_id(f"#{number[1]}"))

    def is_whole_id(self, word: str) -> bool:
        return word in self._ids or word.lower() in self._ids

    def picks(self, text: str) -> list[Pick]:
        """Find all that the words name. If one of them names nothing, that is an error."""
        words = [text] if text in self._ids else words_in(_SPACED_RANGE.sub("-", _folded(text)))
        found = [pick for word in words if word.lower() != "and" for pick in self._named(word)]
        if not found:
            raise unclear("Name an item by its number or id.", _SEE_THE_LIST)
        # Of two mentions of one change, the one outside a range is the more deliberate.
        by_key = {p.key: p for p in found} | {p.key: p for p in found if p.named_by != "range"}
        return list(by_key.values())

    def split_off_reason(self, text: str) -> tuple[str, str]:
        """Split words into the names of changes, and the reason that follows them."""
        if text in self._ids:
            return text, ""
        found = list(_WORD.finditer(_folded(text)))
        words = [word[0].rstrip(":") for word in found]
        for at, word in enumerate(found):
            ends_names = word[0].endswith(":")
            if at and not self._is_a_name(words[at], [] if ends_names else words[at + 1 :]):
                return text[: word.start()], _LEAD_IN.sub("", text[word.start() :])
            if ends_names:
                return text[: word.end() - 1], text[word.end() :].strip()
        return text, ""

    def could_name(self, word: str) -> bool:
        """Whether a word would name a change, if it stood alone."""
        return (
            bool(self.is_listed(word) or _RANGE.fullmatch(word)) or len(self._starting(word)) == 1
        )

    def _is_a_name(self, word: str, following: Sequence[str]) -> bool:
        """In a reason, "bad" is not the start of an id, nor "MEMORY is full" an outside change."""
        if word.lower() in ("and", "to", "-", "–") and following:
            word, *following = following
        if self.is_listed(word) or _RANGE.fullmatch(word) or _SURELY_AN_ID.fullmatch(word):
            return True
        if re.search("[0-9/]", word) and self._starting(word):
            return True
        return all(_NUMBER.fullmatch(w) or self._starting(w) for w in (word, *following))

    def _starting(self, word: str) -> list[Pick]:
        """Give the changes whose id this is, or else those whose id starts with it."""
        picks = self.by_key.values() if word else ()
        if word in self._ids:
            return [pick for pick in picks if pick.id == word]
        if word.isdecimal() and len(word) < _LEAST_DIGITS_OF_AN_ID:
            return []  # it was meant as a number
        return [pick for pick in picks if pick.id.lower().startswith(word.lower())]

    def _named(self, word: str) -> list[Pick]:
        if word not in self._ids and (span := _RANGE.fullmatch(word)):
            low, high = sorted(map(int, span.groups()))
            return self._numbered(word, low, high, "range")
        if word not in self._ids and self.is_listed(word):
            number = int(word.lstrip("#"))
            return self._numbered(f"#{number}", number, number, "#" if "#" in word else "number")
        matches = self._starting(word)
        if len(matches) > 1:
            problem = f"{len(matches)} items start with {safe_label(word)!r}. Nothing was done."
            raise MemtendError("ERR_NOT_FOUND", problem, "Give more of the id, or its number.")
        if not matches:
            problem = f"Nothing waits under {safe_label(word)!r}. Nothing was done."
            raise MemtendError("ERR_NOT_FOUND", problem, _SEE_THE_LIST)
        return matches

    def _numbered(self, word: str, low: int, high: int, named_by: _Naming) -> list[Pick]:
        """Give the changes with these numbers. A range takes a group as the list shows it."""
        hidden = self.winners if named_by == "range" else {}
        rows = (change for key, change in self.changes.items() if key not in hidden)
        if found := [Pick(c.kind, c.id, named_by) for c in rows if low <= (c.number or -1) <= high]:
            return found
        problem = f"The list has no {word}" if named_by == "range" else f"{word} no longer waits"
        raise MemtendError("ERR_NOT_FOUND", f"{problem}. Nothing was done.", _SEE_THE_LIST)

    def words_for(self, picks: Iterable[Pick]) -> Iterator[str]:
        """Name changes to the client. Two kinds may have one id, but never one number."""
        return (p.id if p.named_by == "id" else self.label(p.key) for p in picks)
