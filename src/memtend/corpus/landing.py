"""Move a branch by compare-and-swap, with its working tree following. There is no other way."""

import os
import shlex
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
from memtend.corpus.folder_lock import folder_lock, release_dead_locks
from memtend.corpus.git import Changes, Checkout, Git, as_bytes, as_text, git_error
from memtend.corpus.landings import Landing, fingerprints, note_landing
from memtend.corpus.store import Corpus

ATTEMPTS = 8
"""How often a writer starts again after losing a race."""
_STALE_SECONDS = 10
_WAIT_SECONDS = 15
_INDEX_WAIT_SECONDS = 3
_LISTED = 5

Swaps = Mapping[str, tuple[str | None, str | None]]
"""By branch, its old and new commit. None where it does not exist."""
# A rebase or a bisection leaves its branch, and notes the name in one of these files.
_NOTES = (
    "rebase-merge/head-name",
    "rebase-merge/update-refs",
    "rebase-apply/head-name",
    "BISECT_START",
)


class LostRaceError(MemtendError):
    def __init__(self, branch: str) -> None:
        message = f"{branch} was moved by another writer in the meantime, so nothing was changed."
        super().__init__("ERR_INVALID_MEMORY", message, "Run the command again.")


class _Journal(Record, frozen=True):
    landing: Landing
    start: str
    touches_files: bool = False


def swap(corpus: Corpus, swaps: Swaps) -> None:
    """Move branches that no checkout has open."""
    with _swapping(corpus.git, swaps):
        pass


def land(
    corpus: Corpus, landing: Landing, also: Swaps | None = None, start: str | None = None
) -> bool:
    """Move the target, and any other branches with it. Says whether a working tree followed.

    `start` is where the target stands here, if the landing began further on, at a remote's tip.
    """
    old, new, journal = start or landing.before, landing.after, corpus.journal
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
        save_record(corpus.journal, _Journal(replace(landing, by=actor.current()), ""))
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
    if corpus.journal.exists():
        with _checkout_lock(corpus):
            _settle(corpus)


def _settle(corpus: Corpus) -> None:
    """Finish the journal's landing: record it if the ref reached it, else put its files back."""
    journal = load_record(corpus.journal, _Journal)
    if journal is None:
        return
    landing = journal.landing
    if _has_landed(corpus, landing):
        _note(corpus, landing)
    elif journal.touches_files and (checkout := corpus.git.checkout_of(landing.target)):
        _roll_back(Git(checkout), journal.start, landing.after)
    corpus.journal.unlink()


def _has_landed(corpus: Corpus, landing: Landing) -> bool:
    tip = corpus.git.tip(landing.target)
    if not landing.after:
        return tip is None
    return bool(tip and corpus.git.reaches(tip, landing.after))


def _note(corpus: Corpus, landing: Landing) -> None:
    if landing.before != landing.after:  # else it only caught up with a remote
        note_landing(corpus, landing)


def _update_files(git: Git, old: str, new: str, changes: Changes) -> None:
    _in_index(git, "read-tree", "-m", "-u", old, new)
    # git only warns of a file that it could not remove.
    for path, (_, file) in changes.items():
        if file is None and (git.folder / path).is_file():
            (git.folder / path).unlink()


def _roll_back(git: Git, old: str, new: str) -> None:
    """Restore the old files. One that holds anything but our write, whole or begun, is spared."""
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


def _check_clean(git: Git, changes: Changes) -> None:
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
    """Run a command that needs the index. git does not wait for another's hold on it, so we do."""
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
    """Lock the refs at their old values for the block, and move them if it ends well."""
    lines = ["start"]
    for branch, (old, new) in swaps.items():
        if not old:
            lines.append(f"create refs/heads/{branch} {new}")
        elif new:
            lines.append(f"update refs/heads/{branch} {new} {old}")
        else:
            lines.append(f"delete refs/heads/{branch} {old}")
    patience = "core.filesRefLockTimeout=2000"
    with git.start("-c", patience, "update-ref", "-m", "memtend", "--stdin") as process:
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
        if moved := [branch for branch, (old, _) in swaps.items() if now[branch] != old]:
            raise LostRaceError(moved[0])
        raise git_error("update-ref", complaint)


def _checkout_lock(corpus: Corpus) -> AbstractContextManager[None]:
    path: Path = corpus.root / ".memhtml" / "checkout.lock"
    busy = MemtendError(
        "ERR_STORAGE",
        f"checkout.locked: Another writer has held {path} for {_WAIT_SECONDS} seconds.",
        "Wait for it, then try again.",
    )
    return folder_lock(corpus, path, _STALE_SECONDS, _WAIT_SECONDS, busy)


def check_can_land(git: Git, branch: str) -> None:
    """Check that the branch is at rest, and that the corpus's own checkout is on some branch."""
    for checkout in git.checkouts():
        is_detached = checkout.branch is None and checkout.folder.samefile(git.folder)
        _check_finished(checkout, branch, is_involved=is_detached)
        if is_detached:
            raise MemtendError(
                "ERR_GIT",
                f"HEAD is detached in {checkout.folder}, so nothing was changed.",
                f"Go back with `{_git_in(checkout)} switch {branch or '-'}`, then try again.",
            )


def check_at_rest(git: Git, branch: str) -> None:
    """Refuse if any working tree has an unfinished operation on this branch.

    A paused rebase, for one, remembers where its branch stood, and puts it back there on --abort.
    """
    for checkout in git.checkouts():
        _check_finished(checkout, branch)


def _check_finished(checkout: Checkout, branch: str, *, is_involved: bool = False) -> None:
    git = Git(checkout.folder)
    state = Path(git.text("rev-parse", "--absolute-git-dir"))
    noted = (line for name in _NOTES for line in _text_of(state / name).splitlines())
    branches = {checkout.branch, *(line.removeprefix("refs/heads/") for line in noted)}
    if not (is_involved or branch in branches) or not (command := _unfinished(git, state)):
        return
    run = f"{_git_in(checkout)} {command}"
    if command == "bisect":
        way_out = f"End it with `{run} reset`"
    else:
        way_out = f"Finish it with `{run} --continue`, or give it up with `{run} --abort`"
    raise MemtendError(
        "ERR_GIT",
        f"A git {command} is under way in {checkout.folder}, and could drop this change. "
        "Nothing was changed.",
        f"{way_out}, then try again.",
    )


def _unfinished(git: Git, state: Path) -> str | None:
    """Name the git command that waits to be continued."""
    if (state / "rebase-apply" / "applying").exists():
        return "am"
    if (state / "rebase-apply").is_dir() or (state / "rebase-merge").is_dir():
        return "rebase"
    if (state / "MERGE_HEAD").exists():
        return "merge"
    # Between the commits of a series, only its list of steps is left.
    steps = _text_of(state / "sequencer" / "todo")
    if steps.startswith("revert") or git.commit_of("REVERT_HEAD"):
        return "revert"
    if steps or git.commit_of("CHERRY_PICK_HEAD"):
        return "cherry-pick"
    return "bisect" if (state / "BISECT_START").exists() else None


def _text_of(path: Path) -> str:
    try:
        return as_text(path.read_bytes())
    except FileNotFoundError:
        return ""


def _git_in(checkout: Checkout) -> str:
    return f"git -C {shlex.quote(str(checkout.folder))}"
