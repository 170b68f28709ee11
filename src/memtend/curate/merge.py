"""Land a curate branch: by fast-forward or by replay, and behind the gate."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.landing import (
    ATTEMPTS,
    LostRaceError,
    Swaps,
    check_can_land,
    check_clean,
    land,
    swap,
)
from memtend.corpus.landings import Landing, fingerprints
from memtend.corpus.loading import Saved, load, load_from, save_snapshot
from memtend.corpus.remote import Remote
from memtend.corpus.settings import read_settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import check_is_as_shown, check_not_open, short_name
from memtend.curate.candidate import candidate_for, fork_point, replayed_as, target_of
from memtend.curate.head_gate import Gate, Searchers, Skipped, index_ahead, judge_landing

_PAUSE_SECONDS = 0.1


@dataclass(frozen=True)
class Options:
    into: str | None = None
    skip_gate: bool = False
    strict: bool = False
    expect: str | None = None
    remote: str | None = None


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
    remote: str | None = None
    event: str | None = None
    warnings: tuple[str, ...] = ()


def merge(corpus: Corpus, ref: str, options: Options) -> Merged:
    if options.strict and options.skip_gate:
        raise MemtendError("ERR_INVALID_FLAG", "--strict needs the gate.", "Leave out --skip-gate.")
    # Before the gate's work, and before a push that this clone could not follow.
    check_can_land(corpus.git, short_name(options.into or corpus.trunk))
    attempt = 1
    while True:
        attempted = _Merge(corpus, short_name(ref), options)
        try:
            return attempted.run(attempt)
        except LostRaceError:
            # As in memhtml, a local fast-forward that is overtaken refuses.
            if attempt == ATTEMPTS or not (attempted.is_replay or options.remote):
                raise
        time.sleep(random.uniform(0, _PAUSE_SECONDS * attempt))
        attempt += 1


class _Merge:
    """One attempt, on the refs as they were when it began."""

    def __init__(self, corpus: Corpus, ref: str, options: Options) -> None:
        self._corpus = corpus
        self._ref = ref
        self._options = options
        self._settings = read_settings(corpus)
        self._into, self._local = target_of(corpus, options.into)
        self._remote = None if options.remote is None else Remote(corpus, options.remote)
        self._own_tip = corpus.git.tip(ref)
        self._remote_tip = self._remote.fetch(ref) if self._remote else None
        self._tip = self._newest_tip()
        self._before = self._remote.fetch(self._into) if self._remote else self._local
        self._warnings = list[str]()
        self.is_replay = False

    def run(self, attempt: int) -> Merged:
        corpus, options, before, tip = self._corpus, self._options, self._before, self._tip
        if before is None:
            problem = f"{options.remote} has no branch {self._into}."
            raise MemtendError("ERR_INVALID_MEMORY", problem, "Push it there first.")
        check_is_as_shown(self._ref, tip, options.expect)
        result = Merged(
            ref=self._ref, into=self._into, from_=before, to=before, remote=options.remote
        )
        fork = fork_point(corpus, before, tip)
        if fork == tip:
            return self._catch_up(result, tip)
        if fork != before and (earlier := replayed_as(corpus, before, tip)):
            return self._catch_up(result, earlier)
        self.is_replay = fork != before
        with ThreadPoolExecutor(1) as pool:  # git works beside the gate, and Arrow beside git
            described = None if self.is_replay else pool.submit(self._landing, before, tip)
            branch, head = load(corpus, tip)  # the run has left a snapshot of its branch
            is_gated_as_it_is = not (self.is_replay or options.skip_gate)
            ahead = index_ahead(corpus, before, branch) if is_gated_as_it_is else None
            target = load_from(corpus, branch, before)
            landed, commit, count = candidate_for(corpus, target, branch, fork, self._settings)
            if commit:
                [landed.sha] = corpus.git.write_commits(before, [commit])
            described = described or pool.submit(self._landing, before, landed.sha)
            gate, landing = self._pass_gate(target, landed, ahead), described.result()
            is_saved = head.source == "snapshot" and not self.is_replay
            saved = pool.submit(save_snapshot, corpus, landed, is_saved=is_saved)
            is_synced = self._land_remotely(landing) if self._remote else self._land(landing)
        return msgspec.structs.replace(
            result,
            to=landed.sha,
            moved=True,
            gate=gate,
            worktree_synced=is_synced,
            replayed=Replayed(fork, count, attempt, tip) if commit else None,
            snapshot=saved.result(),
            event=landing.id,
            warnings=tuple(self._warnings),
        )

    def _pass_gate(
        self, target: Version, landed: Version, ahead: Searchers | None
    ) -> Gate | Skipped:
        if self._options.skip_gate:
            self._warnings.append("The gate was skipped, so search may have got worse.")
            return Skipped()
        gate = judge_landing(self._corpus, target, landed, strict=self._options.strict, ahead=ahead)
        if not gate.passed:
            raise _failed(gate, self._ref)
        return gate

    def _newest_tip(self) -> str:
        """Choose our tip, unless the remote's continues it. Another machine may share the name."""
        own, theirs = self._own_tip, self._remote_tip
        if theirs and (own is None or self._corpus.git.reaches(theirs, own)):
            return theirs
        return own or self._corpus.resolve(self._ref)

    def _landing(self, before: str, after: str) -> Landing:
        subject = self._corpus.git.message(after).partition("\n")[0]
        return Landing(
            action="curate.merge",
            before=before,
            after=after,
            reason=subject,
            target=self._into,
            ref=self._ref,
            fingerprints=fingerprints(self._corpus.git, before, after),
        )

    def _own_branch_to(self, sha: str) -> Swaps:
        if self._own_tip in (None, sha):
            return {}
        check_not_open(self._corpus, self._ref)
        return {self._ref: (self._own_tip, sha)}

    def _land(self, landing: Landing) -> bool:
        return land(self._corpus, landing, self._own_branch_to(landing.after))

    def _land_remotely(self, landing: Landing) -> bool:
        """Land by pushing. This clone follows if it can."""
        assert self._remote is not None
        follows = self._own_branch_to(landing.after)
        swaps = {self._into: (landing.before, landing.after)}
        if self._remote_tip == self._tip != landing.after:
            swaps[self._ref] = (self._tip, landing.after)
        if self._corpus.git.reaches(landing.after, self._local):
            check_clean(self._corpus, self._into, self._local, landing.after)
        self._remote.swap(swaps)
        return self._follow(landing, follows)

    def _catch_up(self, result: Merged, earlier: str) -> Merged:
        """Bring this clone up to a landing that has already happened, perhaps elsewhere."""
        follows, is_synced = self._own_branch_to(earlier), False
        if self._local != result.to:
            is_synced = self._follow(self._landing(result.to, result.to), follows)
        elif follows:
            swap(self._corpus, follows)
        warnings = tuple(self._warnings)
        return msgspec.structs.replace(result, worktree_synced=is_synced, warnings=warnings)

    def _follow(self, landing: Landing, follows: Swaps) -> bool:
        try:
            if self._corpus.git.reaches(landing.after, self._local):
                return land(self._corpus, landing, follows, start=self._local)
            swap(self._corpus, follows)
            problem = "It has commits that are not there."
        except (MemtendError, OSError) as error:
            problem = str(error)
        there = f"It is on {self._options.remote}, but {self._into} here did not follow."
        self._warnings.append(f"{there} {problem} Run: git pull --rebase")
        return False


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
