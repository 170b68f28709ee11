"""Models often escape a patch once too much. What a newer Hermes mends, and what it refuses."""

import re

from memtend.store.skill_folders import invalid

_RUN = re.compile(r"\\+")
_QUOTES = ("'", '"')


def mended(text: str, old: str, new: str) -> tuple[str, str]:
    """The two texts of a patch without their spare backslashes, if the file proves them spare."""
    if old in text:
        return old, new
    in_old, in_new = ({q for q in _QUOTES if f"\\{q}" in side} for side in (old, new))
    is_even_handed = all(
        side.count(quote) == side.count(f"\\{quote}") and f"\\\\{quote}" not in side
        for quote in in_old | in_new
        for side in (old, new)
    )
    if in_old & in_new and is_even_handed and _unquoted(old) in text:
        if in_new - in_old:
            raise invalid("it is unclear which of its quotes are meant to be escaped", "Reject it.")
        return _unquoted(old), _unquoted(new)
    halved = old.replace("\\\\", "\\")
    if all(length % 2 == 0 for length in _runs(old)) and halved in text:
        if "\\" in new:
            raise invalid("it is unclear which of its backslashes are doubled", "Reject it.")
        return halved, new
    return old, new


def check_quotes(old: str, new: str, found: list[str]) -> None:
    """For a loose match. Every Hermes refuses this."""
    for escaped in (f"\\{quote}" for quote in _QUOTES):
        if escaped in new and escaped in old and escaped not in "".join(found):
            raise invalid("its quotes are escaped, and those in the file are not", "Reject it.")


def check_backslashes(old: str, new: str, found: list[str]) -> None:
    """For a loose match, which would write the spare backslashes into the file."""
    breaks = old.count("\\n")
    if "\\n" in new and any("\n" in part and part.count("\\n") < breaks for part in found):
        raise invalid("its line breaks are escaped, and those in the file are not", "Reject it.")
    runs = _runs("".join(found))
    if sum(runs) > 1 and _runs(old) == [2 * length for length in runs] and _runs(new) != runs:
        raise invalid("its backslashes are doubled, and those in the file are not", "Reject it.")


def _unquoted(text: str) -> str:
    return re.sub(r"""\\(?=['"])""", "", text)


def _runs(text: str) -> list[int]:
    return list(map(len, _RUN.findall(text)))
