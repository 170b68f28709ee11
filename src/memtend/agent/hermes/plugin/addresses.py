"""Find the web addresses in a call, and compare one with an address as a skill spells it."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from .shell import BLANK, FETCHERS, UTILITIES, Command, fits

REST = r"""(?:<[^<>\n/]{1,40}>|\{[^{}\n]{0,60}\}|[^\s"'`<>()|;\\，。；、（）「」“”])*"""
"""The pattern of an address after its host, as a person writes it."""

_ADDRESS = re.compile(rf"https?://{REST}")
_BARE = re.compile(r"(?:localhost|[\w-]+(?:\.[\w-]+)+)(?::\d+)?(?:[/?]\S*)?")
_PARTS = re.compile(r"(?:https?://)?(?:[^/?#@]*@)?([^/?#]*)([^?#]*)")
_ASSIGNED = re.compile(r"""\b([A-Za-z_]\w*) ?= ?(?:f?"([^"\n]*)"|f?'([^'\n]*)'|([^\s;&|"']+))""")
_VARIABLE = re.compile(r"""\$?\{(\w+)\}|\$(\w+)|\b(\w+) ?\+ ?f?["']""")
# A value that is sent, not fetched.
_CARRIER = re.compile(r"-[A-Za-z]*[HdexFoOwAub]|--(?:header|data|json|refer|proxy|form|out|user).*")
_EXAMPLE = re.compile(r"(?!v\d|\d{1,2}(?:\.\d+)?$).*\d\d.*|[A-Z][a-z]+(?:[ +_-]\w+)*|.*[^ -~].*")


class Address(NamedTuple):
    host: str
    segments: list[str]

    @classmethod
    def of(cls, text: str) -> "Address":
        parts = _PARTS.match(text)
        assert parts is not None  # every part is optional
        host = re.sub(r":(?:80|443)$", "", parts[1].lower())
        return cls(host, [unquote(segment) for segment in parts[2].split("/") if segment])


def with_variables(text: str) -> str:
    """Fill in the variables that the text itself sets, so that its addresses are whole."""
    values: dict[str, str] = {}

    def filled(use: re.Match[str]) -> str:
        name = use[1] or use[2] or use[3]
        return use[0] if name not in values else f'"{values[name]}' if use[3] else values[name]

    for name, *spellings in _ASSIGNED.findall(text):
        value = _VARIABLE.sub(filled, "".join(spellings))
        if len(value) < 500 and "$" not in value:
            values[name] = value
    return _VARIABLE.sub(filled, text)


def addresses_in(text: str) -> list[str]:
    """List the addresses in code or output, without a base that is only part of another."""
    found = dict.fromkeys(address.rstrip(".,:") for address in _ADDRESS.findall(text)[:50])
    return [a for a in found if not any(b.startswith(a.rstrip("/") + "/") for b in found if b != a)]


def fetched_by(command: Command) -> list[str]:
    if command.program in UTILITIES:
        return []
    if command.program not in FETCHERS:
        return addresses_in(" ".join(command.words))
    pairs = zip(command.words, command.words[1:], strict=False)
    operands = [word for before, word in pairs if not _CARRIER.fullmatch(before) or before == "-O"]
    whole = [word for word in operands if re.match("https?://", word)]
    return whole or [f"http://{word}" for word in operands if _BARE.fullmatch(word)][:1]


def is_path(segments: list[str], written: list[str]) -> bool:
    """Tell whether a path is the written one, with values for its blanks and its examples."""
    if len(segments) == len(written) + 1:  # a blank inside it may be a pair, such as owner/name
        inner = (at for at, word in enumerate(written[:-1]) if BLANK.fullmatch(word))
        return any(is_path(segments[:at] + segments[at + 1 :], written) for at in inner)
    return len(segments) == len(written) and all(map(_is_segment, segments, written))


def is_telling(written: list[str]) -> bool:
    """Tell whether a path without a host has a word of its own, and so does not fit any other."""
    return any(BLANK.sub("", word) and not _EXAMPLE.fullmatch(word) for word in written)


def _is_segment(segment: str, written: str) -> bool:
    is_alike = written.isdigit() == segment.isdigit() and _EXAMPLE.fullmatch(written)
    return fits(segment, written) or bool(is_alike)
