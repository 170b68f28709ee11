"""Read a text into the words that carry its meaning, each with its place, phrase and clause.

A command, path, address or identifier is one word, a literal, which a rewrite must copy exactly.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import groupby, pairwise
from pathlib import Path
from typing import Literal

from memtend.text.search.terms import UNSPACED, fold
from memtend.text.tokens import Token, tokenize
from memtend.text.vocabulary import Language

SHORTHAND = tomllib.loads((Path(__file__).parents[1] / "lexicon/shorthand.toml").read_text("utf-8"))

Kind = Literal["word", "name", "day", "mark", "link", "understood", "number", "literal"]

_SYMBOLS = {sign: sense for sense, signs in SHORTHAND["symbols"].items() for sign in signs.split()}
_NUMBER_OR_SYMBOL = re.compile(
    r"(?P<number>\d{4}-\d\d-\d\d|\d\d?:\d\d(?!:?\d)|\d\d?h\d\d\b|\d{1,3}(?: \d{3})+(?![\d.,:]\d)\b"
    r"|\d+(?:/\d+)+(?![.,]?\d)|\d+(?:[.,]\d+)*)|(?P<placeholder><[^\W\d][\w-]*>)|(?<=[\d%])\+(?!\s?\d)"
    r"|(?<![^\s(:=<>≤≥~])(?P<minus>[-−])(?=\d)|"
    + "|".join(map(re.escape, sorted(_SYMBOLS, key=len, reverse=True)))
)
_LIST_NUMBER = re.compile(r"(?m)^ *\d\d?[.)](?= )|(?:(?<=[:;.。] )|(?<=[;。]))\(?\d\d?\)")
_FIRST_STEP = re.compile(r"(?<!\S)\(?1\) ")
_STEP = re.compile(r"(?<!\S)\(?\d\)(?= )")
_CLAUSE_END = re.compile(r"[;。\n|!?]|\.[*)\"'”»]*(?=\s|$)")
_PHRASE_END = re.compile(r"[,、()+&—:/=]| [-–] ")
_NO_LETTER = re.compile(r"[^\w'’]|_|(?<!\w)['’]|['’](?!\w)")
_CHARACTER = re.compile(r".[\u0300-\u036f\u3099\u309a]*", re.DOTALL)
_VIETNAMESE = re.compile("[ơưđạ-ỹ]")
_KANA_ENDING = re.compile("[ぁ-ゖ]")
# A note need not say that it is about the user, or for the assistant.
_UNDERSTOOD = ("user", "assistant")
_SYNONYMS = {"over": "atleast", "under": "atmost", "unless": "except", "forbidden": "not"}
_MARKS = frozenset(SHORTHAND["senses"]["marks"].split())
_OPENS_A_PHRASE = frozenset(SHORTHAND["senses"]["open_a_phrase"].split())

_CODE = r"```(?P<block>[\s\S]{1,4000}?)```|`(?P<code>[^`\n]{1,300})`"
_BREAKS = r"\s`\"“”«»「」()\[\]【】,;。、…—→←≤≥!|"
_PIECE = re.compile(rf"{_CODE}|[^{_BREAKS}{UNSPACED}]{{1,500}}")
_ASCII = "[A-Za-z0-9]"
_LITERAL = re.compile(
    "|".join(
        (
            r"[a-z][a-z0-9+]{1,15}://.+",  # a URL
            r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\S+)?",  # an IP address
            r"(?<![\w/%$€£₽°.])(?:~|\.\.?|\$[A-Z_]+)?/[\w.~$<{][^=]*",  # a path from a root
            r"(?<!\w)[A-Za-z]:\\.*",  # a Windows path
            r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*(?::\S+)?",  # a mail or ssh address
            # A file or a host
            rf"(?<![\w.])[\w./-]*{_ASCII}{{2}}\.[a-z][a-z0-9_]+(?:[:/]\S*)?(?![A-Z])",
            r"(?<![\w-])--[a-z][\w-]+",  # a flag
            r"^-[A-Za-z]{1,2}$",
            r"(?<![\d%])%[A-Za-z](?:[-/:._]?%[A-Za-z])+",  # a date's format
            rf"(?<!\w)[@$]?{_ASCII}+(?:_{_ASCII}+)+",  # a name with an underscore
            r"(?<![\w.])\.[a-z]{2,}[\w./-]*",  # a hidden file
            r"(?<![\w.])v\d+(?:\.\d+)+",  # a version
            r"(?<!\w)(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,64}(?!\w)",  # a hash
        )
    )
)
_SCHEME = re.compile(r"^https?://")


@dataclass(eq=False)
class Word:
    kind: Kind
    key: str
    """Equal for two spellings of one sense."""
    text: str
    start: int
    end: int
    phrase: int = 0
    """A phrase ends at any punctuation or conjunction."""
    clause: int = 0
    """A clause ends at a full stop, a semicolon or a line break."""


@dataclass(eq=False)
class Text:
    raw: str
    language: Language
    words: list[Word]
    cuts: list[int]
    """Where each clause starts, and where the last ends."""

    @cached_property
    def phrases(self) -> dict[int, list[Word]]:
        return {number: list(words) for number, words in groupby(self.words, lambda w: w.phrase)}

    @cached_property
    def clauses(self) -> dict[int, list[Word]]:
        return {number: list(words) for number, words in groupby(self.words, lambda w: w.clause)}

    def phrase_of(self, word: Word) -> list[Word]:
        """Give its phrase, without the conjunction or preposition at either end."""
        phrase = self.phrases[word.phrase]
        inner = [at for at, other in enumerate(phrase) if other.kind != "link" or other is word]
        return phrase[inner[0] : inner[-1] + 1]

    def between(self, first: Word, last: Word) -> list[str]:
        """List the keys of the words between two of one clause."""
        return [w.key for w in self.clauses[first.clause] if first.start < w.start < last.start]

    def clause_text(self, number: int) -> str:
        """Give a clause as it is written, up to the start of the next."""
        return self.raw[self.cuts[number] : self.cuts[number + 1]]

    def quote(self, words: list[Word]) -> str:
        """Give the verbatim piece from the first of these words to the last."""
        start, end = span_of(words)
        return self.raw[start:end]


def span_of(words: list[Word]) -> tuple[int, int]:
    return min(word.start for word in words), max(word.end for word in words)


def read_text(raw: str, language: Language | None = None) -> Text:
    """Read a text, in the given language or else its own."""
    plain, places = _normalised(raw)
    literals = [Word("literal", key, "", start, end) for start, end, key in _find_literals(plain)]
    prose = _blanked(_without_list_numbers(plain), literals)
    signs = list(_numbers_and_symbols(prose))
    prose = _blanked(prose, signs)
    letters = _NO_LETTER.sub(" ", prose)
    language = language or _with_shorthand(_language_code(prose))
    spelled = [_word(token, prose) for token in tokenize(letters, language)[0]]
    words = sorted([*literals, *signs, *spelled], key=lambda word: word.start)
    cuts = _number_clauses(words, prose)
    words = [word for word in words if word.key not in ("empty", "'s")]
    for word in words:
        word.text = plain[word.start : word.end]
        word.start, word.end = places[word.start], places[word.end]
    return Text(raw, language, words, [places[cut] for cut in cuts])


def _language_code(prose: str) -> str:
    """Name the language. The tokenizer takes an unknown one for English, so accents count."""
    code = tokenize(prose)[1].code
    letters = [character for character in prose if character.isalpha()]
    is_foreign = sum(not letter.isascii() for letter in letters) * 25 > len(letters)
    is_unknown = (code == "en" and is_foreign) or len(_VIETNAMESE.findall(prose)) > 2
    return "other" if is_unknown else code


@cache
def _with_shorthand(code: str) -> Language:
    # Other scripts borrow English words. Other Latin languages have their own use for them.
    codes = ["en", code] if code in ("zh", "ja", "ru", "ko") else [code]
    return Language(code, *(SHORTHAND.get(name, {}) for name in codes))


def _normalised(raw: str) -> tuple[str, list[int]]:
    """Give the text in NFKC, and for each of its positions the position in `raw`."""
    plain, places = [], []
    for character in _CHARACTER.finditer(raw):
        normal = unicodedata.normalize("NFKC", character[0]).replace("⁄", "/")
        if "①" <= character[0] <= "⑳":
            normal = ","
        elif character[0] in "²³":
            normal = f"^{normal}"
        plain.append(normal)
        places += [character.start()] * len(normal)
    return "".join(plain), [*places, len(raw)]


def _without_list_numbers(text: str) -> str:
    is_enumerated = bool(_FIRST_STEP.search(text))
    for pattern in (_LIST_NUMBER, _STEP) if is_enumerated else (_LIST_NUMBER,):
        text = pattern.sub(lambda number: ",".ljust(len(number[0])), text)
    return text


def _blanked(text: str, words: list[Word]) -> str:
    characters = list(text)
    for word in words:
        characters[word.start : word.end] = " " * (word.end - word.start)
    return "".join(characters)


def _numbers_and_symbols(prose: str) -> Iterator[Word]:
    for match in _NUMBER_OR_SYMBOL.finditer(prose):
        if match["number"]:
            yield Word("number", match[0], "", *match.span())
        elif match["minus"]:
            yield Word("mark", "minus", "", *match.span())
        elif _SYMBOLS.get(match[0]) == "unit":
            yield Word("understood", match[0], "", *match.span())
        elif not match["placeholder"]:
            sense = _SYMBOLS.get(match[0], "atleast")  # as in 18+
            yield Word("mark" if sense in _MARKS else "link", sense, "", *match.span())


def _word(token: Token, prose: str) -> Word:
    key = _SYNONYMS.get(token.key, token.key)
    kind: Kind = "word"
    if key in _UNDERSTOOD:
        kind = "understood"
    elif token.kind == "word" and _KANA_ENDING.fullmatch(key):
        kind = "link"
    elif key in _MARKS:
        kind = "mark"
    elif token.kind in ("grammar", "link"):
        kind = "link"
    elif token.kind == "number":
        kind = "number"
    elif token.kind == "day":
        kind = "day"
    elif token.kind == "name":
        before = prose[max(0, token.start - 4) : token.start].rstrip()
        is_opening = before.endswith((".", "!", "?", "\n", "-", "*")) and token.text.istitle()
        kind = "word" if is_opening else "name"
    return Word(kind, fold(key), "", token.start, token.end)


def _number_clauses(words: list[Word], prose: str) -> list[int]:
    """Give each word its phrase and clause. Return where each clause starts, and the last ends."""
    phrase, cuts = 0, [0]
    for previous, word in pairwise(words):
        gap = prose[previous.end : word.start]
        end = _CLAUSE_END.search(gap)
        is_abbreviation = gap == "." or (gap == ". " and prose[word.start].islower())
        if end and not is_abbreviation:
            phrase += 1
            cuts.append(previous.end + end.end())
        elif _PHRASE_END.search(gap) or word.key in _OPENS_A_PHRASE:
            phrase += 1
        word.phrase, word.clause = phrase, len(cuts) - 1
    return [*cuts, len(prose)]


def _find_literals(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and key of each. Two literals with one key are the same."""
    for piece in _PIECE.finditer(text):
        if code := piece["code"] or piece["block"]:
            yield *piece.span(), _key(code)
        elif not piece[0].isalpha():
            for match in _LITERAL.finditer(piece[0].rstrip(".:?*'’")):
                start, end = piece.start() + match.start(), piece.start() + match.end()
                if not _is_a_separator(match[0], text[start - 1 : start]):
                    yield start, end, _key(match[0])


def _is_a_separator(literal: str, before: str) -> bool:
    """Whether a slash only stands between two words, as in 200元/kg and 80(web)/443."""
    is_one_name = literal.startswith("/") and literal.count("/") == 1
    return is_one_name and (before.isalpha() or before in (")", "]"))


def stands_in(key: str, text: str) -> list[tuple[int, int]]:
    """Find the places where the text has this literal whole, not as a part of a longer one."""
    pattern = r"\s+".join(map(re.escape, key.split()))
    edge = r"[A-Za-z0-9_/\\-]"
    before = rf"(?:(?<=://)|(?<!{edge})(?<![A-Za-z0-9]\.)(?<![~.](?=/)))"
    found = re.finditer(rf"{before}{pattern}/?\*?(?!{edge}|\.[A-Za-z0-9])", text)
    return [match.span() for match in found]


def is_same(one: str, other: str) -> bool:
    """Whether two keys are equal, or are a web address with and without its scheme."""
    return one == other or _SCHEME.sub("", one) == other or one == _SCHEME.sub("", other)


def parts_in(key: str, text: str) -> list[tuple[int, int]]:
    """Find the places of a host and of its port, if the text gives them apart."""
    host, _, port = key.rpartition(":")
    if host and port.isdecimal() and (hosts := stands_in(host, text)):
        ports = stands_in(port, text)
        return hosts + ports if ports else []
    return []


def _key(literal: str) -> str:
    key = " ".join(literal.split())
    return key.removesuffix("/*").rstrip("/") or key
