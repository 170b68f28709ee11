"""Find credentials that only the words beside them give away: "the password is …", "root/…".

Each has a label, a joint and a value. The plainer the label and the tighter the joint, the less the
value has to look like a credential. Little is read after each label, so the time is linear.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

from memtend.text.secrets import words
from memtend.text.secrets.shapes import Secret
from memtend.text.secrets.words import Look, is_ordinary, look_of, words_in


class Joint(Enum):
    """What stands between a label and a value."""

    STATED = 0  # "password: X", "the password for the NAS is X"
    BESIDE = 1  # "password X"
    INDIRECT = 2  # "password last spring: X", "set the password to X", PASSWORD_OLD=X
    NEAR = 3  # "password for mail X", or X on the next line
    LOOSE = 4  # later in the sentence


# The least that a value must look like, in the order of the joints.
_LEAST: dict[str, tuple[Look | None, ...]] = {
    "password": (Look.WORD, Look.JOINED, Look.DIGITS, Look.CHOSEN, Look.STRONG),
    "terse": (Look.MIXED, Look.CHOSEN, Look.STRONG, None, None),
    "api key": (Look.MIXED, Look.MIXED, Look.CHOSEN, Look.RANDOM, Look.RANDOM),
    "token": (Look.CHOSEN, Look.CHOSEN, Look.RANDOM, Look.RANDOM, Look.RANDOM),
    "key": (Look.RANDOM,) * len(Joint),
    "credentials": (Look.CHOSEN, Look.STRONG, Look.STRONG, None, None),
    "login": (Look.STRONG, None, None, None, None),
    "account": (Look.CHOSEN, None, None, None, None),
    "host": (None,) * len(Joint),
}
_KEYS = ("api key", "token", "key")
_LOGINS = ("credentials", "login", "account", "host")

_LOOK_AHEAD = 60
_CANDIDATES = 10
_LONGEST_VALUE = 4000
_SHORTEST_KEY = 8
_SHORTEST_UNSTATED = 6
_SHORTEST_RANDOM = 16
_ASCII = bytes(range(128))
_LETTER_CLASSES = (b" " * 65 + b"A" * 26 + b" " * 6 + b"a" * 26).ljust(256)
_ONLY_LETTERS = bytes(byte if 97 <= byte <= 122 else 32 for byte in range(256))

# Thai, Japanese and Chinese have no spaces, and Korean none before a particle.
_UNSPACED = "\u0e00-\u0e7f\u3000-\u9fff\uac00-\ud7af\uff00-\uffef"
_QUOTES = "`\"'“”„«»「」‘’"
_QUOTED = r"(?<![A-Za-z0-9])[`\"'“„«「‘](?![\s,:)\]}`\"'])([^`\"'“”»」’\n]{1,100})[`\"'“”»」’]"
# A bracket or a comma belongs to a value only in the middle of it.
_PLAIN = rf"[^\s{_QUOTES}{_UNSPACED}()\[\]{{}}<>,;|→—،]"
_BARE = rf"(?![:=*])((?:[<{{]|\$[{{(])?{_PLAIN}+)"
_VALUE = f"{_QUOTED}|{_BARE}"
_OPENING = rf"[{_QUOTES}<{{]|(?![:=*]){_PLAIN}"
_WITH_ANY_SIGN = r"[!#-&(-_a-~]+"
_SIGN = r"(?::=|=>|->|[:=：→—–]|(?<!\S)-)"
_STOP = r"[.!?;](?:\s|$)|[。；…]|(?<!:)\n|\[REDACTED|\(removed\)"
_PHRASE_END = rf"[{_QUOTES}*]*(?:[ \t]*(?:$|[^\w \t]|[{_UNSPACED}]))"
_HOST = r"@[\w-]{1,40}(?:\.[\w-]{1,40}){0,5}|\.\d{1,3}\.\d{1,3}\.\d{1,3}(?::\d{1,5})?"
_USER_NAME = r"[ :=：`*]{0,4}(?:[\w.@-]{1,40}`?)?[ ,，/|(]{0,3}"
_PAIR = r"(?<![\w/.:@~-])(\w[\w.@+-]{0,40})[`*]{0,2}( / |/|: ?|：)"
_CODE = r"(?!\d{4}-\d\d-\d\d)[#*]?\d[\d-]{3,14}[#*]?"
_PASSPHRASE = r" ?[:=] ?((?:[a-z]{3,12} ){2,23}[a-z]{3,12}) ?(?:[.;,\n]|$)"
_LETTER_GROUPS = r"(?: is)?[ :=]{1,3}([a-z]{4}(?: [a-z]{4}){3})\b"
_VALUE_FIRST = r"(?<!\S)(\S{6,100}) (?:is|as) (?:the|my|his|her|our|their) (?:[\w-]+ )?$"


class _Label(NamedTuple):
    start: int
    end: int
    kind: str
    follows_login: bool = False
    """As "pass" does in "user ann, pass X", and "root" in "SSH root: X"."""


class _Value(NamedTuple):
    start: int
    end: int
    text: str
    is_quoted: bool
    ends_phrase: bool


def by_label(text: str) -> Iterator[Secret]:
    if not (labels := _labels(text)):
        return
    login_ends = sorted(label.end for label in labels if label.kind in _LOGINS)
    for label in labels:
        if _word_before(text, label) not in words.ANOTHER_KIND.get(label.kind, ()):
            name = "token" if label.kind in _KEYS else "password"
            for start, end in _credentials(text, _in_context(text, label, login_ends)):
                yield Secret(start, end, name)


def _labels(text: str) -> list[_Label]:
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    labels = []
    for word, spelling, kind in _possible_spellings(text, lowered):
        if word in lowered:
            for found in re.finditer(re.escape(word), lowered):
                if span := _whole_word(text, *found.span(), spelling):
                    labels.append(_Label(*span, kind))
    if "@" in text or text.count(".") > 2:
        labels += [_Label(*found.span(), "host") for found in re.finditer(_HOST, text)]
    # As in "u: ann, p: X". A letter is too common to be looked for like the others.
    if "p:" in lowered:
        for found in re.finditer(r"\b[ul]: ?\S{1,40}[ /]{1,3}(p):", lowered):
            labels.append(_Label(*found.span(1), "password"))
    return labels


def _possible_spellings(text: str, lowered: str) -> list[tuple[str, str, str]]:
    """List the labels to look for. In ASCII words without camelCase, most must be whole words."""
    if _has_other_letters(text):
        return _spellings(only_ascii=False)
    spellings = _spellings(only_ascii=True)
    if b"aA" in text.encode("ascii", "replace").translate(_LETTER_CLASSES):
        return spellings
    by_word, affixed = _first_words()
    found = by_word.keys() & lowered.encode("ascii", "replace").translate(_ONLY_LETTERS).split()
    places = [at for word in found for at in by_word[word]]
    places += [at for word, at in affixed if word in lowered]
    return [spellings[at] for at in sorted(places)]


@cache
def _first_words() -> tuple[dict[bytes, list[int]], list[tuple[str, int]]]:
    """Give the places of the ASCII labels by their first words, and those of the ones with a *."""
    by_word: dict[bytes, list[int]] = {}
    affixed = []
    for at, (word, spelling, _) in enumerate(_spellings(only_ascii=True)):
        if word == spelling:
            by_word.setdefault(word.encode().translate(_ONLY_LETTERS).split()[0], []).append(at)
        else:
            affixed.append((word, at))
    return by_word, affixed


def _has_other_letters(text: str) -> bool:
    if text.isascii():
        return False
    others = text.encode(errors="replace").translate(None, _ASCII).decode()
    return any(map(str.isalpha, others))


@cache
def _spellings(*, only_ascii: bool) -> list[tuple[str, str, str]]:
    return [
        (spelling.strip("*"), spelling, kind)
        for kind, spellings in words.LABELS.items()
        for spelling in sorted(spellings)
        if spelling.isascii() or not only_ascii
    ]


def _whole_word(text: str, start: int, end: int, spelling: str) -> tuple[int, int] | None:
    """Find where the label stands with its inflection, unless it is a piece of another word."""
    if _is_inside_word(text, start) and not spelling.startswith("*"):
        return None
    longest = end + 4 if spelling.endswith("*") else end
    ends = (at for at in range(end, longest + 1) if not _is_inside_word(text, at))
    return next(((start, at) for at in ends), None)


def _is_inside_word(text: str, at: int) -> bool:
    pair = text[max(0, at - 1) : at + 1]
    if len(pair) < 2 or not pair.isalpha() or (pair[0].islower() and pair[1].isupper()):
        return False
    return pair.isascii() or not re.search(f"[{_UNSPACED}]", pair)


def _word_before(text: str, label: _Label) -> str:
    previous = re.search(r"([^\W_]+)[ _-]?$", text[max(0, label.start - 14) : label.start])
    return previous[1].lower() if previous else ""


def _in_context(text: str, label: _Label, login_ends: list[int]) -> _Label:
    """Give an everyday word its one meaning in DB_PASS, in "db pass", or after "user ann"."""
    logins = bisect_right(login_ends, label.start)
    if logins and re.compile(_USER_NAME).fullmatch(text, login_ends[logins - 1], label.start):
        label = label._replace(follows_login=True)
    word = text[label.start : label.end]
    is_setting = word.isupper() and text[label.start - 1 : label.start] == "_"
    if label.kind == "terse" and (
        is_setting or label.follows_login or _word_before(text, label) in words.SYSTEMS
    ):
        return label._replace(kind="password")
    if label.kind == "token" and is_setting:
        return label._replace(kind="password" if word == "SECRET" else "api key")
    return label


def _credentials(text: str, label: _Label) -> Iterator[tuple[int, int]]:
    stop = re.compile(_STOP).search(text, label.end, label.end + _LOOK_AHEAD)
    limit = stop.start() if stop else label.end + _LOOK_AHEAD
    if label.kind in _LOGINS:
        yield from _after_user_name(text, label, limit)
    if label.kind == "password":
        yield from _passphrase(text, label)
        yield from _before_label(text, label)
    if label.kind == "host":
        return
    ahead = text[label.end : limit + _SHORTEST_RANDOM + 1]
    if label.kind == "key" and max(map(len, ahead.split(" "))) < _SHORTEST_RANDOM:
        return  # the everyday word, with nothing random after it
    is_plural = text[label.start : label.end].lower() == "passwords"
    for value in _values(text, label, limit):
        is_listed = is_plural and ":" in text[label.end : value.start]
        if is_listed and len(value.text) >= _SHORTEST_KEY and look_of(value.text) >= Look.MIXED:
            yield value.start, value.end
        elif _is_credential(text, label, value):
            yield value.start, value.end
            return


def _values(text: str, label: _Label, limit: int) -> Iterator[_Value]:
    """Yield all that could be the label's value, the nearest first."""
    rest_of_name = re.compile(r"[\w-]{0,40}", re.ASCII).match(text, label.end)
    at = rest_of_name.end() if rest_of_name else label.end
    if not text[label.end - 1].isascii():
        at = label.end
    for _ in range(_CANDIDATES):
        opening = _compiled(_OPENING, _is_spaced(text)).search(text, at, limit)
        if opening is None:
            return
        at = opening.end()
        if value := _value_at(text, opening.start()):
            at = max(at, value.end + 1 if value.is_quoted else value.end)
            if label.kind == "password" and not value.is_quoted:
                yield from _with_any_sign(text, label, value)
            if value.start > label.end or not text[label.end - 1].isascii():
                yield value


def _value_at(text: str, at: int) -> _Value | None:
    found = _compiled(_VALUE, _is_spaced(text)).match(text, at, at + _LONGEST_VALUE)
    if found is None:
        return None
    is_quoted = found[1] is not None
    start = found.start(1 if is_quoted else 2)
    value = found[1] if is_quoted else re.split(r"&\w+=", found[2])[0].rstrip(".:?*")
    end = start + len(value)
    ends_phrase = _compiled(_PHRASE_END, _is_spaced(text)).match(text, end)
    return _Value(start, end, value, is_quoted, bool(ends_phrase))


@lru_cache(maxsize=1)
def _is_spaced(text: str) -> bool:
    """Whether it surely has nothing of `_UNSPACED`."""
    return text.isascii() or all(c < "\u0e00" or "\u0e7f" < c < "\u3000" for c in set(text))


@cache
def _compiled(pattern: str, is_spaced: bool) -> re.Pattern[str]:
    """Compile a pattern. Whole scripts take milliseconds, and most text can do without them."""
    return re.compile(pattern.replace(_UNSPACED, "\u3000") if is_spaced else pattern)


def _with_any_sign(text: str, label: _Label, value: _Value) -> Iterator[_Value]:
    """Extend a value with digits after "password:" through brackets and commas to a space."""
    if text[label.end : value.start] in (": ", ":", "=") and re.search(r"\d", value.text):
        found = re.compile(_WITH_ANY_SIGN).match(text, value.start, value.start + 100)
        whole = found[0].rstrip(".,;:)]") if found else ""
        if len(whole) > len(value.text) and not re.search(r"\w=\w|\(.*\)", whole):
            yield _Value(value.start, value.start + len(whole), whole, False, True)


def _is_credential(text: str, label: _Label, value: _Value) -> bool:
    is_long = len(value.text) >= _SHORTEST_KEY and " " not in value.text
    if not (is_long or label.kind in ("password", "code")):
        return False
    look = look_of(value.text)
    if look is Look.NONE and label.kind != "code":
        return False
    gap = text[label.end : value.start]
    joint = _joint(gap)
    if joint is None or _is_program_text(text, label, value):
        return False
    if label.kind == "code":
        is_set_off = joint is not Joint.BESIDE or value.ends_phrase or _goes_on_anew(text, value)
        is_tied = joint not in (Joint.NEAR, Joint.LOOSE)
        return is_tied and is_set_off and bool(re.fullmatch(_CODE, value.text))
    if label.kind == "password":
        return _is_password(text, label, value, joint, look)
    least = _LEAST[label.kind][joint.value]
    if label.kind in _LOGINS and words.WITH.intersection(gap.split()[-1:]):
        least = Look.STRONG
    if label.kind == "api key" and _is_shell_assignment(text, label, value):
        least = Look.WORD
    if label.kind == "terse" and joint is Joint.BESIDE and not value.ends_phrase:
        return False  # the verb, as in "pass Python311 to it"
    return least is not None and look >= least


def _is_password(text: str, label: _Label, value: _Value, joint: Joint, look: Look) -> bool:
    is_in_list = label.follows_login and text.endswith(", ", 0, label.start)
    if joint is Joint.BESIDE and (value.is_quoted or is_in_list):
        joint = Joint.STATED
    least = _LEAST["password"][joint.value]
    if least is None or look < least:
        return False
    if joint is not Joint.STATED and len(value.text) < _SHORTEST_UNSTATED:
        return look is Look.DIGITS and joint is Joint.BESIDE and value.ends_phrase
    if look > Look.JOINED or value.is_quoted or text[label.end : value.start] == "=":
        return True
    # Plain words are a part of the sentence if it goes on from them.
    if joint is Joint.BESIDE:
        return value.ends_phrase and not any(map(is_ordinary, words_in(value.text)))
    return value.ends_phrase or (look is Look.JOINED and _goes_on_anew(text, value))


def _is_shell_assignment(text: str, label: _Label, value: _Value) -> bool:
    """Whether it is as in API_TOKEN=value, where a word without quotes is no variable."""
    return text[label.end : value.start] == "=" and text[label.start : label.end].isupper()


def _goes_on_anew(text: str, value: _Value) -> bool:
    """Whether a word such as "and" or "for" follows, as it would not follow an adjective."""
    following = text[value.end : value.end + 12].split()[:1]
    return any(word in words.OF or word in words.WITH for word in following)


def _joint(gap: str) -> Joint | None:
    """Tell how the gap ties a value to its label. None if it turns to another thing."""
    if not words.ANOTHER_THING.isdisjoint(words_in(gap)):
        return None
    plain = " ".join(re.sub(rf"(?!'s )[{_QUOTES}*\]]|\([^()]*\)", " ", gap.lower()).split())
    if "\n" in gap:
        return Joint.NEAR if plain == ":" else None
    if plain in ("", "|"):
        return Joint.BESIDE
    unsigned = re.sub(rf" ?{_SIGN}$", "", plain)
    between = _without_copula(unsigned)
    if re.search(r"[,;，:=()]", between):
        return Joint.LOOSE
    said = between.split()
    if between != plain:
        is_owner = not said or (said[0] in words.OF | words.SYSTEMS and len(said) <= 6)
        return Joint.STATED if is_owner else Joint.INDIRECT
    if said[-1] in words.TOWARDS:
        return Joint.INDIRECT
    is_owner = len(said) <= (3 if said[0] in words.OF else 1)
    names_a_thing = said[-1] not in words.OF and not is_ordinary(said[-1])
    return Joint.NEAR if is_owner and names_a_thing else Joint.LOOSE


def _without_copula(gap: str) -> str:
    starts = (at for at in range(max(0, len(gap) - 8), len(gap)) if not _is_inside_word(gap, at))
    return next((gap[:at].rstrip() for at in starts if gap[at:] in words.COPULAS), gap)


def _is_program_text(text: str, label: _Label, value: _Value) -> bool:
    """Whether the value is a name or an expression in a program, which reads the credential."""
    if value.is_quoted:
        return False
    following = text[value.end : value.end + 2]
    if following.startswith(("(", "[")):
        return True
    if not re.fullmatch(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", value.text, re.ASCII):
        return False
    gap = text[label.end : value.start]
    sign = gap.strip("\"'] ")[-1:]
    if sign not in ("=", ":") or look_of(value.text) >= Look.CHOSEN:
        return False
    if _is_shell_assignment(text, label, value):
        return False
    is_argument = sign == "=" and following.startswith((",", ")", ";"))
    is_member = gap[0] in "\"'" or text[label.start - 1 : label.start] == "."
    is_named_so = not words.STAND_INS.isdisjoint(words_in(value.text))
    is_name = look_of(value.text) <= Look.JOINED and (is_argument or is_member or is_named_so)
    return is_name or (sign == "=" and "." in value.text)


def _after_user_name(text: str, label: _Label, limit: int) -> Iterator[tuple[int, int]]:
    """Find the second half of "root/X" or "login: ann / X"."""
    first = label.start if label.kind == "account" else label.end
    if text[label.start] == "@" and text.startswith((" / ", ":"), label.end):
        first = max(0, label.start - 40)  # an email address is the user's name
    for pair in re.compile(_PAIR).finditer(text, first, limit):
        is_another = label.kind == "account" and pair.span(1) != (label.start, label.end)
        if is_another or pair.end(1) < label.end or not (value := _value_at(text, pair.end())):
            continue
        least = _least_in_pair(text, label, pair)
        if least is None or len(value.text) < _SHORTEST_UNSTATED or re.search("[/ =]", value.text):
            continue
        look = look_of(value.text)
        is_set_off = look > Look.JOINED or value.ends_phrase
        if look >= least and is_set_off and not _is_program_text(text, label, value):
            yield value.start, value.end


def _least_in_pair(text: str, label: _Label, pair: re.Match[str]) -> Look | None:
    name, separator = pair[1].lower(), pair[2]
    is_slash = "/" in separator
    if label.kind == "account":
        return Look.MIXED if is_slash or label.follows_login else Look.CHOSEN
    joint = _joint(text[label.end : pair.start()])
    if joint is None or separator in (": ", "：") or name in words.ANOTHER_THING:
        return None
    if joint is Joint.LOOSE:
        return Look.CHOSEN if separator == " / " else None
    if joint is Joint.NEAR or label.kind == "host":
        return Look.CHOSEN
    if label.kind == "credentials" or (is_slash and name in words.LABELS["account"]):
        return Look.WORD
    return Look.JOINED if separator == " / " and joint is Joint.STATED else Look.MIXED


def _passphrase(text: str, label: _Label) -> Iterator[tuple[int, int]]:
    """Find several words that make no sentence, or the groups of letters of an app password."""
    phrase = re.compile(_PASSPHRASE).match(text, label.end)
    if phrase:
        chosen = phrase[1].split()
        if sum(map(is_ordinary, chosen)) <= len(chosen) / 4:
            yield phrase.span(1)
    groups = re.compile(_LETTER_GROUPS).match(text, label.end)
    if groups and len(re.findall("[aeiou]", groups[1])) <= 4:
        yield groups.span(1)


def _before_label(text: str, label: _Label) -> Iterator[tuple[int, int]]:
    """Find the value in "X is the password"."""
    found = re.compile(_VALUE_FIRST).search(text, max(0, label.start - 120), label.start)
    if found and look_of(found[1].strip(_QUOTES)) >= Look.MIXED:
        yield found.span(1)
