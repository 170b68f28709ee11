"""Remember what was concluded about a queue's texts, so that a listing judges only new ones."""

from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar, cast

from memtend.judge.kinship import Kinship, kinship
from memtend.judge.passage import Statement
from memtend.judge.relation import Judge
from memtend.store.judged import Judged

T = TypeVar("T")

Warnings = list[tuple[str, str]]
"""The kind and the message of each."""


class Memo:
    """Each part is read when it is first needed. Without a folder, nothing is remembered."""

    def __init__(self, folder: Path | None = None, queue: str = "") -> None:
        self._folder, self._queue = folder, queue
        self._parts: list[Judged[Any]] = []

    def part(self, name: str, kind: type[T]) -> Judged[T]:
        path = self._folder / f"{name}-{self._queue}.json" if self._folder else None
        self._parts.append(part := Judged(path, kind))
        return part

    @cached_property
    def warnings(self) -> Judged[Warnings]:
        return self.part("judged", Warnings)

    @cached_property
    def answers(self) -> Judged[bool]:
        return self.part("answers", bool)

    @cached_property
    def _kinships(self) -> Judged[str]:
        return self.part("kinships", str)

    def kinship(self, older: Statement, newer: Statement, judge: Judge) -> Kinship:
        inputs = older.text, newer.text, judge.name
        return cast(Kinship, self._kinships.recall(inputs, lambda: kinship(older, newer, judge)))

    def save(self) -> None:
        for part in self._parts:
            part.save()
