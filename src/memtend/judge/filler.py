"""Words that can go without changing what is said."""

import re

_OPENERS = (
    r"it(?: i|')s (?:very |really )?(?:important|worth) (?:to note|to remember|noting) that"
    r"|it should be noted that|(?:please )?(?:note|remember|keep in mind|be aware) that"
    r"|as a (?:reminder|side note),|for (?:future reference|the record),|basically,"
    r"|just so you know,|fyi[,:]|(?:следует|стоит) отметить, что"
)
_COMMON = {"the", "a", "an", "all", "we", "you", "they", "this", "every", "it", "there", "our"}
_ARRANGES = {"put", "keep", "sort", "list", "arrange", "place", "are", "is", "be"}
_SHORTER = {
    "in order to": "to",
    "due to the fact that": "because",
    "in the event that": "if",
    "at this point in time": "now",
    "on a regular basis": "regularly",
    "on a daily basis": "daily",
    "has the ability to": "can",
    "is able to": "can",
    "for the purpose of": "for",
    "с целью того, чтобы": "чтобы",
    "для того, чтобы": "чтобы",
}
_HINTS = (
    "that",
    "reminder,",
    "note,",
    "reference,",
    "record,",
    "basically,",
    "know,",
    "fyi",
    "отметить",
    "注意的是",
    *_SHORTER,
)
_FILLER = (
    r"`[^`]*`|\"[^\"\n]*\"|“[^”\n]*”"
    rf"|(?:^|(?<=[.!?:;] )|(?<=[\n。]))"
    rf"(?:(?:(?:{_OPENERS}) )+|(?:需要|值得)注意的是[，,]?)(?P<next>\S+)"
    rf"|\b(?P<long>{'|'.join(_SHORTER)})\b"
)


def cut_filler(text: str) -> str:
    """Code and quotations are left as they are."""
    lowered = text.lower()
    if not any(hint in lowered for hint in _HINTS):
        return text
    return re.sub(_FILLER, _shorten, text, flags=re.IGNORECASE)


def _is_meant(match: re.Match[str]) -> bool:
    """ "Remember that song" and "put them in order to match" only look like filler."""
    if following := match["next"]:
        points_at_a_noun = match[0].lower().split()[-2:-1] == ["that"] and following.islower()
        return points_at_a_noun and following not in _COMMON
    earlier = match.string[: match.start()].lower().rpartition(". ")[2].split()
    return match[0].lower() == "in order to" and not _ARRANGES.isdisjoint(earlier)


def _shorten(match: re.Match[str]) -> str:
    if _is_meant(match):
        return match[0]
    word = match["next"] or _SHORTER.get((match["long"] or "").lower())
    if not word:
        return match[0]
    # Anything but a common word may be a command or a name, whose case matters.
    is_common = match["long"] or word in _COMMON
    return word.capitalize() if match[0][0].isupper() and is_common else word
