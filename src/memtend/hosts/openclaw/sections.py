"""Take dreaming's headings away with their last entry, and bring them back with it.

Dreaming drops only a section in which each heading has an entry. An empty one would stay for good.
"""

from collections.abc import Sequence

from memtend.core.patterns import lazy_pattern
from memtend.hosts.markdown_file import Block

_SECTION = lazy_pattern(r"(?:Promoted From Short-Term Memory|Consolidated Memory) \([^)]+\)")
_SUBSECTION = lazy_pattern(r"Global|Project: .+")

Path = tuple[str, ...]


def section_of(block: Block) -> int | None:
    """Find which of a block's headings is one that dreaming wrote."""
    return next((at for at, name in enumerate(block.headings) if _SECTION.fullmatch(name)), None)


def without_emptied(before: Sequence[Block], after: Sequence[Block]) -> list[Block]:
    """Leave out each heading of dreaming's that an edit has emptied, and the blank lines below."""
    emptied = _filled(before) - _filled(after)
    kept, is_skipping = [], False
    for block in after:
        if block.kind != "gap":
            is_skipping = _is_dreamings(block) and block.headings in emptied
        if not is_skipping:
            kept.append(block)
    while is_skipping and kept and not kept[-1].source.strip():
        kept.pop()
    return kept


def with_headings(
    blocks: Sequence[Block], earlier: Sequence[Block], was_at: int, line_end: str
) -> list[Block] | None:
    """Put an entry of an earlier version back with its headings, if dreaming's have gone."""
    entry, there = earlier[was_at], {b.headings for b in blocks if b.kind == "heading"}
    above = {b.headings: b for b in earlier[:was_at] if b.kind == "heading"}
    paths = (entry.headings[:depth] for depth in range(1, len(entry.headings) + 1))
    missing = [above[path] for path in paths if path not in there]
    if not missing or not all(map(_is_dreamings, missing)):
        return None
    parent = missing[0].headings[:-1]
    later = {b.headings for b in earlier[was_at:] if b.kind == "heading"} - above.keys()
    inside = [at for at, b in enumerate(blocks) if b.kind != "gap" and _is_under(b, parent)]
    following = (at for at in inside if blocks[at].headings in later)
    place = next(following, inside[-1] + 1 if inside else len(blocks))
    head, tail, gap = list(blocks[:place]), list(blocks[place:]), Block("gap", line_end)
    if head and head[-1].kind != "gap":
        head[-1:] = _ended(head[-1], line_end), gap
    if tail and tail[0].kind != "gap":
        tail.insert(0, gap)
    headings = (block for heading in missing for block in (heading, gap))
    return [*head, *headings, _ended(entry, line_end) if tail else entry, *tail]


def _is_dreamings(block: Block) -> bool:
    if block.kind != "heading" or (section := section_of(block)) is None:
        return False
    return all(map(_SUBSECTION.fullmatch, block.headings[section + 1 :]))


def _filled(blocks: Sequence[Block]) -> set[Path]:
    """Give the headings that have more under them than blank lines and dreaming's own."""
    paths = {b.headings for b in blocks if b.kind != "gap" and not _is_dreamings(b)}
    return {path[:depth] for path in paths for depth in range(1, len(path) + 1)}


def _is_under(block: Block, path: Path) -> bool:
    return block.headings[: len(path)] == path


def _ended(block: Block, line_end: str) -> Block:
    is_ended = block.source.endswith(("\n", "\r"))
    return block if is_ended else block._replace(source=block.source + line_end)
