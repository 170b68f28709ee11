"""Read a patch in the format of Codex's apply_patch, and apply it to a text as Codex would.

This runs on every patch, so it imports little, and reads hunks only for a file that is asked for.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence

from memtend.agent.hooks.calls import CannotApply, Edit

BEGIN, _END = "*** Begin Patch", "*** End Patch"
_ADD, _DELETE, _UPDATE = "*** Add File: ", "*** Delete File: ", "*** Update File: "
_MOVE, _END_OF_FILE = "*** Move to: ", "*** End of File"
_PLAIN_PUNCTUATION = {
    **dict.fromkeys((*range(0x2010, 0x2016), 0x2212), "-"),
    **dict.fromkeys(range(0x2018, 0x201C), "'"),
    **dict.fromkeys(range(0x201C, 0x2020), '"'),
    **dict.fromkeys((0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000), " "),
}
_LIKENESSES: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.strip().translate(_PLAIN_PUNCTUATION),
)
"""How Codex compares lines. It tries the next only if no place fits by the one before."""


class _Section:
    """The part of a patch that is about one file."""

    def __init__(self, header: str, path: str) -> None:
        self.header, self.path = header, path
        self.lines: list[str] = []


class _Hunk:
    def __init__(self, anchor: str | None) -> None:
        self.anchor = anchor
        """The text after @@: a line somewhere above the change."""
        self.lines: list[str] = []
        """Each starts with a space, a minus or a plus."""
        self.is_at_end = False


_Splice = tuple[int, int, list[str]]
"""The start and the end of some lines, and those that take their place."""


def edits_of(patch: str, folder: str = "") -> list[Edit]:
    """List what a patch does to each file. A move is a write and a deletion."""
    sections, is_ended = _sections(patch)
    edits = [edit for section in sections for edit in _edits(section, folder)]
    return edits if is_ended else refused(edits, f"The patch must end with '{_END}'.")


def refused(edits: Sequence[Edit], reason: str) -> list[Edit]:
    """Give edits of the same files that cannot be applied."""

    def refuse(_: str | None) -> str:
        raise CannotApply(reason)

    return [Edit(edit.path, refuse) for edit in edits]


def _sections(patch: str) -> tuple[list[_Section], bool]:
    sections: list[_Section] = []
    is_ended = is_update = False
    for line in patch.split("\n"):
        # In an update, a leading space marks a line of the file, whatever it says.
        marker = line.rstrip() if is_update else line.strip()
        if marker.startswith((_ADD, _DELETE, _UPDATE)):
            verb, _, path = marker.partition(": ")
            sections.append(_Section(f"{verb}: ", path))
            is_ended, is_update = False, marker.startswith(_UPDATE)
        elif marker == _END:
            is_ended, is_update = True, False
        elif sections and not is_ended:
            sections[-1].lines.append(line.removesuffix("\r"))
    return sections, is_ended


def _edits(section: _Section, folder: str) -> list[Edit]:
    header, path, lines = section.header, os.path.join(folder, section.path), section.lines
    if header == _ADD:
        return [Edit(path, lambda _: _added(path, lines))]
    deletion = Edit(path, lambda _: None)
    if header == _DELETE:
        return [deletion]
    if lines and lines[0].startswith(_MOVE):
        target = os.path.join(folder, lines[0].removeprefix(_MOVE).rstrip())
        if target != path:
            return [Edit(target, lambda old: _updated(path, old, lines[1:]), path), deletion]
        lines = lines[1:]
    return [Edit(path, lambda old: _updated(path, old, lines))]


def _added(path: str, lines: Sequence[str]) -> str:
    if not all(line.startswith("+") for line in lines):
        raise CannotApply(f"Each line of the new file {path} must start with '+'.")
    return "".join(f"{line[1:]}\n" for line in lines)


def _updated(path: str, old: str | None, patch_lines: Sequence[str]) -> str:
    """Apply an update. A line that stays keeps its line end, and a new one gets the first."""
    if old is None:
        raise CannotApply(f"There is no file {path} to update.")
    pieces = re.split(r"(\r\n|\r|\n)", old)
    texts, ends = pieces[::2], pieces[1::2]
    usual_end = ends[0] if ends else "\n"
    if texts[-1]:
        ends.append(usual_end)
    else:
        texts.pop()
    stored = [text + end for text, end in zip(texts, ends, strict=True)]
    splices = sorted(_splices(path, texts, _hunks(path, patch_lines)), key=lambda one: one[0])
    for start, end, lines in reversed(splices):
        stored[start:end] = (line + usual_end for line in lines)
    return "".join(stored)


def _hunks(path: str, lines: Sequence[str]) -> list[_Hunk]:
    hunks: list[_Hunk] = []
    for line in lines:
        marker = line.rstrip()
        is_closed = bool(hunks) and hunks[-1].is_at_end
        if marker == "@@" or marker.startswith("@@ "):
            hunks.append(_Hunk(marker[3:] or None))
        elif marker == _END_OF_FILE and hunks and not is_closed:
            hunks[-1].is_at_end = True
        elif line[:1] in " +-" and not is_closed:
            hunks = hunks or [_Hunk(None)]
            hunks[-1].lines.append(line or " ")
        elif marker or not is_closed:
            raise CannotApply(f"Each line of a hunk for {path} must start with ' ', '+' or '-'.")
    if not hunks or not all(hunk.lines for hunk in hunks):
        raise CannotApply(f"A hunk for {path} is empty.")
    return hunks


def _splices(path: str, texts: Sequence[str], hunks: Sequence[_Hunk]) -> Iterator[_Splice]:
    """Place each hunk after the one before. One that only adds goes to the end of the file."""
    forms = [list(map(likeness, texts)) for likeness in _LIKENESSES]
    cursor = 0
    for hunk in hunks:
        anchor, lines, is_at_end = hunk.anchor, hunk.lines, hunk.is_at_end
        if anchor is not None:
            if (at := _seek(forms, [anchor], cursor)) is None:
                raise CannotApply(f"The line after @@ is not in {path}. Read the file again.")
            cursor = at + 1
        old = [line[1:] for line in lines if line[0] != "+"]
        new = [line[1:] for line in lines if line[0] != "-"]
        if not old:
            yield (len(texts), len(texts), new)
            continue
        at = _seek(forms, old, cursor, is_at_end)
        if at is None and not old[-1]:  # it stood for the file's last line end
            old, new = old[:-1], new if new[-1:] != [""] else new[:-1]
            at = _seek(forms, old, cursor, is_at_end)
        if at is None:
            raise CannotApply(f"The lines of a hunk are not in {path}. Read the file again.")
        yield from _around_context(lines, at, len(old), new)
        cursor = at + len(old)


def _around_context(lines: Sequence[str], at: int, size: int, new: list[str]) -> Iterator[_Splice]:
    """Replace `size` lines, but for those of context: they may only be like the patch's."""
    old_from = new_from = old_at = new_at = 0
    for line in lines:
        if line[0] == " ":
            if old_at >= size or new_at >= len(new):
                break
            yield (at + old_from, at + old_at, new[new_from:new_at])
            old_from, new_from = old_at + 1, new_at + 1
        old_at += line[0] != "+"
        new_at += line[0] != "-"
    yield (at + old_from, at + size, new[new_from:])


def _seek(
    forms: Sequence[list[str]], wanted: Sequence[str], start: int, is_at_end: bool = False
) -> int | None:
    """Find the first place from `start` on at which the file has these lines."""
    if not wanted:
        return start
    if is_at_end:
        start = max(start, len(forms[0]) - len(wanted))
    for likeness, lines in zip(_LIKENESSES, forms, strict=True):
        # As one text, the search takes linear time however often a line repeats.
        text = "\n".join(("", *lines[start:], ""))
        found = text.find("\n".join(("", *map(likeness, wanted), "")))
        if found >= 0:
            return start + text.count("\n", 0, found)
    return None
