"""A session's view of the corpus: its base, plus every operation that has passed the checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from memtend.core.records import Record
from memtend.corpus.batch import Batch
from memtend.corpus.operations import MOST_OPERATIONS, Archive, Move, Operation, Violation
from memtend.corpus.search import Hit
from memtend.curate.guards import Findings, Guard, Loss
from memtend.search.rank import rank

_RANK_OFFSET = 60


class Proposed(Record, frozen=True):
    appended: int
    violations: list[Violation]
    missing: list[str]


@dataclass
class Workspace:
    batch: Batch
    guard: Guard
    save: Callable[[Sequence[Operation]], None] = lambda _: None
    """Makes the whole log durable."""
    cap: int | None = MOST_OPERATIONS
    losses: list[Loss] = field(default_factory=list)

    refusal: list[Violation] = field(default_factory=list)
    """Why the last refused proposal was refused."""

    @property
    def is_full(self) -> bool:
        return self.cap is not None and len(self.batch.operations) >= self.cap

    def propose(self, operations: Sequence[Operation]) -> Proposed:
        """All of them, with the links that must follow, or none."""
        trial, missing = self.batch.fork(), []
        if self.cap and len(operations) > self.cap:
            trial.operations += operations  # too many to be worth trying
            return Proposed(0, trial.violations(self.cap), [])
        for operation in operations:
            is_unknown = not trial.get(trial.follow(operation.path))
            if is_unknown and isinstance(operation, Archive | Move):
                missing.append(operation.path)
            else:
                trial.add([operation])
        violations, losses = self.check(trial.repoint())
        appended = 0 if violations else len(trial.operations) - len(self.batch.operations)
        self.refusal = violations or self.refusal
        if appended:
            self.save(trial.operations)
            self.batch, self.losses = trial, losses
        return Proposed(appended, violations, missing)

    def check(self, batch: Batch) -> Findings:
        violations = batch.violations(self.cap)
        return Findings(violations, []) if violations else self.guard.review(batch)

    def search(self, query: str, limit: int) -> list[Hit]:
        """Scored by rank, as in memhtml, so that the session's own puts can be ranked in."""
        batch = self.batch
        hits = self.guard.search(query, limit + len(batch.departures))
        old = [now for hit in hits if (now := batch.live(batch.follow(hit.path)))]
        puts = list(filter(None, map(batch.live, batch.puts.values())))
        if puts:
            both = [*puts, *old]
            order = rank(query, [f"{m.title}\n{m.body_text}" for m in both], len(both))
            places = {at: place for place, at in enumerate(order) if at < len(puts)}
            for at, place in places.items():
                old.insert(place, puts[at])
        ranked = enumerate(old[:limit], _RANK_OFFSET + 1)
        return [Hit(memory.path, memory.title, 1 / place) for place, memory in ranked]
