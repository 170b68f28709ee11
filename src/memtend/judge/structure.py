"""Read the shape of a skill, and find the damage that a rewrite does to it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.text.front_matter import split_front_matter

_FENCE = lazy_pattern(r"([ \t>]*+(?:[-*+] ++|\d{1,3}[.)] ++)?)(`{3,}+(?!.*`)|~{3,}+)(.*)")
_HEADING = lazy_pattern(r"(#{1,6})[ \t]++(\S.*)")
_ITEM = lazy_pattern(r"([ \t]*+)(?:[-*+]|(\d{1,3})[.)]) ")
_ANCHOR = lazy_pattern(r"\]\(#([\w-]++)\)")
_CODE_INDENT = 4
_SHARP_SHRINKAGE = 0.6
_NOTICEABLE_CHARS = 80


@dataclass
class Section:
    title: str
    level: int
    line: int
    parent: int | None
    """The line of the heading that it stands under."""
    stop: int
    """The line after its last, its subsections included."""


class Paragraph(NamedTuple):
    """Lines of prose with no blank one between them. A list may be one."""

    lines: range
    section: Section | None


class Step(NamedTuple):
    line: int
    number: int
    previous: int | None
    """The number before it in its list. None if it begins one."""
    is_in_order: bool

    @property
    def slip(self) -> str:
        if self.previous is None:
            return f"it starts at {self.number}"
        return f"{self.number} follows {self.previous}"


class Shape:
    """A text's sections, paragraphs, code and numbered lists. Lines count from 0.

    It skims, as parsing every skill of a long queue would take many times as long.
    """

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        self.body_start = split_front_matter(text).head.count("\n")
        self.sections: list[Section] = []
        self.paragraphs: list[Paragraph] = []
        self.open_fence: int | None = None
        self.has_nested_fences = False
        """Whether a fence shows one as long as itself. Readers differ on where it then ends."""
        self.code = self._fenced() if "```" in text or "~~~" in text else set()
        self._read_blocks()

    def is_filled(self, section: Section) -> bool:
        return any(self.lines[at].strip() for at in range(section.line + 1, section.stop))

    def text_of(self, lines: range) -> str:
        return "\n".join(self.lines[lines.start : lines.stop])

    @property
    def prose(self) -> Iterator[tuple[int, str]]:
        """The lines of the body that are not code, with their numbers."""
        body = range(self.body_start, len(self.lines))
        return ((at, self.lines[at]) for at in body if at not in self.code)

    @cached_property
    def anchors(self) -> set[str]:
        """The headings that its links lead to, as they spell them."""
        return {anchor.strip("-") for _, line in self.prose for anchor in _ANCHOR.findall(line)}

    @cached_property
    def lists(self) -> list[list[Step]]:
        """The numbered lists. One may take up the count where an earlier one left off."""
        lists: list[list[Step]] = []
        current: dict[int, list[Step]] = {}
        loose_ends: defaultdict[int, set[int]] = defaultdict(set)
        for at, line in self.prose:
            if not (item := _ITEM.match(line)):
                if line.startswith("#"):
                    current.clear()
                continue
            depth = len(item[1].expandtabs(_CODE_INDENT)) // 2
            current = {level: steps for level, steps in current.items() if level <= depth}
            if not item[2]:
                continue
            number, ends = int(item[2]), loose_ends[depth]
            is_in_order = number <= 1 or number - 1 in ends
            if not is_in_order and depth not in current and self._continues_a_sentence(at):
                continue
            if depth not in current or number <= 1:
                lists.append([])
                current[depth] = lists[-1]
            steps = current[depth]
            previous = steps[-1].number if steps else None
            steps.append(Step(at, number, previous, is_in_order and number != previous))
            ends.discard(number - 1)
            ends.add(number)
        return lists

    def _continues_a_sentence(self, at: int) -> bool:
        return at > 0 and self.lines[at - 1][-1:].islower() and self.lines[at - 1][0] != "#"

    def _fenced(self) -> set[int]:
        code: set[int] = set()
        opening, indent, shows_markdown, inner = "", 0, False, 0
        for at, line in enumerate(self.lines[self.body_start :], self.body_start):
            fence = _FENCE.match(line) if "```" in line or "~~~" in line else None
            if opening or fence:
                code.add(at)
            if not fence:
                continue
            lead, marks, label = fence[1], fence[2], fence[3].strip()
            if not opening:
                opening, indent, self.open_fence = marks, len(lead), at
                shows_markdown = label in ("markdown", "md")
            elif not marks.startswith(opening) or len(lead) >= indent + _CODE_INDENT:
                continue
            elif label:
                self.has_nested_fences = True
                inner += shows_markdown
            elif inner:
                inner -= 1
            elif not lead.strip(" \t>"):
                opening, self.open_fence = "", None
        return code

    def _read_blocks(self) -> None:
        above: list[Section] = []
        start, is_in_list = None, False
        for at, line in enumerate([*self.lines[self.body_start :], ""], self.body_start):
            if line.startswith(("    ", "\t")) and start is None and not is_in_list:
                self.code.add(at)
            is_text = at not in self.code and bool(line.strip())
            heading = _HEADING.match(line) if is_text and line[0] == "#" else None
            if is_text and not heading:
                is_indented = line[0].isspace() or start is not None
                is_in_list = (is_in_list and is_indented) or bool(_ITEM.match(line))
                start = at if start is None else start
            elif start is not None:
                self.paragraphs.append(Paragraph(range(start, at), above[-1] if above else None))
                start = None
            if heading:
                level, is_in_list = len(heading[1]), False
                while above and above[-1].level >= level:
                    above.pop().stop = at
                parent = above[-1].line if above else None
                above.append(Section(heading[2].strip(), level, at, parent, len(self.lines)))
                self.sections.append(above[-1])


@lru_cache(maxsize=256)
def shape_of(text: str) -> Shape:
    """Give the shape, which callers share and so must not change."""
    return Shape(text)


def damage(before: str, after: str) -> Iterator[tuple[str, str]]:
    """Name each kind of damage that is new, and describe it. Old untidiness does not count."""
    old, new = shape_of(before), shape_of(after)
    had, has = _filled(old), _filled(new)
    if emptied := [title for title in had if had[title] and has.get(title) is False]:
        yield "empty_section", f"empties the section {', '.join(emptied)}"
    if len(has) < len(had):
        yield (
            "lost_section",
            f"removes the section {', '.join(title for title in had if title not in has)}",
        )
    old_steps, new_steps = _steps(old), _steps(new)
    if len(slips := _slips(new_steps)) > len(_slips(old_steps)):
        yield "numbering", f"breaks the numbering ({slips[-1]})"
    if len(new_steps) * 2 <= len(old_steps) and len(old_steps) > 2:
        yield "lost_steps", f"cuts {len(old_steps)} steps to {len(new_steps)}"
    if len(after) < len(before) * _SHARP_SHRINKAGE and len(before) - len(after) > _NOTICEABLE_CHARS:
        yield "shrinkage", f"shrinks it from {len(before):,} to {len(after):,} characters"
    if new.open_fence is not None and old.open_fence is None:
        yield "open_fence", "leaves a code fence open"
    if after.count("---\nname:") > max(1, before.count("---\nname:")):
        yield "front_matter", "doubles the front matter"


def _filled(shape: Shape) -> dict[str, bool]:
    return {section.title: shape.is_filled(section) for section in shape.sections}


def _steps(shape: Shape) -> list[Step]:
    return [step for steps in shape.lists for step in steps]


def _slips(steps: Sequence[Step]) -> list[str]:
    return [step.slip for step in steps if not step.is_in_order]
