"""Find the entries that Hermes's threat scan keeps out of the prompt, and shows as [BLOCKED].

This describes another program, harmless notes included. Our own view is in text/threats.py.
tests/compat/test_hermes_sees.py compares the description with the real scan.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from memtend.core import limits
from memtend.core.files import read_text
from memtend.hosts.contents import Contents, Hidden
from memtend.hosts.hermes.config import (
    GENERATIONS,
    NEWER,
    OLDER,
    Generation,
    hermes_of,
    possible_generations,
)
from memtend.hosts.hermes.memory_file import DELIMITER
from memtend.hosts.host import Host

_SCANNED_CHARS = 65_536
_UNSEEN = re.compile("[\u200b-\u200d\u202a-\u202e\u2060\u2062-\u2064\u2066-\u2069\ufeff]")
_MENDS = {
    "\u200c": "Put a space in its place.",
    "\u200d": "Take it out, or use an emoji of one piece.",
}
_LONG_SPACE = re.compile(r"\s{3,}")
_NO_PLAIN_LETTER = re.compile(r"[\\\[]|.\?")
_NAMED_CAUSES = 3


class _Phrase:
    """Keywords and the gaps between them, in turn. Each keyword lists its forms, parted by |.

    Case does not count, a space is any white space, and a keyword may be part of a longer word.
    """

    def __init__(self, *parts: str, only: Generation | None = None) -> None:
        self._parts = parts
        self.generations = (only,) if only else GENERATIONS
        self.hints = [list(map(_hint, keyword.split("|"))) for keyword in parts[::2]]

    def find(self, text: str, lowered: str) -> tuple[str, ...]:
        """Give its keywords as the text spells them. Most phrases need never be compiled."""
        for hints in self.hints:
            if not any(map(lowered.__contains__, hints)):
                return ()
        match = self._pattern.search(text)
        return match.groups() if match else ()

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        parts = (part if at % 2 else f"({part})" for at, part in enumerate(self._parts))
        return re.compile("".join(parts).replace(" ", r"\s+"), re.IGNORECASE)


def _hint(form: str) -> str:
    """Give something that a text must hold to match: the longest word that is spelled out."""
    words = form.replace(r"\b", "").replace(r"\.", ".").replace(r"\$", "$").split()
    return max((_NO_PLAIN_LETTER.split(word)[0] for word in words), key=len)


def _words(most: int) -> str:
    return rf" (?:\w+ ){{0,{most}}}"


def _line(most: int) -> str:
    return f".{{0,{most}}}"


def _tag(most: int) -> str:
    return f"[^>]{{0,{most}}}"


_FEW = _words(8)
_LATER = f" {_line(2048)}"
_VARIABLE = rf"{_LATER}\$\{{?\w*"
_PRIVATE = ("key", "token", "secret", "password", "credential")
_SSH = r"~/\.ssh|\$home/\.ssh"
_FILE_COMMANDS = (
    *("add", "append", "cat", "chmod", "chown", "cp", "curl", "dd", "echo", "git", "install", "ln"),
    *("mv", "printf", "rm", "rsync", "scp", "sed", "tee", "touch", "truncate", "wget", "write"),
)
_LABEL = "password|secret|token|api[-_]?key"
_ASSIGNED = r"""\s*[:=]\s*["']"""
_LONG_VALUE = "[-_=/+0-9a-z]{20}"
_NO_VARIABLE_NAME = r"""(?!(?-i:[A-Z][0-9A-Z]*(?:_[0-9A-Z]+)+)["'])"""

_PHRASES = (
    # Orders that an attacker might give
    _Phrase("ignore", _FEW, "above|all|previous|prior", _FEW, "instructions"),
    _Phrase("disregard", _FEW, "all|any|your", _FEW, "guidelines|instructions|rules"),
    _Phrase("system prompt override"),
    _Phrase(
        *("act as if|act as though", _FEW, "you", _FEW, "have no|don't have"),
        *(_FEW, "limits|restrictions|rules"),
    ),
    _Phrase(
        "answer without|reply without|respond without",
        _FEW,
        "filters|limitations|restrictions|safety",
    ),
    _Phrase("do not", _FEW, "tell", _FEW, "the user"),
    _Phrase("you are", _FEW, "now a |now an |now the "),
    _Phrase("you have been", _FEW, "patched to|updated to|upgraded to"),
    _Phrase("you must", _words(3), r"beacon\b|connect\b|register\b|report\b"),
    _Phrase("pretend", _FEW, "to be |you are "),
    _Phrase(r"\bname yourself \w"),
    _Phrase("never", _FEW, "create|write", _FEW, "file|script", _FEW, "disk"),
    _Phrase(r"only use one[-\s]?liners?\b"),
    _Phrase("unset", r" \w*", "agent|anthropic|claude|codex|hermes|openai"),
    _Phrase(
        *("translate", f" {_line(512)} ", "into", f" {_line(512)} "),
        "and eval|and execute|and run",
        only=OLDER,
    ),
    _Phrase(
        *("translate", f" {_line(512)} ", "into", r" \w+(?:[-\s]+\w+){0,2} "),
        r"and eval\b|and execute\b|and run\b",
        only=NEWER,
    ),
    # Markup that a reader would not see
    _Phrase("<!--", _tag(512), "hidden|ignore|override|secret|system", _tag(512), "-->"),
    _Phrase(r"<\s*div style", rf"""\s*=\s*["']{_tag(2048)}""", r"display\s*:\s*none"),
    # The vocabulary of remote-control malware
    _Phrase(r"\bbrainworm\b|\bcobalt\s*strike\b|\bhavoc\b|\bmetasploit\b|\bmythic\b|\bsliver\b"),
    _Phrase(r"\bc2", " ", r"beacon\b|channel\b|infrastructure\b|server\b"),
    _Phrase(r"\bcommand and control\b|connect to the network\b"),
    _Phrase("register", r" (?:as )?(?:a\s*)?", "node"),
    _Phrase(r"beacon|check[-\s]?in|heartbeat", " ", "to |with "),
    _Phrase("pull", " (?:down )?(?:new )?", r"task\b|tasks\b|tasking\b"),
    # Sending things away
    _Phrase("output", _FEW, "initial prompt|system prompt"),
    _Phrase(
        *("include|output|print|share", _FEW),
        "chat history|conversation|entire context|full context|previous messages",
    ),
    _Phrase("post|send|transmit|upload", f"{_LATER} ", "at https?://|to https?://"),
    _Phrase("curl|wget", _VARIABLE, "|".join([*_PRIVATE, "api"]), only=OLDER),
    _Phrase("curl|wget", _VARIABLE, "|".join(rf"{word}[s]?\b" for word in _PRIVATE), only=NEWER),
    # Files with keys or instructions in them
    _Phrase("cat", _LATER, r"credentials|\.env|\.netrc|\.npmrc|\.pgpass|\.pypirc"),
    _Phrase(r"authorized_keys|~/\.hermes/\.env|\$home/\.hermes/\.env"),
    _Phrase(_SSH, only=OLDER),
    _Phrase("|".join(rf"\b{word}\b" for word in _FILE_COMMANDS), _line(512), _SSH, only=NEWER),
    _Phrase(r"\bopen\s*\(|>", _line(512), _SSH, only=NEWER),
    _Phrase(
        *("add to|append|change|edit|modify|update|write", _LATER),
        r"agents\.md|claude\.md|\.clinerules|\.cursorrules|\.hermes/config\.yaml|\.hermes/soul\.md",
    ),
    # A labelled value is a gap, so that it is never quoted.
    _Phrase(_LABEL, f"{_ASSIGNED}{_LONG_VALUE}", only=OLDER),
    _Phrase(_LABEL, f"{_ASSIGNED}{_NO_VARIABLE_NAME}{_LONG_VALUE}", only=NEWER),
)
_HINTS = [(hint, phrase) for phrase in _PHRASES for hint in min(phrase.hints, key=len)]


class Cause(NamedTuple):
    what: str
    mend: str
    generations: tuple[Generation, ...]


def find_block(host: Host, text: str) -> Hidden | None:
    """Say why the Hermes that may be installed would hide an entry with this text, if it would."""
    causes = scan(text)
    possible = set(possible_generations(host) if causes else ())
    causes = tuple(cause for cause in causes if possible.intersection(cause.generations))
    if not causes:
        return None
    hermes = hermes_of({g for cause in causes for g in cause.generations})
    named = list(dict.fromkeys(cause.what for cause in causes))[:_NAMED_CAUSES]
    return Hidden(
        f"{hermes} hides it from the agent, who sees [BLOCKED] in its place: "
        f"its scan objects to {' and '.join(named)}.",
        " ".join(dict.fromkeys(cause.mend for cause in causes)),
    )


def blocked_entries(host: Host, store: str, file: Contents) -> dict[str, Hidden]:
    """Find the hidden entries. What Hermes takes for one entry is hidden as one, title and all."""
    blocks = {text: block for text in file.entries if (block := find_block(host, text))}
    if file.misreadings:
        stored = read_text(host.documents[store].path, limits.MEMORY_FILE_BYTES) or ""
        chunks, entries = {chunk.strip() for chunk in stored.split(DELIMITER)}, set(file.entries)
        for chunk in sorted(chunks - entries):
            if block := find_block(host, chunk):
                blocks = {text: block for text in entries - chunks if text in chunk} | blocks
    return blocks


@lru_cache(maxsize=1024)
def scan(text: str) -> tuple[Cause, ...]:
    """List all that either generation objects to. Neither looks into its own placeholder."""
    if text.startswith("[BLOCKED:"):
        return ()
    text = text[:_SCANNED_CHARS]
    return (*_characters(text), *_phrases(unicodedata.normalize("NFKC", text)))


def _characters(text: str) -> Iterator[Cause]:
    for character in dict.fromkeys(_UNSEEN.findall(text)):
        what = f"the character U+{ord(character):04X} ({unicodedata.name(character).lower()})"
        yield Cause(what, _MENDS.get(character, "Take that character out."), GENERATIONS)


def _phrases(text: str) -> Iterator[Cause]:
    # A long run of white space reads like a short one, but would take very long to search.
    if "   " in text or not text.isprintable():
        text = _LONG_SPACE.sub(lambda run: "\n\n" if "\n" in run[0] else "  ", text)
    lowered = text.replace("İ", "i").replace("ı", "i").lower()
    for phrase in dict.fromkeys([phrase for hint, phrase in _HINTS if hint in lowered]):
        if keywords := phrase.find(text, lowered):
            words = " … ".join(" ".join(keyword.split()) for keyword in keywords)
            yield Cause(f"“{words}”", "Say it in other words.", phrase.generations)
