"""Join the bodies of skills with no model, and keep each distinct passage once.

The first body stays as it is. Each other one follows under its own heading, as only a reader could
tell how two procedures fit into one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from memtend.judge.skills.conditions import binds, is_stock
from memtend.judge.skills.passages import (
    cited_steps,
    contexts_of,
    is_lead,
    squeezed,
    without_markers,
    wording_of,
)
from memtend.text.markdown import Block, read_outline

_WORTH_A_POINTER = 20
_NOUNS = {"item": "item", "fence": "code block", "code": "code block", "table": "table"}
_DEEPEST_HEADING = 6
_FIRST_SUBHEADING = 3


class Part(NamedTuple):
    name: str
    description: str
    body: str


class _Piece(NamedTuple):
    """A block that stands in no other, with the blank lines that follow it."""

    block: Block
    text: str
    context: tuple[str, ...]
    """The headings and the lead that it stands under, but for those that say nothing."""

    @property
    def key(self) -> tuple[str, ...]:
        """Equal for two copies under the same conditions, whatever their bullets and wrapping."""
        is_code = self.block.kind in ("fence", "code")
        words = self.text.strip() if is_code else squeezed(without_markers(self.text))
        return (words, *map(wording_of, filter(binds, self.context)))

    @property
    def number(self) -> str:
        return self.block.label if self.block.kind == "item" else ""

    @property
    def is_step(self) -> bool:
        return bool(self.number)

    @property
    def is_bullet(self) -> bool:
        return self.block.kind == "item" and not self.block.label


@dataclass
class _Section:
    title: str = ""
    level: int = 0
    """0 for text that stands under no heading of its own."""
    pieces: list[_Piece] = field(default_factory=list)
    heading: str = ""
    """As it is written."""


class _Copy(NamedTuple):
    """A passage that the joined body has."""

    piece: _Piece
    place: str
    """Words that lead a reader to it."""


_Copies = dict[tuple[str, ...], list[_Copy]]


def union(first: Part, others: Sequence[Part]) -> str:
    """Give the joined body. Raises TangledMarkdownError."""
    own = _sections(first.body)
    marks = "#" if any(section.level == 1 for section in own) else "##"  # under none of its own
    copies: _Copies = {}
    _note(own, copies)
    descriptions, added = {wording_of(first.description)}, list[str]()
    for part in others:
        sections = _sections(part.body)
        title = _title(sections, part.name, {section.title for section in own})
        cites_steps = bool(cited_steps(part.body))
        for section in sections:
            section.pieces = _distinct(section.pieces, copies, cites_steps=cites_steps)
        _note(sections, copies)
        for section in sections:
            _move_bullets(section, own)
        is_told = wording_of(part.description) in descriptions or part.description in part.body
        text = ("" if is_told else f"{part.description}\n\n") + _as_subsections(sections)
        if text.strip():
            added.append(f"{marks} {title}\n\n{text.strip()}\n")
        descriptions.add(wording_of(part.description))
    body = "".join(s.heading + "".join(piece.text for piece in s.pieces) for s in own)
    return "\n".join([f"{body.rstrip()}\n", *added])


def _sections(body: str) -> list[_Section]:
    text = f"\n{body}"  # or a body that opens with a rule would pass for front matter
    blocks = read_outline(text).top_level
    tops = [block for block in blocks if block.kind == "heading" and block.level == 1]
    title = tops[0] if tops == blocks[:1] and tops and not binds(tops[0].label) else None
    sections, contexts = [_Section()], contexts_of(text, blocks)
    ends = [*(block.start for block in blocks[1:]), len(text)]
    for block, end in zip(blocks, ends, strict=False):
        own = text[block.start : end]
        if block.kind == "heading":
            sections.append(_Section(block.label, 0 if block == title else block.level, [], own))
        else:
            context = tuple(
                said for said in contexts[block][1 if title else 0 :] if not is_stock(said)
            )
            sections[-1].pieces.append(_Piece(block, own, context))
    return sections


def _note(sections: Sequence[_Section], copies: _Copies) -> None:
    for section in sections:
        under = f" under “{section.title}”" if section.title else ""
        counts = Counter[str]()
        for piece in section.pieces:
            noun = "step" if piece.is_step else _NOUNS.get(piece.block.kind, "paragraph")
            counts[noun] += 1
            place = f"{noun} {piece.number or counts[noun]}{under} above"
            copies.setdefault(piece.key, []).append(_Copy(piece, place))


def _title(sections: Sequence[_Section], name: str, taken: set[str]) -> str:
    """Give the heading that stands over all the rest, or else make a title of the name."""
    titles = (s.title for s in sections if s.title and not s.level and s.title not in taken)
    return next(titles, name.replace("-", " ").replace("_", " ").capitalize())


def _distinct(pieces: Sequence[_Piece], copies: _Copies, *, cites_steps: bool) -> list[_Piece]:
    """Leave out what is said above. Where that would leave a gap, say where it stands."""
    found = [copies.get(piece.key, []) for piece in pieces]
    # Under "Staging" and under "Production", one sentence says two things.
    is_said = [
        any((c.piece.context, c.piece.number) == (piece.context, piece.number) for c in own)
        for piece, own in zip(pieces, found, strict=True)
    ]
    keeps_steps = cites_steps or not all(is_said)
    kept = []
    for at, (piece, own) in enumerate(zip(pieces, found, strict=True)):
        is_introduced = at > 0 and is_lead(pieces[at - 1].text) and not is_said[at - 1]
        introduces = is_lead(piece.text) and not all(is_said[at:])
        if not own or introduces:
            kept.append(piece)
        elif is_introduced or not is_said[at] or (piece.is_step and keeps_steps):
            is_short = len(piece.text.strip().encode()) < _WORTH_A_POINTER
            kept.append(piece if is_short else _pointer(piece, own[0]))
    return kept


def _pointer(piece: _Piece, copy: _Copy) -> _Piece:
    marker = f"{piece.number}. " if piece.is_step else "- " if piece.is_bullet else ""
    gap = piece.text[len(piece.text.rstrip()) :]
    return piece._replace(text=f"{marker}As {copy.place}.{gap}")


def _move_bullets(section: _Section, own: Sequence[_Section]) -> None:
    """Add a plain list, as of pitfalls, to the first body's list under the same headings."""
    if not (section.level and _is_plain_list(section.pieces)):
        return
    place = wording_of(section.title), section.pieces[0].context
    for home in (home for home in own if _is_plain_list(home.pieces)):
        if (wording_of(home.title), home.pieces[0].context) == place:
            last = home.pieces.pop()
            for piece in (last, *section.pieces):
                home.pieces.append(piece._replace(text=f"{piece.text.rstrip()}\n"))
            home.pieces[-1] = home.pieces[-1]._replace(text=f"{home.pieces[-1].text}\n")
            section.pieces = []
            return


def _is_plain_list(pieces: Sequence[_Piece]) -> bool:
    return bool(pieces) and all(p.is_bullet and not cited_steps(p.text) for p in pieces)


def _as_subsections(sections: Sequence[_Section]) -> str:
    """Write the sections that still hold something, with their headings below the second level."""
    kept: list[_Section] = []
    for section in reversed([section for section in sections if section.level]):
        if section.pieces or (kept and kept[-1].level > section.level):
            kept.append(section)
    shift = _FIRST_SUBHEADING - min((section.level for section in kept), default=0)
    texts = [_joined(section.pieces) for section in sections if not section.level]
    for section in reversed(kept):
        marks = "#" * min(section.level + shift, _DEEPEST_HEADING)
        texts += [f"{marks} {squeezed(section.title)}", _joined(section.pieces)]
    return "\n\n".join(filter(None, texts))


def _joined(pieces: Sequence[_Piece]) -> str:
    """Join pieces, with a blank line wherever one that was left out may have parted two."""
    texts = [
        one.text if one.block.kind == following.block.kind == "item" else f"{one.text.rstrip()}\n\n"
        for one, following in pairwise(pieces)
    ]
    return "".join([*texts, *(last.text for last in pieces[-1:])]).rstrip()
