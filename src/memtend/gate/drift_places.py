"""Put one lost entry back into a Markdown file, and leave every other line as it is."""

import re
from collections.abc import Sequence
from itertools import pairwise

from memtend.core.text import unix_lines
from memtend.gate.drift_losses import Loss, is_comment, text_of, words_of
from memtend.hosts.markdown_file import Block, MarkdownFile

Headings = tuple[str, ...]

_BOM = "\ufeff"


def with_entry(old: MarkdownFile, new: MarkdownFile, loss: Loss, *, at_end: bool) -> bytes:
    """Give the new version with the entry where it stood. `at_end` keeps all line numbers.

    It takes the place of its rewording, and brings back each heading above it that has gone.
    """
    blocks = list(new.blocks)
    entry = [*_markers(old.blocks, loss.place, blocks), loss.block]
    if loss.successor in blocks and not at_end:
        at = blocks.index(loss.successor)
        end = loss.successor.source.removeprefix(loss.successor.source.rstrip("\r\n"))
        lines = (line.rstrip("\r\n") for line in (loss.block.source, *loss.new_lines))
        text = _with_line_ends("\n".join(lines), _line_end(new)) + end
        blocks[at] = loss.block._replace(source=text)
        return _stored(blocks, new, like=old)
    depth, at = _end(blocks, loss) if at_end else _place(old.blocks, blocks, loss)
    headings = _headings_above(old.blocks, loss.place)[depth:]
    added = [*(old.blocks[place] for place in headings), *entry]
    return _stored(_spliced(blocks, at, added, old, _line_end(new, old)), new, like=old)


def without_entry(old: MarkdownFile, new: MarkdownFile, loss: Loss) -> bytes:
    """Give the old version with only this loss made."""
    blocks = list(old.blocks)
    for at in reversed([at for at, block in enumerate(blocks) if text_of(block) == loss.text]):
        start = at - len(_markers(blocks, at, new.blocks))
        if loss.successor:
            blocks[at] = _ended(loss.successor, _line_end(old))
        else:
            del blocks[start : at + 1]
    return _stored(blocks, old, like=new)


def front_matter_of(file: MarkdownFile) -> MarkdownFile:
    """Give what a deleted file is begun anew with."""
    return MarkdownFile(file.blocks[: _start(file.blocks)], file.codec)


def _stored(blocks: Sequence[Block], file: MarkdownFile, like: MarkdownFile) -> bytes:
    """Encode a version. It is `like` if only blank lines differ, so that no drift is left."""
    if like.blocks and _lines(blocks) == _lines(like.blocks):
        blocks, file = like.blocks, like
    return "".join(block.source for block in blocks).encode(file.codec)


def _lines(blocks: Sequence[Block]) -> list[str]:
    return [block.source.rstrip("\r\n") for block in blocks if not _is_blank(block)]


def _markers(old: Sequence[Block], place: int, new: Sequence[Block]) -> list[Block]:
    """Give the comments right above an entry that went with it."""
    start = place
    while start and is_comment(old[start - 1]):
        start -= 1
    before, after = _lines(old), _lines(new)
    markers = ((block, block.source.rstrip("\r\n")) for block in old[start:place])
    return [block for block, line in markers if after.count(line) < before.count(line)]


def _headings_above(blocks: Sequence[Block], place: int) -> list[int]:
    """Give the place of each heading that a block stands under, outermost first."""
    path = blocks[place].headings
    own = {blocks[at].headings: at for at in range(place) if _is_heading(blocks[at])}
    return [own[path[:depth]] for depth in range(1, len(path) + 1) if path[:depth] in own]


def _place(old: Sequence[Block], new: Sequence[Block], loss: Loss) -> tuple[int, int]:
    """Give how many of the entry's headings are still there, and where the rest go."""
    path = loss.block.headings
    sections = ((depth, _section(old, new, path[:depth])) for depth in range(len(path), 0, -1))
    depth, section = next(((d, s) for d, s in sections if s is not None), (0, ()))
    own = [at for at, b in enumerate(new) if b.headings == section and b.kind != "gap"]
    if depth == len(path):
        return depth, _after_neighbour(old, new, loss, own)
    first_missing = old[_headings_above(old, loss.place)[depth]]
    if first_missing.kind != "heading":  # a line such as "Never:" leads all that follows it
        return depth, own[-1] + 1 if own else _start(new)
    later = {
        (*section, block.headings[-1])
        for block in old[loss.place :]
        if block.kind == "heading" and block.headings[:-1] == path[:depth]
    }
    inside = [at for at, b in enumerate(new) if b.headings[:depth] == section and b.kind != "gap"]
    following = next((at for at in inside if new[at].headings in later), len(new))
    return depth, max((at + 1 for at in inside if at < following), default=_start(new))


def _section(old: Sequence[Block], new: Sequence[Block], path: Headings) -> Headings | None:
    """Find an old section in the new version, also if it was renamed."""
    paths = dict.fromkeys(block.headings for block in new if _is_heading(block))
    if path in paths:
        return path
    known = {block.headings for block in old}
    fresh = [other for other in paths if other not in known]
    namesakes = [other for other in fresh if words_of(other[-1]) == words_of(path[-1])]
    if len(namesakes) == 1:
        return namesakes[0]
    depth = len(path)
    members = {text_of(block) for block in old if block.headings[:depth] == path} - {""}
    homes = {block.headings[:depth] for block in new if text_of(block) in members}
    is_renamed = len(homes) == 1 and homes <= set(fresh)
    return homes.pop() if is_renamed else None


def _after_neighbour(
    old: Sequence[Block], new: Sequence[Block], loss: Loss, section: Sequence[int]
) -> int:
    """Find the place behind the last of its former predecessors that is still in its section."""
    places = {text_of(new[at]): at for at in section if text_of(new[at])}
    earlier = (b for b in reversed(old[: loss.place]) if b.headings == loss.block.headings)
    at = next((places[text] + 1 for block in earlier if (text := text_of(block)) in places), None)
    if at is None:
        at = section[0] + 1 if loss.block.headings else _start(new)
    marker = old[loss.place - 1] if loss.place else None
    is_left_behind = marker and is_comment(marker) and not _markers(old, loss.place, new)
    following = next((place for place in range(at, len(new)) if new[place].kind != "gap"), None)
    if is_left_behind and following is not None and new[following] == marker:
        return following + 1
    return at


def _end(blocks: Sequence[Block], loss: Loss) -> tuple[int, int]:
    path = loss.block.headings
    last = next((block.headings for block in reversed(blocks) if block.kind != "gap"), ())
    shared = max(depth for depth in range(len(path) + 1) if path[:depth] == last[:depth])
    return shared if last == path else min(shared, max(len(path) - 1, 0)), len(blocks)


def _spliced(
    blocks: Sequence[Block], at: int, added: Sequence[Block], old: MarkdownFile, line_end: str
) -> list[Block]:
    """Insert blocks, with the blank lines that Markdown needs and the old version had."""
    before, after = list(blocks[:at]), list(blocks[at:])
    if before and before[-1].source != _BOM:
        before[-1] = _ended(before[-1], line_end)
    pairs = list(pairwise(old.blocks))
    spaced = {first.source for first, second in pairs if _is_heading(first) and _is_blank(second)}
    tight = {
        (first.kind, second.kind)
        for first, second in pairs
        if first.kind in ("heading", "html") or second.kind in ("item", "html")
    }
    if "item gap item" not in " ".join(block.kind for block in old.blocks):
        tight.add(("item", "item"))

    def needs_gap(first: Block, second: Block) -> bool:
        kinds = first.kind, second.kind
        if "gap" in kinds or is_comment(first):
            return False
        return kinds not in tight or first.source in spaced

    gap = Block("gap", line_end)
    for block in added:
        if before and needs_gap(before[-1], block):
            before.append(after.pop(0) if after and _is_blank(after[0]) else gap)
        before.append(
            _ended(block._replace(source=_with_line_ends(block.source, line_end)), line_end)
        )
    if after and needs_gap(before[-1], after[0]):
        before.append(gap)
    return [*before, *after]


def _start(blocks: Sequence[Block]) -> int:
    return next((at for at, block in enumerate(blocks) if block.kind != "gap"), len(blocks))


def _is_heading(block: Block) -> bool:
    """Tell whether it opens a section, as a line such as "Never:" also does."""
    is_lead_in = block.kind == "paragraph" and not block.entry and bool(block.headings)
    return block.kind == "heading" or (is_lead_in and block.headings[-1] in _plain(block.source))


def _plain(source: str) -> str:
    return "\n".join(line.strip() for line in unix_lines(source).split("\n"))


def _is_blank(block: Block) -> bool:
    return not block.source.strip()


def _line_end(*files: MarkdownFile) -> str:
    ends = (re.search(r"\r\n|\r|\n", block.source) for file in files for block in file.blocks)
    return next((found[0] for found in ends if found), "\n")


def _with_line_ends(text: str, line_end: str) -> str:
    return unix_lines(text).replace("\n", line_end)


def _ended(block: Block, line_end: str) -> Block:
    is_ended = block.source.endswith(("\r", "\n"))
    return block if is_ended else block._replace(source=block.source + line_end)
