"""Cut text into tokens whose keys are equal for two spellings of one word or value."""

import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache
from itertools import chain

import msgspec

from memtend.text.facts import shape_of
from memtend.text.search.terms import UNSPACED, fold, is_unspaced, script_pattern
from memtend.text.vocabulary import DAYS, LINKS, MARKS, MONTHS, SECONDS, Language, language_of, stem

_BREAKS = r"\s`\"“”«»「」()\[\]【】,;。、…—→"
_PIECE = script_pattern(
    rf"`[^`\n]{{1,300}}`|[{UNSPACED}]+:?"
    rf"|(?:[^{_BREAKS}{UNSPACED}]|(?<=\d),(?=\d{{3}}(?!\d)))+"
    r"|[,;。、—()→\n]"
)
_PUNCTUATION = {
    **dict.fromkeys(".!;。\n", "."),
    **dict.fromkeys(",、—–-()•", ","),
    ":": "is",
}
_COMPOUND = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)+")
_PLAIN = re.compile(r"[^\W\d_]+(?:[' ][^\W\d_]+)*")
_AMOUNT = re.compile(r"([$€£]?)(-?\d[\d,]{0,20}(?:\.\d{1,20})?|\d\d?:\d\d)-?([a-z%€а-я]{0,12})")
_GRAMMAR = frozenset({"empty", "is", "was", "must", "and", "but", "'s", ".", ","})
_HAN_DIGITS = {**{digit: n for n, digit in enumerate("零一二三四五六七八九")}, "两": 2}
_HAN_POWERS = {"十": 10, "百": 100, "千": 1000, "万": 10_000}
_ABBREVIATIONS = frozenset({"dr", "mr", "mrs", "ms", "st", "e.g", "i.e", "vs", "approx"})
_LONGEST_PHRASE = 3
_folded = lru_cache(maxsize=1 << 16)(fold)

_CLOCKS = ("am", "pm", "oclock")
_MOST_DIGITS = 24
_NOON = 12
_LAST_DAY = 31


class Token(msgspec.Struct, gc=False):
    key: str
    kind: str
    """word, name, mark, link, grammar, or a kind of hard fact."""
    text: str
    span: str = ""
    """For a word of code, all the code."""
    start: int = 0
    end: int = 0
    """Where it stands in the text, after NFKC normalisation."""
    link: str = ""
    """The preposition just before it."""
    gap: str = ""
    """The strongest punctuation, conjunction or copula just before it."""
    is_agent: bool = False
    """Whether it stood after the "by" of a passive."""


def tokenize(text: str, language: Language | None = None) -> tuple[list[Token], Language]:
    """Cut a text into tokens, in the given language or else the one that it seems to be in."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    pieces = list(chain.from_iterable(map(_split, _PIECE(text).findall(text))))
    if language is None:
        # A name such as Los Angeles says nothing of the language around it.
        common = set(filter(str.islower, pieces)) | set(map(fold, pieces[:1]))
        language = language_of(text, common)
    if language.code in ("zh", "ja"):
        cut = language.unspaced.findall
        pieces = [part for p in pieces for part in (cut(p) if is_unspaced(p) else [p])]
    tokens: list[Token] = []
    unread, end, opens = 0, 0, True
    for at, piece in enumerate(pieces):
        if at < unread:
            continue
        start = text.find(piece, end)
        end = start + len(piece)
        if piece.lower() in language.openers:
            unread = at + _phrase_size(pieces, at, language)
            for part in pieces[at + 1 : unread]:
                piece, end = f"{piece} {part}", text.find(part, end) + len(part)
        for key, kind, spelling, span in _read(piece, language, opens):
            tokens.append(Token(key, kind, spelling, span, start, end))
        opens = _PUNCTUATION.get(piece) == "."
    if _is_title(tokens):
        for token in tokens:
            if token.kind == "name" and token.text.istitle():
                token.kind = "word"
    return tokens, language


def case_sensitive(tokens: list[Token]) -> set[str]:
    """Find the spellings whose case has a meaning: code, paths, options, formats and units."""
    return {
        token.text
        for before, token in zip([None, *tokens], tokens, strict=False)
        if token.span or not _PLAIN.fullmatch(token.text) or (before and before.text[-1:].isdigit())
    }


def _is_title(tokens: list[Token]) -> bool:
    """Whether it is a heading in title case, where capitals mark no names."""
    return [token.kind for token in tokens].count("name") > 2 and not any(
        token.text.islower() and (token.kind == "word" or token.key in ("is", "was"))
        for token in tokens
    )


@lru_cache(maxsize=1 << 16)
def _split(piece: str) -> tuple[str, ...]:
    """Part a word from the punctuation after it, and from the words that it is joined to."""
    if piece.isalpha() or len(piece) == 1 or piece[0] == "`":
        return (piece,)
    word = piece.rstrip(".:!?").removeprefix("**").removesuffix("**").strip("'‘")
    if not word.strip(".*#-"):
        return (piece,) if piece.startswith("..") or piece == "--" else ()
    ending = [piece[-1]] if piece[-1] in ".:!?" and fold(word) not in _ABBREVIATIONS else []
    if not _COMPOUND.fullmatch(word) or fold(word).endswith(("n't", "it's", "'clock")):
        return (word, *ending)
    owner = word.removesuffix("'s")
    possessive = ["'s"] if owner != word else []
    return (*re.split("['-]", owner), *possessive, *ending)


def _phrase_size(pieces: list[str], at: int, language: Language) -> int:
    for size in range(min(_LONGEST_PHRASE, len(pieces) - at), 1, -1):
        if " ".join(map(_folded, pieces[at : at + size])) in language.senses:
            return size
    return 1


@lru_cache(maxsize=1 << 16)
def _read(piece: str, language: Language, opens: bool) -> tuple[tuple[str, ...], ...]:
    """Give the key, kind, text and span of each token of a piece."""
    span = piece.strip("`") if piece[0] == "`" else ""
    return tuple((*fields, span) for fields in _fields(piece, language, opens))


def _fields(piece: str, language: Language, opens: bool) -> Iterator[tuple[str, ...]]:
    word = fold(piece)
    if piece[0] == "`":
        for part in piece.strip("`").split():
            is_word = part.isalpha() and part.islower()
            yield stem(part) if is_word else _code_key(part), "code", part
    elif piece in _PUNCTUATION or piece == "'s":
        yield _PUNCTUATION.get(piece, piece), "grammar", piece
    elif (senses := language.senses.get(word)) and (opens or not _is_label(piece)):
        for sense in senses:
            kind = _kind_of(sense)
            yield stem(sense) if kind == "word" else sense, kind, piece
    elif not piece.isascii() and not piece.strip("".join([*_HAN_DIGITS, *_HAN_POWERS])):
        yield str(_han_number(piece)), "number", piece
    elif piece.isalpha() or (piece[0].isalpha() and not any(map(str.isascii, piece))):
        # German gives every noun a capital.
        is_name = piece[1:] != piece[1:].lower() or (
            piece != piece.lower() and not opens and language.code != "de"
        )
        key = stem(word) if language.code in ("en", "zh", "ja") and not piece.isupper() else word
        yield key, "mark" if word in MARKS else "name" if is_name else "word", piece
    elif (amount := _AMOUNT.fullmatch(word)) and (
        amount[3] in language.units or amount[3] in ("", "st", "nd", "rd", "th")
    ):
        yield amount[2].replace(",", ""), "number", piece
        if (unit := amount[1] or amount[3]) in language.units:
            yield unit, "unit", ""
    else:
        shape = shape_of(piece)
        yield shape.key if shape else piece, shape.kind if shape else "id", piece


def _code_key(part: str) -> str:
    shape = shape_of(part)
    return shape.key if shape else word if (word := fold(part)).isalpha() else part


def _is_label(piece: str) -> bool:
    """Whether it only looks like a function word, as the A of "plan A" and May do."""
    return piece in ("A", "May", "Will", "Max", "IT", "AS", "NO")


def _kind_of(sense: str) -> str:
    if sense.isdigit():
        return "number"
    kinds = ((_GRAMMAR, "grammar"), (LINKS, "link"), (MARKS, "mark"), (DAYS, "day"))
    return next((kind for senses, kind in kinds if sense in senses), "word")


def _han_number(numeral: str) -> int:
    total = group = digits = 0
    for char in numeral[:20]:
        if char in _HAN_DIGITS:
            digits = digits * 10 + _HAN_DIGITS[char]
        elif char == "万":
            total, group, digits = total + (group + digits or 1) * _HAN_POWERS[char], 0, 0
        else:
            group, digits = group + (digits or 1) * _HAN_POWERS[char], 0
    return total + group + digits


def join_amounts(tokens: list[Token], language: Language) -> list[Token]:
    if "number" not in [token.kind for token in tokens]:
        return tokens
    joined: list[Token] = []
    for token in tokens:
        last = joined[-1] if joined and joined[-1].kind == "number" else None
        if last and (merged := _after_number(last, token, language)):
            merged.start, merged.end = last.start, token.end
            joined[-1] = merged
        else:
            joined.append(token)
    for token in joined:
        if token.kind == "number" and ":" in token.key:
            token.kind = "time"
            if len(token.key) > len("0:00"):
                token.key = token.key.removeprefix("0")
    return _join_dates(joined)


def _after_number(number: Token, token: Token, language: Language) -> Token | None:
    if " " in number.key:
        return None
    text = f"{number.text} {token.text}".strip()
    if token.kind == "number" and token.text.isalpha():
        return _compound(number, token, text)
    unit = language.units.get(token.key if token.kind == "unit" else fold(token.text))
    if unit is None:
        return None
    if unit in _CLOCKS:
        return _time(number.key, unit, text)
    if unit in SECONDS and ":" not in number.key:
        seconds = (Decimal(number.key) * SECONDS[unit]).normalize()
        return Token(f"{seconds:f} sec", "number", text)
    # Mb is megabits.
    is_bits = text[-1] == "b" and text[-2].isupper()
    return Token(f"{number.key} {unit}it" if is_bits else f"{number.key} {unit}", "number", text)


def _compound(first: Token, second: Token, text: str) -> Token | None:
    """Join two numbers into one, as in "twenty five" or "2 million"."""
    if not (first.key + second.key).isdecimal() or len(first.key) > _MOST_DIGITS:
        return None
    one, other = int(first.key), int(second.key)
    if second.key.startswith("100"):
        return Token(str(one * other), "number", text)
    is_sum = one >= 20 and first.text[-1].isalpha() and first.key.endswith("0" * len(second.key))
    return Token(str(one + other), "number", text) if is_sum else None


def _time(number: str, clock: str, text: str) -> Token | None:
    hour, _, minute = number.partition(":")
    if not hour.isdecimal():
        return None
    hours = int(hour) if clock == "oclock" else int(hour) % _NOON
    if clock == "pm":
        hours += _NOON
    return Token(f"{hours}:{minute or '00'}", "time", text)


def _join_dates(tokens: list[Token]) -> list[Token]:
    """Join "31 March 2027" or "March 31, 2027" into one token with the key 2027-03-31."""
    for at, token in enumerate(tokens):
        if not (month := MONTHS.get(token.text.lower())) or token.kind == "date":
            continue
        beside = (n for n in (at - 1, at + 1) if 0 <= n < len(tokens) and _is_day(tokens[n]))
        if (day := next(beside, None)) is None:
            continue
        start, end = min(at, day), max(at, day) + 1
        key = f"{month:02}-{int(tokens[day].key):02}"
        year = end + 1 if end < len(tokens) and tokens[end].key == "," else end
        if year < len(tokens) and len(tokens[year].key) == 4 and tokens[year].key.isdecimal():
            key, end = f"{tokens[year].key}-{key}", year + 1
        text = " ".join(part.text for part in tokens[start:end]).replace(" ,", ",")
        tokens[start:end] = [Token(key, "date", text, "", tokens[start].start, tokens[end - 1].end)]
    return tokens


def _is_day(token: Token) -> bool:
    return token.kind == "number" and token.key.isdecimal() and 1 <= int(token.key) <= _LAST_DAY
