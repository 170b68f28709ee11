"""A client for a server, which remembers answers while their files stay the same.

It also follows the queue, whoever stages or decides.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from msgspec.structs import replace

from memtend.client import Client
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import SUBSYSTEMS, safe_label
from memtend.models.spec import NONE, model_name
from memtend.review import stamps
from memtend.review.history import all_events, read_history
from memtend.review.kinds import Kind, OutsideChanges
from memtend.review.model_tidy import (
    TidyState,
    WaitingTidying,
    is_tidying,
    only_tidy,
    tidy_model,
    waiting_tidyings,
)
from memtend.review.model_trim import is_trimming
from memtend.review.panel import SkillReport, report_memory, sizes_over_time
from memtend.review.skill_findings import CheckPage, CheckReport, SkillCheck
from memtend.trim.proposal import Proposal

__all__ = ["Cache", "Follower", "LiveClient", "OpenProposal", "Resolved"]
__all__ += ["CheckPage", "SkillCheck", "TidyState", "WaitingTidying"]

T = TypeVar("T")
K = TypeVar("K", bound=Kind)
Outcome = Literal["approved", "rejected", "gone"]

_MOST_KEPT = 128
_AGENTS_MODEL = "hermes"
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("approve", "accept", "apply", "merge"), "approved"),
    **dict.fromkeys(("reject", "revert", "drop", "discard"), "rejected"),
}


class OpenProposal(Record, frozen=True):
    proposal: Proposal | None
    open: list[str]
    """The entries that wait for an answer, such as "MEMORY §2"."""
    suggested: list[str]
    model: str = _AGENTS_MODEL
    """The one that a trim with a model would call."""
    is_trimming: bool = False
    """A new proposal is being written."""


class Resolved(Record, frozen=True):
    kind: str
    id: str
    outcome: Outcome
    """gone: it left with no event, as a branch that git deleted does."""
    event: str | None


class Cache:
    """Answers for reading only. A decision re-reads the files under their locks."""

    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Hashable, Any]] = OrderedDict()
        # Readers take turns. They would share one core anyway, and this way share their work too.
        self.turn = threading.RLock()

    def get(self, key: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        """Give the answer for this stamp. A change during the work is seen the next time."""
        with self.turn:
            if key not in self._kept or self._kept[key][0] != stamp:
                self._kept[key] = stamp, work()
            self._kept.move_to_end(key)
            if len(self._kept) > _MOST_KEPT:
                self._kept.popitem(last=False)
            answer: T = self._kept[key][1]
            return answer

    @cached_property
    def slow(self) -> "Cache":
        """A second cache, for work that the readers of this one should not wait for."""
        return Cache()


@dataclass(frozen=True)
class LiveClient(Client):
    """The client of one request. With no home it has no host, and looks for none."""

    cache: Cache = field(default_factory=Cache)

    @classmethod
    def of(
        cls, own: Host | None, profile: str | None, repo: Path | None, now: datetime, cache: Cache
    ) -> Self:
        """Make one for the server's own host, or for the profile of this name beside it."""
        host = own.siblings().get(profile) if own and profile else own
        if profile and not host:
            problem = f"There is no profile {safe_label(profile)!r}."
            raise MemtendError("ERR_NOT_FOUND", problem, "GET /api/panel lists the profiles.")
        home, agent = (host.location, host.agent) if host else (None, None)
        return cls(home, repo, agent, now, cache=cache)

    @cached_property
    def host(self) -> Host:
        if self.home is None:
            raise MemtendError(
                "ERR_NOT_FOUND",
                "This panel was started without a Hermes profile.",
                "Start it again with: memtend serve --home DIR",
            )
        return self.open(catches_up=False)  # the look for outside changes does that

    @cached_property
    def stamp(self) -> Hashable:
        """A mark that changes whenever what waits, or how the skills stand, may have."""
        host, corpus = self.stores
        own = host and (*self._stamps.values(), self._library_stamp)
        return corpus and stamps.of_corpus(corpus), own

    def waiting(self) -> list[tuple[Kind, r.Change]]:
        """List all that waits, each with its kind."""

        def read() -> list[tuple[Kind, r.Change]]:
            kinds = map(self.kept, self.queue.kinds)
            return [(kind, change) for kind in kinds for change in kind.changes()]

        return self._remembered("inbox", self.stamp, read)

    def kept(self, kind: K) -> K:
        """Give an earlier object for this kind, which has done its reading, if that still holds."""
        stamp = self._stamps.get(kind.name) if self.stores.host else None
        return kind if stamp is None else self._remembered(kind.name, stamp, lambda: kind)

    def change(self, kind: r.KindName, id_: str) -> r.Diff:
        """Give the diff of a listed change, and do not mark it as seen."""
        return self.kept(self.queue.kind_of(kind, id_)).look(id_)

    def write(self, subsystem: r.Subsystem, id_: str) -> r.ShownWrite:
        return self.kept(self.writes(subsystem)).shown(id_)

    def clean_writes(self, limit: int) -> list[r.ShownWrite]:
        """Give the diffs of the writes that carry no warning."""
        queues = (self.kept(self.writes(subsystem)) for subsystem in SUBSYSTEMS)
        return list(islice((shown for writes in queues for shown in writes.clean_diffs()), limit))

    @property
    def trim_model(self) -> str:
        """The model in the settings, or else the agent's own."""
        return self.trims.configured_model() or _AGENTS_MODEL

    def open_proposal(self) -> OpenProposal:
        proposal, items = self.trims.waiting()
        names, suggested = [i.name for i in items], [i.name for i in items if i.is_suggested]
        model = model_name(self.trim_model)
        return OpenProposal(proposal, names, suggested, model, is_trimming(self.host))

    def drift(self) -> list[r.Drift]:
        """Give the outside changes, and mark none as seen."""
        return self.kept(OutsideChanges(self.host)).found

    def memory_report(self) -> r.MemoryReport:
        stamp = self._stamps["drift"], stamps.of_notes(self.host), self._hour
        return self._remembered("report", stamp, lambda: report_memory(self.host, self.now))

    def sizes(self) -> dict[str, list[r.SizeAt]]:
        stamp = stamps.of_decisions(self.host), stamps.of_audits(self.host)
        return self._remembered("sizes", stamp, lambda: sizes_over_time(self.host))

    def skill_report(self) -> SkillReport:
        stamp = self._library_stamp, self._stamps["skills"], self._hour
        return self._remembered("skill report", stamp, lambda: SkillReport(self.host, self.now))

    def check_report(self) -> CheckReport:
        key, stamp = (self.home, "check"), (self._library_stamp, self._hour)
        return self.cache.slow.get(key, stamp, lambda: CheckReport(self.host, self.now))

    def waiting_tidyings(self) -> list[WaitingTidying]:
        stamp = stamps.of_tidyings(self.host)
        return self._remembered("tidyings", stamp, lambda: waiting_tidyings(self.host))

    def tidy_state(self) -> TidyState:
        model, warnings = tidy_model(self.host)
        with self.cache.turn:  # or one reader would take another's glance at the lock for a tidy
            return TidyState(model, is_tidying(self.host), warnings)

    def tidy(self, names: Sequence[str], *, with_model: bool) -> r.Tidied:
        """Propose what the skills need, by the rules alone or also by the owner's model."""
        with only_tidy(self.host):
            return self.skills.tidy(names, None if with_model else NONE)

    def merge(self, name: str, into: str, *, with_model: bool) -> r.MergedSkills:
        with only_tidy(self.host):
            return self.skills.merge([name], into, model=None if with_model else NONE)

    def break_in_chain(self) -> str | None:
        """Say where the ledger's chain stops holding, if it does."""
        host = self.stores.host

        def verify() -> str | None:
            try:
                read_history(host, verify=True)
            except MemtendError as error:
                if error.code != "ERR_LEDGER":
                    raise
                return " ".join((error.message, *map(self.pasteable, error.suggestions)))
            return None

        return self._remembered("chain", host and stamps.of_decisions(host), verify)

    def branch(self, ref: str) -> "r.ShownBranch":
        ref, stamp = self.corpus.curate_ref(ref), stamps.of_corpus(self.corpus.open())
        key = stamp, secrets_of(self.stores.host)
        return self._remembered(("branch", ref), key, lambda: self.corpus.show_branch(ref))

    def _remembered(self, key: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        return self.cache.get((self.home, key), stamp, work)

    @cached_property
    def _stamps(self) -> dict[str, Hashable]:
        """The marks of the kinds that are slow to list."""
        parts = (stamps.of_memory, stamps.of_skills, stamps.of_decisions)
        content = tuple(part(self.host) for part in parts)
        tidy = content, self._dependants_stamp, stamps.of_tidyings(self.host)
        return {"drift": content, "tidy": tidy} | {
            s: (content, stamps.of_queue(self.host, s)) for s in SUBSYSTEMS
        }

    @cached_property
    def _dependants_stamp(self) -> Hashable:
        return stamps.of_dependants(self.host)

    @cached_property
    def _library_stamp(self) -> Hashable:
        """The mark of the skills, of what depends on them, and of how their uses went."""
        return self._stamps["drift"], self._dependants_stamp, stamps.of_runs(self.host)

    @property
    def _hour(self) -> Hashable:
        """Part of the stamp of an answer that goes by dates."""
        return self.now.date(), self.now.hour


class Follower:
    """Tells what has joined the queue and what has left it since its last look."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[r.KindName, str], tuple[Kind, r.Change]] | None = None
        self._earlier: set[str] = set()

    def news(self, client: LiveClient) -> Iterator[Resolved | r.Change]:
        """Give nothing the first time. A repeat counts too, as it has an id of its own."""
        events = {event.id for event in all_events(*client.stores)}
        waiting = {
            (change.kind, id_): (kind, change)
            for kind, change in client.waiting()
            for id_ in (change.id, *change.repeats)
        }
        if self._waiting is not None:
            left = [
                (kind, key[1]) for key, (kind, _) in self._waiting.items() if key not in waiting
            ]
            yield from self._resolved(client, left)
            for key, (_, change) in waiting.items():
                if key not in self._waiting:
                    yield change if key[1] == change.id else replace(change, id=key[1], repeats=())
        self._waiting, self._earlier = waiting, events

    def _resolved(self, client: LiveClient, left: list[tuple[Kind, str]]) -> Iterator[Resolved]:
        kinds: dict[str, Kind] = {kind.name: kind for kind, _ in left}
        decisions: dict[tuple[str, str | None], tuple[Outcome, str | None]] = {}
        for event in all_events(*client.stores) if left else ():
            name, _, verb = event.action.partition(".")
            if name in kinds and verb in _OUTCOMES and event.id not in self._earlier:
                decisions[name, kinds[name].id_in(event)] = _OUTCOMES[verb], event.id
        for kind, id_ in left:
            yield Resolved(kind.name, id_, *decisions.get((kind.name, id_), ("gone", None)))
