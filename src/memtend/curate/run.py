"""One curator pass: brief, let the model work, and commit to a curate/ branch."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.batch import Batch
from memtend.corpus.compose import instant
from memtend.corpus.contradictions import note_found
from memtend.corpus.git import Commit
from memtend.corpus.landing import ATTEMPTS, LostRaceError, swap
from memtend.corpus.loading import Head, Saved, load_from, remember, save_snapshot, skipped_warnings
from memtend.corpus.locate import open_corpus
from memtend.corpus.messages import curate_message
from memtend.corpus.operations import Operation, tally
from memtend.corpus.remote import Pushed, Remote, publish
from memtend.corpus.search import load_for_search, search_of
from memtend.corpus.sessions import Log, read_log, session_error, session_lock, write_log
from memtend.corpus.settings import Settings, read_settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate import fake
from memtend.curate.branches import (
    PREFIX,
    check_not_open,
    curate_branches,
    curate_ref,
    session_of,
    short_name,
)
from memtend.curate.briefing import LastCurate, brief
from memtend.curate.charter import Source, read_charter
from memtend.curate.claims import shared_slots
from memtend.curate.curator import (
    Curator,
    CuratorOptions,
    Stop,
    Workspace,
    chosen_model,
    open_curator,
)
from memtend.curate.guards import Guard, Loss, loss_lines
from memtend.curate.rivals import rival_pairs
from memtend.hosts.find import locate_if_any
from memtend.hosts.secrets import redactor_of
from memtend.judge.choice import open_judge
from memtend.models.loop import Loop, scripted


@dataclass(frozen=True)
class Options(CuratorOptions):
    resume: bool = False
    fresh: bool = False
    allow_loss: bool = False
    push: bool = False
    remote: str = "origin"
    max_steps: int = 40
    wall_clock_ms: int = 1_200_000


class Run(Record, frozen=True, kw_only=True):
    ref: str
    session_id: str
    base_sha: str
    model: str
    dry_run: bool
    resumed: bool
    steps: int
    tokens: dict[str, int]
    stopped_by: Stop
    ops: dict[str, int]
    report: str
    tool_calls: list[str]
    commit: str | None
    outcome: Literal["committed", "dry-run", "no-ops"]
    rebases: int
    next: str | None
    briefing: dict[str, Any]
    head: Head
    snapshot: Saved | None
    charter: Source
    losses: list[Loss]
    pushed: Pushed | None
    warnings: list[str]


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
                ways += ["Its branch does not exist. To drop its log and start anew, add --fresh."]
            raise session_error("exists", f"There has already been a run on {ref}.", *ways)
        else:
            self.log = Log(self.id, corpus.head(), f"refs/heads/{ref}", ())

    def save(self, operations: Sequence[Operation]) -> None:
        self._write(replace(self.log, ops=tuple(operations)))

    def commit(self, commit: Commit) -> str:
        """Put the commit on the branch. Raises LostRaceError if that has moved."""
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


def run(root: Path | None, options: Options, now: datetime) -> Run:
    if options.resume and options.fresh:
        raise MemtendError(
            "ERR_INVALID_FLAG", "--resume and --fresh exclude each other.", "Give one."
        )
    corpus = open_corpus(root, is_read_only=options.dry_run)
    today = f"{now.astimezone(UTC):%Y-%m-%d}"
    ref = curate_ref(corpus, PREFIX + today if options.ref is None else options.ref)
    name = chosen_model(options.model)
    model, settings = open_curator(name, scripted(fake.curate), options), read_settings(corpus)
    charter = read_charter(options.charter, "run", settings)
    remote = Remote(corpus, options.remote) if options.push else None
    check_not_open(corpus, ref)
    with nullcontext() if options.dry_run else session_lock(corpus, session_of(ref)):
        session = Session(corpus, ref, resume=options.resume, fresh=options.fresh)
        loaded = load_for_search(corpus, session.log.base_sha)
        workspace = _reopen(corpus, session, loaded.version, settings, options)
        briefing = {"today": today, **_briefing(corpus, ref, workspace)}
        session.save(session.log.ops)
        curator = Curator(workspace, ref, Loop(options.max_steps, options.wall_clock_ms / 1000))
        try:
            stop = "maxOps" if workspace.is_full else curator.work(model, charter.text, briefing)
        except MemtendError as error:
            raise _interrupted(error, session, curator) from error
        report, operations = _report(curator, stop, workspace.losses), workspace.batch.operations
        commit, snapshot, rebases = None, None, 0
        if operations and not options.dry_run:
            commit, snapshot, rebases = _commit(corpus, session, workspace, report, options)
        else:
            remember(corpus, loaded)
    tip = None if options.dry_run else session.tip
    pushed = publish(corpus, remote, ref, tip) if remote and tip else None
    landing = f"{pushed.ref} --remote {pushed.remote}" if pushed and pushed.ref else ref
    retry = "It is committed, but was not pushed. To try again, add --resume."
    warnings = [*skipped_warnings(loaded.version), workspace.guard.judge.warning]
    warnings += [f"{retry} {pushed.error}"] if pushed and pushed.error else []
    return Run(
        ref=ref,
        session_id=session.id,
        base_sha=loaded.head.sha,
        model=name,
        dry_run=options.dry_run,
        resumed=options.resume,
        steps=curator.loop.steps,
        tokens={"input": curator.loop.input_tokens, "output": curator.loop.output_tokens},
        stopped_by=stop,
        ops=tally(operations),
        report=report,
        tool_calls=curator.called,
        commit=commit,
        outcome="dry-run" if options.dry_run else "committed" if commit else "no-ops",
        rebases=rebases,
        next=f"memtend curate merge {landing}" if tip else None,
        briefing=briefing,
        head=loaded.head,
        snapshot=snapshot,
        charter=charter.source,
        losses=workspace.losses,
        pushed=pushed,
        warnings=list(filter(None, warnings)),
    )


def _reopen(
    corpus: Corpus, session: Session, base: Version, settings: Settings, options: Options
) -> Workspace:
    """Check the logged operations again, as a log is a file and its base may have moved."""
    redactor = redactor_of(locate_if_any(options.home, options.agent))
    guard = Guard(open_judge(), search_of(corpus, base), redactor, options.allow_loss)
    batch = Batch(base, settings, clock.now()).add(session.log.ops).repoint()
    workspace = Workspace(batch, guard, session.save)
    violations, workspace.losses = workspace.check(batch)
    if violations:
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"The logged operations of {session.ref} do not pass: {violations[0]}.",
            "If the run had --allow-loss, give it again. Otherwise choose another --ref.",
            data={"violations": violations},
        )
    return workspace


def _briefing(corpus: Corpus, ref: str, workspace: Workspace) -> dict[str, Any]:
    """Write the briefing, and put the contradictions in it before the owner too."""
    batch = workspace.batch
    others = (b for b in curate_branches(corpus) if b.ref != ref and not clock.is_future(b.at))
    last = next((LastCurate(branch.ref, instant(branch.at)) for branch in others), None)
    view = batch.base
    if batch.operations:
        view = view.copy()
        view.advance(batch.base.commit_for("", batch.changes, {}), batch.changes)
    guard = workspace.guard
    slots = shared_slots(view, guard.judge)
    note_found(corpus, rival_pairs(guard.judge, slots))
    return brief(view, batch.settings, guard.judge, slots, workspace.search, last, guard.redactor)


def _interrupted(error: MemtendError, session: Session, curator: Curator) -> MemtendError:
    if error.code != "ERR_MODEL_UNAVAILABLE":
        return error
    kept = f"Its {len(session.log.ops)} operations so far are kept, unless this was a dry run."
    data = {
        "ref": session.ref,
        "sessionId": session.id,
        "stoppedBy": "modelError",
        "steps": curator.loop.steps,
        "ops": tally(session.log.ops),
    }
    way_on = f"{kept} Continue with: memtend curate run --ref {session.ref} --resume"
    return MemtendError(error.code, error.message, *error.suggestions, way_on, data=data)


def _report(curator: Curator, stop: Stop, losses: Sequence[Loss]) -> str:
    limit = f"Stopped by {stop} after {curator.loop.steps} steps, before the curator had finished."
    lines = [curator.report or "The curator gave no report."] if stop == "finish" else [limit]
    return "\n".join([*lines, *loss_lines(losses)])


def _commit(
    corpus: Corpus, session: Session, workspace: Workspace, report: str, options: Options
) -> tuple[str, Saved | None, int]:
    """Commit the pass. Gives the commit, its snapshot, and how often the branch moved under it."""
    rebases = 0
    while True:
        batch = workspace.batch
        commit = batch.commit(curate_message(report, session.id))
        try:
            sha = session.commit(commit)
            break
        except LostRaceError:
            if (rebases := rebases + 1) == ATTEMPTS:
                raise
            session.rebase()
            base = load_from(corpus, batch.base, session.log.base_sha)
            workspace = _reopen(corpus, session, base, batch.settings, options)
    batch.base.advance(commit, batch.changes)
    batch.base.sha = sha
    return sha, save_snapshot(corpus, batch.base), rebases
