"""TOOLS.md and HEARTBEAT.md, which OpenClaw does not load. Only what the owner wrote counts."""

from collections.abc import Iterable

from memtend.core.patterns import lazy_pattern
from memtend.hosts.contents import Hidden
from memtend.hosts.markdown_file import Block, MarkdownFile
from memtend.hosts.openclaw.templates import is_retired_template_line

RETIRED = {
    "TOOLS.md": Hidden(
        "OpenClaw has retired it, and does not load it.",
        "Move what matters to AGENTS.md, under “## Tools”, or run: openclaw doctor --fix",
    ),
    "HEARTBEAT.md": Hidden(
        "OpenClaw has retired it, and no heartbeat reads it.",
        "To move its tasks to the heartbeat's own notes, run: openclaw doctor --fix",
    ),
}

_NO_CONTENT = lazy_pattern(r"\s*(?:#|```|~~~|[-*+] \[[ xX]?\]\s*$|[\W_]*$)")


class RetiredFile(MarkdownFile):
    @staticmethod
    def cut(text: str) -> Iterable[Block]:
        blocks = MarkdownFile.cut(text)
        return (block if _is_owners(block) else block._replace(entry="") for block in blocks)


def has_own_words(file: MarkdownFile) -> bool:
    """Tell whether a file holds more than headings, comments and a template's lines."""
    return any(map(_is_owners, file.blocks))


def _is_owners(block: Block) -> bool:
    if block.kind in ("gap", "heading") or block.source.lstrip().startswith("<!--"):
        return False
    lines = (line for line in block.source.splitlines() if not _NO_CONTENT.match(line))
    return not all(map(is_retired_template_line, lines))
