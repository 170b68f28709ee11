"""An ordinary git remote, through which several machines share a corpus."""

from contextlib import suppress

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landing import LostRaceError, Swaps
from memtend.corpus.store import Corpus


class Remote:
    def __init__(self, corpus: Corpus, name: str) -> None:
        self._git = corpus.git
        self.name = name
        if name not in self._git.text("remote").split("\n") or name.startswith("-") or not name:
            raise MemtendError(
                "ERR_INVALID_FLAG",
                f"The corpus has no remote named {name[:100]!r}.",
                "Add it with: git remote add NAME URL",
            )

    def tip(self, branch: str) -> str | None:
        ref = f"refs/heads/{branch}"
        lines = self._git.text("ls-remote", self.name, ref).split("\n")
        return next((line.split("\t")[0] for line in lines if line.endswith(f"\t{ref}")), None)

    def fetch(self, branch: str) -> str | None:
        """Fetch a branch, and give its tip there. Gives None if there is no such branch."""
        if not self._git.is_branch_name(branch) or not self.tip(branch):
            return None
        copy = f"refs/remotes/{self.name}/{branch}"
        self._git.run("fetch", "--quiet", "--no-tags", self.name, f"+refs/heads/{branch}:{copy}")
        return self._git.commit_of(copy)

    def swap(self, swaps: Swaps) -> None:
        """Move all the branches there from their old values, or none: then raise LostRaceError."""
        leases = (f"--force-with-lease=refs/heads/{b}:{old or ''}" for b, (old, _) in swaps.items())
        moves = (f"{new or ''}:refs/heads/{branch}" for branch, (_, new) in swaps.items())
        flags = ["--quiet", "--atomic"] if len(swaps) > 1 else ["--quiet"]
        try:
            self._git.run("push", *flags, *leases, self.name, *moves)
        except MemtendError as error:
            now = {branch: self.tip(branch) for branch in swaps}
            if all(now[branch] == new for branch, (_, new) in swaps.items()):
                return  # only its answer was lost
            moved = [branch for branch, (old, _) in swaps.items() if now[branch] != old]
            if moved or "lock" in error.message:
                raise LostRaceError(f"{self.name}/{(moved or list(swaps))[0]}") from error
            raise


class Pushed(Record, frozen=True):
    remote: str
    ref: str | None
    """Its name there. None if the push failed, and then `error` says why."""
    error: str | None = None


def publish(corpus: Corpus, remote: Remote, ref: str, tip: str) -> Pushed:
    """Push a branch for review. If another machine has used its name, ours gets a longer one."""
    try:
        for name in (ref, f"{ref}-{tip[:7]}"):
            there = remote.tip(name)
            if there is None or corpus.git.reaches(tip, there):
                with suppress(LostRaceError):
                    remote.swap({name: (there, tip)})
                    return Pushed(remote.name, name)
        return Pushed(remote.name, None, f"{remote.name} has another branch named {ref}.")
    except MemtendError as error:
        return Pushed(remote.name, None, error.message)
