"""Keep the questions of a proposal few."""

from msgspec.structs import replace

from memtend.judge.finding import Category
from memtend.trim.proposal import Item
from memtend.trim.snapshot import Entry

MOST_QUESTIONS = 3
# A wrong belief costs more than wasted room.
_URGENCY: dict[Category, int] = {
    "threat": 3,
    "unloaded": 2,
    "conflict": 2,
    "outdated": 2,
    "status": 1,
}
_DEFERRED = "It stays for now, as other questions come first. See them all with: memtend audit"


def limit_questions(verdicts: dict[Entry, Item]) -> None:
    """Leave each file its most valuable questions. The others come up once those are answered."""
    for store in {entry.store for entry in verdicts}:
        asked = [e for e, item in verdicts.items() if item.question and e.store == store]
        asked.sort(key=lambda entry: _value(verdicts[entry]), reverse=True)
        for entry in asked[MOST_QUESTIONS:]:
            verdicts[entry] = replace(verdicts[entry], question=False, why=_DEFERRED)


def _value(item: Item) -> tuple[int, int]:
    return max((_URGENCY.get(kind, 0) for kind in item.categories), default=0), item.before
