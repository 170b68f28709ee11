"""Find damage that a rewrite does to the shape of a skill."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memtend.core.patterns import lazy_pattern
from memtend.text.markdown import TangledMarkdownError, read_outline

_OTHER_FENCE = lazy_pattern(r"(?:^|\r)[ \t>*+\d.)-]*+(?:~~~|````)", re.MULTILINE)
_SHAPING_LINE = lazy_pattern(
    r"\n(?:(?P<level>#{1,6}) (?P<name>.*)"
    r"|(?P<indent> *+)(?:(?P<fence>```)|(?P<number>\d{1,3})[.)] ))"
)
_SHARP_SHRINKAGE = 0.6
_NOTICEABLE_CHARS = 80


class _Outline(NamedTuple):
    sections: dict[str, bool]
    """Each heading, and whether anything stands under it."""
    steps: int
    misnumbered: list[str]
    has_open_fence: bool


def damage(before: str, after: str) -> Iterator[str]:
    """Describe the damage that is new: a skill that was untidy is not this write's doing."""
    old, new = _outline(before), _outline(after)
    if emptied := [
        name
        for name, is_filled in old.sections.items()
        if is_filled and new.sections.get(name) is False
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


@lru_cache(maxsize=256)
def _outline(text: str) -> _Outline:
    """Skim the lines. Parsing every skill of a long queue would take many times as long."""
    if ("~~~" in text or "````" in text) and _OTHER_FENCE.search(text):
        text = _with_plain_fences(text)
    headings: list[tuple[int, str, int, int]] = []
    last_number: dict[str, int] = {}
    steps, misnumbered, is_fenced = 0, [], False
    for line in _SHAPING_LINE.finditer(f"\n{text}"):
        if line["fence"]:
            is_fenced = not is_fenced
        elif is_fenced:
            continue
        elif line["level"]:
            headings.append(
                (len(line["level"]), line["name"].strip(), line.start(), line.end() - 1)
            )
        else:
            number, previous = int(line["number"]), last_number.get(line["indent"], 0)
            if number not in (0, 1, previous + 1):
                misnumbered.append(
                    f"{number} follows {previous}" if previous else f"it starts at {number}"
                )
            last_number[line["indent"]] = number
            steps += 1
    sections = {}
    for (level, name, _, end), following in zip(
        headings, [*headings[1:], (0, "", len(text), 0)], strict=False
    ):
        sections[name] = following[0] > level or bool(text[end : following[2]].strip())
    return _Outline(sections, steps, misnumbered, is_fenced)


def _with_plain_fences(text: str) -> str:
    """Put an empty fence in the place of each, as the skim can follow only three backticks."""
    try:
        fences = [block for block in read_outline(text).code if block.kind == "fence"]
    except TangledMarkdownError:
        return text
    pieces, start = [], 0
    for fence in fences:
        pieces += [text[start : fence.start], "```\n" if fence.is_unclosed else "```\n```\n"]
        start = fence.end
    return "".join([*pieces, text[start:]])
