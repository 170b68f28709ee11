"""The verbs that every kind of change offers, and the kinds other than staged writes.

Every audit counts them, so what only listing or deciding needs is imported when it is used.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.wording import counted, listed
from memtend.corpus.store import Corpus
from memtend.gate import drift
from memtend.gate.sightings import remember
from memtend.hosts.host import Host
from memtend.hosts.secrets import redactor_of, secrets_of
from memtend.hosts.staged import safe_label
from memtend.store.ledger import Event
from memtend.text.diff import entries_diff
from memtend.trim.proposal import Item, Proposal, load_proposal, open_proposal

if TYPE_CHECKING:
    from memtend.curate.branches import Branch
    from memtend.curate.head_gate import Gate
    from memtend.gate.decide import Decided
    from memtend.review.changes import Change, Diff, KindName

_ENTRIES_NAMED = 12
_ORPHANS_NAMED = 10
_WHOLE_DIGEST = 64


class Kind(ABC):
    """The changes of one kind, as they were when it first looked.

    `expect` is the digest of the diff that was read, and goes with one id.
    """

    name: KindName
    is_decided_singly = False
    """Otherwise one call may decide several changes, and one undo reverses them all."""
    uncounted: str | None = None
    """The warning with which a count goes on if these cannot be read."""

    @abstractmethod
    def since(self) -> Mapping[str, datetime | None]:
        """Give each id with the time since which it waits, cheaply. None if it is unreadable."""

    @abstractmethod
    def changes(self) -> list[Change]: ...

    @abstractmethod
    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        """Give their diffs. If a person will see them, an approval means these from then on."""

    @abstractmethod
    def approve(self, ids: Sequence[str], expect: str | None = None) -> Decided: ...

    @abstractmethod
    def reject(
        self, ids: Sequence[str], reason: str | None, expect: str | None = None
    ) -> Decided: ...

    @abstractmethod
    def id_in(self, event: Event) -> str | None:
        """Give the id of the change that an event of this kind decided."""

    def ids(self) -> list[str]:
        return list(self.since())

    def part_ids(self) -> list[str]:
        """Name the parts of its changes that can be decided alone. They are not listed."""
        return []

    def version(self, id_: str) -> str:
        """Tell a change from another with its id, where ids are used again."""
        return ""

    def approve_groups(
        self,
        ids: Sequence[str],
        expect: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
    ) -> Decided:
        """Approve these, and settle their groups if changes of this kind form any."""
        if not park and replacing is None:
            return self.approve(ids, expect)
        return self.approve_as_shown(ids[0], expect, park=park, replacing=replacing)

    def replacement(self, id_: str, entry: str, /) -> str:
        """Give the diff that approving it in the place of that entry would have."""
        refuse_parking(id_, park=False, replacing=entry)
        return ""

    def reject_groups(self, ids: Sequence[str], reason: str | None) -> Decided:
        return self.reject(ids, reason)

    def look(self, id_: str, *, is_shown: bool = False) -> Diff:
        """Give the diff of a change that was listed, by its whole id."""
        if id_ not in (*self.ids(), *self.part_ids()):
            raise gone(id_)
        return next(self.show([id_], is_shown=is_shown))

    def approve_as_shown(
        self,
        id_: str,
        digest: str | None,
        text: str | None = None,
        *,
        park: bool = False,
        replacing: str | None = None,
    ) -> Decided:
        """Approve a change that was listed, with its repeats. `text` is the owner's wording."""
        refuse_parking(id_, park=park, replacing=replacing)
        if text is not None:
            problem = f"{safe_label(id_)} cannot be reworded."
            raise MemtendError("ERR_INVALID_WRITE", problem, "Approve or reject it.")
        return self.approve([id_], digest)

    def reject_as_shown(self, id_: str, digest: str | None, reason: str | None = None) -> Decided:
        """Reject a change that was listed, with its repeats. A reused id needs the digest."""
        if id_ not in (*self.ids(), *self.part_ids()):
            raise gone(id_)
        if digest is None and self.version(id_):
            problem = f"{id_} may have changed since it was shown."
            raise MemtendError("ERR_INVALID_FLAG", problem, "Give the digest of its diff.")
        return self.reject([id_], reason, digest)

    def _change(self, id_: str, summary: str, target: str, **more: Any) -> Change:
        from memtend.review.changes import Change

        return Change(id_, self.name, summary, target, **more)


class OutsideChanges(Kind):
    """Approving one lets it stand, and rejecting it puts back what was there."""

    name = "drift"
    uncounted = "Outside changes could not be checked."

    def __init__(self, host: Host) -> None:
        self._host = host

    @cached_property
    def found(self) -> list[drift.Drift]:
        return drift.watch(self._host, is_shown=False)

    @cached_property
    def _by_id(self) -> dict[str, drift.Drift]:
        return {one.id: one for whole in self.found for one in (whole, *whole.parts)}

    def since(self) -> Mapping[str, datetime]:
        return {one.id: one.since for one in self.found}

    def part_ids(self) -> list[str]:
        return [part.id for one in self.found for part in one.parts]

    def version(self, id_: str) -> str:
        return self._by_id[id_].digest

    def changes(self) -> list[Change]:
        return list(map(self._listed, self.found))

    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        from memtend.review.changes import Diff, Part

        chosen = [self._by_id[id_] for id_ in ids]
        if is_shown:
            remember(self._host, drift.GROUP, shown=drift.digests_of(chosen))
        for one in chosen:
            parts = tuple(
                Part(p.id, p.diff, p.digest, p.summary, p.fate, p.text, p.is_rule)
                for p in one.parts
            )
            change, can_approve = self._listed(one), bool(one.digest)
            yield Diff(change, one.summary, one.diff, one.digest, can_approve, parts=parts)

    def approve(self, ids: Sequence[str], expect: str | None = None) -> Decided:
        return self._settle(ids, expect, accept=True)

    def reject(self, ids: Sequence[str], reason: str | None, expect: str | None = None) -> Decided:
        return self._settle(ids, expect, accept=False)

    def id_in(self, event: Event) -> str:
        return event.target

    def _listed(self, one: drift.Drift) -> Change:
        from memtend.gate.cautions import Caution

        verbs, warnings = ("accept", "revert"), []
        if rules := [part for part in one.parts if part.is_rule and part.fate == "dropped"]:
            message = f"The agent has lost {counted(len(rules), 'rule')}, which you can put back."
            warnings.append(Caution("drops_rule", message))
        return self._change(
            one.id,
            one.summary,
            "Outside changes",
            since=one.since,
            verbs=verbs,
            warnings=tuple(warnings),
            dropped=one.dropped,
            reason="Only you know whether you made or wanted this change.",
        )

    def _settle(self, ids: Sequence[str], expect: str | None, *, accept: bool) -> Decided:
        from memtend.gate.decide import names_digest
        from memtend.gate.drift_decide import settle_drift

        is_short = expect and len(expect) < _WHOLE_DIGEST and ids[0] in self._by_id
        if is_short and names_digest(str(expect), self.version(ids[0])):
            expect = self.version(ids[0])
        done = settle_drift(self._host, ids, accept=accept, expect=expect)
        return _decided(done.events, done.settled, done.warnings)


class TrimProposal(Kind):
    """The latest one. It can be rejected whole, but is approved only entry by entry."""

    name = "trim"
    is_decided_singly = True

    def __init__(self, host: Host) -> None:
        self._host = host

    @cached_property
    def _open(self) -> tuple[Proposal | None, list[Item]]:
        return open_proposal(self._host)

    def since(self) -> Mapping[str, datetime]:
        proposal, _ = self._open
        return {str(proposal.id): proposal.created_at} if proposal else {}

    def changes(self) -> list[Change]:
        _, items = self._open
        names = ", ".join(item.name for item in items[:_ENTRIES_NAMED])
        summary = f"{len(items)} to answer: {names}"
        if len(items) > _ENTRIES_NAMED:
            summary += " and more"
        if doubtful := sum(item.is_doubtful for item in items):
            summary += f"; {doubtful} in doubt"
        return [
            self._change(
                id_,
                summary,
                "Trim proposal",
                since=since,
                by_entry=True,
                reason="It takes text out of memory, so it is answered entry by entry.",
            )
            for id_, since in self.since().items()
        ]

    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        from memtend.gate.cautions import Caution
        from memtend.review.changes import Diff

        host, (_, items) = self._host, self._open
        diffs, secrets = [], secrets_of(host)
        for name in host.documents:
            edits = [item for item in items if item.store == name and item.verdict != "KEEP"]
            before = [item.current for item in edits]
            after = [item.replacement for item in edits if item.replacement]
            diffs.append(entries_diff(before, after, host.path_of(name), secrets))
        doubts = (Caution("doubtful", f"{i.name} is in doubt.") for i in items if i.is_doubtful)
        change = replace(self.changes()[0], warnings=tuple(doubts))
        title = "to answer entry by entry; for the reasons, run: memtend trim show"
        yield Diff(change, title, "\n".join(filter(None, diffs)))

    def approve(self, ids: Sequence[str], expect: str | None = None) -> Decided:
        problem = f"{ids[0]} is a trim proposal, which is answered entry by entry."
        raise MemtendError("ERR_HELD", problem, "Run: memtend trim apply")

    def reject(self, ids: Sequence[str], reason: str | None, expect: str | None = None) -> Decided:
        from memtend.trim.answers import Answer
        from memtend.trim.apply import apply_answer

        proposal = load_proposal(self._host, ids[0])
        outcome = apply_answer(self._host, proposal, Answer(rejects_the_rest=True))
        if outcome.rejection is None:
            raise gone(ids[0])
        return _decided([outcome.rejection], ids, outcome.warnings)

    def id_in(self, event: Event) -> str | None:
        return event.proposal


class Branches(Kind):
    """Approving one merges it through the gate, and rejecting it discards it."""

    name = "curate"
    is_decided_singly = True
    uncounted = "The corpus's branches could not be counted."

    def __init__(self, corpus: Corpus, host: Host | None) -> None:
        self._corpus, self._host = corpus, host

    @cached_property
    def _found(self) -> dict[str, Branch]:
        from memtend.curate.branches import waiting_branches

        return {branch.ref: branch for branch in waiting_branches(self._corpus)}

    def since(self) -> Mapping[str, datetime]:
        return {ref: branch.at for ref, branch in self._found.items()}

    def version(self, id_: str) -> str:
        return self._found[id_].sha

    def changes(self) -> list[Change]:
        return list(map(self._listed, self._found.values()))

    def show(self, ids: Sequence[str], *, is_shown: bool = True) -> Iterator[Diff]:
        from memtend.curate.show import as_diff, objections, show
        from memtend.gate.cautions import Caution
        from memtend.review.changes import Diff

        for ref in ids:
            shown = show(self._corpus, ref, secrets=redactor_of(self._host).secrets)
            warnings = tuple(Caution("refused", text) for text in objections(shown))
            notes = [shown.report] if shown.report else []
            if shown.gate:
                notes += _gate_notes(shown.gate)
            if can_land := bool(shown.gate and shown.gate.passed):
                notes.append(f"It would land on {shown.into} by {shown.landing}.")
            change = replace(self._listed(self._found[ref]), warnings=warnings)
            title = f"a curator's pass, for {shown.into}"
            yield Diff(change, title, as_diff(shown), shown.tip, can_land, notes=tuple(notes))

    def approve(self, ids: Sequence[str], expect: str | None = None) -> Decided:
        from memtend.curate.branches import curate_ref
        from memtend.curate.merge import Options, merge

        merged = merge(self._corpus, curate_ref(self._corpus, ids[0]), Options(expect=expect))
        if merged.event is None:
            raise gone(ids[0])
        return _decided([merged.event], ids, merged.warnings)

    def reject(self, ids: Sequence[str], reason: str | None, expect: str | None = None) -> Decided:
        from memtend.curate.branches import discard

        return _decided([discard(self._corpus, ids[0], expect).event], ids, ())

    def id_in(self, event: Event) -> str:
        is_discard = event.action == "curate.discard"
        return event.target if is_discard else (event.reason or "").partition(":")[0]

    def _listed(self, branch: Branch) -> Change:
        from memtend.corpus.messages import summary_in

        summary, verbs = summary_in(branch.subject), ("merge", "discard")
        return self._change(
            branch.ref,
            summary,
            "Corpus",
            since=branch.at,
            verbs=verbs,
            reason="A model has rewritten records, so read its report.",
        )


def _gate_notes(gate: Gate) -> list[str]:
    notes = [
        f"The gate {'passes' if gate.passed else 'fails'}: MRR {gate.mrr_before:g} → {gate.mrr:g}, "
        f"inversions {gate.inversions_before} → {gate.inversions}, on {gate.probes} probes."
    ]
    if gate.orphaned:
        notes.append(f"Orphaned, as no successor is found: {listed(gate.orphaned, _ORPHANS_NAMED)}")
    return notes


def refuse_parking(id_: str, *, park: bool, replacing: str | None) -> None:
    if park or replacing is not None:
        problem = (
            f"{safe_label(id_)} is no write to memory, so it can only be approved or rejected."
        )
        raise MemtendError("ERR_INVALID_FLAG", problem, "Leave out --park and --replacing.")


def gone(id_: str) -> MemtendError:
    problem = f"{safe_label(id_)} no longer waits."
    return MemtendError("ERR_NOT_FOUND", problem, "It was decided elsewhere. See: memtend log")


def _decided(events: Sequence[str], ids: Sequence[str], warnings: tuple[str, ...]) -> Decided:
    from memtend.gate.decide import Decided

    return Decided(tuple(events), tuple(ids), (), warnings)
