"""Credentials that only the words beside them give away: "the password is …"."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from memtend.judge.secret_shapes import Secret

# Each kind of label, by a piece of its text (found fast) and the pattern that must match there.
_WORD_END = r"(?![a-z])"
_LABELS = {
    "password": {
        "pass": rf"pass(?:words?|wd|phrase|code|wort){_WORD_END}",
        "pw": rf"(?<![a-z])pw{_WORD_END}",
        "psk": rf"(?<![a-z])psk{_WORD_END}",
        "парол": r"парол[ьяеию]м?",
        "пасс": r"пасс\b",
        **{word: word for word in ("kennwort", "snmp community", "seed phrase", "recovery phrase")},
        **{word: word for word in ("密码", "口令", "パスワード", "senha", "contraseña")},
        **{word: word for word in ("mot de passe", "mật khẩu")},
    },
    "terse": {
        "pass": rf"(?<![a-z])(?<!boarding )pass{_WORD_END}",
        "pwd": r"(?<![a-z])pwd\b",
        "tok": r"(?<![a-z])tok\b",
    },
    "code": {
        "pin": rf"(?<![a-z])pin{_WORD_END}",
        " code": r"(?:(?<=door)|(?<=gate)|(?<=safe)|(?<=lock)|(?<=alarm)|(?<=entry)) code",
        "code de": r"code de (?:l'alarme|la porte)",
        "код ": r"код (?:от )?(?:домофона|замка|двери|сейфа|сигнализации)",
        "пин": r"пин\b",
        **{word: word for word in ("keypad", "combination", "access code", "zahlencode")},
        **{word: word for word in ("门禁码", "门锁")},
    },
    "login": {
        "log": r"log(?:s|ged)?[- ]?(?:in|on)\b",
        "sign": r"sign(?:s|ed)?[- ]?(?:in|on)\b",
        "cred": r"cred(?:entials?|enciais|enciales|s)\b",
        "user": r"user(?:name)?(?=[ :=])",
        "@": r"@[\w.-]{3,40}(?= / )",
        **{word: rf"{word}\b" for word in ("account", "wifi", "wi-fi", "admin", "root")},
        **{word: word for word in ("账号", "账户", "登录", "логин", "вход")},
    },
    "token": {
        "token": rf"token{_WORD_END}",
        "secret": rf"secret{_WORD_END}",
        "key": rf"(?:(?<=api)|(?<=api[ _-])|(?<=access[ _-]))key{_WORD_END}",
        **{word: word for word in ("bearer", "authorization", "cookie", "令牌", "токен", "密钥")},
    },
    "key": {"key": rf"(?<![a-z])key{_WORD_END}", "秘钥": "秘钥", "ключ": "ключ", "chave": "chave"},
}
_HINTS = [(hint, kind, label) for kind, found in _LABELS.items() for hint, label in found.items()]
_ASCII_HINTS = [hint for hint in _HINTS if hint[0].isascii()]

_VALUE = re.compile(r"[!#-&*+\--;=?-Z\\^_a-z|~À-ӿ]+")
_QUOTED = r"[`\"'“«「]([^`\"'”»」\n]{4,100})[`\"'”»」]"
_OWN_NAME = r"[\w-]{0,20}[=:]+(?!//)(?=[^=])"
_ASSIGNS = r"(?:[:=：→是为—は]|\b(?:is|to|now|é|es|est|là|lautet|ist))[\s*`\"'“«「]*$"
_STAND_IN = (
    r"[<{%(\[]|\$[{(]|\$?[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|\$[A-Z]+$|[~.]{1,2}/|/[a-z_.-]+(?:/|$)"
    r"|.*(?:://|xxx|\*\*\*|\.\.\.)|(?i:your[-_]|redacted|removed|1password$|sha\d|id_)"
    r"|[\w.+-]+@[\w-]+\.[a-z.]+$|[a-z0-9_./-]+\.[a-z]{2,8}(?::\d+)?$|[a-z_.-]+(?:/[\w.-]+)+/?$"
    r"|[\d.:/-]+[.:/-][\d.:/-]+$"
)
_OTHER_THING = (
    r"\b(?:id|fingerprint|public|commit|sha\d*|md5|checksum|job|model|hash\w*|policy|rules?"
    r"|manager|reset|length|prompt|field|format|via)\b"
)
_OTHER_KEY = r"(?:ssh|gpg|pgp|signing|primary|foreign|public|sort|cache|partition|idempotency)\W$"
_PHRASE = r"\s*[:=]\s*((?:[a-z]{2,12} ){2,23}[a-z]{2,12})\s*(?:[.;,\n]|$)"
_VALUE_FIRST = r"(\S{6,100}) is (?:the|my|his|her|our) (?:\w+ )?$"
_BREAK = r"[.!?;](?:\s|$)|[。；]"
_WHERE_IT_IS = {
    *("none", "unknown", "required", "optional", "empty", "blank", "secret", "private", "wrong"),
    *("keychain", "bitwarden", "keepass", "vault", "long", "short", "weak", "strong", "here"),
    *("there", "same", "different", "random", "unique", "missing", "invalid", "incorrect", "case"),
    *("the", "in", "on", "to", "of", "for", "and", "is", "ask", "see", "use", "not", "never", "at"),
    *("спросить", "знает", "менять", "нет"),
}
_LOOK_AHEAD = 60
_LONGEST_VALUE = 4000
_NEAR = 8


class _Candidate(NamedTuple):
    gap: str
    """The lower-cased text between the label and the value."""
    value: str
    ends_phrase: bool

    @property
    def is_assigned(self) -> bool:
        return bool(re.search(_ASSIGNS, self.gap))

    @property
    def is_adjacent(self) -> bool:
        return not self.gap.strip(" `\"'“«「") or (len(self.gap) <= _NEAR and self.is_assigned)


def by_label(text: str) -> Iterator[Secret]:
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    hints = _ASCII_HINTS if text.isascii() else _HINTS
    for _, kind, pattern in [hint for hint in hints if hint[0] in lowered]:
        for label in re.finditer(pattern, lowered):
            yield from _beside(text, lowered, label, kind)


def _beside(text: str, lowered: str, label: re.Match[str], kind: str) -> Iterator[Secret]:
    start, name = label.end(), "token" if kind in ("token", "key") else "password"
    offset = max(0, label.start() - 120)
    if kind == "key" and re.search(_OTHER_KEY, lowered[offset : label.start()][-14:]):
        return
    if kind == "password":
        phrase = re.compile(_PHRASE).match(text, start)
        if (
            phrase
            and _WHERE_IT_IS.isdisjoint(phrase[1].split()[:3])
            and not phrase[1].split()[0].endswith("ed")
        ):
            yield Secret(*phrase.span(1), name)
        first = re.compile(_VALUE_FIRST).search(text, offset, label.start())
        if first and _looks_chosen(first[1]) and not re.match(_STAND_IN, first[1]):
            yield Secret(*first.span(1), name)
    stop = re.compile(_BREAK).search(text, start, start + _LOOK_AHEAD)
    for begin, end in _spans(text, start, stop.start() + 1 if stop else start + _LOOK_AHEAD, kind):
        is_call = re.match(r"\w+\([\"')]", text[begin : end + 2])
        if end - begin < 4 or begin == start or is_call:
            continue
        ends_phrase = not text[end : end + 2].strip(" ").isalnum()
        found = _Candidate(lowered[start:begin], text[begin:end], ends_phrase)
        is_listed = label[0] == "passwords" and ":" in found.gap and _looks_mixed(found.value)
        if (is_listed or _IS_SECRET[kind](found)) and _may_be_secret(found, kind):
            yield Secret(begin, end, name)
            if not is_listed:
                return


def _spans(text: str, start: int, limit: int, kind: str) -> Iterator[tuple[int, int]]:
    quoted = re.compile(_QUOTED).search(text, start, limit + 100)
    if quoted and quoted.start() < limit:
        yield quoted.span(1)
    # A password may hold any sign, so after "password:" it runs to the next space.
    if kind == "password" and (whole := re.compile(r" ?[:=] ?([!#-&(-_a-~]+)").match(text, start)):
        yield whole.start(1), whole.start(1) + len(whole[1].rstrip(".,;:)"))
    for match in _VALUE.finditer(text, start, limit + _LONGEST_VALUE):
        if match.start() >= limit:
            return
        # In "_KEY=value" the value begins after the sign.
        name = re.match(_OWN_NAME, match[0]) if match.start() == start else None
        lead = name.end() if name else len(match[0]) - len(match[0].lstrip("=:"))
        end = match.start() + len(match[0].rstrip(".:;?*"))
        yield match.start() + lead, end
        if kind == "login" and (pair := re.match(r"[A-Za-z][\w@.-]*[/:](?!/)", match[0])):
            yield match.start() + pair.end(), end


def _may_be_secret(found: _Candidate, kind: str) -> bool:
    if re.search(r"redacted|removed|…", found.gap):
        return False
    is_other_thing = not found.is_adjacent and re.search(_OTHER_THING, found.gap)
    return kind == "code" or not (is_other_thing or re.match(_STAND_IN, found.value))


def _is_password(found: _Candidate) -> bool:
    value, gap = found.value, found.gap
    if value.isalpha() and gap[-1] not in "\"'“«「":
        is_stated = gap == "=" or (
            found.ends_phrase and (gap == " is " or gap.rstrip()[-1:] in ":=：")
        )
        is_word = value.lower() in _WHERE_IT_IS or value.endswith(("ed", "ing", "ly"))
        return (is_stated and bool(gap.strip()) and not is_word) or _looks_random(value)
    if found.is_adjacent or found.is_assigned or gap.endswith("/ "):
        return gap[-1] in "\"'“«「" or _looks_chosen(value) or value.isdigit()
    return _looks_random(value) or _looks_strong(value)


def _is_code(found: _Candidate) -> bool:
    is_digits = re.fullmatch(r"(?!\d{4}-\d\d-\d\d)[#*]?\d[\d-]{3,14}[#*]?", found.value)
    return bool(is_digits) and (
        found.is_adjacent or found.gap.rstrip().endswith((":", " is", "是"))
    )


def _is_login(found: _Candidate) -> bool:
    if re.fullmatch(r": ?[\w@.-]+/", found.gap) and found.ends_phrase and len(found.value) > 5:
        return found.value.lower() not in ("password", "token")
    if found.value.isalpha() or re.match(r"[\d.]+[A-Za-z]{1,3}\b", found.value):
        return False
    if re.search(r"(?:^|[\w`]) / `?$|^(?: is)?[ :：=`]+[\w@.-]+[/:]$", found.gap):
        return _looks_chosen(found.value)
    is_given = found.gap == ": " or found.gap.endswith((" with ", " + ", " and "))
    return is_given and _looks_strong(found.value)


def _is_terse(found: _Candidate) -> bool:
    """With no sign, as in "pass otter2031.", the value must end its phrase and hold digits."""
    is_bare = found.ends_phrase and found.value.isalnum() and sum(map(str.isdigit, found.value)) > 3
    return _looks_chosen(found.value) and found.is_adjacent and (found.is_assigned or is_bare)


def _is_token(found: _Candidate) -> bool:
    value = found.value
    if len(value) < 8 or " " in value or not value.isascii() or value.isalpha():
        return _looks_random(value)
    is_code = len(value) >= 16 or found.gap == "="
    return _looks_random(value) or (is_code and found.is_adjacent and bool(re.search(r"\d", value)))


_IS_SECRET: dict[str, Callable[[_Candidate], bool]] = {
    "password": _is_password,
    "terse": _is_terse,
    "code": _is_code,
    "login": _is_login,
    "token": _is_token,
    "key": lambda found: _looks_random(found.value),
}


def _looks_random(value: str) -> bool:
    """One long run must look so. A model's name is as mixed, but comes in short pieces."""
    if len(value) < 16 or " " in value:
        return False
    run = max(re.split(r"[\W_]", value), key=len)
    classes = [0 if c.isdigit() else 1 if c.isupper() else 2 for c in run]
    return len(run) >= 12 and sum(a != b for a, b in pairwise(classes)) >= max(4, len(run) * 0.28)


def _looks_mixed(value: str) -> bool:
    return len(value) >= 8 and all(any(map(kind, value)) for kind in (str.islower, str.isdigit))


def _looks_strong(value: str) -> bool:
    has_more = any(map(str.isupper, value)) and not value.isalnum()
    return len(value) >= 10 and " " not in value and _looks_mixed(value) and has_more


def _looks_chosen(value: str) -> bool:
    """Like a password that a person made up, and unlike a word."""
    is_odd = re.search(r"[\d!#$%&*+@^]|\w[-_]\w+[-_]\w", value)
    return len(value) >= 6 and " " not in value and any(map(str.isalpha, value)) and bool(is_odd)
