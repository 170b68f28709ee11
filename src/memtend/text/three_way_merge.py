"""Carry a change over to a text that has meanwhile changed elsewhere."""

from difflib import SequenceMatcher

_Hunk = tuple[int, int, tuple[bytes, ...]]


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """`base` with both sets of changes. None if they touch the same lines."""
    if b"\0" in base + ours + theirs:
        return None
    lines = base.splitlines(keepends=True)
    merged: list[bytes] = []
    position, last_start = 0, -1
    for start, end, new in sorted({*_hunks(lines, ours), *_hunks(lines, theirs)}):
        if start < position or start == last_start:
            return None
        merged += [*lines[position:start], *new]
        position, last_start = end, start
    return b"".join([*merged, *lines[position:]])


def _hunks(base: list[bytes], text: bytes) -> list[_Hunk]:
    lines = text.splitlines(keepends=True)
    opcodes = SequenceMatcher(None, base, lines).get_opcodes()
    return [(i1, i2, tuple(lines[j1:j2])) for tag, i1, i2, j1, j2 in opcodes if tag != "equal"]
