"""What would land, if a branch were merged into a version."""

from typing import NamedTuple

from memtend.core.errors import MemtendError
from memtend.corpus.batch import Batch
from memtend.corpus.git import Commit
from memtend.corpus.loading import README, load_from
from memtend.corpus.messages import curate_message, report_in, summary_in
from memtend.corpus.search import search_of
from memtend.corpus.settings import Settings
from memtend.corpus.store import Corpus
from memtend.corpus.version import Version
from memtend.curate.branches import short_name
from memtend.curate.replay import refusal, replay


class Candidate(NamedTuple):
    version: Version
    commit: Commit | None = None
    """For a replay. It is not written yet, so the version has no sha of its own."""
    ops: int = 0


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


def candidate_for(
    corpus: Corpus, target: Version, branch: Version, fork: str, settings: Settings
) -> Candidate:
    """Work out what would land: the branch itself, or its replay if the target has moved on."""
    tip = branch.sha
    if fork == target.sha:
        changed = (
            p for p in branch.skipped if p != README and branch.files[p] != target.files.get(p)
        )
        if broken := [f"{path}: {branch.skipped[path]}" for path in changed]:
            raise refusal("holds a record that does not parse", broken)
        return Candidate(branch)
    start = load_from(corpus, target, fork)
    batch = replay(start, branch, target, settings)
    articles = {memory.content_hash for memory in target.active()}
    if not articles.issuperset(memory.content_hash for memory in start.active()):
        _check_no_new_loss(corpus, replay(start, branch, start, settings), batch)
    message = corpus.git.message(tip)
    summary = f"{summary_in(message)} (replayed onto {target.sha[:7]})"
    commit = batch.commit(curate_message(report_in(message), _session(tip), summary))
    landed = target.copy()
    landed.advance(commit, batch.changes)
    landed.sha = ""
    return Candidate(landed, commit, len(batch.operations))


def _check_no_new_loss(corpus: Corpus, original: Batch, replayed: Batch) -> None:
    """Two passes may each archive the duplicate that the other kept."""
    from memtend.curate.guards import Guard
    from memtend.judge.redactor import Redactor
    from memtend.judge.relation import Judge

    def losses(batch: Batch) -> dict[str, tuple[str, ...]]:
        search = search_of(corpus, batch.base)
        guard = Guard(Judge(), search, Redactor(), ruled=batch.base.memories.keys())
        return {loss.path: loss.facts for loss in guard.review(batch).losses}

    if found := losses(replayed):
        known = losses(original)
        if new := [
            f"{p}: {', '.join(facts)}"
            for p, facts in found.items()
            if not {*facts} <= {*known.get(p, ())}
        ]:
            raise refusal("would archive facts whose other record has gone since", new)


def landed_as(corpus: Corpus, target: str, tip: str) -> str | None:
    """The commit in the target that is this tip, or a replay of it, perhaps by another machine."""
    if corpus.git.reaches(target, tip):
        return tip
    trailer = f"--grep=^Memhtml-Session: {_session(tip)}$"
    return corpus.git.text("rev-list", "-1", trailer, f"{tip}..{target}") or None


def _session(tip: str) -> str:
    return f"merge-{tip[:7]}"
