"""Where a corpus is, and where things are inside it."""

import os
from functools import cached_property
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.files import make_folder, mode_of, write_atomically
from memtend.corpus.git import Git

_EXCLUDED = (b".memhtml/memtend/", b".memhtml/sessions/", b".memhtml/snapshots/")
_NO = ("", "0", "false", "no", "off")


class Corpus:
    def __init__(self, root: Path, *, is_read_only: bool = False) -> None:
        self.root = root
        self.git = Git(root)
        self.is_read_only = is_read_only
        """Not even a cache is written."""
        self.state = root / ".memhtml" / "memtend"
        self.locks = self.state / "locks"
        self.sessions = root / ".memhtml" / "sessions"
        self.snapshots = root / ".memhtml" / "snapshots"

    @property
    def exists(self) -> bool:
        return (self.root / ".git").exists() or (self.root / "objects").is_dir()

    @cached_property
    def trunk(self) -> str:
        """main, or if there is none the branch that HEAD names."""
        if self.git.tip("main"):
            return "main"
        return (self.git.ask("symbolic-ref", "--quiet", "HEAD") or "").removeprefix("refs/heads/")

    def head_if_any(self) -> str | None:
        return self.git.tip("main") or self.git.commit_of("HEAD")

    def head(self) -> str:
        """The commit that holds the corpus as it stands."""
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
    def git_folder(self) -> Path:
        """The one that all its working trees share."""
        return self.root / self.git.text("rev-parse", "--git-common-dir")


def _named_root(repo: Path | None) -> Path | None:
    """The folder that --repo or the environment names."""
    named = repo or (None if _needs_flag() else os.environ.get("MEMHTML_ROOT", "").strip())
    return Path(os.path.abspath(os.path.expanduser(named))) if named else None


def checked_out_root(repo: Path | None) -> Path | None:
    """The corpus that was asked for, if an agent could open its records as files."""
    root = _named_root(repo)
    return root if root and (root / ".git").exists() else None


def root_of(repo: Path | None) -> Path:
    if repo is None and _needs_flag():
        raise MemtendError(
            "ERR_REPO_REQUIRED",
            "MEMHTML_REFUSE_ENV_ROOT is set, so the corpus must be named.",
            "Add --repo DIR.",
        )
    return _named_root(repo) or Path.home() / "memhtml"


def open_corpus(repo: Path | None, *, is_read_only: bool = False) -> Corpus:
    """Find the corpus, and settle a landing that a crash interrupted."""
    corpus = Corpus(root_of(repo), is_read_only=is_read_only)
    if not corpus.exists:
        raise MemtendError(
            "ERR_PATH_NOT_FOUND",
            f"There is no corpus at {corpus.root}: it is not the top of a git repository.",
            "Name one with --repo DIR or MEMHTML_ROOT, or start one with: memtend corpus init",
        )
    is_unsettled = journal_path(corpus).exists() or any(corpus.locks.glob("*.held"))
    if is_unsettled and not is_read_only:
        from memtend.corpus.landing import recover

        recover(corpus)
    return corpus


def corpus_if_any(repo: Path | None) -> Corpus | None:
    """For commands that also work with a profile alone."""
    is_there = (repo or not _needs_flag()) and Corpus(root_of(repo)).exists
    return open_corpus(repo) if is_there else None


def journal_path(corpus: Corpus) -> Path:
    return corpus.state / "landing.json"


def _needs_flag() -> bool:
    return os.environ.get("MEMHTML_REFUSE_ENV_ROOT", "").strip().lower() not in _NO
