"""TOOLS.md and HEARTBEAT.md, which OpenClaw does not load. Only what the owner wrote counts."""

from collections.abc import Iterable

from memtend.core.patterns import lazy_pattern
from memtend.core.text import digest
from memtend.hosts.contents import Hidden
from memtend.hosts.markdown_file import Block, MarkdownFile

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

# The `_key` of each line in the templates that OpenClaw has put into workspaces.
_TEMPLATE_LINES = """
    04d0ad86 2592f0fe 259a7bc4 38b043f2 4774940e 53aab829 55f8264d 58308825 5c196bb4 5ca4a665
    67f1ff28 6913e867 7118d4e9 74d45d58 78da02b4 813528a8 9469a66d a77ea998 acdf7c8e b97bec55
    c0fcba4a cbacb30c ce4d63bd d79057d8 e008300f ee77ce80
"""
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
    return any(_key(line) not in _TEMPLATE_LINES.split() for line in lines)


def _key(line: str) -> str:
    """Name a line by its letters and digits, which a formatter leaves alone."""
    return digest("".join(filter(str.isalnum, line.lower())))[:8]
