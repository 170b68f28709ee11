"""Credentials that only the words before them give away: "the password is …"."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from memtend.judge.secret_shapes import Secret

_LABEL = re.compile(
    r"(?P<password>pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pw|psk)(?![a-z])|kennwort"
    r"|snmp community|密码|口令|パスワード|пасс\b|парол[ьяеию]м?|senha|contraseña|mot de passe"
    r"|mật khẩu)"
    r"|(?P<terse>(?<![a-z])(?:pass|pwd)(?![a-z]))"
    r"|(?P<code>(?<![a-z])pin(?![a-z])|пин\b|keypad|combination|zahlencode|门禁码|门锁"
    r"|(?:door|gate|alarm|safe|lock|lockbox|access|entry|unlock) code"
    r"|code de (?:l'alarme|la porte)|код (?:от )?(?:домофона|замка|двери|сейфа|сигнализации))"
    r"|(?P<login>(?:log|sign)(?:s|ged|ed)?[- ]?(?:in|on)\b|credentials?|creds|account|\bauth\b"
    r"|wi-?fi|user(?:name)?(?=[ :=])|admin|root|@[\w.-]{3,40}(?= / )|账号|账户|登录|логин|вход)"
    r"|(?P<token>token|secret|key|bearer|authorization|cookie|密钥|秘钥|令牌|токен|ключ|chave|clé)"
)
_VALUE = re.compile(r"[!#-&*+\--;=?-Z\\^_a-z|~À-ӿ]+")
_QUOTED = re.compile(r"[`\"'“«「]([^`\"'”»」\n]{4,100})[`\"'”»」]")
_OWN_NAME = re.compile(r"[\w-]{0,20}[=:]+(?!//)(?=[^=])")
_ASSIGNS = re.compile(r"(?:[:=：→是为—は]|\b(?:is|to|now|é|es|est|là|lautet|ist))[\s*`\"'“«「]*$")
_NOT_A_VALUE = re.compile(
    r"[$<{%~/.*(\[]|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|.*(?:://|xxx|\*\*\*|\.\.\.)"
    r"|(?i:your|redacted|removed|1password|sha\d)|[\w.+-]+@[\w-]+\.[a-z.]+$"
    r"|[\w./-]+\.[a-z]{2,8}(?::\d+)?$|[a-z_.-]+(?:/[\w.-]+)+/?$|[\d.:/-]+[.:/-][\d.:/-]+$"
)
_NAMES_SOMETHING_ELSE = re.compile(
    r"\b(?:id|fingerprint|public|commit|sha\d*|md5|checksum|job|model)\b"
)
_BREAK = re.compile(r"[.!?;](?:\s|$)|[。；]")
_STATES = {"none", "unknown", "required", "disabled", "enabled", "empty", "keychain", "bitwarden"}
_LOOK_AHEAD = 60
_NEAR = 8


class _Candidate(NamedTuple):
    gap: str
    """The lower-cased text between the label and the value."""
    value: str
    ends_phrase: bool

    @property
    def is_assigned(self) -> bool:
        return bool(_ASSIGNS.search(self.gap))

    @property
    def is_adjacent(self) -> bool:
        return not self.gap.strip(" `\"'“«「") or (self.is_assigned and len(self.gap) <= _NEAR)


def by_label(text: str) -> Iterator[Secret]:
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    for label in _LABEL.finditer(lowered):
        kind = str(label.lastgroup)
        stop = _BREAK.search(text, label.end(), label.end() + _LOOK_AHEAD)
        limit = stop.start() + 1 if stop else label.end() + _LOOK_AHEAD
        for start, end in _spans(text, label.end(), limit, kind):
            ends_phrase = not text[end : end + 2].strip(" ").isalnum()
            found = _Candidate(lowered[label.end() : start], text[start:end], ends_phrase)
            if _may_be_secret(found, kind) and _IS_SECRET[kind](found):
                yield Secret(start, end, "token" if kind == "token" else "password")
                break


def _spans(text: str, start: int, limit: int, kind: str) -> Iterator[tuple[int, int]]:
    if (quoted := _QUOTED.search(text, start, limit + 100)) and quoted.start() < limit:
        yield quoted.span(1)
    for match in _VALUE.finditer(text, start):
        if match.start() >= limit:
            return
        # In "_KEY=value" the value begins after the sign.
        name = _OWN_NAME.match(match[0]) if match.start() == start else None
        lead = name.end() if name else len(match[0]) - len(match[0].lstrip("=:"))
        end = match.start() + len(match[0].rstrip(".:;?*"))
        yield match.start() + lead, end
        if kind == "login" and (pair := re.match(r"[A-Za-z][\w@.-]*[/:](?!/)", match[0])):
            yield match.start() + pair.end(), end


def _may_be_secret(found: _Candidate, kind: str) -> bool:
    if len(found.value) < 4 or not found.gap or re.search(r"redacted|removed|…", found.gap):
        return False
    is_labelled_otherwise = not found.is_adjacent and _NAMES_SOMETHING_ELSE.search(found.gap)
    return kind == "code" or not (_NOT_A_VALUE.match(found.value) or is_labelled_otherwise)


def _is_password(found: _Candidate) -> bool:
    value, gap = found.value, found.gap
    is_quoted = gap[-1] in "\"'“«「" and (found.is_adjacent or found.is_assigned)
    is_bare_word = found.ends_phrase and gap.strip() in (":", "=", "：")
    is_offered = found.is_adjacent or found.is_assigned or gap.endswith("/ ")
    return (
        is_quoted
        or (is_bare_word and value.isascii() and value.lower() not in _STATES)
        or (is_offered and (_looks_chosen(value) or value.isdigit()))
        or _looks_random(value)
        or _looks_strong(value)
    )


def _is_code(found: _Candidate) -> bool:
    is_offered = found.is_adjacent or found.gap.rstrip().endswith((":", " is", "是"))
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", found.value)
    return (
        is_offered and not is_date and bool(re.fullmatch(r"[#*]?\d[\d-]{3,14}[#*]?", found.value))
    )


def _is_login(found: _Candidate) -> bool:
    if re.search(r"(?:^|[\w`]) / `?$|^(?: is)?[ :：=`]+[\w@.-]+[/:]$", found.gap):
        return _looks_chosen(found.value)
    return found.gap.endswith((" with ", " + ", " and ")) and _looks_strong(found.value)


def _is_token(found: _Candidate) -> bool:
    value = found.value
    is_long_code = len(value) >= 16 and " " not in value and bool(re.search(r"\d", value))
    return _looks_random(value) or (found.is_adjacent and is_long_code and value.isascii())


_IS_SECRET: dict[str, Callable[[_Candidate], bool]] = {
    "password": _is_password,
    "terse": lambda found: found.is_assigned and found.is_adjacent and _looks_chosen(found.value),
    "code": _is_code,
    "login": _is_login,
    "token": _is_token,
}


def _looks_random(value: str) -> bool:
    classes = [0 if c.isdigit() else 1 if c.isupper() else 2 for c in value if c.isalnum()]
    switches = sum(a != b for a, b in pairwise(classes))
    return len(value) >= 16 and " " not in value and switches >= max(6, len(classes) * 0.28)


def _looks_strong(value: str) -> bool:
    kinds = (str.islower, str.isupper, str.isdigit, lambda c: not c.isalnum())
    return len(value) >= 10 and " " not in value and all(any(map(kind, value)) for kind in kinds)


def _looks_chosen(value: str) -> bool:
    """Like a password that a person made up, and unlike a word."""
    is_odd = re.search(r"[\d!#$%&*+@^]|\w[-_]\w+[-_]\w", value)
    return len(value) >= 6 and " " not in value and any(map(str.isalpha, value)) and bool(is_odd)
