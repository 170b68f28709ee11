"""Split a command that the owner wrote as one line. No shell ever reads it."""

import os
import re
import shlex

_IS_WINDOWS = os.name == "nt"
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\\[\\'" ]""")
_DRIVE = re.compile(r"(?:^|[\s=])[A-Za-z]:\\")
_WINDOWS_WORD = re.compile(r"""'([^']*)'(?!\S)|((?:"[^"]*"|[^\s"])+)|(")""")


def split_command(line: str) -> list[str]:
    r"""Its words. Raises ValueError for an open quote.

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
