"""Brief a model on one fold, and check that its canonical has the members' hard facts only."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import Any

from memtend.corpus.batch import Batch
from memtend.corpus.memory import Memory, normal_entity
from memtend.corpus.messages import cut
from memtend.corpus.operations import Archive, Label, Link, Operation, Violation
from memtend.curate.claims import facts_invented, facts_lost, passage_of, sentences_of
from memtend.curate.collapse.plan import Cluster, Plan
from memtend.curate.curator import Proposed, Workspace
from memtend.curate.guards import Findings
from memtend.judge.verify.check import Rewrite
from memtend.judge.verify.verifier import Verifier
from memtend.text.terms import coverage

_TEXT_CHARS = 60_000
_BRIEFED = 170
_LEAST_EXCERPT = 400
_CHARS_PER_TOKEN = 4
_CALLS = 2
_TOOL_TOKENS = 700
_MEMBER_TOKENS = 60
_HARMS = ("opposite", "swapped", "misattached", "force")
_REWORDED = 0.5
_NAMED = 40
_PAIRS = 20_000


def estimated_tokens(charter: str, members: Sequence[Memory]) -> int:
    """Estimate a fold that passes at once: one call to propose, and one to finish."""
    text = sum(len(member.body_text) for member in members) // _CHARS_PER_TOKEN
    prompt = len(charter) // _CHARS_PER_TOKEN + _TOOL_TOKENS + text + _MEMBER_TOKENS * len(members)
    return _CALLS * (prompt + text)


@dataclass
class FoldWorkspace(Workspace):
    members: Sequence[Memory] = ()
    asked: list[Operation] = field(default_factory=list)
    """The model's own operations. Other folds change the base, so the batch is rebuilt."""

    def briefing(self, plan: Plan, cluster: Cluster, path: str) -> dict[str, Any]:
        """Tell a model of the fold, whose canonical is to take this path."""
        members, batch, redactor = self.members, self.batch, self.guard.redactor
        share = max(_LEAST_EXCERPT, _TEXT_CHARS // len(members))
        return {
            "collapse": True,
            "id": cluster.id,
            "title": cluster.title,
            "home": cluster.home,
            "canonicalPath": path,
            "memoryType": cluster.memory_type,
            "entities": list(dict.fromkeys(e for m in members for e in m.entities)),
            "tags": list(dict.fromkeys([*(t for m in members for t in m.tags), plan.tag])),
            "tag": plan.tag,
            "archiveYear": str(batch.now.year),
            "today": f"{batch.now:%Y-%m-%d}",
            "driverCompletes": True,
            "clusterSize": len(members),
            "members": [
                {
                    "path": member.path,
                    "archiveTo": batch.archive_slot(member.path),
                    "claim": cut(redactor.text(member.statement), share),
                    "text": cut(redactor.text(member.prose()), share),
                    "memoryType": member.memory_type,
                    "tags": list(member.tags),
                    "entities": list(member.entities),
                }
                for member in members[:_BRIEFED]
            ],
        }

    def propose(self, operations: Sequence[Operation]) -> Proposed:
        self.batch = self._rebuilt()
        proposed = super().propose(operations)
        if proposed.appended:
            self.asked += (o for o in operations if o.path not in proposed.missing)
        return proposed

    def check(self, batch: Batch) -> Findings:
        """Check the batch as it would be committed, so the model hears of each refusal in time."""
        canonical = canonical_of(batch)
        violations = batch.violations() or list(self._unfaithful(canonical) if canonical else ())
        if violations:
            return Findings(violations, [])
        return super().check(self._completed(batch.fork())[0])

    def completed(self) -> tuple[Batch, list[Operation]]:
        """Add the archives, links and entities that the model left out. Gives these too."""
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
        """Pass the members' entities and links on, lest a contradiction that one noted vanish."""
        slots = [batch.follow(member.path) for member in self.members]
        olds = list(filter(None, map(batch.get, slots)))
        links = dict.fromkeys(("supersedes", slot) for slot in slots)
        outward = ((edge.rel, batch.follow(edge.target)) for old in olds for edge in old.links)
        links |= {(rel, to): None for rel, to in outward if batch.get(to) and to not in slots}
        has = {(edge.rel, batch.follow(edge.target)) for edge in canonical.links}
        for rel, to in links:
            if (rel, to) not in has:
                yield Link(canonical.path, rel, f"/{to}")
        entities = dict.fromkeys(normal_entity(entity) for old in olds for entity in old.entities)
        held = set(map(normal_entity, canonical.entities))
        for entity in entities:
            if entity and entity.isprintable() and entity not in held:
                yield Label(canonical.path, entity)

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
        compared = self.guard.judge.compare_all(pairs)
        for (ours, theirs), comparison in zip(pairs, compared, strict=True):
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
    """Give the first put that is still active."""
    return next(filter(None, map(batch.live, batch.puts.values())), None)
