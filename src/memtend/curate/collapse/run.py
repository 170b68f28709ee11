"""A whole collapse: plan it, or read the plan, and run its clusters onto one branch."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.contradictions import note_found
from memtend.corpus.landing import check_can_land
from memtend.corpus.loading import Head, Saved, load, remember, save_snapshot, skipped_warnings
from memtend.corpus.locate import open_corpus
from memtend.corpus.memory import Memory
from memtend.corpus.search import search_of
from memtend.corpus.sessions import session_lock
from memtend.corpus.settings import read_settings
from memtend.corpus.version import Version
from memtend.curate.branches import PREFIX, check_not_open, curate_ref, session_of
from memtend.curate.charter import Source, read_charter
from memtend.curate.claims import shared_slots
from memtend.curate.collapse import fake
from memtend.curate.collapse.driver import FAILED, Driver, GrowingBranch, Outcome
from memtend.curate.collapse.fold import estimated_tokens
from memtend.curate.collapse.plan import Cluster, Member, Plan, read_plan
from memtend.curate.collapse.planner import make_plan
from memtend.curate.collapse.rulings import idle_warnings, placed, read_rulings
from memtend.curate.curator import FAKE, CuratorOptions, chosen_model, open_curator
from memtend.curate.guards import Guard
from memtend.curate.rivals import Pair, rival_pairs
from memtend.hosts.find import locate_if_any
from memtend.hosts.secrets import redactor_of
from memtend.judge.choice import open_judge
from memtend.judge.relation import Judge
from memtend.models.chat import Model
from memtend.models.loop import scripted
from memtend.text.secrets.redactor import Redactor

_FAKE_PATIENCE_SECONDS = 2


@dataclass(frozen=True)
class Options(CuratorOptions):
    rulings: Path | None = None
    plan: Path | None = None
    only: Sequence[str] = ()
    limit: int | None = None
    concurrency: int = 4
    max_steps: int = 14
    wall_clock_ms: int = 900_000


class Collapsed(Record, frozen=True, kw_only=True):
    ref: str
    base: str
    model: str | None
    dry_run: bool
    plan_source: Literal["computed", "file"]
    plan_ms: int
    plan_sha_mismatch: bool
    changed: list[str]
    """Members of a saved plan that have since been edited, moved or archived."""
    totals: dict[str, Any]
    estimate: dict[str, int]
    plan: Plan | None
    clusters: list[Outcome]
    untouched: list[dict[str, Any]]
    summary: dict[str, int]
    head: Head
    tip: str | None
    snapshot: Saved | None
    charter: Source
    next: str | None
    warnings: list[str]


class _Job(NamedTuple):
    cluster: Cluster
    members: list[Memory]
    """The anchor first."""
    outcome: Outcome


def collapse(
    root: Path | None, options: Options, now: datetime, tell: Callable[[str], None] = lambda _: None
) -> Collapsed:
    """Plan a collapse and run it. `tell` hears of progress, and of the cost beforehand."""
    if options.plan and options.rulings:
        raise MemtendError(
            "ERR_INVALID_FLAG", "A saved plan already holds its rulings.", "Give one."
        )
    corpus = open_corpus(root, is_read_only=options.dry_run)
    default = f"{PREFIX}{now.astimezone(UTC):%Y-%m-%d}-collapse"
    ref, settings = curate_ref(corpus, options.ref or default), read_settings(corpus)
    charter, judge = read_charter(options.charter, "collapse", settings), open_judge()
    redactor = redactor_of(locate_if_any(options.home, options.agent))
    saved = read_plan(options.plan) if options.plan else None
    rulings = read_rulings(options.rulings) if options.rulings else {}
    check_not_open(corpus, ref)
    if not options.dry_run:  # its folds would be paid for, and built on a trunk that is in flux
        check_can_land(corpus.git, corpus.trunk)
    with nullcontext() if options.dry_run else session_lock(corpus, session_of(ref)):
        tip = corpus.git.tip(ref)
        is_open = tip is not None and not corpus.git.reaches(corpus.head(), tip)
        loaded = load(corpus, tip if tip and is_open else corpus.head())
        started = time.monotonic()
        rulings = placed(rulings, loaded.version.memories)
        if saved:
            plan, rivals = saved, _rivals_in(loaded.version, judge)
        else:
            plan, rivals = make_plan(
                loaded.version, rulings, settings, judge, now, redactor.secrets
            )
        note_found(corpus, rivals)
        plan_ms = round((time.monotonic() - started) * 1000)
        jobs = _jobs(plan, loaded.version, options, redactor)
        idle = list(idle_warnings(rulings, loaded.version))
        due = [job for job in jobs if job.outcome.outcome != "skipped"]
        folds = [job.members for job in due if job.cluster.kind == "fold"]
        tokens = sum(estimated_tokens(charter.text, members) for members in folds)
        name = chosen_model(options.model) if folds and not options.dry_run else options.model
        model_for = _models(name, options)
        cost = f"{len(folds):,} folds, of about {tokens:,} tokens in all"
        tell(f"{cost}, and {len(due) - len(folds):,} clusters to archive.")
        patience = _FAKE_PATIENCE_SECONDS if name == FAKE else 0
        branch = GrowingBranch(corpus, ref, tip, loaded.version, patience)
        if due and not options.dry_run:
            # By rules: the plan has judged the members, and a canonical must hold their facts.
            guard = Guard(Judge(), search_of(corpus, branch.version), redactor)
            limits = options.max_steps, options.wall_clock_ms / 1000
            driver = Driver(plan, branch, settings, guard, model_for, charter.text, *limits)
            _carry_out(driver, due, 1 if name == FAKE else options.concurrency, tell)
        if branch.tip == tip:
            remember(corpus, loaded)
        elif rivals:  # a canonical record takes over its members' side
            note_found(corpus, _rivals_in(branch.version, judge))
    outcomes, is_waiting = [job.outcome for job in jobs], is_open or branch.tip != tip
    return Collapsed(
        ref=ref,
        base=loaded.head.sha,
        model=name,
        dry_run=options.dry_run,
        plan_source="file" if saved else "computed",
        plan_ms=plan_ms,
        plan_sha_mismatch=plan.sha != loaded.head.sha,
        changed=[path for outcome in outcomes for path in outcome.skipped],
        totals=plan.totals,
        estimate={"folds": len(folds), "tokens": tokens},
        plan=plan if options.dry_run else None,
        clusters=outcomes,
        untouched=[
            {"id": c.id, "kind": c.kind, "members": len(c.members), "rationale": c.rationale}
            | {"paths": [member.path for member in c.members]}
            for c in plan.clusters
            if c.kind == "keep"
        ],
        summary=_summary(outcomes),
        head=loaded.head,
        tip=branch.tip,
        snapshot=None if branch.tip == tip else save_snapshot(corpus, branch.version),
        charter=charter.source,
        next=f"memtend curate merge {ref}" if is_waiting and not options.dry_run else None,
        warnings=[*skipped_warnings(loaded.version), *idle, *filter(None, [judge.warning])],
    )


def _rivals_in(version: Version, judge: Judge) -> list[Pair]:
    return rival_pairs(judge, shared_slots(version, judge))


def _jobs(plan: Plan, version: Version, options: Options, redactor: Redactor) -> list[_Job]:
    only = {name.strip() for names in options.only for name in names.split(",")}
    chosen = [c for c in plan.clusters if c.kind != "keep" and (not only or c.id in only)]
    if only and not chosen:
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            "--only names no archive or fold of the plan.",
            "List them with --dry-run.",
        )
    jobs, taken, left = [], set[str](), options.limit or len(chosen)
    for cluster in sorted(chosen, key=lambda cluster: cluster.kind):
        now = {
            m.path: None if m.path in taken else _unchanged(m, version, redactor)
            for m in cluster.members
        }
        members = sorted(filter(None, now.values()), key=lambda m: m.path != cluster.anchor)
        taken.update(now)
        least = min(2, len(now)) if cluster.kind == "fold" else 1
        is_due = bool(members) and len(members) >= least
        outcome = Outcome(cluster.id, cluster.kind, len(now), "dry-run" if is_due else "skipped")
        outcome.skipped = [path for path, memory in now.items() if not memory]
        jobs.append(_Job(cluster, members, outcome))
        # What an earlier run finished does not count against the limit.
        if is_due and (left := left - 1) == 0:
            break
    return jobs


def _unchanged(member: Member, version: Version, redactor: Redactor) -> Memory | None:
    memory = version.live(member.path)
    if memory and member.content_hash:
        return memory if memory.content_hash == member.content_hash else None
    is_same = memory and member.claim in (memory.claim, redactor.text(memory.statement))
    return memory if is_same else None


def _models(name: str | None, options: Options) -> Callable[[Sequence[Memory]], Model]:
    def own(members: Sequence[Memory]) -> Model:
        return scripted(partial(fake.fold, members))

    if name is None or name == FAKE:
        return own
    model = open_curator(name, own(()), options)
    return lambda _: model


def _carry_out(
    driver: Driver, jobs: Sequence[_Job], workers: int, tell: Callable[[str], None]
) -> None:
    """Run the archives one by one, then the folds. On an interrupt, write what is finished."""
    done, faults = list[_Job](), list[BaseException]()

    def work(queue: Iterator[_Job]) -> None:
        try:
            while not faults and (job := next(queue, None)):
                driver.run(*job)
                done.append(job)
                tell(f"[{len(done)}/{len(jobs)}] {job.outcome.outcome}: {job.cluster.id}")
        except BaseException as fault:
            faults.append(fault)

    try:
        work(job for job in jobs if job.cluster.kind == "archive")
        folds = [job for job in jobs if job.cluster.kind == "fold"]
        shared = iter(folds)  # unlike a generator, it may be read by several threads
        # Daemons, so that an interrupt does not wait for a model's answer.
        threads = [
            threading.Thread(target=work, args=[shared], daemon=True) for _ in folds[:workers]
        ]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    except KeyboardInterrupt as interrupt:
        faults.append(interrupt)
    with driver.branch.turn:
        driver.branch.write()
    if faults:
        raise faults[0]


def _summary(outcomes: Sequence[Outcome]) -> dict[str, int]:
    return {
        "committed": sum(outcome.outcome == "committed" for outcome in outcomes),
        "failed": sum(outcome.outcome in FAILED for outcome in outcomes),
        "archived": sum(outcome.ops["archive"] for outcome in outcomes),
        "canonicals": sum(outcome.canonical is not None for outcome in outcomes),
        "commits": sum(len(outcome.commits) for outcome in outcomes),
    }
