"""Split Markdown into entries for an agent that keeps no headings."""

from itertools import zip_longest

from memtend.hosts.markdown_file import Block, MarkdownFile


def as_entries(text: str) -> list[str]:
    """Cut a text into entries that stand alone: each block, led by the headings above it."""
    blocks: list[Block] = []
    for block in (
        block for block in MarkdownFile.cut(text) if block.source.strip() and block.kind != "rule"
    ):
        # The steps of a procedure stay together with their numbers, as do lines of front matter.
        if block.is_step or block.kind == "gap":
            block = block._replace(kind="run", entry="")
        if blocks and blocks[-1].kind == block.kind == "run":
            block = block._replace(source=blocks.pop().source + block.source)
        blocks.append(block)
    entries = []
    for block, following in zip_longest(blocks, blocks[1:]):
        is_heading = block.kind == "heading" or (block.kind == "paragraph" and not block.entry)
        depth = len(block.headings)
        if is_heading and following and following.headings[:depth] == block.headings:
            continue  # the next block carries it
        label = " › ".join(heading.strip("*_:： ") for heading in block.headings)
        body = "" if is_heading else block.entry or block.source.strip()
        separator = ": " if block.entry else ":\n"
        entries.append(separator.join(filter(None, (label, body))))
    return entries
