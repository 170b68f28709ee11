"""One curator pass: brief, let the model work, and commit to a curate/ branch."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.batch import Batch
from memtend.corpus.compose import instant
from memtend.corpus.landing import ATTEMPTS, LostRaceError
from memtend.corpus.loading import Head, load_from, remember, skipped_warnings
from memtend.corpus.locate import open_corpus
from memtend.corpus.messages import curate_message
from memtend.corpus.operations import tally
from memtend.corpus.remote import Remote
from memtend.corpus.search import load_for_search, search_of
from memtend.corpus.sessions import session_lock
from memtend.corpus.settings import Settings, read_settings
from memtend.corpus.snapshot import Saved, save_snapshot
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate import fake
from memtend.curate.branches import PREFIX, check_not_open, curate_branches, curate_ref, session_of
from memtend.curate.briefing import LastCurate, brief
from memtend.curate.charter import Source, read_charter
from memtend.curate.guards import Guard, Loss, loss_lines
from memtend.curate.model_choice import chosen_model, open_curator
from memtend.curate.publish import Pushed, publish
from memtend.curate.session import Session
from memtend.curate.tools import Curator, Stop
from memtend.curate.workspace import Workspace
from memtend.judge.choice import open_judge
from memtend.models.loop import Loop
from memtend.models.scripted import scripted
from memtend.profile.env_file import redactor_of
from memtend.profile.home import locate_if_any


@dataclass(frozen=True)
class Options:
    model: str | None = None
    home: Path | None = None
    """The profile whose secrets are kept out, and whose model `hermes` means."""
    ref: str | None = None
    resume: bool = False
    fresh: bool = False
    dry_run: bool = False
    allow_loss: bool = False
    push: bool = False
    remote: str = "origin"
    charter: Path | None = None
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


def run(root: Path | None, options: Options, now: datetime) -> Run:
    if options.resume and options.fresh:
        raise MemtendError(
            "ERR_INVALID_FLAG", "--resume and --fresh exclude each other.", "Give one."
        )
    corpus = open_corpus(root, is_read_only=options.dry_run)
    ref = curate_ref(
        corpus, f"{PREFIX}{now.astimezone(UTC):%Y-%m-%d}" if options.ref is None else options.ref
    )
    name = chosen_model(options.model)
    model, settings = open_curator(name, scripted(fake.curate), options.home), read_settings(corpus)
    charter = read_charter(options.charter, "run", settings)
    remote = Remote(corpus, options.remote) if options.push else None
    check_not_open(corpus, ref)
    with nullcontext() if options.dry_run else session_lock(corpus, session_of(ref)):
        session = Session(corpus, ref, resume=options.resume, fresh=options.fresh)
        loaded = load_for_search(corpus, session.log.base_sha)
        workspace = _reopen(corpus, session, loaded.version, settings, options)
        briefing = _briefing(corpus, ref, workspace, now)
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
    """The logged operations are checked again: a log is a file, and its base may have moved."""
    redactor = redactor_of(locate_if_any(options.home))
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


def _briefing(corpus: Corpus, ref: str, workspace: Workspace, now: datetime) -> dict[str, Any]:
    batch = workspace.batch
    others = (b for b in curate_branches(corpus) if b.ref != ref and not clock.is_future(b.at))
    last = next((LastCurate(branch.ref, instant(branch.at)) for branch in others), None)
    view = batch.base
    if batch.operations:
        view = view.copy()
        view.advance(batch.base.commit_for("", batch.changes, {}), batch.changes)
    guard = workspace.guard
    briefing = brief(view, batch.settings, guard.judge, workspace.search, last, guard.redactor)
    return {"today": f"{now.astimezone(UTC):%Y-%m-%d}", **briefing}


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
    """Gives the commit, its snapshot, and how often the branch moved under it."""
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
