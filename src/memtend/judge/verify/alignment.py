"""Pair the words of a text with those of its rewrite, and describe where they differ."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

from memtend.judge.finding import excerpt
from memtend.judge.verify.check import Doubt, Kind
from memtend.judge.verify.numbers import Number, equal_pairs, read_numbers, read_spelled
from memtend.judge.verify.words import Text, Word, is_same, parts_in, read_text, span_of, stands_in
from memtend.text.search.terms import fold, is_unspaced
from memtend.text.vocabulary import NEGATING_PREFIXES, exclude_each_other

Place = tuple[int, int]
"""The numbers of a clause and of a phrase in it."""

CONTENT = ("word", "name", "day", "number", "literal")
_NEGATING = (*NEGATING_PREFIXES, "без", "бес")
_LONGEST_INITIALS = 5
_MOST_PARTNERS = 8
_MOST_COMPARED = 60


class Alignment:
    """Two texts, and for each word the words of the other text that may be the same."""

    def __init__(self, old: str, new: str, declared: Iterable[str] = ()) -> None:
        self.old = read_text(old)
        self.new = read_text(new, self.old.language)
        self.partners: defaultdict[Word, list[Word]] = defaultdict(list)
        self.held: set[Word] = set()
        """Words that the other text holds, with or without a partner to show where."""
        self.respelled: dict[Number, Number] = {}
        """Each old number that the new text holds, with its spelling there."""
        self.old_numbers, self.new_numbers = self._pair_numbers()
        self._places: dict[tuple[Word, Word], frozenset[Place]] = {}
        self._olds = set(self.old.words)
        self._pair_literals()
        self._pair_words()
        self.declared: set[Word] = set()
        """The old words that the author left out on purpose."""
        self.drops = tuple(filter(self._declare, dict.fromkeys(declared)))

    def missing(self, words: Iterable[Word]) -> list[Word]:
        """List those that carry meaning, and that the other text lacks."""
        return [word for word in words if word.kind in CONTENT and word not in self.held]

    def anchors(self) -> list[tuple[Word, Word]]:
        """List the pairs of words that have only each other, in the old text's order."""
        return [
            (word, partners[0])
            for word in self.old.words
            if len(partners := self.partners[word]) == 1 and len(self.partners[partners[0]]) == 1
        ]

    def around(self, word: Word) -> frozenset[Place]:
        """Find the places in the other text that answer to this word's phrase, or its clause."""
        text = self.old if word in self._olds else self.new
        phrase, clause = text.phrases[word.phrase], text.clauses[word.clause]
        return self._places_of(phrase) or self._places_of(clause)

    def clauses_around(self, word: Word) -> set[int]:
        return {clause for clause, _ in self.around(word)}

    def _places_of(self, words: list[Word]) -> frozenset[Place]:
        key = words[0], words[-1]
        if key not in self._places:
            # A word that stands in many places tells little.
            lists = [self.partners[word] for word in words]
            sure = [p for partners in lists if len(partners) == 1 for p in partners]
            found = sure or [p for partners in lists if len(partners) <= 3 for p in partners]
            self._places[key] = frozenset((word.clause, word.phrase) for word in found)
        return self._places[key]

    def old_clause_respelled(self, number: int, *, only_if_sure: bool = False) -> str:
        """Give an old clause without what is declared, its numbers spelled as in the rewrite."""
        edits = [(w.start, w.end, "") for w in self.old.clauses[number] if w in self.declared]
        for ours, theirs in self.respelled.items():
            is_sure = ours.is_unambiguous and theirs.is_unambiguous
            is_equal = ours.is_exactly(theirs) and (is_sure or not only_if_sure)
            if ours.words[0].clause == number and is_equal:
                start, end = span_of(ours.all_words)
                edits.append((start, end, self.new.quote(theirs.all_words)))
        text, position = "", self.old.cuts[number]
        for start, end, replacement in sorted(edits):
            if start >= position:
                text += self.old.raw[position:start] + replacement
                position = end
        return text + self.old.raw[position : self.old.cuts[number + 1]]

    def _declare(self, passage: str) -> bool:
        """Take a passage as dropped, unless that would cut a "not" or an "if" from its phrase."""
        start = self.old.raw.find(passage)
        if start < 0 or not passage.strip() or passage in self.new.raw:
            return False
        words = {w for w in self.old.words if start <= w.start and w.end <= start + len(passage)}
        marks = (word for word in words if word.kind == "mark")
        if not all(words.issuperset(self.old.phrase_of(mark)) for mark in marks):
            return False
        self.declared |= words
        self.held |= words
        return True

    def _pair(self, ours: Word, theirs: Word) -> None:
        crowd = max(len(self.partners[ours]), len(self.partners[theirs]))
        if crowd < _MOST_PARTNERS and theirs not in self.partners[ours]:
            self.partners[ours].append(theirs)
            self.partners[theirs].append(ours)
        self.held.update((ours, theirs))

    def _pair_numbers(self) -> tuple[list[Number], list[Number]]:
        for text, other in ((self.old, self.new), (self.new, self.old)):
            given = [number for number in read_numbers(other) if not number.is_spelled]
            matched = dict(equal_pairs(given, read_numbers(text)))
            read_spelled(text, (v for n in given if n not in matched for v in n.sayable()))
        olds, news = read_numbers(self.old), read_numbers(self.new)
        backwards = ((ours, theirs) for theirs, ours in equal_pairs(news, olds))
        for ours, theirs in chain(equal_pairs(olds, news), backwards):
            if not (ours.is_implied and theirs.is_implied):
                self._pair(ours.words[0], theirs.words[0])
                self.held.update(ours.all_words, theirs.all_words)
                if ours not in self.respelled or ours.is_exactly(theirs):
                    self.respelled[ours] = theirs
        for numbers, others in ((olds, news), (news, olds)):
            for whole in (n for n in numbers if n.parts and n.words[0] not in self.held):
                self.held.update(_spelled_in_parts(whole, others))
        return olds, news

    def _pair_literals(self) -> None:
        for text, other in ((self.old, self.new), (self.new, self.old)):
            theirs = {word.key: word for word in other.words if word.kind == "literal"}
            for word in (word for word in text.words if word.kind == "literal"):
                if word.key in theirs:
                    self._pair(word, theirs[word.key])
                for start, end in stands_in(word.key, other.raw) or parts_in(word.key, other.raw):
                    there = [w for w in other.words if w.start < end and start < w.end]
                    # A command is not held just because one of its arguments is.
                    there = [w for w in there if w.kind != "literal" or is_same(w.key, word.key)]
                    self.held.update(there, [word])
                    if there:
                        self._pair(word, there[0])

    def _pair_words(self) -> None:
        olds, news = (
            [word for word in text.words if _is_spelled(word)] for text in (self.old, self.new)
        )
        by_key = defaultdict(list)
        for word in news:
            by_key[word.key].append(word)
        for word in olds:
            for other in by_key[word.key][:_MOST_PARTNERS]:
                self._pair(word, other)
        keys = {word.key for word in olds}
        self.held.update(word for word in news if word.key in keys)
        for word, other in _likely_forms(self.missing(olds), news):
            if _are_forms_of_one(word, other):
                self._pair(word, other)
        for word, other in _likely_forms(self.missing(news), olds):
            if _are_forms_of_one(other, word):
                self._pair(other, word)
        initials = "".join(fold(word.text)[0] for word in olds)
        for word in self.missing(news):
            self.held.update(_with_what_it_stands_for(word, olds, initials))


def are_opposites(one: Word, other: Word) -> bool:
    """Whether they are known rivals, or one is the other with a negating prefix."""
    return one.key != other.key and exclude_each_other(one.key, other.key, _NEGATING)


def _is_spelled(word: Word) -> bool:
    return word.kind not in ("literal", "mark", "link") and word.text[:1].isalpha()


def _are_forms_of_one(old: Word, new: Word) -> bool:
    """Whether they are two inflections, a word and its compound, or a word and its short form."""
    long, short = fold(old.text), fold(new.text)
    if are_opposites(old, new):
        return False
    if is_unspaced(long) or is_unspaced(short):
        return short in long or long in short
    least = min(len(long), len(short))
    shared = next((at for at in range(least) if long[at] != short[at]), least)
    is_name = "name" in (old.kind, new.kind) and new.text.isascii() and old.text.isascii()
    if is_name and long.removesuffix("s") != short.removesuffix("s"):
        # Oct is October, but Anna is not Anne.
        return long.startswith(short) and len(short) <= len(long) - 2
    if shared >= max(4, min(least - 2, 6)) or shared == least == 3:
        return True
    if least > 4 and (short in long or long in short):
        return True
    letters = iter(long)
    is_contraction = bool(shared) and all(letter in letters for letter in short)
    return is_contraction and 1 < len(short) <= min(5, len(long) - 2)


def _likely_forms(words: list[Word], others: list[Word]) -> Iterator[tuple[Word, Word]]:
    """Pair each word with the others that start or end as it does."""

    def edges(word: Word) -> set[str]:
        text = fold(word.text)
        return set(text) if is_unspaced(text) else {text[0], text[-4:]}

    index: defaultdict[str, list[Word]] = defaultdict(list)
    for other in others:
        for edge in edges(other):
            index[edge].append(other)
    for word in words:
        found = (other for edge in sorted(edges(word)) for other in index[edge][:_MOST_COMPARED])
        yield from ((word, other) for other in found)


def _with_what_it_stands_for(short: Word, words: list[Word], initials: str) -> list[Word]:
    """Give a word such as DM and the words whose initials it is, or nothing."""
    letters = fold(short.text.removesuffix("s"))
    is_acronym = short.text[:2].isupper() and 1 < len(letters) <= _LONGEST_INITIALS
    at = initials.find(letters) if is_acronym else -1
    return [short, *words[at : at + len(letters)]] if at >= 0 else []


def _spelled_in_parts(whole: Number, others: list[Number]) -> Iterator[Word]:
    """Yield the words of both, if the other text has 2026-03-04 as 4 March 2026 or 04.03.2026."""
    for other in others:
        if sorted(other.parts) == sorted(whole.parts) and other.shape != whole.shape:
            yield from (*whole.words, *other.words)
    found = [[n for n in others if part in n.values and not n.parts] for part in whole.parts]
    if all(found):
        yield from (word for numbers in ([whole], *found) for n in numbers for word in n.words)


class Strength(IntEnum):
    WEAK = 1
    """Faithful rewrites often show it too. The entailment model can clear it."""
    STRONG = 2
    """The entailment model tends to overlook it. Only a chat model can clear it."""
    CERTAIN = 3
    """No model can clear it."""


@dataclass(frozen=True)
class Suspicion:
    kind: Kind
    strength: Strength
    text: Text
    words: list[Word]
    why: str
    """A sentence in which {} stands for the quoted words."""


def doubts_from(suspicions: Iterable[Suspicion]) -> list[Doubt]:
    """Put them into words, strongest first. Of several about the same words, one is enough."""
    doubts: list[Doubt] = []
    quoted: set[Word] = set()
    for one in sorted(suspicions, key=lambda suspicion: -suspicion.strength):
        if one.strength == Strength.CERTAIN or not quoted.issuperset(one.words):
            text = one.text.quote(one.words)
            doubts.append(Doubt(one.kind, text, one.why.replace("{}", excerpt(text, 120), 1)))
            quoted.update(one.words)
    return doubts
