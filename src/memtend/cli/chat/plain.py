"""Make text inert for a chat, and measure it as a chat does.

A chat finds markup, links, mentions and commands in a message, and Hermes finds files to attach.
Most of those patterns are broken by an invisible joiner. The marks that act alone are swapped for
characters that look like them.
"""

import re

from memtend.core.text import utf16_length

_JOINER = "\u2060"
_LOOKALIKES = {"*": "\u2217", "`": "\u02cb", "~": "\u223c", "_": "\u02cd", "\\": "\u29f5"}
_RESTORED = str.maketrans({_JOINER: ""} | {twin: mark for mark, twin in _LOOKALIKES.items()})
_MARK = re.compile(
    r"""
      [*`~]
    | (?<![^\W_])_ | _(?![^\W_])    # snake_case is no emphasis
    | \\(?![0-9A-Za-z])             # an escape, which would vanish
    """,
    re.VERBOSE,
)
_GAP = re.compile(
    r"""
      (?<=@)(?=\S) | (?<=\|)                    # a mention, an address, a spoiler, a table
    | (?<=<)(?=\S)(?!U\+[0-9A-F]{4,6}>)         # a tag, or a mention by id
    | (?<=\])(?=[(\[:]) | (?<=\[)(?=\[)         # a link, an image, a directive to Hermes
    | (?<=\S\.)(?=\d?[^\W\d])                   # a domain, or a file's extension
    | (?<=\d\.)(?=\d{1,3}\.\d{1,3}\.\d)         # an IP address
    | (?<=/)(?<!\w/)(?=\S)(?!memtend(?:[\s,]|$))   # a URL, a path, a command that a tap would send
    | (?<=media)(?=:)                           # Hermes's tag for an attachment
    | (?<=\#)(?=[^\W\d])                        # a channel or a hashtag
    | (?<=&)(?=\#?\w{1,32};)                    # an entity
    | (?<=:)(?=[a-z][a-z0-9_+-]{0,40}:)         # an emoji's name
    | ^(?=[>=]|\#(?!\d)|[-+](?:[-+\#\s]|$)|\d{1,9}[.)]\s)   # a quote, a heading, a list, a rule
    """,
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)


def defused(text: str) -> str:
    """Give text that reads the same, and in which a chat and Hermes find nothing to act on."""
    return _MARK.sub(lambda mark: _LOOKALIKES[mark[0]], _GAP.sub(_JOINER, text))


def restored(text: str) -> str:
    """Reverse `defused`, for words that were copied from a reply."""
    return text.translate(_RESTORED)


def length(text: str) -> int:
    """Count UTF-16 units, as Telegram does. Discord's count is never higher."""
    return utf16_length(text)
