"""Land a curate branch: by fast-forward or by replay, and behind the gate."""

from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.git import Commit
from memtend.corpus.landing import ATTEMPTS, LostRaceError, land
from memtend.corpus.landings import Landing
from memtend.corpus.loading import README, load, load_from
from memtend.corpus.messages import curate_message, report_in, summary_in
from memtend.corpus.settings import Settings, read_settings
from memtend.corpus.snapshot import Saved, save_snapshot
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import check_is_as_shown, check_not_open, short_name
from memtend.curate.head_gate import Gate, Skipped, judge_landing
from memtend.curate.replay import refusal, replay


@dataclass(frozen=True)
class Options:
    into: str | None = None
    skip_gate: bool = False
    strict: bool = False
    expect: str | None = None


class Replayed(Record, frozen=True):
    base: str
    ops: int
    attempts: int
    original_tip: str


class Merged(Record, frozen=True, kw_only=True):
    ref: str
    into: str
    from_: str = msgspec.field(name="from")
    to: str
    moved: bool = False
    gate: Gate | Skipped = Skipped()
    worktree_synced: bool = False
    replayed: Replayed | None = None
    snapshot: Saved | None = None
    event: str | None = None
    warnings: tuple[str, ...] = ()


class Candidate(NamedTuple):
    """What would land."""

    version: Version
    commit: Commit | None = None
    """For a replay. It is not written yet, so the version has no sha of its own."""
    fork: str = ""
    ops: int = 0


def merge(corpus: Corpus, ref: str, options: Options) -> Merged:
    if options.strict and options.skip_gate:
        raise MemtendError("ERR_INVALID_FLAG", "--strict needs the gate.", "Leave out --skip-gate.")
    ref, into, settings = short_name(ref), target_of(corpus, options.into), read_settings(corpus)
    tip, attempt = corpus.resolve(ref), 1
    check_is_as_shown(ref, tip, options.expect)
    while True:
        before = corpus.resolve(into)
        if corpus.git.reaches(before, tip):
            return Merged(ref=ref, into=into, from_=before, to=before)
        target = load(corpus, before).version
        candidate = candidate_for(corpus, target, tip, settings)
        try:
            return _land(corpus, ref, into, tip, target, candidate, options, attempt)
        except LostRaceError:
            is_same_branch = corpus.resolve(ref) == tip
            if not (candidate.commit and is_same_branch) or (attempt := attempt + 1) > ATTEMPTS:
                raise


def target_of(corpus: Corpus, into: str | None) -> str:
    name = corpus.trunk if into is None else short_name(into)
    if not corpus.git.is_branch_name(name) or not corpus.git.tip(name):
        raise MemtendError(
            "ERR_INVALID_MEMORY",
            f"There is no branch {name[:100]!r} to land on.",
            "Name it with --into.",
        )
    return name


def fork_point(corpus: Corpus, target: str, tip: str) -> str:
    if fork := corpus.git.ask("merge-base", target, tip):
        return fork
    raise refusal("shares no history with its target", [f"its tip is {tip[:12]}"])


def candidate_for(corpus: Corpus, target: Version, tip: str, settings: Settings) -> Candidate:
    fork, branch = fork_point(corpus, target.sha, tip), load_from(corpus, target, tip)
    if fork == target.sha:
        changed = (
            p for p in branch.skipped if p != README and branch.files[p] != target.files.get(p)
        )
        if broken := [f"{path}: {branch.skipped[path]}" for path in changed]:
            raise refusal("holds a record that does not parse", broken)
        return Candidate(branch)
    batch = replay(load_from(corpus, target, fork), branch, target, settings)
    message = corpus.git.message(tip)
    summary = f"{summary_in(message)} (replayed onto {target.sha[:7]})"
    commit = batch.commit(curate_message(report_in(message), f"merge-{tip[:7]}", summary))
    landed = target.copy()
    landed.advance(commit, batch.changes)
    return Candidate(landed, commit, fork, len(batch.operations))


def _land(
    corpus: Corpus,
    ref: str,
    into: str,
    tip: str,
    target: Version,
    candidate: Candidate,
    options: Options,
    attempt: int,
) -> Merged:
    landed, follows = candidate.version, {}
    if candidate.commit:
        [landed.sha] = corpus.git.write_commits(target.sha, [candidate.commit])
        if corpus.git.tip(ref):
            check_not_open(corpus, ref)
            follows[ref] = (tip, landed.sha)
    gate = (
        Skipped()
        if options.skip_gate
        else judge_landing(corpus, target, landed, strict=options.strict)
    )
    if isinstance(gate, Gate) and not gate.passed:
        raise _failed(gate, ref)
    subject = corpus.git.message(landed.sha).partition("\n")[0]
    landing = Landing(
        action="curate.merge",
        target=into,
        before=target.sha,
        after=landed.sha,
        reason=subject,
        ref=ref,
    )
    return Merged(
        ref=ref,
        into=into,
        from_=target.sha,
        to=landed.sha,
        moved=True,
        gate=gate,
        worktree_synced=land(corpus, landing, follows),
        replayed=Replayed(candidate.fork, candidate.ops, attempt, tip)
        if candidate.commit
        else None,
        snapshot=save_snapshot(corpus, landed),
        event=landing.id,
        warnings=("The gate was skipped, so search may have got worse.",) * options.skip_gate,
    )


def _failed(gate: Gate, ref: str) -> MemtendError:
    orphans = f" Orphaned: {len(gate.orphaned)}, as {gate.orphaned[0]}." if gate.orphaned else ""
    return MemtendError(
        "ERR_DISCRIMINATION_FAILED",
        f"The gate refused {ref}, so nothing was moved. MRR would go from {gate.mrr_before} to "
        f"{gate.mrr} (floor {gate.floor}), and inversions from {gate.inversions_before} to "
        f"{gate.inversions}.{orphans}",
        f"See what it does with: memtend curate show {ref}",
        "To land it all the same, add --skip-gate.",
        data={"gate": gate},
    )
