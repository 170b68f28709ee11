"""Remember what the rules said of the waiting texts, so that a listing judges only the new ones.

The search for credentials and threats is never remembered: it is made afresh each time.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

import memtend
from memtend.core.text import digest
from memtend.hosts.skills.catalog import FileCache

Warnings = list[tuple[str, str]]
"""The kind and the message of each."""


class Judged:
    """Warnings by the hash of all that they depend on. Without a path none outlasts the process."""

    def __init__(self, path: Path | None = None) -> None:
        self._cache = FileCache(path, Warnings, _version_of_rules()) if path else None

    def recall(
        self, inputs: tuple[str, ...], work: Callable[[], Iterable[tuple[str, str]]]
    ) -> Warnings:
        """Give the result of `work`, which may quote only text that is without its secrets."""
        if self._cache is None:
            return list(work())
        key = digest(repr(inputs))
        found = self._cache.kept.get(key, self._cache.known.get(key))
        self._cache.kept[key] = found = list(work()) if found is None else found
        return found

    def save(self) -> None:
        """Keep what was asked for since it was read, and forget the rest."""
        if self._cache:
            self._cache.save()


def _version_of_rules() -> str:
    """Identify the code and the word tables, also in a checkout that is being edited."""
    times = [
        os.stat(f"{folder}/{name}").st_mtime_ns
        for room in ("gate", "judge", "text")
        for folder, _, names in os.walk(f"{memtend.__path__[0]}/{room}")
        for name in names
        if name.endswith((".py", ".toml"))
    ]
    return f"{memtend.__version__} {sum(times)}"
