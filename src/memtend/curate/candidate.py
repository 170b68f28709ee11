"""Work out what would land if a branch were merged.

That is the branch itself, unless the target has moved on. Then the branch is read back as
operations, and these are replayed on the target.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.text import printable
from memtend.core.wording import first_few
from memtend.corpus import paths
from memtend.corpus.batch import Batch
from memtend.corpus.git import Commit
from memtend.corpus.harvest import Harvest, Rejected, harvest
from memtend.corpus.loading import load_from
from memtend.corpus.markup import read_markup
from memtend.corpus.memory import Edge, parse_memory
from memtend.corpus.messages import curate_message, report_in, summary_in
from memtend.corpus.operations import Archive, Label, Link, Move, Operation, Unlabel, Unlink
from memtend.corpus.search import search_of
from memtend.corpus.settings import Settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import short_name

_NAMED = 5


class Candidate(NamedTuple):
    version: Version
    commit: Commit | None = None
    """For a replay. It is not written yet, so the version has no sha of its own."""
    ops: int = 0


def target_of(corpus: Corpus, into: str | None) -> tuple[str, str]:
    """Give the branch to land on, and its tip."""
    name = corpus.trunk if into is None else short_name(into)
    if not corpus.git.is_branch_name(name) or not (tip := corpus.git.tip(name)):
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"There is no branch {name[:100]!r} to land on.",
            "Name it with --into.",
        )
    return name, tip


def fork_point(corpus: Corpus, target: str, tip: str) -> str:
    if fork := corpus.git.ask("merge-base", target, tip):
        return fork
    raise refusal("shares no history with its target", [f"its tip is {tip[:12]}"])


def candidate_for(
    corpus: Corpus, target: Version, branch: Version, fork: str, settings: Settings
) -> Candidate:
    """Work out what would land: the branch itself, or its replay if the target has moved on."""
    tip = branch.sha
    if fork == target.sha:
        changed = (path for path in branch.broken() if branch.files[path] != target.files.get(path))
        if broken := [f"{path}: {branch.skipped[path]}" for path in changed]:
            raise refusal("holds a record that does not parse", broken)
        return Candidate(branch)
    start = load_from(corpus, target, fork)
    batch = replay(start, branch, target, settings)
    articles = {memory.content_hash for memory in target.active()}
    if not articles.issuperset(memory.content_hash for memory in start.active()):
        _check_no_new_loss(corpus, replay(start, branch, start, settings), batch)
    message = corpus.git.message(tip)
    summary = f"{summary_in(message)} (replayed onto {target.sha[:7]})"
    commit = batch.commit(curate_message(report_in(message), _session(tip), summary))
    landed = target.copy()
    landed.advance(commit, batch.changes)
    landed.sha = ""
    return Candidate(landed, commit, len(batch.operations))


def _check_no_new_loss(corpus: Corpus, original: Batch, replayed: Batch) -> None:
    """Refuse a replay that loses more facts. Two passes may each archive what the other kept."""
    from memtend.curate.guards import Guard
    from memtend.judge.relation import Judge
    from memtend.text.secrets.redactor import Redactor

    def losses(batch: Batch) -> dict[str, tuple[str, ...]]:
        search = search_of(corpus, batch.base)
        guard = Guard(Judge(), search, Redactor(), ruled=batch.base.memories.keys())
        return {loss.path: loss.facts for loss in guard.review(batch).losses}

    if found := losses(replayed):
        known = losses(original)
        worse = (path for path, facts in found.items() if {*facts} - {*known.get(path, ())})
        if new := [f"{path}: {', '.join(found[path])}" for path in worse]:
            raise refusal("would archive facts whose other record has gone since", new)


def replayed_as(corpus: Corpus, target: str, tip: str) -> str | None:
    """Find the target's commit that is a replay of this tip, perhaps by another machine."""
    trailer = f"--grep=^Memhtml-Session: {_session(tip)}$"
    return corpus.git.text("rev-list", "-1", trailer, f"{tip}..{target}") or None


def _session(tip: str) -> str:
    return f"merge-{tip[:7]}"


def operations_between(fork: Version, tip: Version) -> Harvest:
    changed = {path for path, _ in fork.files.items() ^ tip.files.items()}
    others = {path for path in changed if path in tip.files and path not in tip.memories}
    files = {p: tip.memories[p].html if p in tip.memories else None for p in changed - others}
    found = harvest(fork.memories.get, files)
    for path in sorted(others):
        found.rejected.append(Rejected(path, tip.skipped.get(path, "it is no record")))
    return found


def replay(fork: Version, tip: Version, target: Version, settings: Settings) -> Batch:
    operations, rejected = operations_between(fork, tip)
    if rejected:
        causes = [f"{file.path}: {file.reason}" for file in rejected]
        raise refusal("holds a change that is no operation", causes)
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
    """Give the time at which the branch archived, if all its archives agree, and else now."""
    copies = (tip.memories[o.to] for o in operations if isinstance(o, Archive))
    stamps = {dict(read_markup(copy.html).metas).get("archived") for copy in copies}
    stamp = stamps.pop() if len(stamps) == 1 else None
    return clock.parse_time(stamp) if stamp else clock.now()


def _slots(batch: Batch, operations: Sequence[Operation]) -> dict[str, str]:
    """Map the branch's archive slots to the target's, which may have filled some since."""
    slots = {}
    for archive in (operation for operation in operations if isinstance(operation, Archive)):
        slot = _arrived(batch.base, archive) or batch.archive_slot(archive.path, like=archive.to)
        if slot != archive.to:
            slots[archive.to] = slot
    return slots


def _arrived(target: Version, departure: Archive | Move) -> str | None:
    """Find where the target has already taken this very article."""
    if departure.path in target.files:
        return None
    wanted = parse_memory("", departure.html).content_hash
    is_move = isinstance(departure, Move)
    places = [departure.to] if is_move else target.archived_copies(departure.path)
    held = filter(None, map(target.memories.get, reversed(places)))
    return next((memory.path for memory in held if memory.content_hash == wanted), None)


def _retargeted(operation: Operation, slots: dict[str, str]) -> Operation:
    if isinstance(operation, Archive):
        return replace(operation, to=slots.get(operation.to, operation.to))
    if isinstance(operation, Link) and (slot := slots.get(paths.target_of(operation.href))):
        return replace(operation, href=f"/{slot}")
    return operation


def _is_done(batch: Batch, operation: Operation) -> bool:
    """Whether the target has this change already. Two passes that agree do not collide."""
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
