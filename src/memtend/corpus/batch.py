"""Lay operations over a version, with every commit check. Nothing here writes."""

import copy
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from msgspec.structs import replace

from memtend.core.text import is_storable
from memtend.corpus import head_edit, paths
from memtend.corpus.compose import instant
from memtend.corpus.git import Commit
from memtend.corpus.memory import (
    Edge,
    InvalidMemoryError,
    Memory,
    frame_of,
    normal_entity,
    parse_memory,
)
from memtend.corpus.operations import (
    Archive,
    Fault,
    Label,
    Link,
    Move,
    Operation,
    Put,
    Unlabel,
    Unlink,
    Violation,
)
from memtend.corpus.settings import Settings
from memtend.corpus.version import Version
from memtend.corpus.vocabulary import RELS

_RESERVED = "the path is reserved for memhtml, or like arcs and people for the curator"
_CODE = re.compile(r"<(code|pre)\b.*?</\1\s*>|`[^`]*`", re.DOTALL | re.IGNORECASE)
_ESCAPED_BLOCK = re.compile(r"&lt;/?(?:p|ul|ol|li|dl|dt|dd|table|pre|figure|section)&gt;")


class Batch:
    """Operations apply in order. One that breaks a rule changes nothing, and is a violation."""

    def __init__(
        self, base: Version, settings: Settings, now: datetime, *, is_curator: bool = True
    ) -> None:
        self.base = base
        self.settings = settings
        self.now = now
        self.operations: list[Operation] = []
        self.changes: dict[str, Memory | None] = {}
        self.departures: dict[str, str] = {}
        """Where each archived or moved record went."""
        self.puts: dict[str, str] = {}
        """The path of each put, by its content hash."""
        self._is_curator = is_curator
        self._refused: list[Violation] = []
        self._names: set[str] = set()

    def fork(self) -> "Batch":
        """Make a copy to try more operations on."""
        fork = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, list | dict | set):
                setattr(fork, name, value.copy())
        return fork

    def get(self, path: str) -> Memory | None:
        return self.changes[path] if path in self.changes else self.base.memories.get(path)

    def live(self, path: str) -> Memory | None:
        memory = self.get(path)
        return None if memory is None or memory.archived else memory

    def follow(self, path: str) -> str:
        """Give the present path of the record that was at this one."""
        while path in self.departures:
            path = self.departures[path]
        return path

    def memories(self) -> Iterator[Memory]:
        yield from (m for path, m in self.base.memories.items() if path not in self.changes)
        yield from filter(None, self.changes.values())

    def is_taken(self, path: str) -> bool:
        return path.lower() in self._names or self.base.is_blocked(path)

    def archive_slot(self, path: str, like: str = "") -> str:
        """Find the first free slot: in the year of the slot `like`, or else in this year."""
        year, _ = paths.archived_from(like) or (0, "")
        slots = paths.archive_slots(path, year or self.now.astimezone(UTC).year)
        return next(slot for slot in slots if not self.is_taken(slot))

    def add(self, operations: Iterable[Operation]) -> "Batch":
        """Apply operations. An archive's slot and html are filled in; a link follows its record."""
        for given in operations:
            operation = self._completed(given)
            self.operations.append(operation)
            places = (operation.path, getattr(operation, "to", ""))
            reserved = [p for p in places if paths.is_reserved(p, is_curator=self._is_curator)]
            try:
                if reserved:
                    self._refuse("reserved-path", reserved[0], _RESERVED)
                elif isinstance(operation, Put):
                    self._put(operation)
                else:
                    self._change(operation)
            except InvalidMemoryError as error:
                self._refuse("format", operation.path, *error.reasons)
        return self

    def repoint(self) -> "Batch":
        """Make every link to a vacated path follow its record."""
        for holder, edge in self._stranded():
            href = f"/{self.follow(edge.target)}{edge.href[len(edge.target) + 1 :]}"
            is_linked = Edge(edge.rel, href) in holder.links
            relink = [] if is_linked else [Link(holder.path, edge.rel, href)]
            self.add([Unlink(holder.path, edge.rel, edge.href), *relink])
        return self

    def violations(self, cap: int | None = None) -> list[Violation]:
        if cap and (count := len(self.operations)) > cap:
            reason = f"a commit holds {cap} operations, and links that follow a record count"
            return [Violation("batch-cap", reasons=(reason,), count=count, cap=cap)]
        stranded = (
            Violation("format", edge.target, (f"{holder.path} still links to it",))
            for holder, edge in self._stranded()
        )
        return [*self._refused, *self._links_to_nothing(), *stranded, *self._unanchored()]

    def commit(self, message: str) -> Commit:
        """Make the commit. Each put first gains a link to the records that it contradicts."""
        for memory in filter(None, map(self.live, self.puts.values())):
            for path in map(self.follow, self.base.with_frame(memory.frame_key)):
                if (old := self.live(path)) and _contradicts(memory, old):
                    self._change(Link(memory.path, "contradicts", f"/{path}"))
        origins = {self.follow(path): path for path in reversed(self.departures)}
        return self.base.commit_for(message, self.changes, origins)

    def _completed(self, operation: Operation) -> Operation:
        if isinstance(operation, Link) and operation.href[1:] in self.departures:
            return replace(operation, href=f"/{self.follow(operation.href[1:])}")
        if not isinstance(operation, Archive | Move) or not (source := self.live(operation.path)):
            return operation
        is_open = isinstance(operation, Archive) and not operation.to
        to = self.archive_slot(operation.path) if is_open else operation.to
        return replace(operation, to=to, html=operation.html or source.html)

    def _put(self, put: Put) -> None:
        _require(paths.path_problem(put.path))
        _require(None if is_storable(put.html) else "it holds bytes that are not text")
        memory = parse_memory(put.path, put.html)
        if _ESCAPED_BLOCK.search(put.html) and _ESCAPED_BLOCK.search(_CODE.sub("", put.html)):
            _require("its prose holds a block tag as escaped text; write markup, or use <code>")
        holders = [*self.base.with_hash(memory.content_hash), self.puts.get(memory.content_hash)]
        if (twin := holders[0]) and not memory.archived:
            self._refuse("duplicate", put.path, f"{twin} has the same article", existing=twin)
        elif self.base.live(put.path) or self.live(put.path):
            reason = "a record is at this path, and an article is never edited in place"
            self._refuse("claim-edit", put.path, reason)
        elif (why := self.settings.refused.get(memory.memory_type)) is not None:
            reason = f"this store refuses {memory.memory_type} records"
            self._refuse("write-bar", put.path, f"{reason}: {why}" if why else reason)
        else:
            _require("another file has this path" if self.is_taken(put.path) else None)
            self.puts[memory.content_hash] = put.path
            self._store(memory)

    def _change(self, operation: Archive | Move | Link | Unlink | Label | Unlabel) -> None:
        source = self.live(operation.path)
        if source is None:
            went = self.departures.get(operation.path)
            raise InvalidMemoryError(f"it has gone to {went}" if went else "it is no active record")
        if isinstance(operation, Archive | Move):
            self._depart(source, operation)
        else:
            self._store(edited(source, operation))

    def _depart(self, source: Memory, operation: Archive | Move) -> None:
        to, html = operation.to, source.html
        if isinstance(operation, Archive):
            slot = self.archive_slot(source.path, like=to)
            _require(None if to == slot else f"its archive slot is {slot}")
            html = head_edit.set_meta(html, "status", "archived")
            html = head_edit.set_meta(html, "archived", instant(self.now))
        else:
            _require(None if self.base.live(source.path) else "it has just been put or moved")
            _require(paths.path_problem(to))
            _require("a move cannot archive" if to.startswith(paths.ARCHIVE) else None)
            _require(f"{to} is taken" if self.is_taken(to) else None)
        if operation.html != source.html:
            is_same = parse_memory(to, operation.html).content_hash == source.content_hash
            _require(None if is_same else "its article has changed")
        self._store(parse_memory(to, html))
        self.changes[source.path] = None
        self.departures[source.path] = to

    def _store(self, memory: Memory) -> None:
        self.changes[memory.path] = memory
        self._names.add(memory.path.lower())

    def _refuse(self, kind: Fault, path: str, *reasons: str, existing: str | None = None) -> None:
        self._refused.append(Violation(kind, path, reasons, existing))

    def _stranded(self) -> list[tuple[Memory, Edge]]:
        holders = set(self.changes).union(*map(self.base.linking_to, self.departures))
        return [
            (holder, edge)
            for holder in filter(None, map(self.live, sorted(holders)))
            for edge in dict.fromkeys(holder.links)
            if edge.target in self.departures
        ]

    def _links_to_nothing(self) -> Iterator[Violation]:
        for link in (operation for operation in self.operations if isinstance(operation, Link)):
            if self.get(self.follow(paths.target_of(link.href))) is None:
                reason = f"its link's target {link.href} is no record"
                yield Violation("format", link.path, (reason,))

    def _unanchored(self) -> Iterator[Violation]:
        if not self.settings.write_bar.require_anchor:
            return
        touched = (o.path for o in self.operations if isinstance(o, Put | Move | Unlabel))
        for memory in filter(None, map(self.live, dict.fromkeys(map(self.follow, touched)))):
            if not (any(map(str.strip, memory.entities)) or memory.path.startswith(paths.PROJECTS)):
                reason = "this store needs an entity on it, or a path under projects/"
                yield Violation("write-bar", memory.path, (reason,))


def edited(source: Memory, operation: Link | Unlink | Label | Unlabel) -> Memory:
    """Apply one edit to a record's head, and read it back, so that odd markup is refused."""
    links, entities = set(source.links), set(source.entities)
    if isinstance(operation, Link | Unlink):
        edge = Edge(operation.rel, operation.href)
        _require(None if edge.rel in RELS else f"a rel is one of {', '.join(RELS)}")
        if isinstance(operation, Link):
            is_href = paths.is_href(edge.href) and edge.href.isprintable()
            _require(None if is_href else "an href is / and a record's path")
            _require("it cannot link to itself" if edge.target == source.path else None)
            html, links = head_edit.add_link(source.html, edge.rel, edge.href), links | {edge}
        else:
            _require(None if edge in links else f"it has no {edge.rel} link to {edge.href}")
            html, links = head_edit.cut_link(source.html, edge.rel, edge.href), links - {edge}
    elif isinstance(operation, Label):
        entity = operation.entity
        is_normal = normal_entity(entity) == entity and entity.isprintable()
        _require(None if is_normal else "an entity is type:name, in lower case with single spaces")
        _require(f"it already has {entity}" if entity in entities else None)
        html, entities = head_edit.add_entity(source.html, entity), entities | {entity}
    else:
        entity = operation.entity
        _require(None if entity in entities else f"it has no entity spelled {entity}")
        html, entities = head_edit.cut_entity(source.html, entity), entities - {entity}
    result = parse_memory(source.path, html)
    is_as_meant = set(result.links) == links and set(result.entities) == entities
    if not is_as_meant or result.content_hash != source.content_hash:
        raise InvalidMemoryError("its head is written in a way that cannot be edited safely")
    return result


def _contradicts(new: Memory, old: Memory) -> bool:
    """Whether two records of one frame key disagree, by memhtml's rule."""
    is_other_case = old.memory_type == new.memory_type == "verdict" and old.case != new.case
    differs = is_other_case or frame_of(old.statement) != frame_of(new.statement)
    return differs and old.path not in new.targets("supersedes")


def _require(problem: str | None) -> None:
    if problem:
        raise InvalidMemoryError(problem)
