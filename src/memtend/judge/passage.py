"""Read a piece of text as the rules need it: its words, facts, clauses, tense and language.

Each is worked out once. An entry is split into clauses, which are judged and cut one at a time.
"""

import re
from collections.abc import Collection, Iterator
from functools import cache, cached_property
from typing import cast

from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.text.facts import Fact, Kind, shape_of
from memtend.text.search.terms import fold, is_unspaced, split_words
from memtend.text.terms import POLARITY, terms_in, terms_of, tokens_of
from memtend.text.tokens import Token
from memtend.text.vocabulary import CONDITIONS, LATIN, VAGUE, language

_ADDRESS = lazy_pattern(r"(?<![!-~])[`(]?(?:[a-z]{2,8}:/|~)?/[!-+\--:<-~]+")
_IDENTIFIER = lazy_pattern(r"^(?i:s?he|they)/|^--?[^\W\d]|^[#@$]\w|\w[_=@]\w|\w\.[^\W\d]\w|\d")
_NUMBER = lazy_pattern(r"\d+(?:\.\d+)?")
_RUSSIAN_INFINITIVES = ("ать", "ять", "ить", "еть", "аться", "иться")

# Code, brackets and quotations are matched first, so that nothing splits inside them.
_PROTECTED = (
    r"```[\s\S]{0,2000}?```|`[^`\n]{0,300}`"
    r"|[(（][^()（）\n]{0,300}[)）]|[\"“«「][^\"”»」\n]{0,200}[\"”»」]"
)
_CLAUSE_END = lazy_pattern(
    rf"{_PROTECTED}|(?P<end>[.!?]\**(?=\s)\s*|[。！？；]\s*|;(?![!-~])\s*|(?<![ -~]);| \| |\n\s*)"
)
_NO_FULL_STOP = lazy_pattern(
    r"(?:\b(?:e\.g|i\.e|etc|vs?|approx|incl|dr|mr|mrs|ms|st|no|т\.е|т\.д|см|г|ул|руб)"
    r"|(?:^|\n|[:;.] )\d\d?|\s)$",
    re.IGNORECASE,
)
_LABEL = lazy_pattern(
    r"[^.;,:：。；，`\n]{2,48}?(?:\*\*)?(?::(?:\*\*)?\s+|：\s*|(?<![ -~]):(?![/\d]))"
)
_PHRASE_END = lazy_pattern(r"`[^`\n]{0,300}`|(?P<end>,(?!\d)|[，、()（）]| [-–—] |[—–]| but )")
_BULLET = lazy_pattern(r"(?:[-+*•]|\d{1,3}[.)]) +")
_TRAILING = " \t\n;；|"

_REGULAR_PAST = lazy_pattern(r"[a-z]{3,}ed|[а-я]{3,}(?:[иаяеыу]л[аио]?(?:с[ья])?|[ае]н[оы]?)")
_COPULAS = {"is", "are", "be", "being", "get", "gets", "isn't", "aren't", "stay", "stays"}

_TECHNICAL = lazy_pattern(r"`[^`\n]*`|(?<!\S)\S*?[/@_\\]\S*|(?<!\S)\S+?\.\w\S*")
_RUSSIAN = lazy_pattern("[а-я0-9a-z]+")
_KANA = lazy_pattern("[\u3040-\u30ff]")


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self._found: dict[hints.Cue, str | None] = {}

    def has(self, cue: hints.Cue) -> str | None:
        """Give the first of the cue's phrases that occurs here."""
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
        """The prose in which cues are looked for. A path such as /srv/must-keep is left out."""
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
        """The terms without values and the words inside paths, which a whole project shares."""
        return frozenset(terms_of(t for t in self.tokens if t.kind in ("word", "name", "mark")))

    @cached_property
    def facts(self) -> list[Fact]:
        """Each value once, in order."""
        return list({fact.key: fact for fact in _facts(self.tokens)}.values())

    @cached_property
    def fact_keys(self) -> frozenset[str]:
        """The keys of the facts, with each amount also as its bare number."""
        numbers = (fact.text for fact in self.facts if fact.kind == "number")
        bare = (digits for text in numbers for digits in _NUMBER.findall(text.replace(",", "")))
        return frozenset([*(fact.key for fact in self.facts), *bare])

    @cached_property
    def polarity(self) -> frozenset[str]:
        """Which of "not", "only" and "always" it says, in whatever words."""
        return frozenset(POLARITY[token.key] for token in self.tokens if token.key in POLARITY)

    def polar_words(self, sense: str) -> list[str]:
        """List its words for "not", "only" or "always"."""
        return [fold(token.text) for token in self.tokens if POLARITY.get(token.key) == sense]

    @property
    def is_conditional(self) -> bool:
        return any(token.key in CONDITIONS for token in self.tokens)

    @property
    def is_rule(self) -> bool:
        """Whether it is a rule or a preference, which the agent must know without a look-up."""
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
    """List the hard facts of `original` that `new` lacks, with words like "not" and "only"."""
    lost = [fact.text for fact in original.facts if not new.holds(fact)]
    for sense in ("not", "only", "always"):
        if had := original.polar_words(sense):
            has = new.polar_words(sense)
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
    """Whether a number is no step's number and no "one", which is as often an article."""
    token, following = tokens[at], tokens[at + 1 : at + 3]
    if not token.text.isdigit():
        return token.key != "1"
    is_step = len(token.text) <= 2 and len(following) == 2 and following[0].text in (".", ")")
    return not (is_step and following[1].text != "\n" and _opens(tokens, at))


def _opens(tokens: list[Token], at: int) -> bool:
    """Whether the token opens a sentence, an item of a list, or the text after a label."""
    return not at or tokens[at - 1].key == "." or tokens[at - 1].text in (":", "-", "•", "*")


class Clause(Passage):
    def __init__(self, text: str, ending: str) -> None:
        super().__init__(text)
        self.ending = ending
        """The punctuation and space up to the next clause."""

    @cached_property
    def phrases(self) -> list[Passage]:
        """The parts between commas, dashes and brackets."""
        cuts = [match.span() for match in _PHRASE_END.finditer(self.text) if match["end"]]
        starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), None]
        parts = (self.text[start:end].strip() for start, end in zip(starts, ends, strict=True))
        return [Passage(part) for part in parts if part]

    @property
    def leans_back(self) -> bool:
        """Whether it needs the clause before it to make sense."""
        return bool(self.has(hints.ANAPHORA))


class Statement(Passage):
    """An entry, read as an optional `Topic:` label and its clauses."""

    @cached_property
    def label(self) -> Passage:
        match = _LABEL.match(self.text)
        is_label = (
            match and match.end() < len(self.text) and match[0].count("(") == match[0].count(")")
        )
        return Passage(match[0] if match and is_label else "")

    @cached_property
    def clauses(self) -> list[Clause]:
        return list(split_clauses(self.text[len(self.label.text) :]))

    @property
    def everything(self) -> frozenset[int]:
        return frozenset(range(len(self.clauses)))

    def without(self, cut: Collection[int]) -> str:
        """Give the text with those clauses left out, and otherwise unchanged."""
        kept = [number for number in range(len(self.clauses)) if number not in cut]
        if not kept or len(kept) == len(self.clauses):
            return self.text if kept else ""
        text = self.label.text
        for number, following in zip(kept, [*kept[1:], len(self.clauses)], strict=True):
            # A semicolon before a cut gives way to the full stop that ended the cut.
            ending = self.clauses[number].ending
            if ending.strip() in (";", "；", "|"):
                ending = self.clauses[following - 1].ending
            if line_start := self._line_start(number, following):
                ending = ending.rstrip() + line_start
            text += self.clauses[number].text + ending
        return text.rstrip(_TRAILING)

    def _line_start(self, number: int, following: int) -> str:
        """Give the line break, indent and bullet that a cut between two clauses must keep."""
        if following == len(self.clauses):
            return ""
        breaks = [at for at in range(number, following) if "\n" in self.clauses[at].ending]
        if not breaks or following == number + 1:
            return ""
        ending, first = self.clauses[breaks[-1]].ending, breaks[-1] + 1
        bullet = _BULLET.match(self.clauses[first].text) if first < following else None
        return ending[ending.index("\n") :] + (bullet[0] if bullet else "")

    def quote(self, numbers: Collection[int]) -> str:
        return "; ".join(self.clauses[number].text for number in sorted(numbers))

    def window(self, numbers: Collection[int]) -> Passage:
        """Give those clauses under the label, which gives them their topic."""
        return Passage(self.label.text + self.quote(numbers))


def split_clauses(text: str) -> Iterator[Clause]:
    start = 0
    for match in _CLAUSE_END.finditer(text):
        ending = match["end"]
        if not ending or match.start() == start:
            continue
        tail = text[max(start, match.start() - 8) : match.start()]
        if ending[0] == "." and "\n" not in ending and _NO_FULL_STOP.search(tail):
            continue
        yield Clause(text[start : match.start()], ending)
        start = match.end()
    if rest := text[start:]:
        body = rest.rstrip(".") or rest
        yield Clause(body, rest[len(body) :])


def is_past_word(word: str) -> bool:
    if word in hints.PAST.words:
        return True
    return word not in hints.NOT_PAST and bool(_REGULAR_PAST.fullmatch(word))


def past_verbs(passage: Passage) -> list[str]:
    """List the verbs in the past tense. "Is stored" and "gets merged" describe the present."""
    words = passage.words
    verbs = [
        word
        for at, word in enumerate(words)
        if is_past_word(word) and _COPULAS.isdisjoint(words[max(0, at - 2) : at])
    ]
    return verbs + [mark for mark in hints.PAST.all_in(passage.spaced) if mark not in verbs]


def is_readable(text: str) -> bool:
    """Whether it is English, Chinese or Russian. A foreign name or two does not change that."""
    if _KANA.search(text):
        return False
    english, other_languages = _telling_words()
    words = split_words(_TECHNICAL.sub(" ", text[:2000]))
    foreign = sum(
        word in other_languages
        or not (word.isascii() or is_unspaced(word) or _RUSSIAN.fullmatch(word))
        for word in words
    )
    native = sum(word in english or is_unspaced(word) for word in words)
    return (foreign <= native and foreign <= max(1, len(words) // 5)) or foreign * 10 < len(words)


@cache
def _telling_words() -> tuple[frozenset[str], set[str]]:
    """Give the words that mark English, and those that mark another language in its script."""
    english = language("en").own
    others = {word for code in LATIN for word in language(code).own if len(word) > 1}
    return (english | VAGUE) - {"a", "i", "as", "do", "me", "no", "on"}, others - english


def first_two(words: list[str]) -> tuple[str, str]:
    """Give the first two words, with "" for one that is missing."""
    return words[0] if words else "", words[1] if len(words) > 1 else ""
