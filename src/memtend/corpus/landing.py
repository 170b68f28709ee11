"""The one way to move a branch: by compare-and-swap, with its working tree following."""

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from msgspec.structs import replace

from memtend.core import actor
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import printable
from memtend.core.wording import listed
from memtend.corpus.checkouts import check_can_land
from memtend.corpus.folder_lock import folder_lock, release_dead_locks
from memtend.corpus.git import File, Git, as_bytes, as_text, git_error
from memtend.corpus.landings import Landing, note_landing
from memtend.corpus.rebased import fingerprints
from memtend.corpus.store import Corpus, journal_path

ATTEMPTS = 8
"""How often a writer starts again after losing a race."""
_STALE_SECONDS = 10
_WAIT_SECONDS = 15
_INDEX_WAIT_SECONDS = 3
_LISTED = 5

Swaps = Mapping[str, tuple[str | None, str | None]]
"""By branch, its old and new commit. None where it does not exist."""
_Changes = Mapping[str, tuple[File | None, File | None]]


class LostRaceError(MemtendError):
    def __init__(self, branch: str) -> None:
        message = f"{branch} was moved by another writer in the meantime, so nothing was changed."
        super().__init__("ERR_INVALID_MEMORY", message, "Run the command again.")


class _Journal(Record, frozen=True):
    landing: Landing
    start: str
    touches_files: bool = False


def swap(corpus: Corpus, swaps: Swaps) -> None:
    """For branches that no checkout has open."""
    with _swapping(corpus.git, swaps):
        pass


def land(
    corpus: Corpus, landing: Landing, also: Swaps | None = None, start: str | None = None
) -> bool:
    """Move the target, and any other branches with it. Says whether a working tree followed.

    `start` is where the target stands here, if the landing began further on, at a remote's tip.
    """
    old, new, journal = start or landing.before, landing.after, journal_path(corpus)
    marks = landing.fingerprints or fingerprints(corpus.git, landing.before, new)
    landing = replace(landing, by=actor.current(), fingerprints=marks)
    with _checkout_lock(corpus):
        _settle(corpus)
        checkout = corpus.git.checkout_of(landing.target)
        save_record(journal, _Journal(landing, old))
        try:
            # While git holds the ref's lock, no plain `git commit` can slip in between the two.
            with _swapping(corpus.git, {landing.target: (old, new), **(also or {})}):
                check_can_land(corpus.git, landing.target)
                if checkout:
                    changes = corpus.git.changes(old, new)
                    _check_clean(Git(checkout), changes)
                    save_record(journal, _Journal(landing, old, touches_files=True))
                    _update_files(Git(checkout), old, new, changes)
        except BaseException:
            with suppress(MemtendError, OSError):  # the journal stays, for the next command
                _settle(corpus)
            raise
        with suppress(OSError):  # it has landed, and the next command can finish the books
            _note(corpus, landing)
            journal.unlink()
    return checkout is not None


def swap_and_record(corpus: Corpus, landing: Landing) -> None:
    """Delete or bring back a branch that no checkout has open, as an event of the history."""
    old, new = landing.before or None, landing.after or None
    with _checkout_lock(corpus):
        _settle(corpus)
        if corpus.git.tip(landing.target) != old:
            raise LostRaceError(landing.target)
        save_record(journal_path(corpus), _Journal(replace(landing, by=actor.current()), ""))
        try:
            swap(corpus, {landing.target: (old, new)})
        finally:
            with suppress(MemtendError, OSError):  # the journal stays, for the next command
                _settle(corpus)


def check_clean(corpus: Corpus, branch: str, old: str, new: str) -> None:
    if checkout := corpus.git.checkout_of(branch):
        _check_clean(Git(checkout), corpus.git.changes(old, new))


def recover(corpus: Corpus) -> None:
    """Clear up after a process that was killed. A live one is left to finish."""
    release_dead_locks(corpus)
    if journal_path(corpus).exists():
        with _checkout_lock(corpus):
            _settle(corpus)


def _settle(corpus: Corpus) -> None:
    """The ref decides: the landing is recorded if it was reached, and else its files go back."""
    journal = load_record(journal_path(corpus), _Journal)
    if journal is None:
        return
    landing = journal.landing
    if _has_landed(corpus, landing):
        _note(corpus, landing)
    elif journal.touches_files and (checkout := corpus.git.checkout_of(landing.target)):
        _roll_back(Git(checkout), journal.start, landing.after)
    journal_path(corpus).unlink()


def _has_landed(corpus: Corpus, landing: Landing) -> bool:
    tip = corpus.git.tip(landing.target)
    if not landing.after:
        return tip is None
    return bool(tip and corpus.git.reaches(tip, landing.after))


def _note(corpus: Corpus, landing: Landing) -> None:
    if landing.before != landing.after:  # else it only caught up with a remote
        note_landing(corpus, landing)


def _update_files(git: Git, old: str, new: str, changes: _Changes) -> None:
    _in_index(git, "read-tree", "-m", "-u", old, new)
    # git only warns of a file that it could not remove.
    for path, (_, file) in changes.items():
        if file is None and (git.folder / path).is_file():
            (git.folder / path).unlink()


def _roll_back(git: Git, old: str, new: str) -> None:
    """A file that holds anything but our own write, whole or begun, is someone's edit."""
    if not (changes := git.changes(old, new)):
        return
    names = b"".join(as_bytes(path) + b"\0" for path in changes)
    _in_index(git, "reset", "-q", "--pathspec-from-file=-", "--pathspec-file-nul", feed=names)
    tracked, restore = git.tree(git.text("rev-parse", "HEAD")), []
    for path, sides in changes.items():
        file = git.folder / path
        if file.is_file() and not file.is_symlink():
            commits = (commit for commit, side in zip((old, new), sides, strict=True) if side)
            ours = (git.run("cat-file", "--filters", f"{commit}:{path}") for commit in commits)
            if any(data.startswith(file.read_bytes()) for data in ours):
                file.unlink()
        if path in tracked and not os.path.lexists(file):
            restore.append(as_bytes(path) + b"\0")
    _in_index(git, "checkout-index", "-u", "-z", "--stdin", feed=b"".join(restore))


def _check_clean(git: Git, changes: _Changes) -> None:
    # This also refreshes the index, without which read-tree takes a touched file for an edited one.
    status = as_text(git.run("status", "--porcelain", "-z", "--no-renames", "-uno"))
    edited = {line[3:] for line in status.split("\0")}
    added = (path for path, (was, _) in changes.items() if was is None)
    dirty = {*(edited & changes.keys()), *(p for p in added if os.path.lexists(git.folder / p))}
    if named := sorted(map(printable, dirty)):
        raise MemtendError(
            "ERR_DIRTY_TREE",
            f"This would overwrite uncommitted work in {listed(named, _LISTED)}.",
            "Commit or stash it, then try again.",
            data={"paths": named},
        )


def _in_index(git: Git, *arguments: str, feed: bytes = b"") -> None:
    """git does not wait for another process's hold on the index, so we do."""
    deadline = time.monotonic() + _INDEX_WAIT_SECONDS
    while True:
        try:
            git.run(*arguments, feed=feed)
            return
        except MemtendError as error:
            if "index.lock" not in error.message or time.monotonic() > deadline:
                raise
            time.sleep(0.05)


@contextmanager
def _swapping(git: Git, swaps: Swaps) -> Iterator[None]:
    """The refs are locked at their old values inside the block, and move if it ends well."""
    lines = ["start"]
    for branch, (old, new) in swaps.items():
        verb, values = (
            ("create", new) if not old else ("update", f"{new} {old}") if new else ("delete", old)
        )
        lines.append(f"{verb} refs/heads/{branch} {values}")
    with git.start(
        "-c", "core.filesRefLockTimeout=2000", "update-ref", "-m", "memtend", "--stdin"
    ) as process:
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(as_bytes("\n".join([*lines, "prepare\n"])))
            process.stdin.flush()
        is_prepared = [process.stdout.readline() for _ in range(2)][1] == b"prepare: ok\n"
        if is_prepared:
            yield
        _, complaint = process.communicate(b"commit\n" if is_prepared else None)
    if process.returncode:
        now = {branch: git.tip(branch) for branch in swaps}
        if is_prepared and now[first := next(iter(swaps))] == swaps[first][1]:
            return  # the first ref is the commit point, and the others only follow it
        for branch in (branch for branch, (old, _) in swaps.items() if now[branch] != old):
            raise LostRaceError(branch)
        raise git_error("update-ref", complaint)


def _checkout_lock(corpus: Corpus) -> AbstractContextManager[None]:
    path: Path = corpus.root / ".memhtml" / "checkout.lock"
    busy = MemtendError(
        "ERR_STORAGE",
        f"checkout.locked: Another writer has held {path} for {_WAIT_SECONDS} seconds.",
        "Wait for it, then try again.",
    )
    return folder_lock(corpus, path, _STALE_SECONDS, _WAIT_SECONDS, busy)
