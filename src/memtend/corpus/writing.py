"""Start a corpus, and add a record to it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from memtend.core import clock
from memtend.core.errors import Code, MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.corpus import paths
from memtend.corpus.batch import Batch
from memtend.corpus.compose import NewMemory
from memtend.corpus.git import REGULAR, Commit
from memtend.corpus.landing import ATTEMPTS, LostRaceError, check_can_land, land, swap
from memtend.corpus.landings import Landing
from memtend.corpus.loading import load_and_remember, load_from
from memtend.corpus.locate import open_corpus
from memtend.corpus.memory import InvalidMemoryError, parse_memory
from memtend.corpus.messages import subject_of
from memtend.corpus.operations import Put
from memtend.corpus.settings import read_settings
from memtend.corpus.store import Corpus

_FOLDERS = (
    *(paths.PROJECTS, "areas/", paths.INBOX, paths.ARCS, "resources/", paths.PEOPLE, paths.ARCHIVE),
    *(".memhtml/state/", ".memhtml/sleep/"),
)
_LOCAL = ("index.db", "index.db-*", "state.db", "state.db-*", "sessions/", "snapshots/", "memtend/")
_SCAFFOLD = {
    **{f"{folder}.gitkeep": "" for folder in _FOLDERS},
    ".gitignore": "".join(f".memhtml/{name}\n" for name in _LOCAL),
    ".gitattributes": "index.html merge=ours\nsitemap.xml merge=ours\n*.html diff=html\n",
    paths.README: (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>Memory</title>\n'
        "</head>\n<body>\n<p>An agent's long-term memory, as memhtml records: one fact to a file. "
        "What is retired moves to <code>archive/</code>.</p>\n</body>\n</html>\n"
    ),
}


class Started(Record, frozen=True):
    root: str
    created: bool
    head_sha: str


class Stored(Record, frozen=True):
    path: str
    created: bool
    """False if an active record already had this article. `path` is then that record's."""
    commit: str | None


class Wording(NamedTuple):
    """How a change is told in its commit and in the log."""

    subject: str
    reason: str = ""
    """The owner's own words, on one line."""
    ref: str | None = None


def init(root: Path) -> Started:
    """Start a corpus. A repository that has a commit is left as it is, and so is any file."""
    root.mkdir(parents=True, exist_ok=True)
    corpus = Corpus(root)
    if not corpus.exists:
        corpus.git.run("init", "--quiet", "--initial-branch=main")
    if sha := corpus.head_if_any():
        return Started(str(root), False, sha)
    corpus.git.run("config", "merge.ours.driver", "true")
    files = {
        p: (REGULAR, text.encode()) for p, text in _SCAFFOLD.items() if not (root / p).exists()
    }
    [sha] = corpus.git.write_commits(None, [Commit(subject_of("init", "start the corpus"), files)])
    swap(corpus, {corpus.trunk: (None, sha)})
    if files and corpus.git.checkout_of(corpus.trunk):
        corpus.git.run("checkout", "--quiet", sha, "--", *files)
    return Started(str(root), True, sha)


def write(root: Path, records: Sequence[tuple[NewMemory, str | None]]) -> list[Stored]:
    """Add records in one commit, each at its given path or where memhtml would place it."""
    places: list[str] = []

    def put_all(batch: Batch) -> Wording:
        places[:] = [_put(batch, new, path) for new, path in records]
        if violations := batch.violations():
            is_taken = violations[0].kind == "claim-edit"
            code: Code = "ERR_WRITE_CONFLICT" if is_taken else "ERR_INVALID_MEMORY"
            raise MemtendError(code, f"{violations[0]}.", "Correct it, and write it again.")
        return Wording(subject_of("write", "; ".join(new.title for new, _ in records)))

    batch, landing = land_edit(open_corpus(root), "corpus.write", put_all, is_curator=False)
    sha = landing.after if landing else None
    return [Stored(place, place in batch.changes, sha) for place in places]


def land_edit(
    corpus: Corpus, action: str, edit: Callable[[Batch], Wording], *, is_curator: bool = True
) -> tuple[Batch, Landing | None]:
    """Land what `edit` adds to a batch, as one commit on the trunk. It is run again after a race.

    A batch with no operation lands only as the answer to a `ref`, which the log has to keep.
    """
    settings, version = read_settings(corpus), load_and_remember(corpus, corpus.head())
    if not corpus.trunk:
        check_can_land(corpus.git, corpus.trunk)  # it can tell why, unless the corpus is bare
        raise MemtendError("ERR_GIT", "The corpus is on no branch.", "Check one out.")
    attempt = 1
    while True:
        batch = Batch(version, settings, clock.now(), is_curator=is_curator)
        subject, reason, ref = edit(batch)
        if not (batch.operations or ref):
            return batch, None
        commit = batch.commit(f"{subject}\n\n{reason}\n" if reason else subject)
        [sha] = corpus.git.write_commits(version.sha, [commit])
        landing = Landing(
            action=action,
            target=corpus.trunk,
            before=version.sha,
            after=sha,
            reason=f"{subject} ({reason})" if reason else subject,
            ref=ref,
        )
        try:
            land(corpus, landing)
            return batch, landing
        except LostRaceError:
            if attempt == ATTEMPTS:
                raise
        version, attempt = load_from(corpus, version, corpus.head()), attempt + 1


def _put(batch: Batch, new: NewMemory, path: str | None) -> str:
    try:
        if not all(map(is_storable, (new.title, new.article, *new.tags, *new.entities))):
            raise InvalidMemoryError("it holds bytes that are not text")
        html = new.html(batch.now)
    except InvalidMemoryError as error:
        raise MemtendError(
            "ERR_INVALID_MEMORY", f"That is no valid record: {error}.", "Give a title and a claim."
        ) from None
    if holders := batch.base.with_hash(parse_memory("", html).content_hash):
        return holders[0]
    path = new.place(batch.now, batch.is_taken) if path is None else paths.normalised(path)
    batch.add([Put(path, html)])
    return path
