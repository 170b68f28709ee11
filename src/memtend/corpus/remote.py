"""An ordinary git remote, through which several machines share a corpus."""

from memtend.core.errors import MemtendError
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
        lines = (
            line.split("\t") for line in self._git.text("ls-remote", self.name, ref).split("\n")
        )
        return next((line[0] for line in lines if line[1:] == [ref]), None)

    def fetch(self, branch: str) -> str | None:
        """Its tip there, which is then known here. None if it has no such branch."""
        if not self._git.is_branch_name(branch) or not self.tip(branch):
            return None
        copy = f"refs/remotes/{self.name}/{branch}"
        self._git.run("fetch", "--quiet", "--no-tags", self.name, f"+refs/heads/{branch}:{copy}")
        return self._git.commit_of(copy)

    def swap(self, swaps: Swaps) -> None:
        """All of them or none, and only from the old values. Raises LostRaceError otherwise."""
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
