"""Take a landing back with a new commit."""

from memtend.core.errors import MemtendError
from memtend.core.text import printable
from memtend.corpus.git import Changes, Commit, Git
from memtend.corpus.landing import Swaps, check_at_rest, land
from memtend.corpus.landings import Landing, find_landing, read_landings
from memtend.corpus.messages import (
    curate_message,
    report_between,
    subject_of,
    summary_in,
)
from memtend.corpus.store import Corpus


def revert(corpus: Corpus, landing: Landing) -> Landing:
    git, tip = corpus.git, corpus.resolve(landing.target)
    if not (found := find_landing(git, tip, landing)):
        raise MemtendError(
            "ERR_STALE",
            f"{landing.target} no longer holds that landing as it was made, so nothing was undone.",
            "If a rebase changed it, find it with `git log` and take it back with `git revert`.",
            "If it was dropped, see: git reflog",
        )
    before, after = found
    changes, since = git.changes(before, after), git.changes(after, tip)
    for path in sorted(changes.keys() & since.keys()):
        if since[path][1] != changes[path][0]:
            raise MemtendError(
                "ERR_STALE",
                f"{printable(path)} has changed since, so nothing was undone.",
                "Undo the later change first, or resolve it by hand with git revert.",
            )
    subject = subject_of("undo", summary_in(landing.reason))
    message = f"{subject}\n\nThis reverts {before}..{after}.\n"
    commit = Commit(message, {path: old for path, (old, _) in changes.items()})
    [sha] = git.write_commits(tip, [commit])
    undoing = Landing(
        action="undo",
        target=landing.target,
        before=tip,
        after=sha,
        reason=subject,
        undoes=landing.id,
    )
    land(corpus, undoing, _branch_following(corpus, landing, changes, sha))
    return undoing


def _branch_following(corpus: Corpus, undone: Landing, changes: Changes, sha: str) -> Swaps:
    """Let a branch wait again when its merge is undone, and stop when that undo is undone.

    Its own commits stay in the target's history, so it gets a new one with the same changes.
    """
    git, merge = corpus.git, _first_of_chain(corpus, undone)
    ref = merge.ref if merge.action == "curate.merge" else None
    if not (ref and ref.startswith("curate/") and _is_free(git, ref) and (tip := git.tip(ref))):
        return {}
    if tip == undone.after:
        is_kept = git.commit_of(merge.before) and git.commit_of(merge.after)  # a rebase may be past
        report = report_between(git, merge.before, merge.after) if is_kept else ""
        message = curate_message(report, f"again-{undone.id}", summary_in(merge.reason))
        files = {path: new for path, (_, new) in changes.items()}
        return {ref: (tip, git.write_commits(sha, [Commit(message, files)])[0])}
    inverse = {path: (new, old) for path, (old, new) in changes.items()}
    if undone.undoes and git.commit_of(f"{tip}^") == undone.after:
        return {ref: (tip, sha)} if git.changes(undone.after, tip) == inverse else {}
    return {}


def _first_of_chain(corpus: Corpus, landing: Landing) -> Landing:
    """Follow undos back to the landing that the first of them reversed."""
    for earlier in reversed(read_landings(corpus)):
        if earlier.id == landing.undoes:
            landing = earlier
    return landing


def _is_free(git: Git, branch: str) -> bool:
    try:
        check_at_rest(git, branch)
    except MemtendError:
        return False
    return git.checkout_of(branch) is None
