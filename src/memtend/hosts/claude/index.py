"""The index of auto-memory: where Claude Code cuts it, and how its lines link to topic files."""

import re

from memtend.core.text import utf16_length
from memtend.hosts.claude.sent import without_comments
from memtend.hosts.loading import Gauge

MOST_LINES = 200
MOST_UNITS = 25_000

# A model follows a link with a space in it too, though Markdown would not.
LINK = re.compile(r"\]\(((?:[^()\n]|\([^()\n]{0,100}+\)){1,500}+)\)")
_TITLE = re.compile(r'\s"[^"]*+"\Z')
_CODE_SPAN = re.compile(r"`[^`\n]*+`")
_ADDRESS = re.compile(r"[A-Za-z][\w+.-]++:|//")


def index_line(title: str, file: str, summary: str) -> str:
    """Write a topic's line of the index, without its bullet."""
    return f"[{title}]({file}) — {summary}"


def gauges_of(text: str) -> tuple[Gauge, Gauge]:
    return (
        Gauge(text.count("\n") + 1 if text else 0, MOST_LINES, "lines"),
        Gauge(utf16_length(text), MOST_UNITS, "characters"),
    )


def kept_of(text: str) -> str:
    """Cut the index as Claude Code does: in whole lines, unless the first alone is too long."""
    text = "\n".join(text.split("\n", MOST_LINES)[:MOST_LINES])
    if utf16_length(text) <= MOST_UNITS:
        return text
    fitting = text.encode("utf-16-le", "replace")[: MOST_UNITS * 2].decode("utf-16-le", "ignore")
    last_break = text.rfind("\n", 0, len(fitting) + 1)
    return text[:last_break] if last_break > 0 else fitting


def links_in(text: str) -> list[str]:
    """List the files that a text links to, as they are written but for any #fragment."""
    prose = _CODE_SPAN.sub("", without_comments(text))
    targets = (_TITLE.sub("", link.strip()).strip("<>") for link in LINK.findall(prose))
    files = (target.partition("#")[0] for target in targets if not _ADDRESS.match(target))
    return list(filter(None, files))
