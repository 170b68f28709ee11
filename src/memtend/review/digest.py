"""The few lines that tell the owner what is new.

They may go to a chat, so they name what waits and quote no memory, skill or model.
"""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core.text import digest, printable
from memtend.core.wording import first_few
from memtend.gate.writes import FOREIGN
from memtend.review.changes import Change
from memtend.review.upkeep import Notice, plain_name
from memtend.text.secrets.find import redact
from memtend.text.threats import show_invisible

_MOST_LINES = 8
_LINE_CHARS = 400


class News(NamedTuple):
    """All that the owner should know by now, whether or not they have heard it."""

    profile: str
    notices: Sequence[Notice]
    waiting: Sequence[Change]
    secrets: Collection[str]

    def keys(self) -> set[str]:
        return {*map(key_of, self.notices), *map(key_of, self.waiting)}

    def digest(self, told: Collection[str]) -> str | None:
        """Word what has not been told yet. None if there is nothing."""
        notices = list({n.key: n.text for n in self.notices if key_of(n) not in told}.values())
        items = [self._line(item) for item in self.waiting if key_of(item) not in told]
        if not (notices or items):
            return None
        lines = [f"memtend, {self.profile}", *_listed(notices), *_listed(items)]
        if self.waiting:
            lines.append(f"{len(self.waiting)} waiting, {len(items)} new. Run: memtend review")
        return "\n".join(map(self.safe, lines))

    def _line(self, item: Change) -> str:
        """Word a change. Its names are redacted before they are cut and respelled."""
        id_, target = (redact(name, self.secrets) for name in (item.id, item.target))
        return _worded(replace(item, id=id_, target=target))

    def safe(self, line: str) -> str:
        text = show_invisible(" ".join(redact(printable(line), self.secrets).split()))
        return text if len(text) <= _LINE_CHARS else f"{text[: _LINE_CHARS - 1]}…"


def key_of(thing: Notice | Change) -> str:
    key = thing.key if isinstance(thing, Notice) else f"{thing.kind} {thing.id}"
    return digest(printable(key))[:16]


def _listed(lines: Sequence[str]) -> list[str]:
    return [f"- {line}" for line in first_few(lines, _MOST_LINES)]


def _worded(item: Change) -> str:
    name = "/".join(map(plain_name, item.id.split("/")))
    if item.kind == "trim":
        return f"Trim proposal {name}, {item.summary}"
    if item.kind == "drift":
        return f"A change to {name} made outside memtend"
    if item.kind == "curate":
        return f"The curator's branch {name}"
    warnings = ", ".join(dict.fromkeys(caution.kind for caution in item.warnings))
    if item.kind == "tidy":
        words = " ".join(map(plain_name, re.findall(r"[^\s,:?()]+", item.summary)))
        return f"Tidying {name}: {words} ({warnings})" if warnings else f"Tidying {name}: {words}"
    if any(caution.kind == FOREIGN for caution in item.warnings):
        return f"Record {name}, left for {' '.join(map(plain_name, item.target.split()[:3]))}"
    write = f"Write {name} to {plain_name(item.target)}"
    return f"{write} ({warnings})" if warnings else write
