"""A client for a server, which remembers answers while their files stay the same.

It also follows the queue, whoever stages or decides.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar

from msgspec.structs import replace

from memtend.client import Client
from memtend.client import records as r
from memtend.client.corpus import check_query
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.corpus.messages import cut, summary_in
from memtend.curate import branches
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import SUBSYSTEMS
from memtend.models.spec import model_name
from memtend.review import panel, stamps
from memtend.review.history import all_events, read_history
from memtend.review.kinds import Kind, OutsideChanges
from memtend.review.model_trim import is_trimming
from memtend.review.panel import SkillReport, diff_of_event, report_memory, sizes_over_time
from memtend.review.trim_answer import answer_of, project
from memtend.text.secrets.find import redact
from memtend.text.secrets.redactor import Redactor
from memtend.trim.propose import DEFAULT_TARGET

__all__ = ["DEFAULT_TARGET", "SUBSYSTEMS", "Host", "Redactor", "answer_of", "panel"]
__all__ += ["diff_of_event", "is_trimming", "model_name", "project"]

T = TypeVar("T")
K = TypeVar("K", bound=Kind)
Outcome = Literal["approved", "rejected", "gone"]

_MOST_KEPT = 128
_TEXT_CHARS = 2000
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("approve", "accept", "apply", "merge"), "approved"),
    **dict.fromkeys(("reject", "revert", "drop", "discard"), "rejected"),
}


class Found(Record, frozen=True):
    path: str
    title: str
    text: str
    """Its prose, without any markup."""
    memory_type: str
    updated_at: str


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


@dataclass(frozen=True)
class LiveClient(Client):
    """The client of one request. With no home it has no host, and looks for none."""

    cache: Cache = field(default_factory=Cache)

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
        """A mark that changes whenever what waits may have."""
        host, corpus = self.stores
        return corpus and stamps.of_corpus(corpus), host and tuple(self._stamps.values())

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
        stamp = self._stamps["skills"], self._hour
        return self._remembered("skill report", stamp, lambda: SkillReport(self.host, self.now))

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

    def branches(self) -> list[r.Branch]:
        """List the curate branches that wait."""
        found = branches.waiting_branches(self.corpus.open())
        return [replace(branch, subject=summary_in(branch.subject)) for branch in found]

    def curate_ref(self, ref: str) -> str:
        """Give a branch's short name, and refuse any but a curate branch."""
        return branches.curate_ref(self.corpus.open(), ref)

    def branch(self, ref: str) -> "r.ShownBranch":
        ref, stamp = self.curate_ref(ref), stamps.of_corpus(self.corpus.open())
        key = stamp, secrets_of(self.stores.host)
        return self._remembered(("branch", ref), key, lambda: self.corpus.show_branch(ref))

    def restore_branch(self, ref: str, tip: str) -> None:
        branches.bring_back(self.corpus.open(), ref, tip)

    def find_records(self, query: str, limit: int) -> list[Found]:
        """Search the corpus, and give the hits with their text."""
        from memtend.corpus.inspection import read_memories
        from memtend.corpus.search import search_commit

        corpus, secrets = self.corpus.open(), secrets_of(self.stores.host)
        check_query(query)
        sha = corpus.head()
        paths = [hit.path for hit in search_commit(corpus, sha, query, limit)]
        found = []
        for one in read_memories(corpus, sha, paths):
            text = cut(redact(one.prose(), secrets), _TEXT_CHARS)
            found.append(Found(one.path, one.title, text, one.memory_type, one.updated_at))
        return found

    def _remembered(self, key: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        return self.cache.get((self.home, key), stamp, work)

    @cached_property
    def _stamps(self) -> dict[str, Hashable]:
        """The marks of the kinds that are slow to list."""
        parts = (stamps.of_memory, stamps.of_skills, stamps.of_decisions)
        content = tuple(part(self.host) for part in parts)
        return {"drift": content} | {
            s: (content, stamps.of_queue(self.host, s)) for s in SUBSYSTEMS
        }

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
