"""The kinds of item that wait for the owner, each behind the same verbs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.store import Corpus
from memtend.curate import branches
from memtend.gate import decide, drift, queue
from memtend.gate.cautions import Caution
from memtend.gate.decide import Decided
from memtend.gate.drift_decide import settle_drift
from memtend.gate.evidence import Evidence
from memtend.gate.sightings import remember
from memtend.hosts.hermes import pending
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of, secrets_of
from memtend.review.stores import Stores
from memtend.text.diff import entries_diff
from memtend.trim.progress import open_items, open_proposal
from memtend.trim.proposal import load_proposal


class ItemDiff(Record, frozen=True):
    """What approving an item would do."""

    id: str
    kind: str
    summary: str
    diff: str
    digest: str | None
    warnings: tuple[Caution, ...] = ()
    evidence: Evidence | None = None
    payload: str | None = None
    """In place of a diff, for a record that we do not understand: its JSON."""
    write: queue.Waiting | None = None


class Kind(Protocol):
    """`expect` is the digest of the diff that was read, and goes with one id."""

    is_decided_singly: bool
    """Otherwise one call may decide several items, and one undo reverses them all."""

    def ids(self) -> list[str]: ...
    def show(self, ids: Sequence[str]) -> Iterator[ItemDiff]: ...
    def approve(self, ids: Sequence[str], expect: str | None) -> Decided: ...
    def reject(self, ids: Sequence[str], reason: str | None) -> Decided: ...


def kinds_in(stores: Stores) -> list[Kind]:
    """List them in the order in which they are decided: later ones build on outside changes."""
    host, corpus = stores
    kinds: list[Kind] = []
    if host:
        kinds += [OutsideChanges(host), TrimProposal(host)]
        kinds += [StagedWrites(host, subsystem) for subsystem in pending.SUBSYSTEMS]
    if corpus:
        kinds.append(Branches(corpus, redactor_of(host).secrets))
    return kinds


@dataclass
class StagedWrites:
    host: Host
    subsystem: pending.Subsystem
    is_decided_singly = False

    def ids(self) -> list[str]:
        return list(pending.record_ids(self.host, self.subsystem))

    def show(self, ids: Sequence[str]) -> Iterator[ItemDiff]:
        for shown in queue.show(self.host, self.subsystem, ids):
            write = shown.write
            yield ItemDiff(
                id=write.id,
                kind=self.subsystem,
                summary=f"{'for' if shown.payload else write.action} {write.target}",
                diff=shown.diff,
                digest=shown.digest,
                warnings=write.warnings,
                evidence=write.evidence,
                payload=shown.payload,
                write=write,
            )

    def approve(self, ids: Sequence[str], expect: str | None) -> Decided:
        return decide.approve(self.host, self.subsystem, ids, expect=expect)

    def reject(self, ids: Sequence[str], reason: str | None) -> Decided:
        return decide.reject(self.host, self.subsystem, ids, reason)


@dataclass
class OutsideChanges:
    """Approving one lets it stand, and rejecting it puts back what was there."""

    host: Host
    is_decided_singly = False

    @cached_property
    def _found(self) -> dict[str, drift.Drift]:
        return {found.id: found for found in drift.watch(self.host, is_shown=False)}

    def ids(self) -> list[str]:
        return list(self._found)

    def show(self, ids: Sequence[str]) -> Iterator[ItemDiff]:
        chosen = [self._found[id_] for id_ in ids]
        remember(self.host, drift.GROUP, shown={found.id: found.digest for found in chosen})
        for found in chosen:
            yield ItemDiff(found.id, "drift", found.summary, found.diff, found.digest)

    def approve(self, ids: Sequence[str], expect: str | None) -> Decided:
        digest = self._found[ids[0]].digest
        if expect is not None and decide.names_digest(expect, digest):
            expect = digest
        done = settle_drift(self.host, ids, accept=True, expect=expect)
        return Decided(done.events, done.settled, (), done.warnings)

    def reject(self, ids: Sequence[str], reason: str | None) -> Decided:
        done = settle_drift(self.host, ids, accept=False)
        return Decided(done.events, done.settled, (), done.warnings)


@dataclass
class TrimProposal:
    """The latest one. It can be rejected whole, but is approved only entry by entry."""

    host: Host
    is_decided_singly = True

    def ids(self) -> list[str]:
        proposal, _ = open_proposal(self.host)
        return [str(proposal.id)] if proposal else []

    def show(self, ids: Sequence[str]) -> Iterator[ItemDiff]:
        items = open_items(self.host, load_proposal(self.host, ids[0]))
        diffs, secrets = [], secrets_of(self.host)
        for store in self.host.documents:
            edits = [item for item in items if item.store == store and item.verdict != "KEEP"]
            before = [item.current for item in edits]
            after = [item.replacement for item in edits if item.replacement]
            diffs.append(entries_diff(before, after, f"memories/{store}.md", secrets))
        doubts = (Caution("doubtful", f"{i.name} is in doubt.") for i in items if i.is_doubtful)
        summary = "to answer entry by entry; for the reasons, run: memtend trim show"
        yield ItemDiff(ids[0], "trim", summary, "\n".join(filter(None, diffs)), None, tuple(doubts))

    def approve(self, ids: Sequence[str], expect: str | None) -> Decided:
        raise MemtendError(
            "ERR_HELD",
            f"{ids[0]} is a trim proposal, which is answered entry by entry.",
            "Run: memtend trim apply",
        )

    def reject(self, ids: Sequence[str], reason: str | None) -> Decided:
        from memtend.trim.apply import apply_answer
        from memtend.trim.words import Answer

        proposal = load_proposal(self.host, ids[0])
        outcome = apply_answer(self.host, proposal, Answer(rejects_the_rest=True))
        if outcome.rejection is None:
            raise _decided_elsewhere(ids[0])
        return Decided((outcome.rejection,), (ids[0],), (), outcome.warnings)


@dataclass
class Branches:
    """Approving one merges it through the gate, and rejecting it discards it."""

    corpus: Corpus
    secrets: frozenset[str]
    is_decided_singly = True

    def ids(self) -> list[str]:
        return [branch.ref for branch in branches.waiting_branches(self.corpus)]

    def show(self, ids: Sequence[str]) -> Iterator[ItemDiff]:
        from memtend.curate.show import as_diff, objections, show

        for ref in ids:
            shown = show(self.corpus, ref, secrets=self.secrets)
            warnings = tuple(Caution("refused", text) for text in objections(shown))
            summary = f"a curator's pass, for {shown.into}"
            yield ItemDiff(ref, "curate", summary, as_diff(shown), shown.tip, warnings)

    def approve(self, ids: Sequence[str], expect: str | None) -> Decided:
        from memtend.curate.merge import Options, merge

        [ref] = ids
        merged = merge(self.corpus, ref, Options(expect=expect))
        if merged.event is None:
            raise _decided_elsewhere(ref)
        return Decided((merged.event,), (ref,), (), merged.warnings)

    def reject(self, ids: Sequence[str], reason: str | None) -> Decided:
        [ref] = ids
        return Decided((branches.discard(self.corpus, ref).event,), (ref,), (), ())


def _decided_elsewhere(item_id: str) -> MemtendError:
    return MemtendError("ERR_NOT_FOUND", f"{item_id} was decided elsewhere.", "See: memtend log")
