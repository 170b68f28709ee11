"""A claim as a slot and its value. Unlike memhtml's frame it reads code, any case and CJK."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memtend.corpus import paths
from memtend.corpus.frames import Frame, frame_of
from memtend.corpus.memory import Memory
from memtend.judge.comparison import Relation
from memtend.judge.relation import Judge
from memtend.search.terms import fold

_TOPIC = re.compile(r"(.{2,}(?:[はが是为為]|[은는] ))\s*(.{1,30}?)\s*(?:です|である|だ|입니다)?")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_EQUATES = (" is", "は", "是", "为", "為")
_RIVALS = 3
"""Each value of a slot is judged against this many others, so that a crowded slot stays linear."""


class Slot(NamedTuple):
    key: str
    sides: list[list[Memory]]
    """Records that say the same, by path."""
    is_contested: bool


def slot_of(statement: str) -> Frame:
    is_ascii = statement.isascii()
    text = (statement.lower() if is_ascii else fold(statement)).rstrip(".!。 ")
    if frame := frame_of(text):
        return frame
    if not is_ascii and (match := _TOPIC.fullmatch(text)):
        return Frame(match[1], match[2])
    numbers = _NUMBER.findall(text)
    return Frame(_NUMBER.sub("#", text) if numbers else text, " ".join(numbers))


def slot_keys(memory: Memory) -> Iterable[str]:
    """For `Version.lookup`. A task or a verdict is about its own case, and fills no slot."""
    is_fact = not memory.archived and memory.memory_type not in ("task", "verdict")
    return (key,) if is_fact and (key := slot_of(memory.statement).key) else ()


def judge_slots(judge: Judge, groups: Sequence[Sequence[Memory]]) -> list[Slot]:
    """Each group fills one slot, or one in each of its projects."""
    by_value = [_by_value(part) for group in groups for part in _by_project(group)]
    pairs = [
        (sides[earlier][0].statement, side[0].statement)
        for sides in by_value
        for at, side in enumerate(sides)
        for earlier in range(min(at, _RIVALS))
    ]
    relations = (comparison.relation for comparison in judge.compare_all(pairs))
    slots = []
    for sides in by_value:
        key, is_contested = slot_of(sides[0][0].statement).key, False
        for at, side in enumerate(sides):
            found = [next(relations) for _ in range(min(at, _RIVALS))]
            agreeing = [
                other for other, r in zip(sides, found, strict=False) if r == "same" and other
            ]
            if agreeing:
                agreeing[0] += side
                side.clear()
            else:
                is_contested = is_contested or any(is_rivalry(key, r) for r in found)
        ordered = [sorted(side, key=lambda memory: memory.path) for side in sides if side]
        slots.append(Slot(key, ordered, is_contested))
    return slots


def is_rivalry(key: str, relation: Relation) -> bool:
    """For two values of a slot. "The depth is" takes one, and "the ferry is late in" takes many."""
    return relation == "conflict" or (relation == "distinct" and key.endswith(_EQUATES))


def in_other_projects(a: Memory, b: Memory) -> bool:
    """Each project has a test command of its own, even if both are `make test`."""
    return len({_project(a), _project(b)} - {""}) > 1


def _project(memory: Memory) -> str:
    folders = memory.path.split("/")[:-1]
    return folders[1] if memory.path.startswith(paths.PROJECTS) and folders[1:] else ""


def _by_project(group: Sequence[Memory]) -> list[Sequence[Memory]]:
    parts: dict[str, list[Memory]] = {}
    for memory in group:
        parts.setdefault(_project(memory), []).append(memory)
    return [*parts.values()] if len(parts.keys() - {""}) > 1 else [group]


def _by_value(group: Sequence[Memory]) -> list[list[Memory]]:
    sides: dict[str, list[Memory]] = {}
    for memory in group:
        sides.setdefault(slot_of(memory.statement).value, []).append(memory)
    return list(sides.values())
