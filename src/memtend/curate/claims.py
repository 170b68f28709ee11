"""Compare what records say: the slots that their claims fill, and their hard facts."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from memtend.corpus import paths
from memtend.corpus.markup import Article, read_markup
from memtend.corpus.memory import Frame, Memory, frame_of
from memtend.corpus.version import Version
from memtend.judge.finding import Relation
from memtend.judge.passage import Passage, Statement, lost_facts
from memtend.judge.relation import Judge
from memtend.text.facts import Fact
from memtend.text.search.terms import fold
from memtend.text.secrets.find import cut_secrets, find_secrets

K = TypeVar("K")
V = TypeVar("V")
_TOPIC = re.compile(r"(.{2,}(?:[はが是为為]|[은는] ))\s*(.{1,30}?)\s*(?:です|である|だ|입니다)?")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")
_EQUATES = (" is", "は", "是", "为", "為")
_RIVALS = 3
"""Each value of a slot is judged against this many others, so that a crowded slot stays linear."""
_NEARLY = 0.9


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
    """Give the slot that a record fills. A task or a verdict is about its own case: it has none."""
    is_fact = not memory.archived and memory.memory_type not in ("task", "verdict")
    return (key,) if is_fact and (key := slot_of(memory.statement).key) else ()


def superseded_in(version: Version) -> dict[str, list[str]]:
    """Give, for each active record that is superseded, those that supersede it."""
    linking = sorted((m for m in version.active() if m.links), key=lambda memory: memory.path)
    edges = ((old, m.path) for m in linking for old in {*m.targets("supersedes")})
    return grouped(edge for edge in edges if version.live(edge[0]))


def shared_slots(version: Version, judge: Judge) -> list[Slot]:
    """Judge the slots that several records fill. A superseded one is no repeat and no rival."""
    superseded = superseded_in(version)
    groups = (
        [
            version.memories[path]
            for path in version.lookup(slot_keys, key)
            if path not in superseded
        ]
        for key in version.shared(slot_keys)
    )
    return judge_slots(judge, [group for group in groups if len(group) > 1])


def judge_slots(judge: Judge, groups: Sequence[Sequence[Memory]]) -> list[Slot]:
    """Sort each group into sides that agree. It fills one slot, or one in each of its projects."""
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
            judged = zip(sides, found, strict=False)
            if agreeing := [other for other, relation in judged if relation == "same" and other]:
                agreeing[0] += side
                side.clear()
            else:
                is_contested = is_contested or any(is_rivalry(key, r) for r in found)
        ordered = [sorted(side, key=lambda memory: memory.path) for side in sides if side]
        slots.append(Slot(key, ordered, is_contested))
    return slots


def is_rivalry(key: str, relation: Relation) -> bool:
    """Whether two values of a slot clash. "The depth is" takes one, and "it is late in" many."""
    return relation == "conflict" or (relation == "distinct" and key.endswith(_EQUATES))


def in_other_projects(a: Memory, b: Memory) -> bool:
    """Whether they belong to two projects. Each has its own facts, even if they read the same."""
    return len({_project(a), _project(b)} - {""}) > 1


def _project(memory: Memory) -> str:
    folders = memory.path.split("/")[:-1]
    return folders[1] if memory.path.startswith(paths.PROJECTS) and folders[1:] else ""


def _by_project(group: Sequence[Memory]) -> list[Sequence[Memory]]:
    parts = grouped((_project(memory), memory) for memory in group)
    return [*parts.values()] if len(parts.keys() - {""}) > 1 else [group]


def _by_value(group: Sequence[Memory]) -> list[list[Memory]]:
    return [*grouped((slot_of(memory.statement).value, memory) for memory in group).values()]


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def passage_of(memory: Memory) -> Statement:
    """Read a record's prose without its credentials, which a model never sees."""
    return _read(memory.html, frozenset()).passage


def sentences_of(memory: Memory) -> Sequence[Passage]:
    return passage_of(memory).clauses


def facts_lost(memory: Memory, keepers: Iterable[Memory], known: frozenset[str]) -> list[str]:
    """List a record's facts that no keeper has. A secret counts as one, and is never named."""
    own, keeping = _read(memory.html, known), list(keepers)
    kept = _together(keeping)
    lost = lost_facts(own.passage, kept)
    lost += (fact.text for fact in title_facts(memory, known) if not kept.holds(fact))
    if own.secrets.difference(*(_read(keeper.html, known).secrets for keeper in keeping)):
        lost.append("a credential")
    return list(dict.fromkeys(lost))


def facts_invented(memory: Memory, sources: Iterable[Memory]) -> list[str]:
    known, passage = _together(sources), passage_of(memory)
    stated = (*passage.facts, *title_facts(memory, ()))
    facts = (fact.text for fact in stated if not known.holds(fact))
    words = (passage.polar_words(sense)[0] for sense in sorted(passage.polarity - known.polarity))
    return list(dict.fromkeys([*facts, *words]))


def title_facts(memory: Memory, known: Iterable[str]) -> list[Fact]:
    """List the facts of a title. Names and numbers do not count, as titles have them at will."""
    if memory.title.replace(" ", "").isalpha():
        return []
    facts = Passage(cut_secrets(memory.title, known)).facts
    return [f for f in facts if f.kind not in ("name", "number")]


def fullest(memories: Sequence[Memory]) -> Memory:
    """Choose among records that say the same: by most of their facts, and then most to say.

    Between near equals, a filed record beats one in the inbox.
    """
    passages = list(map(passage_of, memories))
    facts = {fact.key: fact for passage in passages for fact in passage.facts}.values()
    enough = _NEARLY * max(len(passage.terms) for passage in passages)

    def fullness(memory: Memory) -> tuple[int, ...]:
        passage, is_filed = passage_of(memory), not memory.path.startswith(paths.INBOX)
        held = sum(map(passage.holds, facts)) + len(passage.polarity)
        size = min(len(passage.terms), round(enough))
        return memory.is_protected, held, size, is_filed, len(passage.text)

    return max(memories, key=fullness)


class _Text(NamedTuple):
    passage: Statement
    secrets: set[str]


@lru_cache(maxsize=2048)
def _read(html: str, known: frozenset[str]) -> _Text:
    prose = Article(read_markup(html)).prose()
    secrets = {prose[start:end] for start, end, _ in find_secrets(prose, known)}
    return _Text(Statement(cut_secrets(prose, known) if secrets else prose), secrets)


def _together(memories: Iterable[Memory]) -> Passage:
    return _joined("\n".join(f"{memory.title}\n{passage_of(memory).text}" for memory in memories))


@lru_cache(maxsize=64)
def _joined(text: str) -> Passage:
    return Passage(text)
