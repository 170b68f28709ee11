"""Make a change to a Markdown file that has been changed elsewhere since, line by line.

Unlike `diff.merge`, it lets both sides add at one place, as two new lines of a list do.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_BOM = "\ufeff"


class _Hunk(NamedTuple):
    start: int
    end: int
    lines: tuple[str, ...]


def carry_over(before: str, after: str, current: str, *, prevails: bool = False) -> str | None:
    """Make the change from `before` to `after` in `current`.

    If both changed the same line, give None, unless this change `prevails`.
    """
    if current in (before, after):
        return after
    base, theirs = _lines(before), _lines(current)
    made = list(_hunks(base, theirs))
    added_at = {hunk.start: hunk.lines for hunk in made if hunk.start == hunk.end}
    known = set(made)
    own = [
        hunk._replace(lines=_not_yet_in(hunk.lines, added_at.get(hunk.start, ())))
        if hunk.start == hunk.end
        else hunk
        for hunk in _hunks(base, _lines(after))
        if hunk not in known
    ]
    if prevails:
        taken = {(hunk.start, hunk.end) for hunk in own if hunk.start < hunk.end}
        made = [hunk for hunk in made if (hunk.start, hunk.end) not in taken]
    merged, position = list[str](), 0
    for hunk in sorted([*made, *own], key=lambda hunk: (hunk.start, hunk.end)):
        if hunk.start < position:
            return None
        merged += [*base[position : hunk.start], *hunk.lines]
        position = hunk.end
    merged += base[position:]
    return current if merged == theirs else in_style_of(current, "".join(merged))


def in_style_of(original: str, text: str) -> str:
    """Give a text the line ends and the byte-order mark that the original has."""
    if original.count("\r\n") * 2 > original.count("\n"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    return _BOM + text.removeprefix(_BOM) if original.startswith(_BOM) else text


def _lines(text: str) -> list[str]:
    plain = text.removeprefix(_BOM).replace("\r\n", "\n")
    return _LINE.findall(plain if plain.endswith("\n") or not plain else f"{plain}\n")


def _hunks(base: Sequence[str], lines: Sequence[str]) -> Iterator[_Hunk]:
    """Give the changes in small parts, so that those to neighbouring lines do not clash."""
    for tag, start, end, first, last in SequenceMatcher(None, base, lines).get_opcodes():
        if tag == "insert":
            yield _Hunk(start, end, tuple(lines[first:last]))
        elif tag != "equal":
            new = lines[first:last]
            for at in range(start, end):
                yield _Hunk(at, at + 1, tuple(new[at - start : at - start + 1]))
            if rest := new[end - start :]:
                yield _Hunk(end, end, tuple(rest))


def _not_yet_in(lines: tuple[str, ...], theirs: tuple[str, ...]) -> tuple[str, ...]:
    """Leave out what the other side has added at the same place: all, or a heading and bullets."""
    if "\n" + "".join(lines).strip("\n") + "\n" in "\n" + "".join(theirs) and theirs:
        return ()
    if theirs and lines[: len(theirs)] == theirs:
        return lines[len(theirs) :]
    shared = 0
    while shared < min(len(lines), len(theirs)) and lines[shared] == theirs[shared]:
        if lines[shared][0] not in "#\n":
            break
        shared += 1
    has_one_heading = not any(line.startswith("#") for line in theirs[shared:])
    rest = lines[shared:] if has_one_heading and "".join(lines[:shared]).strip() else lines
    if all(line.startswith(("- ", "* ", "\n")) for line in rest):
        known = set(theirs) - {"\n"}
        return tuple(line for line in rest if line not in known)
    return rest
