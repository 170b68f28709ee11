"""Read one record, or look through all of them for faults."""

from collections.abc import Iterator, Sequence
from typing import Literal

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes
from memtend.core.records import Record
from memtend.core.text import printable
from memtend.corpus import paths
from memtend.corpus.git import as_text
from memtend.corpus.markup import read_markup
from memtend.corpus.memory import InvalidMemoryError, Memory, decode_memory
from memtend.corpus.settings import read_settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version


class Problem(Record, frozen=True):
    path: str
    kind: Literal["invalid", "dangling", "duplicate", "stale-hash", "uncommitted", "config"]
    message: str


class Checked(Record, frozen=True):
    sha: str
    records: int
    problems: tuple[Problem, ...]


def read_memory(corpus: Corpus, sha: str, path: str) -> Memory:
    path = paths.normalised(path)
    is_plain = paths.is_href(f"/{path}") and path.isprintable() and paths.is_candidate(path)
    blob = corpus.git.ask("rev-parse", "--quiet", "--verify", f"{sha}:{path}") if is_plain else None
    if blob is None:
        raise MemtendError(
            "ERR_PATH_NOT_FOUND",
            f"No committed record is at {printable(path)[:200]}.",
            "Find it with: memtend corpus search WORDS",
        )
    try:
        return decode_memory(path, next(corpus.git.blobs([blob])), blob)
    except InvalidMemoryError as error:
        raise MemtendError(
            "ERR_INVALID_MEMORY", f"{path} is no valid record: {error}.", "Correct it, and commit."
        ) from None


def read_memories(corpus: Corpus, sha: str, found: Sequence[str]) -> Iterator[Memory]:
    """Read the records that a search of this commit found."""
    names = [f"{sha}:{path}" for path in found if "\n" not in path]
    for name, data in zip(names, corpus.git.blobs(names), strict=True):
        yield decode_memory(name.partition(":")[2], data)


def check(corpus: Corpus, sha: str) -> Checked:
    from memtend.corpus.loading import load_and_remember

    version = load_and_remember(corpus, sha)
    problems = [Problem(printable(path), "invalid", why) for path, why in version.broken().items()]
    problems += (problem for memory in version.active() for problem in _faults(version, memory))
    problems += _uncommitted(corpus)
    try:
        read_settings(corpus)
    except MemtendError as error:
        problems.append(Problem(paths.SETTINGS, "config", error.message))
    return Checked(sha, len(version.memories), tuple(sorted(problems, key=lambda p: p.path)))


def _faults(version: Version, memory: Memory) -> Iterator[Problem]:
    for edge in (edge for edge in memory.links if edge.target not in version.memories):
        yield Problem(memory.path, "dangling", f"its {edge.rel} link names no record: {edge.href}")
    if (first := version.with_hash(memory.content_hash)[0]) != memory.path:
        yield Problem(memory.path, "duplicate", f"{first} has the same article")
    is_named = memory.content_hash in memory.html
    if not is_named and "content-hash" in dict(read_markup(memory.html).metas):
        yield Problem(memory.path, "stale-hash", f"its article now hashes to {memory.content_hash}")


def _uncommitted(corpus: Corpus) -> Iterator[Problem]:
    if corpus.git.text("rev-parse", "--is-bare-repository") == "true":
        return
    status = corpus.git.run(
        "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "-uall"
    )
    for path in filter(paths.is_candidate, (line[3:] for line in as_text(status).split("\0"))):
        shown, file = printable(path), corpus.root / path
        yield Problem(shown, "uncommitted", "its change is not seen until it is committed")
        try:
            if path != paths.README and (data := read_bytes(file, limits.STATE_FILE_BYTES)):
                decode_memory(path, data)
        except (InvalidMemoryError, MemtendError) as error:
            yield Problem(shown, "invalid", f"in the working tree, {error}")
