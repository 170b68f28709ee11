"""OpenClaw's Markdown: the markers above a bullet, the remarks behind it, and dreaming's blocks.

An entry is the bare text between them, so nothing that compares or rewords it sees them.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Self

from memtend.core.patterns import lazy_pattern
from memtend.hosts.contents import Standing
from memtend.hosts.markdown_file import Block, MarkdownFile
from memtend.hosts.openclaw.sections import section_of, with_headings, without_emptied
from memtend.hosts.openclaw.templates import is_template_entry

_IN_A_COMMENT = r"(?:(?!-->|<!--).)*"
_MARKER = lazy_pattern(
    rf"(?i)<!--\s*(?:openclaw-memory-(?:promotion|lineage)|observed):{_IN_A_COMMENT}-->"
)
_PROMOTED = lazy_pattern(r"(?i)<!--\s*openclaw-memory-promotion:|\[score=")
_SUPERSEDED = lazy_pattern(r"(?i)\bstatus: *superseded\b")
_REMARK = lazy_pattern(
    rf"<!-- *(?:trigger|importance|project|observed):{_IN_A_COMMENT}-->"
    r"|\[score=\d[^\[\]\n]{0,80} source=[^\[\]\n]+\]"
    r"|(?<!\S)Source: [^\s#]+#L\d+(?:-L\d+)?"
)
_PROJECT = lazy_pattern(r"<!-- *project:(.*?)-->")
# Only on a line of its own: a promoted bullet may quote one.
_DREAMING = lazy_pattern(r"(?im)^ *<!-- *openclaw:dreaming:[a-z0-9-]+:(start|end) *-->[ \r]*$")


class WorkspaceFile(MarkdownFile):
    @staticmethod
    def cut(text: str) -> Iterable[Block]:
        blocks = _mute_dreaming(list(MarkdownFile.cut(text)))
        return map(_split_suffix, _attach_markers(blocks))

    def standing(self, position: int) -> Standing:
        block = self._block(position)
        remarks = block.above + block.suffix
        if _SUPERSEDED.search(remarks):
            return "superseded"
        if _PROMOTED.search(remarks):
            return "promoted"
        return "stock" if is_template_entry(block.entry) else "written"

    def headings(self, position: int) -> tuple[str, ...]:
        """Leave out dreaming's headings, which name no subject, and add the entry's project."""
        block = self._block(position)
        headings = block.headings
        if (section := section_of(block)) is not None:
            headings = tuple(name for name in headings[section + 1 :] if name != "Global")
        projects = (f"Project: {key.strip()}" for key in _PROJECT.findall(block.suffix))
        return tuple(dict.fromkeys((*headings, *projects)))

    def edited(self, edits: Mapping[int, str | None]) -> Self:
        file = super().edited(edits)
        removed = (self._block(position) for position, text in edits.items() if not text)
        if all(section_of(block) is None for block in removed):
            return file
        return replace(file, blocks=tuple(without_emptied(self.blocks, file.blocks)))

    def inserted(self, position: int, text: str, like: tuple[Self, int] | None = None) -> Self:
        if like and like[0].entries[like[1]] == text and not self.misreadings:
            earlier, was_at = like[0].blocks, like[0]._places[like[1]]
            if blocks := with_headings(self.blocks, earlier, was_at, self._line_end):
                return replace(self, blocks=tuple(blocks))
        return super().inserted(position, text, like)

    def problem(self, position: int | None, text: str) -> str | None:
        old = "" if position is None else self.entries[position]
        if _remarks_in(text) != _remarks_in(old):
            return "it adds or changes one of OpenClaw's markers or sources, which stay as they are"
        is_promoted = position is not None and self.standing(position) == "promoted"
        if is_promoted and len(text.splitlines()) > len(old.splitlines()):
            return "a promoted entry must stay on one line"
        return super().problem(position, text)

    def _place_for_new(self, position: int) -> int:
        """Stay out of dreaming's sections: with a line of ours, one could never expire."""
        before = reversed(range(super()._place_for_new(position)))
        return next((at + 1 for at in before if _is_owners(self.blocks[at])), 0)

    def spans(self) -> Iterator[tuple[int, int]]:
        """Give where each entry starts and ends in the stored text."""
        ends = accumulate(len(block.source) for block in self.blocks)
        for block, end in zip(self.blocks, ends, strict=True):
            if block.entry:
                start = end - len(block.own)
                stop = start + len(block.own.rstrip().removesuffix(block.suffix))
                yield start + block.own.find(block.entry.partition("\n")[0]), stop

    def _block(self, position: int) -> Block:
        return self.blocks[self._places[position]]


def without_dreaming(text: str) -> str:
    """Give a note's text without the reports that dreaming keeps in it."""
    pieces, position, start = [], 0, None
    for marker in _DREAMING.finditer(text):
        if marker[1].lower() == "start":
            start = marker.start()
        elif start is not None:
            pieces.append(text[position:start])
            position, start = marker.end(), None
    return "".join([*pieces, text[position:]])


def _mute_dreaming(blocks: list[Block]) -> list[Block]:
    """Make structure of all that stands between a start and an end of dreaming's."""
    start = None
    for place, block in enumerate(blocks):
        edges = [] if block.kind in ("fence", "code") else _DREAMING.findall(block.source)
        for edge in edges:
            if edge.lower() == "start":
                start = place if block.kind == "html" else place + 1
            elif start is not None:
                inside = slice(start, place + 1)
                blocks[inside], start = [b._replace(entry="") for b in blocks[inside]], None
    return blocks


def _attach_markers(blocks: Iterable[Block]) -> Iterator[Block]:
    """Join each run of markers, and the blank lines after them, to the entry that follows."""
    waiting: list[Block] = []
    for block in blocks:
        is_marker = block.kind == "html" and _MARKER.fullmatch(block.source.strip())
        if is_marker or (waiting and not block.source.strip()):
            waiting.append(block)
            continue
        if block.entry:
            above = "".join(line.source for line in waiting)
            yield block._replace(source=above + block.source, above=above)
        else:
            yield from (*waiting, block)
        waiting = []
    yield from waiting


def _split_suffix(block: Block) -> Block:
    entry, end = block.entry, len(block.entry)
    for remark in reversed(list(_REMARK.finditer(entry, entry.rfind("\n") + 1))):
        if entry[remark.end() : end].strip():
            break
        end = remark.start()
    bare = entry[:end].rstrip(" \t")
    if not bare or bare.endswith("\n"):
        return block
    return block._replace(entry=bare, suffix=entry[len(bare) :])


def _remarks_in(text: str) -> list[str]:
    return [*_REMARK.findall(text), *_MARKER.findall(text), *_DREAMING.findall(text)]


def _is_owners(block: Block) -> bool:
    is_blank = block.kind == "gap" and not block.source.strip()
    return not is_blank and section_of(block) is None
