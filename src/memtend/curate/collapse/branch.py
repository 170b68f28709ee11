"""The branch of a collapse, as it grows by one commit for each cluster."""

import threading
import time
from collections.abc import Callable

from memtend.corpus.batch import Batch
from memtend.corpus.git import Commit
from memtend.corpus.landing import swap
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import check_not_open


class GrowingBranch:
    """`version` is ahead of git by the commits that are not yet written."""

    def __init__(
        self, corpus: Corpus, ref: str, tip: str | None, version: Version, patience: float
    ) -> None:
        """Commits wait up to `patience` seconds, as git costs more than a scripted fold."""
        self.version = version
        self.tip = tip
        self.turn = threading.RLock()
        """Held by whoever reads or changes the version."""
        self._corpus = corpus
        self.ref = ref
        self._patience = patience
        self._waiting: list[tuple[Commit, Callable[[str], None]]] = []
        self._written_at = time.monotonic()

    def add(self, batch: Batch, message: str, on_written: Callable[[str], None]) -> None:
        commit = batch.commit(message)
        self.version.advance(commit, batch.changes)
        self._waiting.append((commit, on_written))
        if time.monotonic() - self._written_at >= self._patience:
            self.write()

    def write(self) -> None:
        """If this fails, the commits wait on: later ones are built on them."""
        if not self._waiting:
            return
        shas = self._corpus.git.write_commits(
            self.version.sha, [commit for commit, _ in self._waiting]
        )
        check_not_open(self._corpus, self.ref)
        swap(self._corpus, {self.ref: (self.tip, shas[-1])})
        self.tip = self.version.sha = shas[-1]
        for sha, (_, on_written) in zip(shas, self._waiting, strict=True):
            on_written(sha)
        self._waiting, self._written_at = [], time.monotonic()
