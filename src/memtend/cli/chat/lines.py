"""The lines of a reply, and the wording that several replies share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memtend.client import records as r
from memtend.client import show_invisible
from memtend.core.errors import MemtendError

_BAR = "│ "
_FILE_HEAD = re.compile(
    r"^--- (?:a/(.+)\n\+\+\+ (?:b/\1|(/dev/null))|/dev/null\n\+\+\+ b/(.+))$", re.MULTILINE
)
_HUNK_HEAD = re.compile(r"@@ -[\d,]+ \+[\d,]+ @@")
_IN_CHAT = {
    "review": "list",
    "memory pending": "list",
    "skills pending": "list",
    "memory list": "memory",
    "trim show": "proposal",
    "trim apply": "proposal",
    "trim --force": "trim",
    "drift accept": "accept",
    "drift revert": "revert",
    **{f"{of} {v}": v for of in ("memory", "skills") for v in ("approve", "reject", "diff")},
    **{
        same: same
        for same in (
            *("approve", "reject", "diff", "trim", "drift", "undo", "recall", "log", "audit"),
            *("pin", "unpin", "skills check", "skills uses", "skills tidy", "skills heal"),
            *("skills list", "skills pin", "skills unpin", "skills restore"),
        )
    },
}
# A command that goes on with a flag or a quoted answer works only in a terminal.
_COMMAND = re.compile(
    rf"(?<![\w/])memtend ((?>{'|'.join(sorted(_IN_CHAT, key=len, reverse=True))}))\b(?! --| \")"
)


class Quote(NamedTuple):
    """Text that is not ours. Each of its lines gets the mark, so that none can pass for ours."""

    text: str
    mark: str = _BAR


Line = str | Quote
"""A plain string is kept on one line, whatever was put into it."""


def rendered(lines: Iterable[Line], redactor: r.Redactor) -> str:
    """Join lines, without secrets and with control characters spelled out."""
    shown = []
    for line in lines:
        if isinstance(line, Quote):
            rows = show_invisible(redactor.text(line.text)).splitlines() or [""]
            shown += [line.mark + row for row in rows]
        else:
            shown.append(" ".join(show_invisible(redactor.text(line)).split()))
    return "\n".join(shown)


def diff_lines(diff: str) -> Iterator[Line]:
    """Give a unified diff with each file named once, and without its line numbers."""
    done = 0
    for head in _FILE_HEAD.finditer(diff):
        yield from _hunk_lines(diff[done : head.start()])
        changed, is_deleted, created = head.groups()
        yield f"{'New file' if created else 'Deletes' if is_deleted else 'In'} {changed or created}"
        done = head.end()
    yield from _hunk_lines(diff[done:])


def _hunk_lines(hunks: str) -> Iterator[Line]:
    for at, line in enumerate(filter(None, hunks.split("\n"))):
        if _HUNK_HEAD.fullmatch(line):
            yield from ["…"] if at else []
        elif line[0] in "+-":
            yield Quote(line[1:], line[0])
        else:
            yield Quote(line.removeprefix(" "))


def size_line(store: str, chars: int, ceiling: int) -> str:
    return f"{store}: {chars:,} of {ceiling:,} ({chars * 100 // ceiling}%)"


def for_chat(advice: str) -> str:
    """Respell the terminal's commands in the client's own advice. Never pass it memory text."""
    return _COMMAND.sub(lambda found: f"/memtend {_IN_CHAT[found[1]]}", advice)


def warning_lines(warnings: Iterable[str]) -> list[Line]:
    return [f"warning: {for_chat(warning)}" for warning in dict.fromkeys(warnings)]


def error_lines(error: MemtendError) -> list[Line]:
    first, _, more = error.message.partition("\n")
    lines: list[Line] = [f"error: {first}", *([Quote(more)] if more else [])]
    if isinstance(diff := (error.data or {}).get("diff"), str):
        lines += diff_lines(diff)
    return [*lines, *map(for_chat, error.suggestions)]


def unclear(problem: str, way_out: str = "See: /memtend help") -> MemtendError:
    return MemtendError("ERR_INVALID_FLAG", problem, way_out)
