"""Carry out each cluster as one commit. Whatever goes wrong, its members stay as they were."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.corpus import paths
from memtend.corpus.batch import Batch
from memtend.corpus.git import Commit
from memtend.corpus.landing import swap
from memtend.corpus.memory import InvalidMemoryError, Memory
from memtend.corpus.messages import curate_message
from memtend.corpus.operations import Archive, Violation, tally
from memtend.corpus.settings import Settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import check_not_open
from memtend.curate.collapse.fold import FoldWorkspace, canonical_of
from memtend.curate.collapse.plan import Cluster, Kind, Plan
from memtend.curate.curator import Curator, Workspace
from memtend.curate.guards import Guard, Loss, loss_lines
from memtend.models.chat import Model
from memtend.models.loop import Loop

FAILED = ("refused", "modelError", "failed")


class Outcome(msgspec.Struct, rename="camel"):
    id: str
    kind: Kind
    members: int
    outcome: Literal["committed", "dry-run", "skipped", "refused", "modelError", "failed"]
    commits: list[str] = []
    canonical: str | None = None
    ops: dict[str, int] = msgspec.field(default_factory=lambda: tally(()))
    driver: dict[str, int] = msgspec.field(default_factory=lambda: {"archive": 0, "link": 0})
    steps: int = 0
    tokens: dict[str, int] = msgspec.field(default_factory=lambda: {"input": 0, "output": 0})
    stopped_by: str | None = None
    rebases: int = 0
    skipped: list[str] = []
    losses: list[Loss] = []
    warnings: list[str] = []
    error: str | None = None
    ms: int = 0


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
        """Write the waiting commits. If that fails they wait on, as later ones build on them."""
        if not self._waiting:
            return
        commits = [commit for commit, _ in self._waiting]
        shas = self._corpus.git.write_commits(self.version.sha, commits)
        check_not_open(self._corpus, self.ref)
        swap(self._corpus, {self.ref: (self.tip, shas[-1])})
        self.tip = self.version.sha = shas[-1]
        for sha, (_, on_written) in zip(shas, self._waiting, strict=True):
            on_written(sha)
        self._waiting, self._written_at = [], time.monotonic()


@dataclass
class Driver:
    plan: Plan
    branch: GrowingBranch
    settings: Settings
    guard: Guard
    model_for: Callable[[Sequence[Memory]], Model]
    charter: str
    max_steps: int
    seconds: float
    _promised: set[str] = field(default_factory=set)
    """The paths that canonicals were told to take."""

    def run(self, cluster: Cluster, members: Sequence[Memory], outcome: Outcome) -> None:
        started = time.monotonic()
        ruled = {m.path for m in cluster.members if m.ruling or cluster.kind == "archive"}
        guard = replace(self.guard, ruled=ruled)
        if cluster.kind == "archive":
            self._archive(cluster, members, guard, outcome)
        else:
            self._fold(cluster, members, guard, outcome)
        outcome.ms = round((time.monotonic() - started) * 1000)

    def _batch(self) -> Batch:
        return Batch(self.branch.version, self.settings, clock.now())

    def _archive(
        self, cluster: Cluster, members: Sequence[Memory], guard: Guard, outcome: Outcome
    ) -> None:
        with self.branch.turn:
            workspace = Workspace(self._batch(), guard, cap=None)
            violations = workspace.propose([Archive(member.path) for member in members]).violations
            outcome.losses = workspace.losses
            summary = f"archive {len(members)} records: {cluster.id}"
            report = "\n".join([summary, *loss_lines(workspace.losses)])
            self._commit(workspace.batch, violations, report, outcome)
        outcome.driver["archive"] = outcome.ops["archive"]

    def _fold(
        self, cluster: Cluster, members: Sequence[Memory], guard: Guard, outcome: Outcome
    ) -> None:
        with self.branch.turn:
            workspace = FoldWorkspace(self._batch(), guard, cap=None, members=members)
            path = self._promise(cluster, workspace.batch)
            briefing = workspace.briefing(self.plan, cluster, path)
        loop = Loop(self.max_steps, self.seconds)
        curator = Curator(workspace, self.branch.ref, loop, self.branch.turn)
        try:
            outcome.stopped_by = curator.work(self.model_for(members), self.charter, briefing)
        except (MemtendError, InvalidMemoryError) as error:
            is_models = isinstance(error, MemtendError) and error.code == "ERR_MODEL_UNAVAILABLE"
            outcome.outcome = outcome.stopped_by = "modelError" if is_models else "failed"
            outcome.error = str(error)
        outcome.steps = loop.steps
        outcome.tokens = {"input": loop.input_tokens, "output": loop.output_tokens}
        if not outcome.error:
            with self.branch.turn:
                self._complete(cluster, workspace, curator.report, outcome)

    def _promise(self, cluster: Cluster, batch: Batch) -> str:
        def is_taken(path: str) -> bool:
            return path in self._promised or batch.base.is_blocked(path)

        path = paths.free_path(cluster.home.strip("/"), paths.slug(cluster.title), is_taken)
        self._promised.add(path)
        return path

    def _complete(
        self, cluster: Cluster, workspace: FoldWorkspace, report: str, outcome: Outcome
    ) -> None:
        batch, supplied = workspace.completed()
        if (canonical := canonical_of(batch)) is None:
            last = f" The last refusal: {workspace.refusal[0]}." if workspace.refusal else ""
            outcome.outcome, outcome.error = "refused", f"No canonical was accepted.{last}"
            return
        members = {member.path for member in workspace.members}
        archived = (o.path for o in batch.operations if isinstance(o, Archive))
        if not canonical.path.startswith(f"{cluster.home}/"):
            outcome.warnings.append(f"The canonical is outside {cluster.home}.")
        if len(batch.puts) > 1:
            outcome.warnings.append(f"It put {len(batch.puts)} records.")
        if others := [path for path in archived if path not in members]:
            outcome.warnings.append(f"It also archived {', '.join(others)}.")
        summary = f"fold {cluster.id} into {canonical.path} ({len(members)} archived)"
        self._commit(batch, workspace.check(batch).violations, f"{summary}\n\n{report}", outcome)
        if outcome.outcome == "committed":
            outcome.canonical = canonical.path
            outcome.driver = {kind: tally(supplied)[kind] for kind in outcome.driver}

    def _commit(
        self, batch: Batch, violations: Sequence[Violation], report: str, outcome: Outcome
    ) -> None:
        if violations:
            outcome.outcome, outcome.error = "refused", f"{violations[0]}."
            return
        outcome.outcome, outcome.ops = "committed", tally(batch.operations)
        message = curate_message(report, f"collapse-{outcome.id}")
        self.branch.add(batch, message, outcome.commits.append)
