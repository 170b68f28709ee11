"""Entity questions ("are these two spellings one thing?") that no longer need an answer."""

import re
from collections.abc import Callable, Iterable, Sequence

from memtend.core.records import Record
from memtend.corpus.memory import Memory

# memhtml 0.15 names the spellings in the claim alone.
_ASKED = re.compile(r'are "([^"]+)" and "([^"]+)" the same (\w+)')


class Moot(Record, frozen=True):
    reason: str
    entities: tuple[str, ...]
    """Those that no active record carries."""


def entity_keys(memory: Memory) -> Iterable[str]:
    """For `Version.lookup`."""
    return () if memory.is_entity_question else memory.entities


def moot(question: Memory, carriers: Callable[[str], Sequence[Memory]]) -> Moot | None:
    if not question.is_entity_question:
        return None
    asked = _ASKED.search(question.statement)
    named = [f"{asked[3]}:{name}" for name in asked.groups()[:2]] if asked else []
    holders = {entity: carriers(entity) for entity in question.entities or named}
    unused = tuple(e for e, found in holders.items() if all(m.archived for m in found))
    if not unused:
        return None
    are_archived = len(unused) == len(holders) and any(holders.values())
    reason = "records-archived" if are_archived else "spelling-unused"
    return Moot(reason, unused)
