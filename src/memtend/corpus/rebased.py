"""Find a landing's commits after a rebase has given them other ids.

A commit's fingerprint is its author's time and its patch, which a rebase leaves as they are. A
subject would not do, as another machine may well use the same one.
"""

from collections.abc import Collection, Sequence

from memtend.corpus.git import Git
from memtend.corpus.landings import Landing

_PATCH_ID_CHARS = 16


def fingerprints(git: Git, before: str, after: str) -> tuple[str, ...]:
    """Of the commits from `before` to `after`, the newest first."""
    return tuple(_fingerprinted(git, _author_times(git, f"{before}..{after}")).values())


def find_landing(git: Git, tip: str, landing: Landing) -> tuple[str, str] | None:
    """The landing's `before` and `after` in the history of `tip`. None unless it is there whole."""
    if git.reaches(tip, landing.after):
        return landing.before, landing.after
    wanted = _fingerprints_of(git, landing)
    for after in _copies(git, tip, wanted[:1]):
        before = git.commit_of(f"{after}~{len(wanted)}")
        if before and fingerprints(git, before, after) == wanted:
            return before, after
    return None


def still_held(git: Git, tip: str, landings: Sequence[Landing]) -> list[Landing]:
    """Those whose last commit has a copy in the history of `tip`."""
    lasts = [(each, last) for each in landings for last in _fingerprints_of(git, each)[:1]]
    found = set(_copies(git, tip, {last for _, last in lasts}).values())
    return [landing for landing, last in lasts if last in found]


def _fingerprints_of(git: Git, landing: Landing) -> tuple[str, ...]:
    """An early release noted none. Its commits can tell, until git collects them as garbage."""
    if landing.fingerprints or not git.commit_of(landing.after):
        return landing.fingerprints
    return fingerprints(git, landing.before, landing.after)


def _copies(git: Git, tip: str, wanted: Collection[str]) -> dict[str, str]:
    """The commits up to `tip` that have one of these fingerprints, each with its own."""
    if not wanted:
        return {}
    times = {fingerprint.partition(" ")[0] for fingerprint in wanted}
    likely = {commit: time for commit, time in _author_times(git, tip).items() if time in times}
    return {commit: own for commit, own in _fingerprinted(git, likely).items() if own in wanted}


def _author_times(git: Git, commits: str) -> dict[str, str]:
    listed = git.text("rev-list", "--topo-order", "--no-merges", "--format=%at", commits, "--")
    words = listed.split()  # "commit", its id and its time
    return dict(zip(words[1::3], words[2::3], strict=True))


def _fingerprinted(git: Git, times: dict[str, str]) -> dict[str, str]:
    # Without context, as another machine may have changed the lines around ours.
    flags = ("--stdin", "--patch", "--unified=0", "--no-renames", "--full-index")
    patches = git.run("diff-tree", *flags, feed="\n".join([*times, ""]).encode())
    words = git.run("patch-id", "--stable", feed=patches).decode().split()
    patch_ids = dict(zip(words[1::2], words[::2], strict=True))
    return {
        commit: f"{time} {patch_ids.get(commit, '')[:_PATCH_ID_CHARS]}"
        for commit, time in times.items()
    }
