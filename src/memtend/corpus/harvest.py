"""Read changed files back as operations."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.corpus import paths
from memtend.corpus.head_edit import without_editable
from memtend.corpus.memory import InvalidMemoryError, Memory, parse_memory
from memtend.corpus.operations import Archive, Label, Link, Move, Operation, Put, Unlabel, Unlink


class Rejected(Record, frozen=True):
    path: str
    reason: str


class Harvest(NamedTuple):
    operations: list[Operation]
    rejected: list[Rejected]
    """Changes that no operation could make."""


def harvest(before: Callable[[str], Memory | None], files: Mapping[str, str | None]) -> Harvest:
    """Find the operations behind `files`: each changed path's new text, or None if it is gone."""
    rejected: list[Rejected] = []
    now = dict(_parsed(before, files, rejected))
    arrivals = defaultdict(list)
    for memory in (memory for memory in now.values() if not before(memory.path)):
        arrivals[memory.content_hash].append(memory)
    puts, edits, departures = list[Operation](), list[Operation](), list[Archive | Move]()
    for old in filter(None, map(before, sorted(files))):
        new = now.get(old.path) or _destination(old, arrivals[old.content_hash])
        if files[old.path] is not None and old.path not in now:
            continue
        if problem := _problem(old, new):
            rejected.append(Rejected(old.path, problem))
        elif new and new.content_hash != old.content_hash:
            puts.append(Put(new.path, new.html))  # which the checks refuse as a claim-edit
        elif new:
            edits += _head_edits(old, new)
            if new.path != old.path:
                departures.append((Archive if new.archived else Move)(old.path, new.path, old.html))
    puts += (Put(m.path, m.html) for memories in arrivals.values() for m in memories)
    puts.sort(key=lambda put: put.path)
    departures.sort(key=lambda departure: isinstance(departure, Move))
    return Harvest([*puts, *edits, *departures], rejected)


def _parsed(
    before: Callable[[str], Memory | None],
    files: Mapping[str, str | None],
    rejected: list[Rejected],
) -> Iterator[tuple[str, Memory]]:
    for path, html in sorted(files.items()):
        problem = None if before(path) else paths.path_problem(path)
        if paths.is_reserved(path, is_curator=True):
            problem = "the path is reserved"
        elif html is None and not before(path):
            problem = "a file that is no record was deleted"
        elif html is not None and not problem:
            try:
                if not is_storable(html):
                    raise InvalidMemoryError("it holds bytes that are not text")
                yield path, parse_memory(path, html)
            except InvalidMemoryError as error:
                problem = str(error)
        if problem:
            rejected.append(Rejected(path, problem))


def _destination(old: Memory, twins: list[Memory]) -> Memory | None:
    """Choose which new file with its article a record became: its slot, or one of its name."""

    def distance(twin: Memory) -> tuple[bool, bool, bool]:
        origin = paths.archived_from(twin.path)
        is_renamed = twin.path.rpartition("/")[2] != old.path.rpartition("/")[2]
        return not (origin and origin[1] == old.path), twin.title != old.title, is_renamed

    if not twins:
        return None
    twins.remove(nearest := min(twins, key=distance))
    return nearest


def _problem(old: Memory, new: Memory | None) -> str | None:
    if old.archived:
        return None if new and new.html == old.html else "an archived record was changed"
    if new is None:
        return "it was deleted with no archive copy"
    stamps = ("status", "archived") if new.archived else ()
    rest = (without_editable(memory.html, *stamps).split() for memory in (old, new))
    if new.content_hash == old.content_hash and next(rest) != next(rest):
        return "its title, markup or a meta was changed; only links and entities can be"
    return None


def _head_edits(old: Memory, new: Memory) -> Iterator[Operation]:
    had, has = dict.fromkeys(old.links), dict.fromkeys(new.links)
    yield from (Link(old.path, edge.rel, edge.href) for edge in has if edge not in had)
    yield from (Unlink(old.path, edge.rel, edge.href) for edge in had if edge not in has)
    yield from (Label(old.path, e) for e in dict.fromkeys(new.entities) if e not in old.entities)
    yield from (Unlabel(old.path, e) for e in dict.fromkeys(old.entities) if e not in new.entities)
