"""Ask about a project's git checkout: its top, and what it tracks or ignores. Change nothing."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from memtend.core import limits
from memtend.core.wording import listed

# A repository's own settings could otherwise have git start a program.
_GIT = ("git", "-c", "core.fsmonitor=false")


def git_root(folder: Path) -> Path | None:
    """Find the top of the checkout that a folder is in."""
    return next((top for top in (folder, *folder.parents) if os.path.exists(top / ".git")), None)


def main_checkout(folder: Path) -> Path | None:
    """Find the top of the checkout that a folder is in, or for a worktree that of its main one."""
    if (top := git_root(folder)) is None:
        return None
    shared = shared_git_folder(top)
    return shared.parent if shared else top


def shared_git_folder(top: Path) -> Path | None:
    """Find the git folder that a worktree shares with the others. Any other checkout has none."""
    with suppress(OSError, ValueError):  # in most checkouts, .git is a folder
        own = top / (top / ".git").read_text("utf-8").removeprefix("gitdir:").strip()
        common = own / (own / "commondir").read_text("utf-8").strip()
        return Path(os.path.realpath(common))
    return None


def tracked(paths: Iterable[Path]) -> set[Path]:
    """Pick the files that git tracks, and the folders that hold such a file."""
    checkouts: defaultdict[Path, dict[Path, Path]] = defaultdict(dict)
    for path in paths:
        real = Path(os.path.realpath(path))
        if root := git_root(real.parent):
            checkouts[root][path] = real.relative_to(root)
    found: set[Path] = set()
    for root, inner in checkouts.items():
        files = _list_files(root, "--", *inner.values())
        known = {*files, *(folder for file in files for folder in file.parents)}
        found.update(path for path in inner if inner[path] in known)
    return found


def commit_with(path: Path, data: bytes | None) -> str | None:
    """Name the commit that is checked out, if it has this content. None stands for a deletion."""
    real = Path(os.path.realpath(path))
    if (root := git_root(real.parent)) is None:
        return None
    name = real.relative_to(root).as_posix()
    committed = _ask_git(root, "cat-file", "blob", f"HEAD:{name}").splitlines()
    if data is None:
        history = ("--literal-pathspecs", "rev-list", "-1", "--all", "--", name)
        is_same = not committed and bool(_ask_git(root, *history))
    else:
        is_same = bool(committed) and committed == data.splitlines()
    return _ask_git(root, "rev-parse", "--short", "HEAD").decode().strip() if is_same else None


def team_notice(names: Sequence[str]) -> str:
    """Say what it means that the files of these names are tracked."""
    verb, them = ("is", "it") if len(names) == 1 else ("are", "them")
    return (
        f"{listed(names, 5)} {verb} tracked in git, so a team may share {them}. "
        "memtend edits only your working tree, and commits nothing."
    )


def ignored(root: Path) -> set[Path]:
    """List the files, and the topmost folders, that git ignores below a folder."""
    flags = ("--others", "--ignored", "--exclude-standard", "--directory")
    return {root / name for name in _list_files(root, *flags)} if git_root(root) else set()


def is_ignored(root: Path, path: Path) -> bool:
    """Tell whether git ignores a path, which need not exist."""
    return bool(
        git_root(root) and _ask_git(root, "check-ignore", "--", f"./{path.relative_to(root)}")
    )


def _list_files(root: Path, *arguments: str | Path) -> list[Path]:
    listing = _ask_git(root, "--literal-pathspecs", "ls-files", "-z", *arguments)
    return [Path(os.fsdecode(name)) for name in listing.split(b"\0") if name]


def _ask_git(root: Path, *arguments: str | Path) -> bytes:
    """Give git's output, or nothing if there is no git or it fails."""
    import subprocess

    try:
        return subprocess.check_output(
            [*_GIT, *arguments],
            cwd=root,
            env={name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            stderr=subprocess.DEVNULL,
            timeout=limits.GIT_SECONDS,
        )
    except (OSError, subprocess.SubprocessError):
        return b""
