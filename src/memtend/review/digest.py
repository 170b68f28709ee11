"""The few lines that tell the owner what is new.

They may go to a chat, so they name what waits and quote no memory, skill or model.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core.text import digest, printable
from memtend.core.wording import first_few
from memtend.gate.writes import FOREIGN
from memtend.review.changes import Advice, Change
from memtend.review.upkeep import Notice, plain_name, plain_path
from memtend.text.secrets.find import redact
from memtend.text.threats import show_invisible

_MOST_LINES = 8
_LINE_CHARS = 400
_VERBS: tuple[Advice, ...] = ("approve", "park", "reject")
_IN_CHAT = {"review": "list", "trim --force": "trim", "undo": "undo"}


class News(NamedTuple):
    """All that the owner should know by now, whether or not they have heard it."""

    profile: str
    notices: Sequence[Notice]
    waiting: Sequence[Change]
    secrets: Collection[str]
    pasteable: Callable[[str], str] = str
    """Adds to a command the options that name this agent."""

    def keys(self) -> set[str]:
        return {*map(key_of, self.notices), *map(key_of, self.waiting)}

    def digest(self, told: Collection[str], *, in_chat: bool = False) -> str | None:
        """Word what has not been told yet, with commands for where it is read. None if nothing."""
        notices = list({n.key: n.text for n in self.notices if key_of(n) not in told}.values())
        items = [self._line(item) for item in self.waiting if key_of(item) not in told]
        if not (notices or items):
            return None
        lines = [f"memtend, {self.profile}", *_listed(notices), *_listed(items)]
        if self.waiting:
            lines.append(f"{len(self.waiting)} waiting, {len(items)} new. Run: memtend review")
        if advised := _summed_up(self.waiting):
            command = "/memtend advice" if in_chat else "memtend approve --advised"
            lines.append(f"Advice: {advised}. To read and follow it: {command}")
        if in_chat:
            lines = list(map(_for_chat, lines))
        return "\n".join(self.pasteable(self.safe(line)) for line in lines)

    def _line(self, item: Change) -> str:
        """Word a change. Its names are redacted before they are cut and respelled."""
        id_, target = (redact(name, self.secrets) for name in (item.id, item.target))
        return _worded(replace(item, id=id_, target=target))

    def safe(self, line: str) -> str:
        text = show_invisible(" ".join(redact(printable(line), self.secrets).split()))
        return text if len(text) <= _LINE_CHARS else f"{text[: _LINE_CHARS - 1]}…"


def key_of(thing: Notice | Change) -> str:
    key = thing.key if isinstance(thing, Notice) else f"{thing.kind} {thing.id}"
    if isinstance(thing, Change) and thing.dropped:  # a further loss is news again
        key += f" {thing.dropped}"
    return digest(printable(key))[:16]


def _summed_up(waiting: Sequence[Change]) -> str | None:
    """Count the advice. A group is one question."""
    counts = Counter(c.advice for c in waiting if c.advice != "ask" or c.group in (None, c.id))
    advised = ", ".join(f"{verb} {counts[verb]}" for verb in _VERBS if counts[verb])
    if not advised:
        return None
    return f"{advised}; {counts['ask']} left for you" if counts["ask"] else advised


def _for_chat(line: str) -> str:
    """Respell a command that the chat has, and say of any other where to run it."""
    for command, verb in _IN_CHAT.items():
        line = line.replace(f": memtend {command}", f": /memtend {verb}")
    return line.replace(": memtend ", ", in a terminal: memtend ")


def _listed(lines: Sequence[str]) -> list[str]:
    return [f"- {line}" for line in first_few(lines, _MOST_LINES)]


def _worded(item: Change) -> str:
    name = plain_path(item.id)
    if item.kind == "trim":
        return f"Trim proposal {name}, {item.summary}"
    if item.kind == "drift":
        change = f"A change to {name} made outside memtend"
        if not item.dropped:
            return change
        entries = "1 entry" if item.dropped == 1 else f"{item.dropped:,} entries"
        return f"{change} dropped {entries}{', including a rule' if item.warnings else ''}"
    if item.kind == "curate":
        return f"The curator's branch {name}"
    if item.kind == "contradiction":
        return f"Contradiction {name} between two records of the corpus"
    warnings = ", ".join(dict.fromkeys(caution.kind for caution in item.warnings))
    if item.kind == "tidy":
        words = " ".join(map(plain_name, re.findall(r"[^\s,:?()]+", item.summary)))
        return f"Tidying {name}: {words} ({warnings})" if warnings else f"Tidying {name}: {words}"
    if any(caution.kind == FOREIGN for caution in item.warnings):
        return f"Record {name}, left for {' '.join(map(plain_name, item.target.split()[:3]))}"
    target = plain_path(item.target) if item.kind == "memory" else plain_name(item.target)
    write = f"Write {name} to {target}"
    return f"{write} ({warnings})" if warnings else write
