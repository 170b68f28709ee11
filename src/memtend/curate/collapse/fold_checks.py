"""A fold's workspace: its canonical must hold its members' hard facts, and no others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product

from memtend.corpus.batch import Batch
from memtend.corpus.memory import Memory, normal_entity
from memtend.corpus.operations import Archive, Label, Link, Operation, Violation
from memtend.curate.facts import facts_invented, facts_lost, passage_of, sentences_of
from memtend.curate.guards import Findings
from memtend.curate.workspace import Proposed, Workspace
from memtend.judge.verify.check import Rewrite
from memtend.judge.verify.verifier import Verifier
from memtend.text.terms import coverage

_HARMS = ("opposite", "swapped", "misattached", "force")
_REWORDED = 0.5
_NAMED = 40
_PAIRS = 20_000


@dataclass
class FoldWorkspace(Workspace):
    members: Sequence[Memory] = ()
    asked: list[Operation] = field(default_factory=list)
    """The model's own operations. Other folds change the base, so the batch is rebuilt."""

    def propose(self, operations: Sequence[Operation]) -> Proposed:
        self.batch = self._rebuilt()
        proposed = super().propose(operations)
        if proposed.appended:
            self.asked += (o for o in operations if o.path not in proposed.missing)
        return proposed

    def check(self, batch: Batch) -> Findings:
        """As it would be committed, so that the model hears of every refusal in time."""
        canonical = canonical_of(batch)
        violations = batch.violations() or list(self._unfaithful(canonical) if canonical else ())
        if not violations:
            batch = self._completed(batch.fork())[0]
        return Findings(violations, []) if violations else super().check(batch)

    def completed(self) -> tuple[Batch, list[Operation]]:
        """With the archives, links and entities that the model left out, which it also gives."""
        return self._completed(self._rebuilt(repoint=False))

    def _completed(self, batch: Batch) -> tuple[Batch, list[Operation]]:
        start, canonical = len(batch.operations), canonical_of(batch)
        if canonical:
            staying = filter(None, (batch.live(batch.follow(m.path)) for m in self.members))
            batch.add([Archive(member.path) for member in staying])
            batch.add(list(self._inherited(batch, canonical)))
        supplied = batch.operations[start:]
        return batch.repoint(), supplied

    def _rebuilt(self, *, repoint: bool = True) -> Batch:
        batch = Batch(self.batch.base, self.batch.settings, self.batch.now).add(self.asked)
        return batch.repoint() if repoint else batch

    def _inherited(self, batch: Batch, canonical: Memory) -> Iterator[Operation]:
        """The members' links go on too, or a contradiction that one had noted would vanish."""
        slots = [batch.follow(member.path) for member in self.members]
        olds = list(filter(None, map(batch.get, slots)))
        links = dict.fromkeys(("supersedes", slot) for slot in slots)
        outward = ((edge.rel, batch.follow(edge.target)) for old in olds for edge in old.links)
        links |= dict.fromkeys(
            (rel, to) for rel, to in outward if batch.get(to) and to not in slots
        )
        has = {(edge.rel, batch.follow(edge.target)) for edge in canonical.links}
        yield from (
            Link(canonical.path, rel, f"/{to}") for rel, to in links if (rel, to) not in has
        )
        entities = dict.fromkeys(normal_entity(entity) for old in olds for entity in old.entities)
        held = set(map(normal_entity, canonical.entities))
        yield from (
            Label(canonical.path, e) for e in entities if e and e.isprintable() and e not in held
        )

    def _unfaithful(self, canonical: Memory) -> Iterator[Violation]:
        for member in self.members:
            if lost := facts_lost(member, [canonical], self.guard.redactor.secrets):
                reason = f"the canonical lacks these facts of it: {', '.join(lost[:_NAMED])}"
                yield Violation("fold", member.path, (reason,))
        if invented := facts_invented(canonical, self.members):
            reason = f"no member has these facts: {', '.join(invented[:_NAMED])}"
            yield Violation("fold", canonical.path, (reason,))
        said = dict.fromkeys(s.text for member in self.members for s in sentences_of(member))
        new = [sentence.text for sentence in sentences_of(canonical) if sentence.text not in said]
        pairs = list(islice(product(new, said), _PAIRS))
        for (ours, theirs), comparison in zip(
            pairs, self.guard.judge.compare_all(pairs), strict=True
        ):
            if comparison.relation == "conflict":
                yield Violation("fold", canonical.path, (f"“{ours}” contradicts “{theirs}”",))
        if new:
            yield from self._changed_in_meaning(canonical)

    def _changed_in_meaning(self, canonical: Memory) -> Iterator[Violation]:
        """Have the verifier compare the canonical with the sentences that it keeps of each member.

        Members say one thing in many ways, so a sentence with no hard fact may go altogether.
        """
        new = passage_of(canonical)
        olds = [
            "\n".join(s.text for s in sentences_of(m) if coverage(s.terms, new.terms) >= _REWORDED)
            for m in self.members
        ]
        verifier = Verifier(self.guard.judge, self.guard.redactor.secrets)
        checks = verifier.check_all([Rewrite(old, new.text) for old in olds])
        for member, old, check in zip(self.members, olds, checks, strict=True):
            # A doubt about the canonical's own words may be about another member's part of it.
            if reasons := tuple(d.why for d in check.doubts if d.kind in _HARMS and d.text in old):
                yield Violation("fold", member.path, reasons)


def canonical_of(batch: Batch) -> Memory | None:
    """The first put that is still active."""
    return next(filter(None, map(batch.live, batch.puts.values())), None)
