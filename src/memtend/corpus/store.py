"""A corpus, and where things are inside it."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder, mode_of, write_atomically
from memtend.corpus.git import Git

if TYPE_CHECKING:
    from concurrent.futures import Executor

_EXCLUDED = (b".memhtml/memtend/", b".memhtml/sessions/", b".memhtml/snapshots/")


class Corpus:
    def __init__(self, root: Path, *, is_read_only: bool = False) -> None:
        self.root = root
        self.git = Git(root)
        self.is_read_only = is_read_only
        """Not even a cache is written."""
        self.state = root / ".memhtml" / "memtend"
        self.locks = self.state / "locks"
        self.journal = self.state / "landing.json"
        self.landings = self.state / "landings.jsonl"
        self.found = self.state / "found.json"
        """The contradictions that clean-ups have found."""
        self.contradictions = self.state / "contradictions.json"
        self.sessions = root / ".memhtml" / "sessions"
        self.snapshots = root / ".memhtml" / "snapshots"

    @property
    def exists(self) -> bool:
        return (self.root / ".git").exists() or (self.root / "objects").is_dir()

    @cached_property
    def trunk(self) -> str:
        """The branch that holds the corpus: main, or else the one that HEAD names."""
        if self.git.tip("main"):
            return "main"
        return (self.git.ask("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")

    def head_if_any(self) -> str | None:
        return self.git.tip("main") or self.git.commit_of("HEAD")

    def head(self) -> str:
        """Give the commit that holds the corpus as it stands."""
        if sha := self.head_if_any():
            return sha
        raise MemtendError(
            "ERR_INVALID_MEMORY", f"{self.root} has no commit yet.", "Run: memtend corpus init"
        )

    def resolve(self, ref: str) -> str:
        if sha := self.git.tip(ref) or self.git.commit_of(ref):
            return sha
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"{ref[:100]!r} names no branch or commit of the corpus.",
            "See what waits with: memtend review",
        )

    def prepare(self, folder: Path) -> Path:
        """Make one of the folders under .memhtml/, and keep it out of git."""
        exclude = self.git_folder / "info" / "exclude"
        listed = exclude.read_bytes() if exclude.exists() else b""
        # All at once, so that two writers who race here write the same.
        if missing := [pattern for pattern in _EXCLUDED if pattern not in listed.splitlines()]:
            lines = [*listed.splitlines(), *missing, b""]
            write_atomically(exclude, b"\n".join(lines), mode_of(exclude) or 0o644)
        make_folder(folder)
        return folder

    @cached_property
    def indexer(self) -> "Executor":
        """One thread, which updates the search index in the order that it is asked to."""
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(1)

    @cached_property
    def git_folder(self) -> Path:
        """The git folder that all its working trees share."""
        return self.root / self.git.text("rev-parse", "--git-common-dir")
