"""Cut openers that can go without changing what is said."""

import re

_OPENERS = (
    r"it(?: i|')s (?:very |really )?(?:important|worth) (?:to note|to remember|noting) that"
    r"|it should be noted that|please note that|for future reference,|just so you know,"
    r"|(?:следует|стоит) отметить, что"
)
_FILLER = re.compile(
    r"`[^`]*`|\"[^\"\n]*\"|“[^”\n]{0,300}”|(?:^|(?<=[.!?] )|(?<=[\n。]))"
    rf"(?:(?:{_OPENERS}) |(?:需要|值得)注意的是[，,]?)(?P<next>\S+)",
    re.IGNORECASE,
)
# Any other word may be a command or a name, whose case matters.
_COMMON = {"the", "a", "an", "all", "we", "you", "they", "this", "every", "it", "there", "our"}


def cut_filler(text: str) -> str:
    """Cut openers such as "please note that". Code and quotations are left as they are."""
    return _FILLER.sub(_shorten, text)


def _shorten(match: re.Match[str]) -> str:
    word = match["next"]
    return word.capitalize() if word in _COMMON else word or match[0]
