"""Find whether a skill already holds an entry or a clause of it, or the entry only points to it.

A host has megabytes of skills and notes, so they are skimmed before any is read.
"""

import string
from collections.abc import Iterator, Set
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.judge.by_rules import are_opposites, rival_facts
from memtend.judge.finding import Finding, excerpt
from memtend.judge.passage import Passage, Statement
from memtend.text.search.terms import is_unspaced, split_words
from memtend.text.terms import coverage, is_function_word, terms_in, terms_of, weight
from memtend.text.vocabulary import stem

_TO_SPACES = bytes.maketrans(f"{string.punctuation}\n\t".encode(), b" " * 34)
_SPACE = ord(" ")
_PREFIX = 4
_HEAD_CHARS = 600
_WINDOW_BYTES = 700
_PLACES_PER_KEY = 20

_STEP_MARK = lazy_pattern(
    r"→|->|[①-⑨]|(?:^|\s)\d[.)]\s|\n[^\S\n]*[-*•] |\bthen\b|затем|потом|然后|再|[,;，；、+]"
)
_SKILL_WORDS = ("skill", "навык", "скилл", "技能")
_POINTING = (
    "skill see load follow steps procedure details covers how called "
    "навык скилл см смотри шаги 技能 详见 参见 参考 见 流程 步骤"
)
_QUOTED = 400
_POINTER_WORDS = 3
_STEPS_SHARE = 0.5
_SHARE_TO_MOVE = 0.6
_SHARE = 0.75
_LEAST_WEIGHT = 4
_LEAST_CLAUSE_WEIGHT = 6
_WORDINESS = 3
"""How many times as long as a claim a passage may be. A longer one has its words by chance."""


class Window(NamedTuple):
    keys: int
    start: int
    end: int


@lru_cache(maxsize=256)
def skim_keys(claim: Passage) -> frozenset[bytes]:
    """Give cheap stand-ins for the terms: word beginnings, and pairs of Chinese characters."""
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
        """Count how many of the keys occur anywhere."""
        found = self._prefixes.intersection(keys)
        if self._is_ascii or b"".join(keys).isascii():
            return len(found)
        others = (key for key in keys - found if not key.isascii())
        return len(found) + sum(key in self._lowered for key in others)

    def densest(self, keys: Set[bytes], size: int) -> Window:
        """Find the stretch with most of the keys. A long skill has every word somewhere."""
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
        """Give the whole lines that the window touches."""
        first, last = (self._lowered.count(b"\n", 0, at) for at in (window.start, window.end))
        return "\n".join(self._lines[first : last + 1])[: 20 * _WINDOW_BYTES]

    def heading(self, window: Window) -> str:
        """Give the nearest heading above the window."""
        above = self._lines[: self._lowered.count(b"\n", 0, window.start)]
        return next((line.strip("# ") for line in reversed(above) if line.startswith("#")), "")

    def lines_with(self, value: str) -> Iterator[str]:
        for at in islice(_find_all(self._lowered, value.lower().encode()), _PLACES_PER_KEY):
            yield self._lines[self._lowered.count(b"\n", 0, at)][:_WINDOW_BYTES].strip()

    def _places(self, key: bytes) -> Iterator[int]:
        if not key.isascii():
            return islice(_find_all(self._lowered, key), _PLACES_PER_KEY)
        if key not in self._prefixes:
            return iter(())
        found = _find_all(self._spaced, key if len(key) == _PREFIX else key + b" ")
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


def find_pointer(entry: Statement, skill: Manual) -> Finding | None:
    """Find that an entry adds nothing to a skill's name, which the agent is shown anyway."""
    if skill.name.lower() not in entry.folded or len(entry.clauses) > 2 or entry.polarity:
        return None
    is_named = "-" in skill.name or any(word in entry.folded for word in _SKILL_WORDS)
    if not is_named or any(map(entry.has, (hints.RULE, hints.STATUS, hints.CHANGE))):
        return None
    known = terms_in(f"{_POINTING} {skill.name}") | skill.head.terms
    if weight(entry.terms - known) > _POINTER_WORDS or not all(map(skill.head.holds, entry.facts)):
        return None
    # The cut goes by spelling, as no cut may rest on a synonym.
    spelled = _stems(Passage(f"{_POINTING} {skill.name}")) | _stems(skill.head)
    is_spelled = all(stem(word) in spelled or is_function_word(word) for word in entry.words)
    if not is_spelled or len(entry.clauses) > 1:
        return Finding("procedure", f"It seems only to point to skill {skill.name}. Is it needed?")
    reason = f"It only points to skill {skill.name}, which the agent is shown anyway."
    return Finding("procedure", reason, entry.everything, skill.name)


def find_procedure(entry: Statement, skill: Manual, text: str) -> Finding | None:
    """Find what a part of the skill's `text` holds of the entry. The reason quotes that part.

    `evidence` is given where the skill is surely the place for the entry's steps.
    """
    stretch = Statement(text)
    has_steps = len(_STEP_MARK.findall(entry.text)) >= 2
    terms = entry.terms
    if entry.label.terms:
        terms -= entry.label.terms & (terms_in(skill.name) | skill.head.terms)
    least = _STEPS_SHARE if has_steps else _SHARE
    if passage := _holding(entry, terms, stretch, least):
        quote = excerpt(passage.text, _QUOTED)
        if has_steps and _is_copied(entry, skill, passage):
            reason = f"Skill {skill.name} already holds these steps: {quote}."
            return Finding("procedure", reason, entry.everything, passage.text)
        # A skill is read on demand, so a rule that it also holds must still stay in memory.
        is_held = has_steps and coverage(terms, passage.terms) >= _SHARE_TO_MOVE
        evidence = passage.text if is_held and not entry.is_rule else ""
        reason = f"Skill {skill.name} holds most of this: {quote}."
        return Finding("procedure", reason, evidence=evidence)
    for clause in entry.clauses:
        if weight(clause.terms) < _LEAST_CLAUSE_WEIGHT or clause.is_instruction:
            continue
        are_steps = len(_STEP_MARK.findall(clause.text)) > 2
        passage = _holding(clause, clause.terms, stretch, _SHARE_TO_MOVE if are_steps else _SHARE)
        if passage and all(map(passage.holds, clause.facts)):
            held = f"{excerpt(clause.text)}: {excerpt(passage.text, _QUOTED)}"
            return Finding("procedure", f"Skill {skill.name} holds {held}. Can that go?")
    return None


def _holding(
    claim: Passage, terms: frozenset[str], stretch: Statement, least: float
) -> Passage | None:
    """Find the shortest run of clauses that has most of the terms, if it says the same."""
    parts = [stretch.label, *stretch.clauses]
    if coverage(terms, frozenset().union(*(part.terms for part in parts))) < least:
        return None
    best, span = (0.0, 0.0), range(0)
    for start in (n for n, part in enumerate(parts) if part.terms & terms):
        found: set[str] = set()
        for end in range(start, len(parts)):
            found |= parts[end].terms
            if (size := weight(found)) > _WORDINESS * weight(terms):
                break
            if (score := (coverage(terms, found), -size)) > best:
                best, span = score, range(start, end + 1)
    texts = [stretch.label.text, *(clause.text + clause.ending for clause in stretch.clauses)]
    passage = Passage("".join(texts[number] for number in span).strip())
    has_rival = any(ours.kind != "name" for ours, _ in rival_facts(claim, passage))
    is_denied = "not" in claim.polarity - passage.polarity or any(
        are_opposites(claim, part) for part in (passage, *(parts[number] for number in span))
    )
    is_enough = best[0] >= least and weight(terms & passage.terms) >= _LEAST_WEIGHT
    return passage if is_enough and not has_rival and not is_denied else None


def _is_copied(entry: Statement, skill: Manual, passage: Passage) -> bool:
    """Whether the passage has every word of the steps, in their order, and limits none."""
    if entry.is_rule or entry.polarity or passage.polarity or passage.is_conditional:
        return False
    steps = Passage(entry.text[len(entry.label.text) :])
    remaining = map(stem, passage.words)
    return (
        all(stem(word) in remaining for word in steps.words if word != "then")
        and all(map(passage.holds, steps.facts))
        and _stems(entry.label) <= _stems(skill.head)
    )


def _stems(passage: Passage) -> set[str]:
    return set(map(stem, passage.words))
