"""Carry out the owner's own answers: archive a record, or settle a contradiction."""

from collections.abc import Callable, Iterator

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.corpus import contradictions, paths
from memtend.corpus.batch import Batch
from memtend.corpus.landings import Landing
from memtend.corpus.memory import Memory
from memtend.corpus.messages import one_line, subject_of
from memtend.corpus.operations import Archive, Link, Operation, Unlink
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.corpus.writing import Wording, land_edit
from memtend.text.secrets.redactor import Redactor

Choose = Callable[[Version], tuple[Memory, Memory]]
"""Finds a contradiction's two records in the version that the answer lands on, or raises."""


class Archived(Record, frozen=True):
    path: str
    to: str
    commit: str
    event: str


def archive(
    corpus: Corpus, path: str, redactor: Redactor, reason: str | None, expect: str | None
) -> Archived:
    """Archive an active record. `expect` is the content hash of the article that was read."""
    path = paths.normalised(path)

    def edit(batch: Batch) -> Wording:
        memory = _active(batch.base, path)
        if expect not in (None, memory.content_hash):
            problem = f"{path} has changed since it was shown."
            raise MemtendError("ERR_STALE", problem, f"Look again: memtend corpus read {path}")
        _apply(batch, [Archive(path)])
        return Wording(subject_of("archive", redactor.text(memory.title)), _told(reason, redactor))

    batch, landing = _land(corpus, "corpus.archive", edit)
    return Archived(path, batch.departures[path], landing.after, landing.id)


def keep_one(corpus: Corpus, id_: str, choose: Choose, redactor: Redactor) -> Landing:
    """Archive the first record of a contradiction, as superseded by the second."""

    def edit(batch: Batch) -> Wording:
        going, staying = choose(batch.base)
        operations: list[Operation] = [*_unlinked(going, staying), Archive(going.path)]
        if paths.is_linkable(going.path):
            operations.append(Link(staying.path, "supersedes", f"/{going.path}"))
        _apply(batch, operations)
        summary = redactor.text(f"keep “{staying.statement}”")
        gone = redactor.text(f"in place of “{going.statement}”")
        return Wording(subject_of("correct", summary), one_line(gone), id_)

    return _land(corpus, contradictions.APPROVE, edit)[1]


def keep_both(
    corpus: Corpus, id_: str, choose: Choose, redactor: Redactor, reason: str | None
) -> Landing:
    """Cut the links between two records that are both true. The log keeps that answer."""

    def edit(batch: Batch) -> Wording:
        one, other = choose(batch.base)
        _apply(batch, list(_unlinked(one, other)))
        summary = redactor.text(f"keep both “{one.title}” and “{other.title}”")
        return Wording(subject_of("correct", summary), _told(reason, redactor), id_)

    return _land(corpus, contradictions.REJECT, edit)[1]


def _land(corpus: Corpus, action: str, edit: Callable[[Batch], Wording]) -> tuple[Batch, Landing]:
    batch, landing = land_edit(corpus, action, edit)
    assert landing, "every answer has an operation or a ref"
    return batch, landing


def _active(version: Version, path: str) -> Memory:
    if memory := version.live(path):
        return memory
    name = printable(path)[:200]
    if path in version.skipped:
        problem = f"{name} is no valid record: {version.skipped[path]}."
        raise MemtendError("ERR_INVALID_MEMORY", problem, "Correct it, and commit.")
    is_archived = path in version.memories or version.archived_copies(path)
    problem = (
        f"{name} is archived already." if is_archived else f"No committed record is at {name}."
    )
    raise MemtendError("ERR_PATH_NOT_FOUND", problem, "Find one with: memtend corpus search WORDS")


def _unlinked(one: Memory, other: Memory) -> Iterator[Unlink]:
    for holder, rival in ((one, other), (other, one)):
        for edge in dict.fromkeys(holder.links):
            if (edge.rel, edge.target) == ("contradicts", rival.path):
                yield Unlink(holder.path, edge.rel, edge.href)


def _apply(batch: Batch, operations: list[Operation]) -> None:
    if violations := batch.add(operations).repoint().violations():
        problem = f"Nothing was changed. {violations[0]}."
        raise MemtendError("ERR_INVALID_MEMORY", problem, "Correct that record, and commit.")


def _told(reason: str | None, redactor: Redactor) -> str:
    return one_line(redactor.text(reason or ""))
