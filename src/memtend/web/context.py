"""What one request works with: its profile, the corpus, and the answers that are remembered."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.corpus.locate import corpus_if_any, open_corpus
from memtend.corpus.store import Corpus
from memtend.gate.drift import Drift
from memtend.gate.queue import Queue, list_queue
from memtend.hosts.hermes.home import profiles_beside
from memtend.hosts.hermes.pending import SUBSYSTEMS, Subsystem
from memtend.hosts.host import Host
from memtend.review import stamps
from memtend.review.queue import Inbox, inbox, unseen_drift
from memtend.review.skill_report import SkillReport
from memtend.review.stores import Stores
from memtend.store.writer import open_host
from memtend.web.cache import Cache

T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    """What a server was started on."""

    host: Host | None
    repo: Path | None
    clock_shift: timedelta = timedelta(0)
    """From the real time to the one that ages are judged by."""
    cache: Cache = field(default_factory=Cache)

    def profiles(self) -> dict[str, Host]:
        return profiles_beside(self.host) if self.host else {}


class Context:
    def __init__(self, site: Site, profile_name: str | None) -> None:
        self.site = site
        self.now = clock.now() + site.clock_shift
        chosen = site.profiles().get(profile_name) if profile_name else site.host
        if profile_name and not chosen:
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"There is no profile {profile_name[:64]!r}.",
                "GET /api/panel lists the profiles.",
            )
        self.host_if_any = chosen and open_host(chosen.home)

    @property
    def host(self) -> Host:
        if self.host_if_any is None:
            raise MemtendError(
                "ERR_NOT_FOUND",
                "This panel was started without a Hermes profile.",
                "Start it again with: memtend serve --home DIR",
            )
        return self.host_if_any

    @cached_property
    def stores(self) -> Stores:
        return Stores(self.host_if_any, corpus_if_any(self.site.repo))

    @property
    def corpus(self) -> Corpus:
        return self.stores.corpus or open_corpus(self.site.repo)

    def remembered(self, key: Hashable, stamp: Hashable, work: Callable[[], T]) -> T:
        return self.site.cache.get((self.host_if_any, key), stamp, work)

    @cached_property
    def content_stamp(self) -> Hashable:
        """Of memory, skills and what was decided about them."""
        parts = (stamps.of_memory, stamps.of_skills, stamps.of_decisions)
        return tuple(part(self.host) for part in parts)

    @cached_property
    def whole_stamp(self) -> Hashable:
        corpus = self.stores.corpus and stamps.of_corpus(self.stores.corpus)
        return corpus, self.host_if_any and tuple(self._queue_stamps.values())

    def inbox(self) -> Inbox:
        read = partial(
            inbox, *self.stores, lambda _, name: self.queue(name), lambda _: self.drift()
        )
        return self.remembered("inbox", self.whole_stamp, read)

    def queue(self, subsystem: Subsystem) -> Queue:
        read = partial(list_queue, self.host, subsystem)
        return self.remembered(subsystem, self._queue_stamps[subsystem], read)

    def queue_if_listed(self, subsystem: Subsystem) -> Queue | None:
        return self.site.cache.peek((self.host, subsystem), self._queue_stamps[subsystem])

    def drift(self) -> list[Drift]:
        return self.remembered("drift", self.content_stamp, partial(unseen_drift, self.host))

    def skill_report(self) -> SkillReport:
        stamp = self._queue_stamps["skills"], self.hour
        return self.remembered("skill report", stamp, partial(SkillReport, self.host, self.now))

    @property
    def hour(self) -> Hashable:
        """Part of the stamp of an answer that goes by dates."""
        return self.now.date(), self.now.hour

    @cached_property
    def _queue_stamps(self) -> dict[Subsystem, Hashable]:
        return {s: (self.content_stamp, stamps.of_queue(self.host, s)) for s in SUBSYSTEMS}
