"""Find credentials in text: by a vendor's shape, by the words before them, or by being known."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

PLACEHOLDER = "[REDACTED SECRET]"
REMOVED = "(removed)"


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


_VENDOR_SHAPES = {
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    "GitLab token": r"glpat-[\w-]{16,}",
    "API key": r"(?:sk|pk|rk)[-_](?=[\w-]{0,80}[\dA-Z])[\w-]{20,}"
    r"|(?:hf|gsk|npm|r8|ntn|whsec|shpat|dop_v1|lin_api|glsa|sbp|secret)_(?=\w{0,80}[\dA-Z])[A-Za-z0-9_]{24,}"
    r"|(?:xai|pplx|tvly|nvapi|pypi)-(?=[\w-]{0,80}[\dA-Z])[\w-]{24,}|SG\.[\w-]{16,}\.[\w-]{16,}",
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "Google key": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "Slack token": r"xox[a-z]-[\w-]{10,}|xapp-[\w-]{16,}",
    "Telegram bot token": r"(?:bot)?\d{6,12}:[\w-]{30,}",
    "Discord token": r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}",
    "web token": r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
}
_VENDOR = re.compile(
    r"(?<![A-Za-z0-9_-])(?:" + "|".join(f"({shape})" for shape in _VENDOR_SHAPES.values()) + ")",
    re.ASCII,
)
# Each pattern's one group is the secret. The hint spares compiling it for text that cannot match.
_EMBEDDED = (
    (
        "private key",
        "PRIVATE KEY",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z))",
    ),
    ("password", "://", r"://[^\s:/@]{0,100}:([^\s/]{3,200})@[\w\[]"),
    (
        "webhook",
        "hook",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/([\w/-]{20,})",
    ),
    (
        "password",
        " -",
        r"(?:sshpass -p ?|curl [^\n]{0,200}?(?:-u|--user) ['\"]?[\w.@-]+:|mysql\w* [^\n]{0,200}?-p)['\"]?([^\s'\"`]{4,})",
    ),
)
_LABEL = re.compile(
    r"(?P<password>pass(?:word|wd|phrase|code|wort)|(?<![a-z])(?:pwd?|pass|pin|psk)(?![a-z])|密码|口令|пасс"
    r"|парол[ьяеию]м?|senha|contraseña|mot de passe|mật khẩu)"
    r"|(?P<login>(?:log|sign)(?:s|ged|ed)?[- ]?(?:in|on)\b|credentials?|creds|account|\bauth\b|wi-?fi"
    r"|user(?:name)?(?=[ :=])|admin|root|@[\w.-]{3,40}(?= ?/ )|账号|账户|登录|логин|вход|учетк|доступ)"
    r"|(?P<code>keypad|combination|(?:door|gate|alarm|safe|lock|lockbox|access|entry) code|zahlencode"
    r"|门禁码|门锁|код (?:от )?(?:домофона|замка|двери|сейфа))"
    r"|token|secret|key|bearer|authorization|cookie|密钥|秘钥|令牌|токен|ключ|chave|clé|jeton"
)
_VALUE = re.compile(r"[!#-&*-+\--;=?-Z\\^_a-z|~]+")
_QUOTED = re.compile(r"[`\"'“«「]([^`\"'”»」\n]{4,100})[`\"'”»」]")
_ASSIGNS = re.compile(r"(?:[:=：→是为—]|\b(?:is|to|now|é|est|là))[\s*`\"'“«「]*$")
_NOT_A_VALUE = re.compile(
    r"[$<{%~/.*]|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+$|.*://|.*(?:xxx|\*\*\*|\.\.\.)|(?i:your|redacted|1password|sha\d)"
    r"|[\w.+-]+@[\w-]+\.[a-z.]+$|[\w./-]+\.[a-z]{2,8}(?::\d+)?$|[a-z_.-]+(?:/[\w.-]+)+/?$|[\d.:/-]+[.:/-][\d.:/-]+$"
)
_NAME_AND_PASSWORD = re.compile(
    r"(?:[Ll]ogin|[Cc]red(?:ential)?s|账号)(?: is)?[ :：=`]+[A-Za-z][\w@.-]{1,40}[/:]([!-+\--_a-~]{5,80}[\w!])"
)
_BREAK = re.compile(r"[.!?;](?:\s|$)|[。；]")
_NOT_SECRET_CONTEXT = re.compile(
    r"\b(?:id|fingerprint|public|commit|sha\d*|md5|checksum|job|model)\b"
)
_LOOK_AHEAD = 60


def find_secrets(text: str, known: Iterable[str] = ()) -> list[Secret]:
    """In order and without overlaps. `known` values are secrets wherever they stand."""
    found = [*_by_shape(text), *_by_label(text)]
    values = {*known, *(text[secret.start : secret.end] for secret in found)}
    for value in filter(is_distinctive, values):
        start = text.find(value)
        while start >= 0:
            found.append(Secret(start, start + len(value), "credential"))
            start = text.find(value, start + len(value))
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda secret: secret.start):
        if merged and secret.start < merged[-1].end:
            merged[-1] = merged[-1]._replace(end=max(merged[-1].end, secret.end))
        else:
            merged.append(secret)
    return merged


def secret_values(text: str) -> set[str]:
    return {text[secret.start : secret.end] for secret in find_secrets(text)}


def redact(text: str, known: Iterable[str] = ()) -> str:
    for secret in reversed(find_secrets(text, known)):
        text = text[: secret.start] + PLACEHOLDER + text[secret.end :]
    return text


def cut_secrets(text: str, known: Iterable[str] = ()) -> str:
    """The text without its credentials, and always shorter for each."""
    for secret in reversed(find_secrets(text, known)):
        mark = REMOVED if secret.end - secret.start > len(REMOVED) else "…"
        text = text[: secret.start] + mark + text[secret.end :]
    return text


def unmask(redacted: str, text: str) -> list[str]:
    """The values that stand in `text` where its redacted copy has placeholders."""
    first, *others = redacted.split(PLACEHOLDER)
    values, rest = [], text[len(first) :]
    for following in others:
        value, _, rest = rest.partition(following) if following else (rest, "", "")
        values.append(value)
    return [value for value in values if value != PLACEHOLDER]


def purge_needles(text: str, known: Iterable[str] = ()) -> Iterator[str]:
    """Strings whose erasure erases the text's secrets, line by line as line ends may differ."""
    for secret in find_secrets(text, known):
        value = text[secret.start : secret.end]
        if is_distinctive(value):
            yield from (line.strip() for line in value.splitlines() if len(line.strip()) > 3)
        else:
            # A password such as "postgres" is erased only where it follows its label.
            yield text[max(0, secret.start - 12) : secret.end].split("\n")[-1]


def is_distinctive(value: str) -> bool:
    """Whether it could not also be an ordinary word or number."""
    return len(value) >= 16 or (len(value) >= 8 and not value.isalpha() and not value.isdigit())


def _by_shape(text: str) -> Iterator[Secret]:
    kinds = list(_VENDOR_SHAPES)
    for match in _VENDOR.finditer(text):
        if "xxxx" not in match[0].lower() or len(set(match[0])) > 12:
            yield Secret(*match.span(), kinds[(match.lastindex or 1) - 1])
            if match[0].startswith(("AKIA", "ASIA")):
                partner = re.compile(r"(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+])")
                if found := partner.search(text, match.end(), match.end() + 120):
                    yield Secret(*found.span(), "AWS secret key")
    for kind, hint, pattern in _EMBEDDED:
        for match in re.finditer(pattern, text) if hint in text else ():
            if not match[1].startswith(("$", "<", "{", "*", "…", REMOVED, PLACEHOLDER[:9])):
                yield Secret(*match.span(1), kind)


def _by_label(text: str) -> Iterator[Secret]:
    # Lower-casing must not move any character.
    lowered = text.replace("İ", "I").lower()
    for pair in _NAME_AND_PASSWORD.finditer(text):
        if _looks_chosen(pair[1]) and not _NOT_A_VALUE.match(pair[1]):
            yield Secret(*pair.span(1), "password")
    for label in _LABEL.finditer(lowered):
        stop = _BREAK.search(text, label.end(), label.end() + _LOOK_AHEAD)
        limit = stop.start() + 1 if stop else label.end() + _LOOK_AHEAD
        for start, end in _candidates(text, label.end(), limit):
            gap, value = lowered[label.end() : start], text[start:end]
            if _is_value(label, gap, value, is_last=not text[end : end + 2].strip(" ").isalnum()):
                yield Secret(start, end, "password" if label.lastgroup else "token")
                break


def _candidates(text: str, start: int, limit: int) -> Iterator[tuple[int, int]]:
    if (quoted := _QUOTED.search(text, start, limit + 100)) and quoted.start() <= start + 5:
        yield quoted.span(1)
    for match in _VALUE.finditer(text, start):
        if match.start() >= limit:
            return
        value = match[0]
        # In "_KEY=value" and "word:value" the value begins after the sign.
        lead = re.match(
            r"[\w-]{0,20}[=:]+(?!//)(?=[^=])" if match.start() == start else r"[=:]*", value
        )
        yield (
            match.start() + (lead.end() if lead else 0),
            match.start() + len(value.rstrip(".:;?*")),
        )


def _is_value(label: re.Match[str], gap: str, value: str, is_last: bool) -> bool:
    if len(value) < 4 or not gap or "redacted" in gap or value in (REMOVED, "removed", PLACEHOLDER):
        return False
    is_direct = len(gap) <= 8 and bool(_ASSIGNS.search(gap))
    if label["code"]:
        return (is_direct or gap.isspace()) and bool(
            re.fullmatch(r"[#*]?\d[\d-]{3,14}[#*]?", value)
        )
    if _NOT_A_VALUE.match(value) or (not is_direct and _NOT_SECRET_CONTEXT.search(gap)):
        return False
    if label["login"]:
        follows_a_name = re.search(r"(?:^|[\w`]) / `?$", gap)
        is_offered = follows_a_name or gap.endswith((" with ", " + ", " and "))
        return bool(follows_a_name and _looks_chosen(value)) or bool(
            is_offered and _looks_strong(value)
        )
    if _looks_random(value):
        return True
    if not label["password"]:
        return (
            (is_direct or gap.isspace())
            and len(value) >= 16
            and _looks_chosen(value)
            and " " not in value
            and bool(re.search(r"\d", value))
        )
    if label[0] in ("pin", "pass", "pwd"):
        is_code = value.isdigit() and (is_direct or gap.isspace()) and label[0] == "pin"
        return is_code or (is_direct and label[0] != "pin" and _looks_chosen(value))
    is_near = (
        is_direct or not gap.strip(" `\"'") or bool(_ASSIGNS.search(gap)) or gap.endswith("/ ")
    )
    is_quoted = is_direct and gap[-1] in "`\"'“«「"
    is_bare_word = is_last and gap.strip() in (":", "=", "：") and value.lower() not in _STATES
    return is_quoted or is_bare_word or (is_near and (_looks_chosen(value) or value.isdigit()))


_STATES = {"none", "unknown", "required", "disabled", "enabled", "empty", "keychain", "bitwarden"}


def _looks_random(value: str) -> bool:
    if len(value) < 16 or " " in value:
        return False
    classes = [0 if c.isdigit() else 1 if c.isupper() else 2 for c in value if c.isalnum()]
    switches = sum(a != b for a, b in pairwise(classes))
    return switches >= max(6, len(classes) * 0.28)


def _looks_strong(value: str) -> bool:
    kinds = (r"[a-z]", r"[A-Z]", r"\d", r"[\W_]")
    return len(value) >= 10 and all(re.search(kind, value) for kind in kinds)


def _looks_chosen(value: str) -> bool:
    """Like a password that a person made up, and unlike a word."""
    has_letter = any(map(str.isalpha, value))
    return (
        len(value) >= 6 and has_letter and bool(re.search(r"[\d!#$%&*+@^]|\w[-_]\w+[-_]\w", value))
    )
