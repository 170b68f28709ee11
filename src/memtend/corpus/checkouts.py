"""Refuse to move a branch while git is in the middle of something that would drop the move.

A paused rebase, for one, remembers where its branch stood, and puts it back there on --abort.
"""

import shlex
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.corpus.git import Checkout, Git, as_text

# git leaves the branch for these, and notes its name in one of these files.
_NOTES = (
    "rebase-merge/head-name",
    "rebase-merge/update-refs",
    "rebase-apply/head-name",
    "BISECT_START",
)


def check_can_land(git: Git, branch: str) -> None:
    """As `check_at_rest`, and the corpus's own checkout must be on some branch."""
    for checkout in git.checkouts():
        is_own = checkout.folder.samefile(git.folder)
        is_detached = is_own and checkout.branch is None
        _check(checkout, branch, is_involved=is_detached)
        if is_detached:
            raise MemtendError(
                "ERR_GIT",
                f"HEAD is detached in {checkout.folder}, so nothing was changed.",
                f"Go back with `{_git_in(checkout)} switch {branch or '-'}`, then try again.",
            )


def check_at_rest(git: Git, branch: str) -> None:
    """Refuse if any working tree has an unfinished operation on this branch."""
    for checkout in git.checkouts():
        _check(checkout, branch, is_involved=False)


def _check(checkout: Checkout, branch: str, *, is_involved: bool) -> None:
    git = Git(checkout.folder)
    state = Path(git.text("rev-parse", "--absolute-git-dir"))
    if not (is_involved or checkout.branch == branch or branch in _branches_left(state)):
        return
    if not (command := _unfinished(git, state)):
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


def _branches_left(state: Path) -> set[str]:
    """The branches that a rebase or a bisection will come back to."""
    lines = (line for name in _NOTES for line in _text_of(state / name).splitlines())
    return {line.removeprefix("refs/heads/") for line in lines}


def _unfinished(git: Git, state: Path) -> str | None:
    """The git command that waits to be continued."""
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
