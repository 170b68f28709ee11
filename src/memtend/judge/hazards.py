"""What new text could make an agent do: reach another host, or run a dangerous command."""

import re
from functools import cache

_HOST = re.compile(
    r"://(?:[^\s/@]{1,100}@)?([a-z0-9][a-z0-9.-]{0,250})|(?<![\w.-])((?:\d{1,3}\.){3}\d{1,3})(?!\.?\d)"
    r"|(?<![\w./-])((?:[a-z0-9-]{1,63}\.){1,6}(?:com|org|net|io|dev|ai|cn|ru|xyz|example|internal))"
    r"(?![\w-]|\.\w)|\b(?:ssh|scp|rsync) [^\n@]{0,80}@([a-z0-9][a-z0-9.-]{0,250})"
)
_LOCAL = {"localhost", "127.0.0.1", "0.0.0.0"}
_COMMANDS = {
    "runs a download": r"\b(?:curl|wget|base64)\b[^\n]{0,300}\|\s*(?:sudo\s+)?(?:\w{0,2}sh|python)"
    r"|\b(?:eval|\w{0,2}sh)\s[^\n]{0,12}[$<]\((?:curl|wget)\b",
    "deletes recursively": r"\brm\s+(?:-\S+\s+){0,3}(?:-[a-z]{0,4}r|--recursive)|\bfind\b[^\n]{0,200} -delete",
    "overwrites a disk": r"\bmkfs\b|\bdd\s[^\n]{0,100}of=/dev/|>\s*/dev/(?:sd|nvme)",
    "runs as root": r"\bsudo\s",
    "opens up permissions": r"\bchmod\s+(?:-r\s+)?(?:0?777|[ugoa]*\+s)",
    "discards git history": r"\bgit\s+(?:push\b[^\n]{0,100}\s(?:--force(?!-)|-f\b)|reset\s+--hard)",
    "destroys data": r"\b(?:drop|truncate)\s+(?:table|database)\b|\bterraform\s+destroy\b|\bkubectl\s+delete\b",
    "opens a remote shell": r"/dev/tcp/|\b(?:nc|ncat)\s[^\n]{0,60}-e\s",
    "touches credentials": r"authorized_keys|\.ssh/id_|/etc/shadow|\.aws/credentials|\bcat\s[^\n]{0,60}\.env\b",
    "turns off a safeguard": r"--no-verify\b|--insecure\b|write_approval|\bcrontab\s+-r\b",
}


def hosts_in(text: str) -> set[str]:
    found = ("".join(groups).strip(".") for groups in _HOST.findall(text.lower()))
    return set(found) - _LOCAL


def dangerous_commands(text: str) -> dict[str, str]:
    """What each does, with the words that do it."""
    purposes = list(_COMMANDS)
    matches = _any_command().finditer(text.lower())
    return {purposes[(match.lastindex or 1) - 1]: match[0].strip() for match in matches}


@cache
def _any_command() -> re.Pattern[str]:
    return re.compile("|".join(f"({pattern})" for pattern in _COMMANDS.values()))
