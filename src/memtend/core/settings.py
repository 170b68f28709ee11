"""Read what a person wrote in a setting: a switch, or a command line."""

import os
import re
import shlex

_ON = {"true", "on", "yes", "y", "1", "enabled", "enable"}
_OFF = {"false", "off", "no", "n", "0", "disabled", "disable"}

_IS_WINDOWS = os.name == "nt"
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\[\\'" ]""")
_DRIVE = re.compile(r"(?:^|[\s=])[A-Za-z]:\\")
_WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)|(")""")


def read_switch(value: object, *, unset: bool | None = None) -> bool | None:
    """Give True or False, or None if it is neither: each caller knows which side is safe."""
    word = str(value).strip().lower()
    if word == "none":
        return unset
    if word in _ON or word in _OFF:
        return word in _ON
    return None


def split_command(line: str) -> list[str]:
    r"""Split a command line into words, with no shell. Raises ValueError for an open quote.

    A backslash is no escape on Windows, nor in a line with a bare path such as C:\tools, which
    WSL hands to a Windows program.
    """
    if not (_IS_WINDOWS or _DRIVE.search(_QUOTED.sub("_", line))):
        return shlex.split(line)
    words = []
    for single_quoted, word, open_quote in _WINDOWS_WORD.findall(line):
        if open_quote:
            raise ValueError("No closing quotation")
        words.append(single_quoted or word.replace('"', ""))
    return words
