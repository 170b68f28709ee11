"""A piece of text with all that the rules ask about it, each worked out once."""

import re
from functools import cached_property

from memtend.judge import hints, lexicon
from memtend.judge.facts import Fact, hard_facts
from memtend.judge.meaning import terms_of
from memtend.search.terms import fold, split_words

_ADDRESS = re.compile(r"(?<![!-~])[`(]?(?:[a-z]{2,8}:/|~)?/[!-+\--:<-~]+")
_TECHNICAL = re.compile(r"`[^`\n]*`|(?<![!-~])(?=[!-~]{0,200}?(?:[/\\_]|\.[a-z]))[!-~]+")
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
    def sequence(self) -> list[str]:
        return terms_of(self.words)

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self.sequence)

    @cached_property
    def prose_terms(self) -> frozenset[str]:
        """Without the words inside paths and identifiers, which a whole project has in common."""
        return frozenset(terms_of(split_words(_TECHNICAL.sub(" ", self.text))))

    @cached_property
    def facts(self) -> list[Fact]:
        return hard_facts(self.text)

    @cached_property
    def fact_keys(self) -> frozenset[str]:
        keys = {fact.key for fact in self.facts}
        return frozenset(keys | {f.key.split()[0] for f in self.facts if f.kind == "number"})

    @cached_property
    def polarity(self) -> frozenset[str]:
        return frozenset(name for name, cue in lexicon.POLARITY.items() if self.has(cue))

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
            terms = set(terms_of(split_words(fact.key)))
            return bool(terms) and terms <= self.terms
        return fact.kind in ("code", "host", "id") and self.has_whole(fact.key)

    def has_whole(self, key: str) -> bool:
        start = self.folded.find(key)
        while start >= 0:
            edges = self.folded[max(0, start - 1) : start] + self.folded[start + len(key) :][:1]
            if not any(edge.isascii() and (edge.isalnum() or edge in "_-") for edge in edges):
                return True
            start = self.folded.find(key, start + 1)
        return False
