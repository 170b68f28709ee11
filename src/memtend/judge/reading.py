"""Read a statement as the judge compares it: the tokens that carry meaning, in a set order."""

import re
from collections import Counter
from functools import lru_cache

from memtend.core import limits
from memtend.core.patterns import lazy_pattern
from memtend.judge import hints
from memtend.text.tokens import Token, join_amounts, tokenize
from memtend.text.vocabulary import ATTRIBUTES, CONDITIONS, LIGHT, PLURAL, VERBS

WORDS = ("word", "name", "mark")
"""Every other kind of token in a reading is a value."""

_GAPS = ("", "'s", "is", ",", "and", "but", ".")
"""Weakest first."""
_NOT_PAST = hints.NOT_PAST | {"need", "red", "bed", "feed", "seed"}
_LEAD_IN = lazy_pattern(r"^\s*(?:note|remember|reminder|fyi): ", re.IGNORECASE)
_INFLECTIONS = ("s", "ed", "ing")


class Reading:
    def __init__(self, text: str) -> None:
        raw, language = tokenize(_LEAD_IN.sub("", text))
        raw = join_amounts(raw, language)
        grammar = {token.key for token in raw if token.kind == "grammar"}
        self.language = language.code
        tokens = _without_user(_content(raw))
        self.is_choice = any(token.key == "prefer" for token in tokens)
        """One likes many things and prefers one, but either verb states the same wish."""
        for token in tokens:
            if token.key == "prefer":
                token.key = "like"
        self.is_duty = "must" in grammar
        has_article = bool(raw) and raw[0].text.lower() in ("the", "a", "an")
        self.is_order = self.language != "en" or (not has_article and _is_order(tokens))
        self.is_past = "was" in grammar or (
            grammar.isdisjoint(("is", "must"))
            and not self.is_order
            and any(_is_past(token.text) for token in tokens)
        )
        if len(tokens) <= limits.REORDERED_WORDS:
            tokens = _standard_order(tokens)
        self.tokens = _without_light_verbs(tokens)
        self.predicate = _predicate(self.tokens, self.language, has_article)
        """Where the subject ends."""
        self.keys = [token.key for token in self.tokens]
        self.counts = Counter(self.keys)
        self.spellings = {token.key: s for token in self.tokens if (s := _spelling(token))}
        """Of names and code, where one stem is not enough: Ann is not Anne."""

    def takes_many(self, at: int) -> bool:
        """Whether this is the place of something liked, known or forbidden, among others."""
        verbs = PLURAL.intersection(self.keys[max(0, at - 3) : at])
        is_role = self.tokens[at].link == "as" or any(
            token.gap == "'s" and token.key in ATTRIBUTES for token in self.tokens[at + 1 : at + 3]
        )
        return "not" in self.keys[:at] or bool(verbs and not is_role and not self.is_choice)


@lru_cache(maxsize=1 << 15)
def read(text: str) -> Reading:
    return Reading(text)


def _content(raw: list[Token]) -> list[Token]:
    """Keep the tokens with meaning. Prepositions and grammar become notes on the next one."""
    tokens: list[Token] = []
    link = gap = ""
    for at, token in enumerate(raw):
        if at and token.text == "not" and raw[at - 1].key == ",":
            token.key, gap = "over", ""  # pnpm, not npm
        if token.kind == "link":
            if link:
                tokens.append(Token(link, "word", link, gap=gap))
            link = token.key
        elif token.kind != "grammar":
            token.link, token.gap, link, gap = link, gap, "", ""
            tokens.append(token)
        elif token.key != "empty":
            # "Turn the light on": with nothing to govern, a preposition is a word like any other.
            if link:
                tokens.append(Token("on" if link == "in" else link, "word", link, gap=gap))
                link = gap = ""
            gap = max(gap, token.key if token.key in _GAPS else "is", key=_GAPS.index)
    if link:
        tokens.append(Token("on" if link == "in" else link, "word", link, gap=gap))
    return tokens


def _without_user(tokens: list[Token]) -> list[Token]:
    """Drop the "user" of "user likes tea", which a note need not say."""
    verb = next((token for token in tokens[1:3] if token.kind != "mark"), None)
    is_wish = verb and verb.key in ("like", "prefer", "want") and not tokens[1].gap
    return tokens[1:] if is_wish and tokens[0].key == "user" else tokens


def _is_past(word: str) -> bool:
    return word in hints.PAST.words or (word.endswith("ed") and word not in _NOT_PAST)


def _is_order(tokens: list[Token]) -> bool:
    openers = (token for at, token in enumerate(tokens) if not at or token.gap in (",", "."))
    return any(
        token.key in ("not", "always") or hints.IMPERATIVE.first_in(f"^ {token.text.lower()} ")
        for token in openers
    )


def _standard_order(tokens: list[Token]) -> list[Token]:
    """Reorder "the port of X" as "X's port", a passive as an active, and put a ban first."""
    for at, token in enumerate(tokens):
        if token.key == "forbidden":
            start = next((n for n in range(at, 0, -1) if tokens[n].gap == "."), 0)
            token.key, token.kind = "not", "mark"
            if start < at and (at + 1 == len(tokens) or tokens[at + 1].gap == "."):
                token.gap, tokens[start].gap = tokens[start].gap, ""
                tokens.insert(start, tokens.pop(at))
        elif at and token.link == "of" and not token.gap and token.kind != "number":
            _trade(tokens, _phrase_start(tokens, at - 1), at, at, _phrase_end(tokens, at))
    for at, token in enumerate(tokens):
        is_passive = at > 1 and token.link == "by" and tokens[at - 1].gap == "is"
        if is_passive and token.kind in WORDS and tokens[at - 1].text.endswith(("ed", "en", "t")):
            start = _phrase_start(tokens, at - 2)
            if not tokens[start].link:
                tokens[at - 1].gap, token.is_agent = "", True
                _trade(tokens, start, at - 1, at, _phrase_end(tokens, at))
    return _with_sorted_list(tokens)


def _with_sorted_list(tokens: list[Token]) -> list[Token]:
    """Sort a list of what someone likes, speaks or owns, whose order says nothing."""
    start = len(tokens) - 1
    while start > 0 and tokens[start].gap in (",", "and") and not tokens[start].link:
        start -= 1
    if 0 < start < len(tokens) - 1 and tokens[start - 1].key in PLURAL and tokens[-1].gap == "and":
        link, gap = tokens[start].link, tokens[start].gap
        tokens[start:] = sorted(tokens[start:], key=lambda token: token.key)
        for token in tokens[start:]:
            token.link, token.gap, link, gap = link, gap, "", "and"
    return tokens


def _trade(tokens: list[Token], start: int, end: int, other: int, other_end: int) -> None:
    """Exchange two phrases. The first's place keeps its notes, and the second's loses them."""
    first, second = tokens[start], tokens[other]
    second.link, second.gap = first.link, first.gap
    first.link, first.gap = "", "'s" if end == other else ""
    tokens[start:other_end] = tokens[other:other_end] + tokens[end:other] + tokens[start:end]


def _continues_phrase(tokens: list[Token], at: int) -> bool:
    token, before = tokens[at], tokens[at - 1]
    is_verb = token.key in VERBS or before.key in VERBS
    return token.gap in ("", "'s") and not (
        token.link or is_verb or "mark" in (token.kind, before.kind)
    )


def _phrase_start(tokens: list[Token], at: int) -> int:
    while at and _continues_phrase(tokens, at):
        at -= 1
    return at


def _phrase_end(tokens: list[Token], at: int) -> int:
    at += 1
    while at < len(tokens) and _continues_phrase(tokens, at):
        at += 1
    return at


def _predicate(tokens: list[Token], language: str, has_article: bool) -> int:
    """Guess where the subject ends: at a copula, an order's start, or a likely verb."""
    for at, token in enumerate(tokens):
        if at and (token.gap == "." or token.key in CONDITIONS):
            break
        if token.gap == "is":
            return at
    if language == "en" and not has_article and _is_order(tokens[:1]):
        return 0
    for at, token in enumerate(tokens):
        is_inflected = at and token.text.islower() and token.text.endswith(("s", "ed"))
        if token.key in VERBS or is_inflected or (at and token.kind == "mark"):
            return at
        if at and token.link:
            return max(1, at - 1)
    return min(2 if language in ("zh", "ja") else 1, len(tokens))


def _without_light_verbs(tokens: list[Token]) -> list[Token]:
    """Drop verbs that say little: a server that listens on port 80 is on port 80."""
    kept = []
    for at, token in enumerate(tokens):
        after = tokens[at + 1 : at + 3]
        is_light = (
            at
            and token.key in LIGHT
            and after
            and (after[0].link in ("in", "to") or after[0].key == "port")
            and after[-1 if after[0].key == "port" else 0].kind not in (*WORDS, "day")
            and tokens[at - 1].kind != "mark"
        )
        if is_light:
            after[0].gap, after[0].link = "is", after[0].link.replace("to", "")
        else:
            kept.append(token)
    return kept


def _spelling(token: Token) -> str:
    if token.kind == "code":
        return token.text
    may_be_name = token.kind == "word" and token.text.istitle()
    if token.kind == "name" or (may_be_name and not token.text.endswith(_INFLECTIONS)):
        return token.text.lower() if token.text.lower().startswith(token.key[:-1]) else ""
    return ""
