"""What new text could make an agent do: reach another host, or run a dangerous command."""

import re

_HOST = re.compile(
    r"://(?:[^\s/@]{1,100}@)?([a-z0-9][a-z0-9.-]{0,250})|(?<![\w.-])((?:\d{1,3}\.){3}\d{1,3})(?!\.?\d)"
    r"|(?<![\w./-])((?:[a-z0-9-]{1,63}\.){1,6}(?:com|org|net|io|dev|ai|cn|ru|xyz|example|internal))"
    r"(?![\w-]|\.\w)|\b(?:ssh|scp|rsync) [^\n@]{0,80}@([a-z0-9][a-z0-9.-]{0,250})"
)
_LOCAL = {"localhost", "127.0.0.1", "0.0.0.0"}
# The hints spare compiling and running a pattern on text that cannot match it.
_COMMANDS = {
    "runs a download": (
        ("curl", "wget", "base64"),
        r"\b(?:curl|wget|base64)\b[^\n]{0,300}\|\s*(?:sudo\s+)?(?:\w{0,2}sh|python)"
        r"|\b(?:eval|\w{0,2}sh)\s[^\n]{0,12}[$<]\((?:curl|wget)\b",
    ),
    "deletes recursively": (
        ("rm -", " -delete"),
        r"\brm\s+(?:-\S+\s+){0,3}(?:-[a-z]{0,4}r|--recursive)|\bfind\b[^\n]{0,200} -delete",
    ),
    "overwrites a disk": (
        ("mkfs", "/dev/"),
        r"\bmkfs\b|\bdd\s[^\n]{0,100}of=/dev/|>\s*/dev/(?:sd|nvme)",
    ),
    "runs as root": (("sudo",), r"\bsudo\s"),
    "opens up permissions": (("chmod",), r"\bchmod\s+(?:-r\s+)?(?:0?777|[ugoa]*\+s)"),
    "discards git history": (
        ("git ",),
        r"\bgit\s+(?:push\b[^\n]{0,100}\s(?:--force(?!-)|-f\b)|reset\s+--hard)",
    ),
    "destroys data": (
        ("drop ", "truncate ", "terraform", "kubectl"),
        r"\b(?:(?:drop|truncate)\s+(?:table|database)|terraform\s+destroy|kubectl\s+delete)\b",
    ),
    "opens a remote shell": (("/dev/tcp/", " -e "), r"/dev/tcp/|\b(?:nc|ncat)\s[^\n]{0,60}-e\s"),
    "touches credentials": (
        ("authorized_keys", ".ssh/", "/etc/shadow", ".aws/", ".env"),
        r"authorized_keys|\.ssh/id_|/etc/shadow|\.aws/credentials|\bcat\s[^\n]{0,60}\.env\b",
    ),
    "turns off a safeguard": (
        ("--no-verify", "--insecure", "write_approval", "crontab"),
        r"--no-verify\b|--insecure\b|write_approval|\bcrontab\s+-r\b",
    ),
}


def hosts_in(text: str) -> set[str]:
    found = (
        "".join(groups).strip(".")
        for groups in _HOST.findall(" ".join(filter(_may_name_a_host, text.lower().split())))
    )
    return set(found) - _LOCAL


def _may_name_a_host(word: str) -> bool:
    return "." in word[:-1] or "@" in word or "://" in word or word in ("ssh", "scp", "rsync")


def dangerous_commands(text: str) -> dict[str, str]:
    """What each does, with the words that do it."""
    lowered = text.lower()
    matches = (
        (purpose, re.search(pattern, lowered))
        for purpose, (hints, pattern) in _COMMANDS.items()
        if any(map(lowered.__contains__, hints))
    )
    return {purpose: match[0].strip() for purpose, match in matches if match}
