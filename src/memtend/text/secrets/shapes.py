"""Find credentials that give themselves away by their shape."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from memtend.text.secrets.words import is_placeholder


class Secret(NamedTuple):
    start: int
    end: int
    kind: str


_MIXED = r"(?=[\w-]{0,80}[\dA-Z])"
_VENDOR_SHAPES = {
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{20,}|github_pat_\w{20,}",
    "GitLab token": r"glpat-[\w-]{16,}",
    "API key": (
        rf"(?:sk|pk|rk)[-_]{_MIXED}[\w-]{{20,}}|SG\.[\w-]{{16,}}\.[\w-]{{16,}}"
        rf"|(?:hf|gsk|npm|r8|ntn|whsec|shpat|dop_v1|lin_api|glsa|sbp|secret)_{_MIXED}\w{{24,}}"
        rf"|(?:xai|pplx|tvly|nvapi|pypi)-{_MIXED}[\w-]{{24,}}"
    ),
    "AWS access key": r"(?:AKIA|ASIA)[A-Z0-9]{16}",
    "Google key": r"AIza[\w-]{30,}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}",
    "Slack token": r"xox[a-z]-[\w-]{10,}|xapp-[\w-]{16,}",
    "Telegram bot token": r"(?:bot)?\d{6,12}:[\w-]{30,}",
    "Discord token": r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}",
    "web token": r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
}
_LONG_WORD = re.compile(r"[\w.:-]{15,}", re.ASCII)
_WORD_BYTES = bytes(chr(byte).isalnum() or chr(byte) in "_.:-" for byte in range(256))
_AWS_PARTNER = r"(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+])"
# Only the lines of a key: prose may mention its header, and must not vanish behind it.
_GAP = r"""(?:\\[rn]|\d+\||[\s"'>,#*-]){0,80}"""
_KEY_LINE = r"(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}+)"
_KEY_END = rf"(?:{_GAP}[A-Za-z0-9+/=]{{1,15}}+){{0,2}}{_GAP}-----END [A-Z ]{{0,50}}-----"
# Each pattern's one group is the secret. The hint spares compiling it for text that cannot match.
_EMBEDDED = {
    "private key": {
        "PRIVATE KEY": (
            r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
            rf"(?:(?:{_GAP}{_KEY_LINE})++(?:{_KEY_END})?|{_KEY_END}))"
        )
    },
    "webhook": {
        "hook": (
            r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)"
            r"/([\w/-]{20,})"
        )
    },
    "password": {
        "@": r"://[^\s:/@]{0,100}:([^\s/]{3,200})@[\w\[]",
        "sshpass": r"sshpass -p ?['\"]?([^\s'\"`]{4,})",
        "curl": r"curl [^\n]{0,200}?(?:-u|--user) ['\"]?[\w.@-]+:([^\s'\"`]{4,})",
        "redis-cli": r"redis-cli (?:[^\n]{0,200}? )?-a ['\"]?([^\s'\"`]{4,})",
        "mysql": r"mysql\w* (?:[^\n]{0,200}? )?-p['\"]?([^\s'\"`]{4,})",
    },
}
_HINTS = [hint for patterns in _EMBEDDED.values() for hint in patterns]
_TO_FILL_IN = re.compile(r"[-_]your[-_]", re.IGNORECASE)
_STAND_INS = ("$", "<", "{", "*", "…", "(", "[", "%s", "%(")

# The shapes above are wide, so that a key is hidden in doubt. These leave no doubt.
_UNMISTAKABLE = (
    r"gh[pousr]_[A-Za-z0-9]{30,}|AKIA[A-Z0-9]{16}|ASIA(?=[A-Z]*[2-7][A-Z2-7]{4})[A-Z2-7]{16}"
    r"|AIza[\w-]{35}|xox[a-z]-\d{6,}-[\w-]{10,}|xapp-\d-[A-Z0-9]{9,}-[\w-]{10,}"
    r"|(?:bot)?\d{6,12}:AA[\w-]{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"
)
# A name could begin like these, so what follows the prefix must be random as well.
_SURE_IF_RANDOM = (
    r"(?:sk-(?:proj|ant|svcacct|admin|or)-|glpat-|github_pat_|GOCSPX-|ya29\.|SG\.|nvapi-|pypi-AgE"
    r"|xox[a-z]-|AIza|(?:bot)?\d{6,12}:)[\w.-]{20,}"
    r"|(?:sk[-_]|[sr]k_(?:live|test)_|(?:hf|gsk|npm|r8|ntn|whsec|shpat|dop_v1|lin_api|sbp)_"
    r"|(?:xai|pplx|tvly|tvly-dev)-)[A-Za-z0-9]{20,}"
    r"|secret_[A-Za-z0-9]{43}|glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}"
    r"|[MNO][A-Za-z0-9]{22,27}\.[\w-]{6}\.[\w-]{27,}"
)
# Only the header and the lines of the key: what follows a block that was cut short is not of it.
_KEY_BLOCK = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
    r"(?:(?:\s|\\[rn]){1,40}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{1,80}){0,4}"
    r"(?:(?:(?:\s|\\[rn]){0,40}[A-Za-z0-9+/=]{40,}+)++"
    r"(?:(?:(?:\s|\\[rn]){1,40}[A-Za-z0-9+/=]{1,39}+){0,2}"
    r"(?:\s|\\[rn]){0,40}-----END [A-Z ]{0,50}-----)?"
    r"|\s{1,40}MII[A-Za-z0-9+/=]{1,39}\s{1,40}-----END [A-Z ]{0,50}-----)"
)


def by_shape(text: str) -> Iterator[Secret]:
    """Find all that has the shape of a credential. Some of it is a guess: see `vendor_keys`."""
    for key in _prefixed(text):
        yield key
        yield from _aws_partner(text, key)
    if any(map(text.__contains__, _HINTS)):
        for kind in _EMBEDDED:
            yield from _embedded(text, kind)


def vendor_keys(text: str) -> Iterator[Secret]:
    """Find only what is surely a credential, and so may be erased. The order is not the text's."""
    for key in _prefixed(text):
        if _is_sure(text[key.start : key.end]):
            yield key
            partners = _aws_partner(text, key)
            yield from (each for each in partners if _is_base64(text[each.start : each.end]))
    for hook in _embedded(text, "webhook") if "hook" in text else ():
        if _is_random(text[hook.start : hook.end].rstrip("/").rpartition("/")[2]):
            yield hook
    if "PRIVATE KEY" in text:
        yield from (Secret(*key.span(), "private key") for key in re.finditer(_KEY_BLOCK, text))


def _prefixed(text: str) -> Iterator[Secret]:
    if b"\1" * 15 not in text.encode("ascii", "replace").translate(_WORD_BYTES):
        return  # it has no long word, and this tells ten times as fast as the pattern
    kinds = list(_VENDOR_SHAPES)
    for word in _LONG_WORD.finditer(text):
        for match in _vendor().finditer(text, *word.span()):
            is_sample = "xxxx" in match[0].lower() and len(set(match[0])) <= 12
            if not (is_sample or _TO_FILL_IN.search(match[0])):
                yield Secret(*match.span(), kinds[(match.lastindex or 1) - 1])


def _aws_partner(text: str, key: Secret) -> Iterator[Secret]:
    if key.kind == "AWS access key" and (
        partner := re.compile(_AWS_PARTNER).search(text, key.end, key.end + 120)
    ):
        yield Secret(*partner.span(), "AWS secret key")


def _embedded(text: str, kind: str) -> Iterator[Secret]:
    for hint, pattern in _EMBEDDED[kind].items():
        if hint not in text:
            continue
        for match in re.finditer(pattern, text):
            if not (match[1].startswith(_STAND_INS) or is_placeholder(match[1])):
                yield Secret(*match.span(1), kind)


def _is_sure(key: str) -> bool:
    if key.endswith("EXAMPLE"):
        return False
    if re.fullmatch(_UNMISTAKABLE, key):
        return True
    return bool(re.fullmatch(_SURE_IF_RANDOM, key)) and _is_random(key)


def _is_base64(value: str) -> bool:
    """Whether it is random in both cases, as a commit's id and a path are not."""
    return _is_random(value) and value != value.lower()


def _is_random(value: str) -> bool:
    """Whether letters and digits, or small and capital letters, alternate as in no name."""
    changes = sum(
        a.isalnum()
        and b.isalnum()
        and (a.isdigit() != b.isdigit() or (a.islower() and b.isupper()))
        for a, b in pairwise(value)
    )
    in_words = sum(map(len, re.findall(r"[A-Z]?[a-z]{4,}", value)))
    return changes >= max(4, len(value) / 8) and in_words < len(value) * 0.6


@cache
def _vendor() -> re.Pattern[str]:
    shapes = "|".join(f"({shape})" for shape in _VENDOR_SHAPES.values())
    return re.compile(rf"(?<![\w-])(?:{shapes})", re.ASCII)
