"""Find the corpus that a command is to work on, and open it."""

import os
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.corpus.store import Corpus

_NO = ("", "0", "false", "no", "off")


def _named_root(repo: Path | None) -> Path | None:
    """Give the folder that --repo or the environment names."""
    named = repo or (None if _needs_flag() else os.environ.get("MEMHTML_ROOT", "").strip())
    return Path(os.path.abspath(os.path.expanduser(named))) if named else None


def checked_out_root(repo: Path | None) -> Path | None:
    """Give the corpus that was asked for, if an agent could open its records as files."""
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
    is_unsettled = corpus.journal.exists() or any(corpus.locks.glob("*.held"))
    if is_unsettled and not is_read_only:
        from memtend.corpus.landing import recover

        recover(corpus)
    return corpus


def corpus_if_any(repo: Path | None) -> Corpus | None:
    """Open the corpus if there is one, for commands that also work with a profile alone."""
    return open_corpus(repo) if has_corpus(repo) else None


def has_corpus(repo: Path | None) -> bool:
    return bool(repo or not _needs_flag()) and Corpus(root_of(repo)).exists


def _needs_flag() -> bool:
    return os.environ.get("MEMHTML_REFUSE_ENV_ROOT", "").strip().lower() not in _NO
