"""Hard facts: the things that a paraphrase must not change."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from memtend.judge import hints, lexicon
from memtend.search.terms import UNSPACED, fold, is_unspaced, split_words

Kind = Literal[
    "url", "host", "path", "hash", "version", "date", "time", "day", "number", "code", "id", "name"
]
LOCATORS: frozenset[Kind] = frozenset({"url", "host", "path"})


class Fact(NamedTuple):
    kind: Kind
    text: str
    key: str
    """Equal for two spellings of one value."""


_CODE = re.compile(r"`([^`\n]{1,300})`")
_TOKEN = re.compile(
    rf"(?:[^\s{UNSPACED}`\"“”«»「」()（）\[\]【】,;，；。、：！？|→—–…]|(?<=\d),(?=\d{{3}}\b))+"
)
_LONGEST_SHAPED = 500
_LIST_MARK = re.compile(r"\d{1,2}[.)]")
_SHAPES: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("url", re.compile(r"[a-z][a-z0-9+]{1,15}://.+|git@.+:.+")),
    ("date", re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:t.*)?|\d\d?[/.]\d\d?[/.]\d{4}")),
    ("time", re.compile(r"\d\d?:\d\d(?::\d\d)?(?:-\d\d?:\d\d)?(?:[ap]m)?")),
    ("host", re.compile(r"(?:\d{1,3}\.){3}\d{1,3}(?:[:/].*)?|(?:[a-z][\w.-]*)?:\d{2,5}(?:/.*)?")),
    ("path", re.compile(r"(?:~|\.\.?|\$\w+|[a-z]:)?[/\\][^/\\].*|[\w.-]+/(?:.*/|.*\.[a-z]\w*)?")),
    (
        "host",
        re.compile(
            r"[\w.@+-]+\.(?:com|org|net|io|dev|app|ai|cn|ru|de|uk|lan|local|internal|example)(?:/.*)?"
        ),
    ),
    ("version", re.compile(r"v\d+(?:\.\w+)*|\d+(?:\.\d+){2,}")),
    ("hash", re.compile(r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}")),
)
_QUANTITY = re.compile(r"[~≈<>≤≥=+]*([-$€£¥₽]*\d[\d,]*(?:\.\d+)?(?:-\d[\d.]*)?)\+?-?([^\d\s]{0,8})")
_IDENTIFIER = re.compile(r"^(?i:s?he|they)/|^--?[^\W\d]|^[#@$]\w|\w[_=@]\w|\w\.[^\W\d]\w|\d")


def hard_facts(text: str) -> list[Fact]:
    """Each value once, in order. Negations are facts of a passage: see `compare.lost_facts`."""
    spans = [Fact("code", span, " ".join(fold(span).split())) for span in _CODE.findall(text)]
    days = [
        Fact("day", day, day) for day in lexicon.WEEKDAY.all_in(hints.spaced(split_words(text)))
    ]
    unique: dict[str, Fact] = {}
    for fact in (*_token_facts(text), *days, *spans):
        unique.setdefault(fact.key, fact)
    return list(unique.values())


def shape_of(token: str) -> Fact | None:
    """The token as an address, a path, a date, a time, a version or a hash, if it is one."""
    key = fold(token)
    for kind, shape in _SHAPES if len(token) <= _LONGEST_SHAPED else ():
        if shape.fullmatch(key):
            # Case matters in a path.
            exact = token if kind in ("path", "url") else key
            return Fact(kind, token, exact.rstrip("/").lstrip("0" if kind == "time" else ""))
    return None


def _token_facts(text: str) -> Iterator[Fact]:
    for match in _TOKEN.finditer(text):
        if match[0].islower() and match[0].isalpha() and match[0] not in lexicon.NUMBERS:
            continue
        token = match[0].lstrip("*'‘").rstrip(".:!?*'’")
        before = text[max(0, match.start() - 6) : match.start()].rstrip(" *\"'(-•#")
        opens_sentence = not before or before[-1] in ".!?:;\n。"
        after = text[match.end() : match.end() + 12]
        if not token or (
            opens_sentence
            and _LIST_MARK.match(match[0] + after[:1])
            and len(token) < 3
            and after.strip()
        ):
            continue
        if fact := _classify(token, after if token == match[0] else "", opens_sentence):
            yield fact


def _classify(token: str, after: str, opens_sentence: bool) -> Fact | None:
    key = fold(token)
    if len(token) > _LONGEST_SHAPED:
        return Fact("id", token, key)
    if key in lexicon.NUMBERS:
        return _quantity(token, lexicon.NUMBERS[key], "", after)
    if not token.isalpha():
        if shaped := shape_of(token):
            return shaped
        if (quantity := _QUANTITY.fullmatch(key)) and (
            not quantity[2] or quantity[2] in lexicon.UNITS
        ):
            return _quantity(token, quantity[1].replace(",", ""), quantity[2], after)
        if _IDENTIFIER.search(token):
            return Fact("id", token, token if token.startswith("-") else key)
    if token.islower() or not any(map(str.isupper, token)) or _is_common(key):
        return None
    if opens_sentence and token[1:] == token[1:].lower():
        return None
    return Fact("name", token, key.removesuffix("'s"))


def _quantity(token: str, number: str, unit: str, after: str) -> Fact:
    following = fold(after).lstrip()
    if not unit and following:
        word = re.split(r"[^\w%°]", following)[0]
        options = (word[:2], word[:1]) if word and is_unspaced(word) else (word,)
        unit = next((option for option in options if option in lexicon.UNITS), "")
        token = f"{token} {unit}".strip()
    return Fact("number", token, f"{number} {lexicon.UNITS.get(unit, '')}".strip())


@lru_cache(maxsize=4096)
def _is_common(word: str) -> bool:
    spaced = hints.spaced([word])
    cues = (*lexicon.POLARITY.values(), lexicon.WEEKDAY, hints.RULE)
    return word in lexicon.STOP or any(cue.first_in(spaced) for cue in cues)
