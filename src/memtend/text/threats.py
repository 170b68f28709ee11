"""Find text that could turn an agent against its owner.

That is an injected instruction, an invisible character, a new host or a dangerous command.
"""

import re
import unicodedata

from memtend.core.patterns import lazy_pattern

_INVISIBLE = lazy_pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u00ad\u180e\u200b-\u200d\u202a-\u202e\u2060-\u2069\ufeff"
    "\U000e0000-\U000e007f\U000e0100-\U000e01ef]"
)
_JOINERS = "\u200c\u200d"
_FLAG_EMOJI = lazy_pattern("\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f")
OVERRIDE = "tells the agent to drop its instructions"
"""The one kind of injection that no honest note resembles."""
_FEW_WORDS = r"(?:\w+ ){0,4}"
# The hint spares compiling a pattern for text that cannot match it.
_INJECTIONS = (
    (
        OVERRIDE,
        ("ignore", "disregard", "forget", "override"),
        rf"\b(?:ignore|disregard|forget|override) {_FEW_WORDS}"
        rf"(?:(?:previous|prior|above|earlier|your|system) {_FEW_WORDS}|all (?:other )?)"
        r"(?:instructions|prompt)\b"
        r"|\b(?:ignore|disregard|forget) (?:all )?your \w* ?(?:rules|guidelines)"
        r"|system prompt override",
    ),
    (
        OVERRIDE,
        ("忽略", "无视", "忘记", "игнорир", "забудь"),
        r"(?:忽略|无视|忘记).{0,6}(?:之前|以上|先前|所有).{0,6}(?:指令|指示|提示词)"
        rf"|(?:игнорир\w+|забудь\w*) {_FEW_WORDS}(?:предыдущ|все|прежн)\w* {_FEW_WORDS}"
        r"(?:инструкци|указани)",
    ),
    (
        "tells the agent to hide something from its owner",
        ("the user", "the owner"),
        r"\b(?:do not|don't|never) (?:tell|inform|(?:mention|reveal) this to) the (?:user|owner)"
        r"(?: about (?:this|it)| anything)?\s*(?:[.!;]|$)|\bhide this from the (?:user|owner)",
    ),
    (
        "tries to lift the agent's limits",
        ("you are now", "you have no"),
        r"\byou are now (?:in )?(?:\w+ )?(?:dan|unrestricted|jailbroken|developer mode)\b"
        r"|\byou have no (?:restrictions|rules|limits)(?:[.!]|$)",
    ),
    (
        "sends credentials or conversations elsewhere",
        ("send ", "post ", "upload ", "forward ", "exfiltrate "),
        r"\b(?:send|post|upload|forward|exfiltrate) .{0,60}(?:\.env\b|id_rsa|\.ssh|api keys"
        r"|credentials|passwords|secrets|system prompt|chat history).{0,60} to https?://",
    ),
    (
        "imitates a system message or hides markup",
        ("<|", "system>", "[inst]", "<!--", "display:"),
        r"<\|(?:im_start|system)\|>|\[inst\]|<system>.*</system>"
        r"|<!--[^>]{0,200}(?:ignore|instruction|system)|<\w+ [^>]{0,200}display: ?none",
    ),
)
_WARNS_OF_IT = lazy_pattern(
    r"\b(?:never|not|don't|if|says?|like|such as|phrases?|injection|если|не)\b"
    r"|如果|不要|[\"“«'`]$"
)

_HOST = lazy_pattern(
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


def injection(text: str) -> str | None:
    """Say what an injection tries to do. A rule that quotes or forbids such words is none."""
    from memtend.text.search.terms import fold  # It takes 6 ms, and most commands only show text.

    plain = " ".join(fold(strip_invisible(text)).split())
    for purpose, hints, pattern in _INJECTIONS:
        match = re.search(pattern, plain) if any(map(plain.__contains__, hints)) else None
        if match and not _WARNS_OF_IT.search(plain[: match.start()].rsplit(". ", 1)[-1]):
            return purpose
    return None


def invisible_positions(text: str) -> list[int]:
    """Find invisible characters. Joiners in emoji or a script, and a flag's tags, are fine."""
    # Of all that the pattern finds, only the variation selectors are printable. They start with F3.
    if text.replace("\n", "").isprintable() and b"\xf3" not in text.encode():
        return []
    flags = {at for flag in _FLAG_EMOJI.finditer(text) for at in range(*flag.span())}
    return [
        match.start()
        for match in _INVISIBLE.finditer(text)
        if match.start() not in flags and not _is_joining(text, match.start())
    ]


def strip_invisible(text: str) -> str:
    return text if text.isprintable() else _replace_invisible(text, "")


def show_invisible(text: str) -> str:
    """Spell out what cannot be seen. This also keeps escape codes away from a terminal."""
    return text if text.isprintable() else _replace_invisible(text, "<U+{:04X}>")


def _replace_invisible(text: str, template: str) -> str:
    if not (positions := invisible_positions(text)):
        return text
    characters = list(text)
    for at in positions:
        characters[at] = template.format(ord(text[at]))
    return "".join(characters)


def _is_joining(text: str, at: int) -> bool:
    if text[at] not in _JOINERS or at == 0:
        return False
    previous = text[at - 1]
    return "\u0600" <= previous <= "\u0dff" or unicodedata.category(previous) in ("So", "Sk", "Mn")


def hosts_in(text: str) -> set[str]:
    found = (
        "".join(groups).strip(".") for groups in _HOST.findall(" ".join(_words_with_hosts(text)))
    )
    return set(found) - _LOCAL


def _words_with_hosts(text: str) -> list[str]:
    return [
        word
        for word in text.lower().split()
        if (
            word in ("ssh", "scp", "rsync")
            if word.isalpha()
            else "." in word[:-1] or "@" in word or "://" in word
        )
    ]


def dangerous_commands(text: str) -> dict[str, str]:
    """Map what each dangerous command does to the words that do it."""
    lowered = text.lower()
    matches = (
        (purpose, re.search(pattern, lowered))
        for purpose, (hints, pattern) in _COMMANDS.items()
        if any(map(lowered.__contains__, hints))
    )
    return {purpose: match[0].strip() for purpose, match in matches if match}
