"""Remember what the rules concluded about texts, so that the next run judges only the new ones.

The search for credentials and threats is never remembered here: it is made afresh each time.
"""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import memtend
from memtend.core.text import digest
from memtend.hosts.skills.catalog import FileCache

T = TypeVar("T")


class Judged(Generic[T]):
    """Results by the hash of all that they depend on. Without a path it remembers nothing."""

    def __init__(self, path: Path | None, kind: type[T]) -> None:
        self._cache = FileCache(path, kind, _version_of_rules()) if path else None

    def recall(self, inputs: tuple[object, ...], work: Callable[[], T]) -> T:
        """Give the result of `work`, which may quote only text that is without its secrets."""
        if (saved := self._cache) is None:
            return work()
        if (key := digest(repr(inputs))) not in saved.kept:
            saved.kept[key] = saved.known[key] if key in saved.known else work()
        return saved.kept[key]

    def save(self) -> None:
        """Keep what was asked for since it was read, and forget the rest."""
        if self._cache:
            self._cache.save()


@cache
def _version_of_rules() -> str:
    """Identify the code and the word tables, also in a checkout that is being edited."""
    times = [
        os.stat(f"{folder}/{name}").st_mtime_ns
        for room in ("gate", "hosts/skills", "judge", "text", "trim")
        for folder, _, names in os.walk(f"{memtend.__path__[0]}/{room}")
        for name in names
        if name.endswith((".py", ".toml"))
    ]
    return f"{memtend.__version__} {sum(times)}"
