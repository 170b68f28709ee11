"""Join the bodies of skills with no model, and keep each distinct passage once.

The first body stays as it is. Each other one follows under its own heading, as only a reader could
tell how two procedures fit into one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from memtend.judge.skills.passages import cited_steps, squeezed, without_markers, wording_of
from memtend.text.markdown import Block, read_outline

_SPEAKS_FOR_ITSELF = 20
"""A shorter passage, such as "- production", means what its heading makes it mean."""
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

    @property
    def key(self) -> str:
        """Equal for two copies of a passage, whatever their bullets, numbers and wrapping."""
        is_code = self.block.kind in ("fence", "code")
        return self.text.strip() if is_code else squeezed(without_markers(self.text))

    @property
    def is_step(self) -> bool:
        return self.block.kind == "item" and bool(self.block.label)

    @property
    def is_bullet(self) -> bool:
        return self.block.kind == "item" and not self.block.label

    @property
    def is_lead(self) -> bool:
        """Whether it introduces the block after it."""
        return self.text.rstrip().rstrip("*_").endswith((":", "："))


@dataclass
class _Section:
    title: str = ""
    level: int = 0
    """0 for text that stands under no heading of its own."""
    pieces: list[_Piece] = field(default_factory=list)
    heading: str = ""
    """As it is written."""


def union(first: Part, others: Sequence[Part]) -> str:
    """Give the joined body. Raises TangledMarkdownError."""
    own = _sections(first.body)
    places = dict(_places(own))
    descriptions, added = {wording_of(first.description)}, list[str]()
    for part in others:
        sections = _sections(part.body)
        title = _take_title(sections, part.name, {section.title for section in own})
        newer = dict(_places(sections))
        cites_steps = bool(cited_steps(part.body))
        for section in sections:
            section.pieces = _distinct(section, places, cites_steps=cites_steps)
            _move_bullets(section, own)
        is_told = wording_of(part.description) in descriptions or part.description in part.body
        text = ("" if is_told else f"{part.description}\n\n") + _as_subsections(sections)
        if text.strip():
            added.append(f"## {title}\n\n{text.strip()}\n")
        places = newer | places
        descriptions.add(wording_of(part.description))
    body = "".join(s.heading + "".join(piece.text for piece in s.pieces) for s in own)
    return "\n".join([f"{body.rstrip()}\n", *added])


def _sections(body: str) -> list[_Section]:
    text = f"\n{body}"  # or a body that opens with a rule would pass for front matter
    blocks = read_outline(text).top_level
    sections = [_Section()]
    ends = [*(block.start for block in blocks[1:]), len(text)]
    for block, end in zip(blocks, ends, strict=False):
        if block.kind == "heading":
            sections.append(_Section(block.label, block.level, heading=text[block.start : end]))
        else:
            sections[-1].pieces.append(_Piece(block, text[block.start : end]))
    return sections


def _key(piece: _Piece, section: _Section) -> tuple[str, str]:
    is_short = len(piece.key.encode()) < _SPEAKS_FOR_ITSELF
    return piece.key, wording_of(section.title) if is_short else ""


def _places(sections: Sequence[_Section]) -> Iterator[tuple[tuple[str, str], str]]:
    """Give each passage's key, and words that lead a reader to it."""
    for section in sections:
        under = f" under “{section.title}”" if section.title else ""
        for piece in section.pieces:
            what = f"step {piece.block.label}" if piece.is_step else "shown"
            yield _key(piece, section), f"{what}{under} above"


def _take_title(sections: list[_Section], name: str, taken: set[str]) -> str:
    """Lift off the heading that stands over all the rest, or else make a title of the name."""
    title = name.replace("-", " ").replace("_", " ").capitalize()
    if len(sections) > 1 and [s.level for s in sections[1:]].count(1) == sections[1].level == 1:
        top = sections[1]
        top.level = 0
        return title if top.title in taken else top.title
    return title


def _distinct(
    section: _Section, places: dict[tuple[str, str], str], *, cites_steps: bool
) -> list[_Piece]:
    """Leave out what is said above. Where that would leave a gap, say where it stands."""
    pieces = section.pieces
    is_repeat = [_key(piece, section) in places for piece in pieces]
    for at in reversed(range(len(pieces) - 1)):
        if pieces[at].is_lead and not is_repeat[at + 1]:
            is_repeat[at] = False
    keeps_steps = cites_steps or not all(is_repeat)
    kept = []
    for at, piece in enumerate(pieces):
        is_introduced = at > 0 and pieces[at - 1].is_lead and not is_repeat[at - 1]
        if not is_repeat[at]:
            kept.append(piece)
        elif is_introduced or (piece.is_step and keeps_steps):
            marker = f"{piece.block.label}. " if piece.is_step else "- " if piece.is_bullet else ""
            pointer = f"{marker}As {places[_key(piece, section)]}."
            kept.append(piece._replace(text=pointer + piece.text[len(piece.text.rstrip()) :]))
    return kept


def _move_bullets(section: _Section, own: Sequence[_Section]) -> None:
    """Add a plain list, as of pitfalls, to the first body's list under the same heading."""
    if not (section.level and _is_plain_list(section.pieces)):
        return
    for home in own:
        if wording_of(home.title) == wording_of(section.title) and _is_plain_list(home.pieces):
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
