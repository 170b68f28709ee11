"""Run the git commands that a corpus needs. Nothing here touches a checkout."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

import msgspec

from memtend.core.errors import MemtendError

if TYPE_CHECKING:
    import subprocess

REGULAR = "100644"
_PIPE_BYTES = 1 << 16
"""A whole pipe is read at once, as each read wakes git, which costs more than the copy."""
_SCRATCH_REF = "refs/memtend/scratch"
# Set inside a git hook, these would aim our commands at another repository.
_REDIRECTS = frozenset(
    f"GIT_{name}"
    for name in ("DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY", "NAMESPACE")
)


class File(msgspec.Struct, frozen=True, gc=False):
    mode: str
    blob: str


Changes = Mapping[str, tuple[File | None, File | None]]
"""By path, the old and the new file. None where there is none."""


class Commit(NamedTuple):
    message: str
    files: Mapping[str, tuple[str, bytes] | File | None]
    """Each path's mode and bytes, or a file that git already stores. None deletes it."""


class Checkout(NamedTuple):
    folder: Path
    branch: str | None
    """None if its HEAD is detached."""


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._stand_in: tuple[str, ...] = ()
        self._compared: tuple[str, str, Changes] = "", "", {}

    def start(self, *arguments: str, stdin: IO[bytes] | None = None) -> "subprocess.Popen[bytes]":
        import subprocess  # most commands only look for a corpus, and find none

        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(
                ["git", "-C", self.folder, "--literal-pathspecs", *arguments],
                env=self._environment,
                stdin=stdin or pipe,
                stdout=pipe,
                stderr=pipe,
                bufsize=_PIPE_BYTES,
            )
        except FileNotFoundError:
            raise MemtendError("ERR_GIT", "git is not installed.", "Install git.") from None

    def run(self, *arguments: str, feed: bytes = b"") -> bytes:
        process = self.start(*arguments)
        out, complaint = process.communicate(feed)
        if process.returncode:
            raise git_error(arguments[0], complaint)
        return out

    def text(self, *arguments: str) -> str:
        return as_text(self.run(*arguments)).rstrip("\n")

    def ask(self, *arguments: str) -> str | None:
        """Give git's answer, or None where it says no with exit code 1."""
        process = self.start(*arguments)
        out, complaint = process.communicate()
        if process.returncode not in (0, 1):
            raise git_error(arguments[0], complaint)
        return None if process.returncode else as_text(out).rstrip("\n")

    def commit_of(self, name: str) -> str | None:
        if name.startswith("-") or not name.isprintable() or "@{" in name:
            return None
        return self.ask("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    def tip(self, branch: str) -> str | None:
        return self.commit_of(f"refs/heads/{branch}")

    def message(self, commit: str) -> str:
        return self.run("cat-file", "commit", commit).partition(b"\n\n")[2].decode(errors="replace")

    def reaches(self, tip: str, ancestor: str) -> bool:
        """Whether `ancestor` is in the history of `tip`. One that git no longer has is not."""
        if tip == ancestor:
            return True
        try:
            return self.ask("merge-base", "--is-ancestor", ancestor, tip) is not None
        except MemtendError:
            if self.commit_of(ancestor):
                raise
            return False

    def is_branch_name(self, name: str) -> bool:
        is_plain = name.isprintable() and not name.startswith("-")
        return is_plain and self.ask("check-ref-format", f"refs/heads/{name}") is not None

    def checkouts(self) -> Iterator[Checkout]:
        """List the working trees that are on disk, linked ones included."""
        for number, block in enumerate(self.text("worktree", "list", "--porcelain").split("\n\n")):
            facts = dict(line.partition(" ")[::2] for line in block.split("\n"))
            folder = Path(facts["worktree"])
            if number == 0 and not (folder / ".git").exists():
                # With --separate-git-dir, git names that folder instead of the working tree.
                folder = self.folder
            if "bare" not in facts and (folder / ".git").exists():
                yield Checkout(folder, facts.get("branch", "").removeprefix("refs/heads/") or None)

    def checkout_of(self, branch: str) -> Path | None:
        """Find the working tree that has the branch open."""
        return next((each.folder for each in self.checkouts() if each.branch == branch), None)

    def tree(self, commit: str) -> dict[str, File]:
        lines = as_text(self.run("ls-tree", "-r", "-z", "--full-tree", commit)).split("\0")[:-1]
        entries, start = (line.partition("\t") for line in lines), -len(commit)
        return {path: File(sys.intern(facts[:6]), facts[start:]) for facts, _, path in entries}

    def changes(self, old: str, new: str) -> Changes:
        """Compare two commits, named by id. The last answer is kept, as a landing asks again."""
        if self._compared[:2] == (old, new):
            return self._compared[2]
        fields = as_text(self.run("diff-tree", "-r", "-z", "--no-renames", old, new)).split("\0")
        changed = {}
        for facts, path in zip(fields[::2], fields[1::2], strict=False):
            old_mode, new_mode, old_blob, new_blob, status = facts[1:].split()
            changed[path] = (
                None if status == "A" else File(old_mode, old_blob),
                None if status == "D" else File(new_mode, new_blob),
            )
        self._compared = old, new, changed
        return changed

    def blobs(self, names: Sequence[str]) -> Iterator[bytes]:
        """Read blobs in order. git unpacks the next ones while the caller works on this one."""
        if not names:
            return
        import tempfile

        with tempfile.TemporaryFile() as listed:
            listed.write(as_bytes("\n".join([*names, ""])))
            listed.seek(0)
            with self.start("cat-file", "--batch=%(objectsize)", "--buffer", stdin=listed) as git:
                assert git.stdout
                for name in names:
                    size = git.stdout.readline()[:-1]
                    data = git.stdout.read(int(size)) if size.isdigit() else None
                    if data is None or not git.stdout.read(1):  # a line break ends each
                        raise git_error("cat-file", as_bytes(f"{name} is missing or damaged"))
                    yield data

    def write_commits(self, parent: str | None, commits: Sequence[Commit]) -> list[str]:
        """Write a chain of commits that no ref names yet, signed if commit.gpgsign says so."""
        owner = self.folder.stat().st_uid
        if owner and os.environ.get("SUDO_UID") == str(owner) and os.geteuid() == 0:
            raise MemtendError(
                "ERR_GIT",
                f"Under sudo, git's new files in {self.folder} would be root's, and lock you out.",
                "Run it as the corpus's owner.",
            )
        stream = [b"feature done\n"]
        for number, commit in enumerate(commits, 1):
            stream.append(f"commit {_SCRATCH_REF}\nmark :{number}\n".encode() + self._identity)
            stream.append(_data(commit.message.encode(errors="replace")))
            if parent and number == 1:
                stream.append(f"from {parent}\n".encode())
            stream += (_change(path, file) for path, file in commit.files.items())
            stream.append(f"\nget-mark :{number}\n".encode())
        stream.append(f"reset {_SCRATCH_REF}\n\ndone\n".encode())
        written = self.run("fast-import", "--quiet", feed=b"".join(stream)).decode().split()
        if self.ask("config", "--type=bool", "commit.gpgsign") != "true":
            return written
        signed = []
        for unsigned, commit in zip(written, commits, strict=True):
            parent = self._sign(unsigned, parent, commit.message)
            signed.append(parent)
        return signed

    def _sign(self, unsigned: str, parent: str | None, message: str) -> str:
        """Commit the same tree again with a signature, which fast-import cannot make."""
        parents = ("-p", parent) if parent else ()
        process = self.start(*self._stand_in, "commit-tree", "-S", *parents, f"{unsigned}^{{tree}}")
        out, complaint = process.communicate(message.encode(errors="replace"))
        if process.returncode:
            raise MemtendError(
                "ERR_GIT",
                "commit.gpgsign is set and git could not sign, so nothing was committed: "
                f"{_reason(complaint)}.",
                "Check user.signingkey and gpg.format, and that the key is unlocked.",
                "Or, to go without signatures, run in the corpus: git config commit.gpgsign false",
            )
        return out.decode().strip()

    @cached_property
    def _identity(self) -> bytes:
        """Say who commits, for fast-import. We stand in where git has no name for the user."""
        try:
            return self._identity_lines()
        except MemtendError:
            self._stand_in = ("-c", "user.name=memtend", "-c", "user.email=memtend@localhost")
            return self._identity_lines()

    def _identity_lines(self) -> bytes:
        author = self.run(*self._stand_in, "var", "GIT_AUTHOR_IDENT")
        committer = self.run(*self._stand_in, "var", "GIT_COMMITTER_IDENT")
        return b"author " + author + b"committer " + committer

    @cached_property
    def _environment(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if name not in _REDIRECTS}
        # A folder inside some other repository is no corpus.
        ceiling = str(self.folder.resolve().parent)
        return kept | {"GIT_CEILING_DIRECTORIES": ceiling, "LC_ALL": "C"}


def git_error(command: str, complaint: bytes) -> MemtendError:
    return MemtendError(
        "ERR_GIT",
        f"git {command} failed: {_reason(complaint)}.",
        "Check the repository with `git status` and `git fsck`, then try again.",
    )


def _reason(complaint: bytes) -> str:
    words = " ".join(complaint.decode(errors="replace").split()).removeprefix("fatal: ")
    return words[:400].rstrip(".") or "it gave no reason"


def as_text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _change(path: str, file: tuple[str, bytes] | File | None) -> bytes:
    escaped = path.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    if file is None:
        return as_bytes(f'D "{escaped}"\n')
    if isinstance(file, File):
        return as_bytes(f'M {file.mode} {file.blob} "{escaped}"\n')
    mode, content = file
    return as_bytes(f'M {mode} inline "{escaped}"\n') + _data(content)


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
