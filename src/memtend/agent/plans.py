"""What an install or an uninstall will change, to be shown before it is carried out."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from memtend.core.files import locked
from memtend.core.records import Record


class Change(Record, frozen=True):
    path: str
    summary: str


class Plan(NamedTuple):
    changes: list[Change]
    steps: list[Callable[[], object]]
    warnings: list[str]

    def add(self, path: str, summary: str, step: Callable[[], object] | None = None) -> None:
        self.changes.append(Change(path, summary))
        self.steps.extend([step] if step else [])


def carry_out(state: Path, make_plan: Callable[[], Plan]) -> Plan:
    """Make the plan anew under the lock, as the one shown may be minutes old, and carry it out."""
    with locked(state / "install.lock"):
        plan = make_plan()
        for step in plan.steps:
            step()
    return plan
