"""Show and merge the changes to a text. No diff shows a secret, or hides a change to one."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

from memtend.core.text import digest
from memtend.text.secrets.find import PLACEHOLDER, mask_secrets

_TAG_CHARS = 12

_Hunk = tuple[int, int, tuple[bytes, ...]]


def text_diff(before: str | None, after: str | None, name: str, known: Collection[str]) -> str:
    """Give a unified diff of two texts. None stands for a file that does not exist."""
    old, new = (
        [
            digest(line)[:_TAG_CHARS] + shown
            for line, shown in zip(*_lines(text, known), strict=True)
        ]
        for text in (before, after)
    )
    names = (
        "/dev/null" if before is None else f"a/{name}",
        "/dev/null" if after is None else f"b/{name}",
    )
    lines = _unified(old, new, *names, context=3)
    if not lines and before != after:
        lines = [f"--- {names[0]}", f"+++ {names[1]}", "\\ No line differs"]
    return "\n".join(lines)


def entries_diff(
    before: Sequence[str], after: Sequence[str], name: str, known: Collection[str]
) -> str:
    """Give a diff in which a changed entry is shown whole, however little of it differs."""
    old, new = (list(_entry_lines(entries, known)) for entries in (before, after))
    return "\n".join(_unified(old, new, f"a/{name}", f"b/{name}", context=1))


@lru_cache(maxsize=4)
def changed_lines(before: str, after: str) -> tuple[list[str], list[str]]:
    """List the lines that only the old text has, and those that only the new one has."""
    old, new = before.split("\n"), after.split("\n")
    old_set, new_set = set(old), set(new)
    removed = [line for line in old if line not in new_set]
    return removed, [line for line in new if line not in old_set]


def _entry_lines(entries: Sequence[str], known: Collection[str]) -> Iterator[str]:
    for number, entry in enumerate(entries):
        if number:
            yield " " * _TAG_CHARS + "§"
        yield from (digest(entry)[:_TAG_CHARS] + shown for shown in _lines(entry, known)[1])


def _lines(text: str | None, known: Collection[str]) -> tuple[list[str], list[str]]:
    """Give the real lines and the redacted ones, equal in number."""
    if not text:
        return [], []
    real = text.removesuffix("\n")
    shown = mask_secrets(real, known, lambda s: "\n".join(PLACEHOLDER for _ in s.split("\n")))
    return real.split("\n"), shown.split("\n")


def _unified(
    old: list[str], new: list[str], old_name: str, new_name: str, context: int
) -> list[str]:
    """Diff lines that each have a tag in front, and show them without it."""
    from difflib import unified_diff

    lines = list(unified_diff(old, new, old_name, new_name, n=context, lineterm=""))
    body = (line if line[0] == "@" else line[0] + line[1 + _TAG_CHARS :] for line in lines[2:])
    return [*lines[:2], *body]


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Apply both sets of changes to `base`. Give None if they touch the same lines."""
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
    from difflib import SequenceMatcher

    lines = text.splitlines(keepends=True)
    opcodes = SequenceMatcher(None, base, lines).get_opcodes()
    return [(i1, i2, tuple(lines[j1:j2])) for tag, i1, i2, j1, j2 in opcodes if tag != "equal"]
