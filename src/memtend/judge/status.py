"""Status that may have expired. The file cannot tell, so this only ever asks."""

import re

from memtend.judge import hints
from memtend.judge.clauses import Statement
from memtend.judge.finding import Finding

_PROGRESS = re.compile(r"\b(?:day|week|phase) \d+ ?(?:of|/) ?\d+|第 ?\d+ ?天|день \d+ из")


def find_status(entry: Statement) -> Finding | None:
    for part in (entry.label, *entry.clauses):
        if part.is_rule or part.has(hints.HYPOTHESIS):
            continue
        progress = _PROGRESS.search(part.folded)
        if (
            sign := part.has(hints.STATUS)
            or (part is entry.label and part.has(hints.TODO))
            or (progress and progress[0])
        ):
            return Finding("status", f"“{sign}” is a status that may have expired. Is it still so?")
    return None
