"""Open or resume the session of a curate branch, and commit it there."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from memtend.corpus.git import Commit
from memtend.corpus.landing import swap
from memtend.corpus.operations import Operation
from memtend.corpus.sessions import Log, read_log, session_error, write_log
from memtend.corpus.store import Corpus
from memtend.curate.branches import check_not_open, session_of, short_name


class Session:
    """The caller holds the session's lock. On a read-only corpus nothing is written."""

    def __init__(
        self, corpus: Corpus, ref: str, *, resume: bool = False, fresh: bool = False
    ) -> None:
        self._corpus = corpus
        self.ref = ref
        self.id = session_of(ref)
        self.tip = corpus.git.tip(ref)
        earlier = None if fresh else read_log(corpus, self.id)
        if resume:
            self.log = self._resumed(earlier)
        elif earlier or self.tip:
            ways = ["Continue it with --resume, or choose another --ref."]
            if not self.tip:
                ways.append(
                    "Its branch does not exist. To drop its log and start anew, add --fresh."
                )
            raise session_error("exists", f"There has already been a run on {ref}.", *ways)
        else:
            self.log = Log(self.id, corpus.head(), f"refs/heads/{ref}", ())

    def save(self, operations: Sequence[Operation]) -> None:
        self._write(replace(self.log, ops=tuple(operations)))

    def commit(self, commit: Commit) -> str:
        """Raises LostRaceError if the branch has moved."""
        [sha] = self._corpus.git.write_commits(self.log.base_sha, [commit])
        self._write(replace(self.log, pending=sha))
        check_not_open(self._corpus, self.ref)
        swap(self._corpus, {self.ref: (self.tip, sha)})
        self.tip = sha
        with suppress(OSError):  # `pending` tells the next run that these have landed
            self._write(replace(self.log, base_sha=sha, ops=(), pending=None))
        return sha

    def rebase(self) -> None:
        self.tip = self._corpus.git.tip(self.ref)
        self._write(self._resumed(self.log))

    def _write(self, log: Log) -> None:
        if not self._corpus.is_read_only:
            write_log(self._corpus, log)
        self.log = log

    def _resumed(self, log: Log | None) -> Log:
        git = self._corpus.git
        if log is None and self.tip:  # its log was pruned
            return Log(self.id, self.tip, f"refs/heads/{self.ref}", ())
        if log is None or short_name(log.ref) != self.ref:
            raise session_error(
                "read", f"There is no run on {self.ref} to resume.", "Leave out --resume."
            )
        if self.tip:
            has_landed = log.pending and git.reaches(self.tip, log.pending)
            return replace(log, base_sha=self.tip, ops=() if has_landed else log.ops, pending=None)
        if not git.reaches(self._corpus.head(), log.base_sha):
            raise session_error(
                "discarded",
                f"The branch {self.ref} was deleted, and resuming would bring its pass back.",
                "To start anew, replace --resume with --fresh.",
                f"To have the pass back after all: git branch {self.ref} {log.base_sha[:12]}",
            )
        return replace(log, pending=None)
