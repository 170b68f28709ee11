"""Keep the log of what we landed on a corpus, and find a landing again after a rebase.

git has the content, but a fast-forward leaves it no other trace. A rebase gives commits other ids,
so each is known by a fingerprint: its author's time and its patch. A subject would not do, as
another machine may well use the same one.
"""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime

import msgspec

from memtend.core import actor, clock, limits
from memtend.core.files import copy_owner, open_private, read_bytes
from memtend.core.records import FORMAT, Record, new_id
from memtend.corpus.git import Git
from memtend.corpus.store import Corpus

_PATCH_ID_CHARS = 16


class Landing(Record, frozen=True, kw_only=True):
    id: str = msgspec.field(default_factory=new_id)
    at: datetime = msgspec.field(default_factory=clock.now)
    action: str
    target: str
    """The branch that moved."""
    before: str
    after: str
    """Its commit on each side, or "" where it did not exist."""
    reason: str
    """The subject of its last commit."""
    ref: str | None = None
    """The branch that it merged, or the contradiction that it settled."""
    undoes: str | None = None
    by: actor.Actor | None = None
    """Who decided, and through which surface."""
    fingerprints: tuple[str, ...] = ()
    """By these its commits are found after a rebase."""
    format: int = FORMAT

    @property
    def is_of_whole_branch(self) -> bool:
        """Whether it discarded its target or brought that back, and so landed no commit."""
        return not (self.before and self.after)


def read_landings(corpus: Corpus) -> list[Landing]:
    """Read the log, oldest first. A line that a crash tore is skipped: its journal rewrites it."""
    decoder, landings = msgspec.json.Decoder(Landing), []
    for line in (read_bytes(corpus.landings, limits.STATE_FILE_BYTES) or b"").splitlines():
        with suppress(ValueError):
            landings.append(decoder.decode(line))
    return landings


def in_force(landings: Sequence[Landing]) -> Iterator[Landing]:
    """Give the landings that no standing undo has reversed, the newest first."""
    undone = set()
    for landing in reversed(landings):
        if landing.id not in undone:
            undone.add(landing.undoes)
            yield landing


def note_landing(corpus: Corpus, landing: Landing) -> None:
    """Add a landing to the log, unless it is the last there. The caller holds the checkout lock."""
    line = msgspec.json.encode(landing) + b"\n"
    with open(corpus.landings, "ab+", opener=open_private) as file:
        file.seek(max(0, file.tell() - len(line)))
        if (last := file.read()) != line:
            is_torn = last and not last.endswith(b"\n")
            file.write(b"\n" + line if is_torn else line)
            file.flush()
            os.fsync(file.fileno())
    copy_owner(corpus.state, corpus.landings)


def fingerprints(git: Git, before: str, after: str) -> tuple[str, ...]:
    """Give the fingerprints of the commits from `before` to `after`, the newest first."""
    return tuple(_fingerprinted(git, _author_times(git, f"{before}..{after}")).values())


def find_landing(git: Git, tip: str, landing: Landing) -> tuple[str, str] | None:
    """Find a landing's `before` and `after` in the history of `tip`, if it is there whole."""
    if git.reaches(tip, landing.after):
        return landing.before, landing.after
    wanted = _fingerprints_of(git, landing)
    for after in _copies(git, tip, wanted[:1]):
        before = git.commit_of(f"{after}~{len(wanted)}")
        if before and fingerprints(git, before, after) == wanted:
            return before, after
    return None


def still_held(git: Git, tip: str, landings: Sequence[Landing]) -> list[Landing]:
    """Pick the landings whose last commit has a copy in the history of `tip`."""
    lasts = [(each, last) for each in landings for last in _fingerprints_of(git, each)[:1]]
    found = set(_copies(git, tip, {last for _, last in lasts}).values())
    return [landing for landing, last in lasts if last in found]


def _fingerprints_of(git: Git, landing: Landing) -> tuple[str, ...]:
    """Give a landing's fingerprints. If it noted none, its commits tell while git keeps them."""
    if landing.fingerprints or not git.commit_of(landing.after):
        return landing.fingerprints
    return fingerprints(git, landing.before, landing.after)


def _copies(git: Git, tip: str, wanted: Collection[str]) -> dict[str, str]:
    """Find the commits up to `tip` that have one of these fingerprints, each with its own."""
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
