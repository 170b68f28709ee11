"""Read a branch back as operations, and lay them on a target that has moved on."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.text import printable
from memtend.core.wording import first_few
from memtend.corpus import paths
from memtend.corpus.batch import Batch
from memtend.corpus.harvest import Harvest, Rejected, harvest
from memtend.corpus.markup import read_markup
from memtend.corpus.memory import Edge, parse_memory
from memtend.corpus.operations import Archive, Label, Link, Move, Operation, Unlabel, Unlink
from memtend.corpus.settings import Settings
from memtend.corpus.version import Version

_NAMED = 5


def operations_between(fork: Version, tip: Version) -> Harvest:
    changed = {path for path, _ in fork.files.items() ^ tip.files.items()}
    others = {path for path in changed if path in tip.files and path not in tip.memories}
    files = {p: tip.memories[p].html if p in tip.memories else None for p in changed - others}
    found = harvest(fork.memories.get, files)
    found.rejected.extend(
        Rejected(p, tip.skipped.get(p, "it is no record")) for p in sorted(others)
    )
    return found


def replay(fork: Version, tip: Version, target: Version, settings: Settings) -> Batch:
    operations, rejected = operations_between(fork, tip)
    if rejected:
        raise refusal(
            "holds a change that is no operation", [f"{r.path}: {r.reason}" for r in rejected]
        )
    batch = Batch(target, settings, _instant(operations, tip))
    slots = _slots(batch, operations)
    for operation in operations:
        operation = _retargeted(operation, slots)
        if not _is_done(batch, operation):
            batch.add([operation])
    batch.add(list(_relinked_puts(batch, slots)))
    if violations := batch.repoint().violations():
        raise refusal("collides with what landed since", list(map(str, violations)))
    return batch


def refusal(problem: str, causes: Sequence[str]) -> MemtendError:
    named = "; ".join(first_few(causes, _NAMED))
    return MemtendError(
        "ERR_INVALID_MEMORY",
        printable(f"The branch {problem}, so nothing was moved. {named}."),
        "Correct that on the branch, or discard it and curate again.",
    )


def _instant(operations: Sequence[Operation], tip: Version) -> datetime:
    """When the branch archived, if all its archives agree."""
    copies = (tip.memories[o.to] for o in operations if isinstance(o, Archive))
    stamps = {dict(read_markup(copy.html).metas).get("archived") for copy in copies}
    stamp = stamps.pop() if len(stamps) == 1 else None
    return clock.parse_time(stamp) if stamp else clock.now()


def _slots(batch: Batch, operations: Sequence[Operation]) -> dict[str, str]:
    """From the branch's archive slots to the target's, which may have filled some since."""
    slots = {}
    for archive in (operation for operation in operations if isinstance(operation, Archive)):
        origin = paths.archived_from(archive.to)
        slot = _arrived(batch.base, archive) or batch.archive_slot(
            archive.path, origin and origin[0]
        )
        if slot != archive.to:
            slots[archive.to] = slot
    return slots


def _arrived(target: Version, departure: Archive | Move) -> str | None:
    """Where the target has already taken this very article."""
    if departure.path in target.files:
        return None
    wanted = parse_memory("", departure.html).content_hash
    places = (
        target.archived_copies(departure.path) if isinstance(departure, Archive) else [departure.to]
    )
    held = (
        p for p in reversed(places) if (m := target.memories.get(p)) and m.content_hash == wanted
    )
    return next(held, None)


def _retargeted(operation: Operation, slots: dict[str, str]) -> Operation:
    if isinstance(operation, Archive):
        return replace(operation, to=slots.get(operation.to, operation.to))
    if isinstance(operation, Link) and (slot := slots.get(paths.target_of(operation.href))):
        return replace(operation, href=f"/{slot}")
    return operation


def _is_done(batch: Batch, operation: Operation) -> bool:
    """Two passes that made the same change do not collide."""
    if isinstance(operation, Archive | Move):
        return _arrived(batch.base, operation) is not None
    source = batch.live(operation.path)
    if source and isinstance(operation, Link | Unlink):
        is_there = Edge(operation.rel, operation.href) in source.links
        return is_there == isinstance(operation, Link)
    if source and isinstance(operation, Label | Unlabel):
        return (operation.entity in source.entities) == isinstance(operation, Label)
    return False


def _relinked_puts(batch: Batch, slots: dict[str, str]) -> Iterator[Operation]:
    for put in filter(None, map(batch.live, batch.puts.values())):
        moved = [edge for edge in put.links if edge.target in slots]
        yield from (Unlink(put.path, edge.rel, edge.href) for edge in moved)
        yield from (Link(put.path, edge.rel, f"/{slots[edge.target]}") for edge in moved)
