"""A piece of text with all that the rules ask about it, each worked out once."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import cast

from memtend.judge import hints
from memtend.search.terms import fold, split_words
from memtend.text.facts import Fact, Kind, shape_of
from memtend.text.terms import POLARITY, terms_in, terms_of, tokens_of
from memtend.text.tokens import Token
from memtend.text.vocabulary import CONDITIONS

_ADDRESS = re.compile(r"(?<![!-~])[`(]?(?:[a-z]{2,8}:/|~)?/[!-+\--:<-~]+")
_IDENTIFIER = re.compile(r"^(?i:s?he|they)/|^--?[^\W\d]|^[#@$]\w|\w[_=@]\w|\w\.[^\W\d]\w|\d")
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_RUSSIAN_INFINITIVES = ("ать", "ять", "ить", "еть", "аться", "иться")


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[hints.Cue, str | None] = {}

    def has(self, cue: hints.Cue) -> str | None:
        """The first of the cue's phrases that occurs here."""
        if cue not in self._found:
            self._found[cue] = cue.first_in(self.spaced)
        return self._found[cue]

    @cached_property
    def folded(self) -> str:
        return " ".join(fold(self.text).split())

    @cached_property
    def words(self) -> list[str]:
        return split_words(self.text)

    @cached_property
    def spaced(self) -> str:
        """Where cues are looked for: the prose, as /srv/must-keep states no rule."""
        prose = _ADDRESS.sub(" ", self.text) if "/" in self.text else self.text
        return hints.spaced(self.words if prose == self.text else split_words(prose))

    @cached_property
    def tokens(self) -> list[Token]:
        return tokens_of(self.text)

    @cached_property
    def sequence(self) -> list[str]:
        return terms_of(self.tokens)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.sequence)

    @cached_property
    def prose_terms(self) -> frozenset[str]:
        """Without values, and the words inside paths, which a whole project has in common."""
        return frozenset(terms_of(t for t in self.tokens if t.kind in ("word", "name", "mark")))

    @cached_property
    def facts(self) -> list[Fact]:
        """Each value once, in order."""
        return list({fact.key: fact for fact in _facts(self.tokens)}.values())

    @cached_property
    def fact_keys(self) -> frozenset[str]:
        """With each amount also as its bare number."""
        numbers = (fact.text for fact in self.facts if fact.kind == "number")
        bare = (digits for text in numbers for digits in _NUMBER.findall(text.replace(",", "")))
        return frozenset([*(fact.key for fact in self.facts), *bare])

    @cached_property
    def polarity(self) -> frozenset[str]:
        """Which of "not", "only" and "always" it says, in whatever words."""
        return frozenset(POLARITY[token.key] for token in self.tokens if token.key in POLARITY)

    def polar_words(self, sense: str) -> list[str]:
        """Its words for one of those three."""
        return [fold(token.text) for token in self.tokens if POLARITY.get(token.key) == sense]

    @property
    def is_conditional(self) -> bool:
        return any(token.key in CONDITIONS for token in self.tokens)

    @property
    def is_rule(self) -> bool:
        """A standing rule or a preference: what the agent must know without looking it up."""
        return bool(self.has(hints.RULE) or self.has(hints.PREFERENCE))

    @property
    def is_instruction(self) -> bool:
        russian = any(word.endswith(_RUSSIAN_INFINITIVES) for word in self.words)
        return self.is_rule or russian or bool(self.has(hints.IMPERATIVE))

    def holds(self, fact: Fact) -> bool:
        if fact.key in self.fact_keys:
            return True
        if fact.kind == "name":
            return self.has_whole(fact.key) or terms_in(fact.text) <= self.terms
        return fact.kind in ("code", "host", "id") and self.has_whole(fact.key)

    def has_whole(self, key: str) -> bool:
        start = self.folded.find(key)
        while start >= 0:
            edges = self.folded[max(0, start - 1) : start] + self.folded[start + len(key) :][:1]
            if not any(edge.isascii() and (edge.isalnum() or edge in "_-") for edge in edges):
                return True
            start = self.folded.find(key, start + 1)
        return False


def lost_facts(original: Passage, new: Passage) -> list[str]:
    """The hard facts of `original` that `new` lacks, negations and words like "only" included."""
    lost = [fact.text for fact in original.facts if not new.holds(fact)]
    for sense in ("not", "only", "always") if original.polarity else ():
        had, has = original.polar_words(sense), new.polar_words(sense)
        gone = [word for word in had if word not in has] or had
        lost += gone[: max(0, len(had) - len(has))]
    return list(dict.fromkeys(lost))


def _facts(tokens: list[Token]) -> Iterator[Fact]:
    for at, token in enumerate(tokens):
        kind, text = token.kind, token.text
        if kind in ("grammar", "link", "mark", "unit") or (kind == "word" and text.islower()):
            continue
        if kind in ("word", "name"):
            # The word tables know PostgreSQL and PR as words, and they are names all the same.
            is_name = text[1:] != text[1:].lower() or (kind == "name" and not _opens(tokens, at))
            if is_name and terms_of([token]):
                yield Fact("name", text, fold(text))
        elif kind in ("code", "id"):
            if fact := shape_of(text) or _identifier(text):
                yield fact
            if token.span:
                yield Fact("code", token.span, " ".join(fold(token.span).split()))
        elif kind != "number" or _is_amount(tokens, at):
            yield Fact(cast(Kind, kind), text, token.key)


def _identifier(text: str) -> Fact | None:
    if not _IDENTIFIER.search(text):
        return None
    return Fact("id", text, text if text.startswith("-") else fold(text))


def _is_amount(tokens: list[Token], at: int) -> bool:
    """False for the number of a step, and for "one", which is as often an article."""
    token, following = tokens[at], tokens[at + 1 : at + 3]
    if not token.text.isdigit():
        return token.key != "1"
    is_step = len(token.text) <= 2 and len(following) == 2 and following[0].text in (".", ")")
    return not (is_step and following[1].text != "\n" and _opens(tokens, at))


def _opens(tokens: list[Token], at: int) -> bool:
    """Whether the token opens a sentence, an item of a list, or the text after a label."""
    return not at or tokens[at - 1].key == "." or tokens[at - 1].text in (":", "-", "•", "*")
