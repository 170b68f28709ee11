"""Credentials that give themselves away by their shape."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple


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
_AWS_PARTNER = r"(?<![\w/+])[A-Za-z0-9/+]{40}(?![\w/+])"
# Each pattern's one group is the secret. The hint spares compiling it for text that cannot match.
_EMBEDDED = (
    (
        "private key",
        "PRIVATE KEY",
        r"(-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,9}-----"
        r"[\s\S]*?(?:-----END [A-Z ]{0,50}-----|\Z))",
    ),
    ("password", "@", r"://[^\s:/@]{0,100}:([^\s/]{3,200})@[\w\[]"),
    (
        "webhook",
        "hook",
        r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)"
        r"/([\w/-]{20,})",
    ),
    ("password", "sshpass", r"sshpass -p ?['\"]?([^\s'\"`]{4,})"),
    ("password", "curl", r"curl [^\n]{0,200}?(?:-u|--user) ['\"]?[\w.@-]+:([^\s'\"`]{4,})"),
    ("password", "redis-cli", r"redis-cli (?:[^\n]{0,200}? )?-a ['\"]?([^\s'\"`]{4,})"),
    ("password", "mysql", r"mysql\w* (?:[^\n]{0,200}? )?-p['\"]?([^\s'\"`]{4,})"),
)
_STAND_INS = ("$", "<", "{", "*", "…", "(", "[")


def by_shape(text: str) -> Iterator[Secret]:
    kinds = list(_VENDOR_SHAPES)
    long_words = (word.span() for word in _LONG_WORD.finditer(text))
    for match in (match for span in long_words for match in _vendor().finditer(text, *span)):
        if "xxxx" in match[0].lower() and len(set(match[0])) <= 12:
            continue
        yield Secret(*match.span(), kinds[(match.lastindex or 1) - 1])
        if match[0].startswith(("AKIA", "ASIA")):
            partner = re.compile(_AWS_PARTNER).search(text, match.end(), match.end() + 120)
            if partner:
                yield Secret(*partner.span(), "AWS secret key")
    for kind, hint, pattern in _EMBEDDED:
        for match in re.finditer(pattern, text) if hint in text else ():
            if not match[1].startswith(_STAND_INS):
                yield Secret(*match.span(1), kind)


@cache
def _vendor() -> re.Pattern[str]:
    shapes = "|".join(f"({shape})" for shape in _VENDOR_SHAPES.values())
    return re.compile(rf"(?<![\w-])(?:{shapes})", re.ASCII)
