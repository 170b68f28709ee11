"""Take a landing back with a new commit."""

from memtend.core.errors import MemtendError
from memtend.core.text import printable
from memtend.corpus.git import Commit
from memtend.corpus.landing import land_commit
from memtend.corpus.landings import Landing, find_landing
from memtend.corpus.messages import subject_of, summary_in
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
    return land_commit(corpus, "undo", landing.target, tip, commit, undoes=landing.id)
