"""Damage that a rewrite does to the shape of a skill."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_STEP = re.compile(r"( *)(\d{1,3})[.)] ")
_SHARP_SHRINKAGE = 0.6
_NOTICEABLE_CHARS = 80


class _Outline(NamedTuple):
    sections: dict[str, int]
    """Each heading, and the lines of content under it or its sub-headings."""
    steps: int
    misnumbered: list[str]
    has_open_fence: bool


def damage(before: str, after: str) -> Iterator[str]:
    """Only what is new: a skill that was already untidy is not this write's doing."""
    old, new = _outline(before), _outline(after)
    if emptied := [
        name for name, size in old.sections.items() if size and new.sections.get(name) == 0
    ]:
        yield f"empties the section {', '.join(emptied)}"
    if len(new.sections) < len(old.sections):
        yield f"removes the section {', '.join(n for n in old.sections if n not in new.sections)}"
    if len(new.misnumbered) > len(old.misnumbered):
        yield f"breaks the numbering ({new.misnumbered[-1]})"
    if new.steps * 2 <= old.steps and old.steps > 2:
        yield f"cuts {old.steps} steps to {new.steps}"
    if len(after) < len(before) * _SHARP_SHRINKAGE and len(before) - len(after) > _NOTICEABLE_CHARS:
        yield f"shrinks it from {len(before):,} to {len(after):,} characters"
    if new.has_open_fence and not old.has_open_fence:
        yield "leaves a code fence open"
    if after.count("---\nname:") > max(1, before.count("---\nname:")):
        yield "doubles the front matter"


def _outline(text: str) -> _Outline:
    sections: dict[str, int] = {}
    open_headings: list[tuple[int, str]] = []
    last_number: dict[str, int] = {}
    steps, misnumbered, is_fenced = 0, [], False
    for line in filter(str.strip, text.split("\n")):
        level = len(line) - len(line.lstrip("#"))
        if level and not is_fenced and line[level : level + 1] == " ":
            name = line[level:].strip()
            open_headings = [*(h for h in open_headings if h[0] < level), (level, name)]
            sections.setdefault(name, 0)
            continue
        for _, name in open_headings:
            sections[name] += 1
        if line.lstrip().startswith("```"):
            is_fenced = not is_fenced
        elif not is_fenced and (step := _STEP.match(line)):
            number, previous = int(step[2]), last_number.get(step[1], 0)
            if number not in (0, 1, previous + 1):
                misnumbered.append(
                    f"{number} follows {previous}" if previous else f"it starts at {number}"
                )
            last_number[step[1]] = number
            steps += 1
    return _Outline(sections, steps, misnumbered, is_fenced)
