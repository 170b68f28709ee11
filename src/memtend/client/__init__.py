"""The typed API, and all that the command line, the panel, MCP and the chat call.

    client = Client(Path("~/.hermes"))
    for change in client.queue.inbox().items:
        [shown] = client.queue.diff([change.id])
        client.queue.approve([change.id], expect=shown.digest)

Methods give frozen records, whose types `memtend.client.records` gathers. They are not redacted:
pass what leaves the program through `client.redactor()`. An area is imported when it is first used.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.text.threats import show_invisible

if TYPE_CHECKING:
    from memtend.client.corpus import CorpusArea
    from memtend.client.history import HistoryArea
    from memtend.client.memory import MemoryArea
    from memtend.client.skills import SkillsArea
    from memtend.client.texts import TextsArea
    from memtend.client.trims import TrimsArea
    from memtend.client.upkeep import UpkeepArea
    from memtend.corpus.store import Corpus
    from memtend.hosts.find import Installed
    from memtend.hosts.host import Host
    from memtend.review.queue import ReviewQueue
    from memtend.review.rewording import Rewordable
    from memtend.review.writes import StagedWrites
    from memtend.text.secrets.redactor import Redactor

__all__ = ["Area", "Client", "Stores", "agents", "installed_agents", "show_invisible"]

# The commands that our messages suggest. In "memtend reads it as on", no command is meant.
_SUGGESTED = (
    r"(?<![\w/])memtend(?= (?:approve|audit|config|curate|diff|drift|hold|log|memory|pin|prune"
    r"|purge|recall|reject|review|serve|skills|status|tick|trim|undo|unpin)\b)"
)


class Stores(NamedTuple):
    """The two things that a person reviews. Either may be missing, but not both."""

    host: Host | None
    corpus: Corpus | None


@dataclass(frozen=True)
class Client:
    """An agent's files and a corpus. Each is opened once, so make a client for each job."""

    home: Path | None = None
    """The agent's folder or file. By default, it is found as the agent finds it."""
    repo: Path | None = None
    """The corpus. By default MEMHTML_ROOT, or else ~/memhtml."""
    agent: str | None = None
    """One of `agents()`."""
    as_of: datetime | None = None
    """The time to judge ages and dates by, in place of the clock's."""
    may_be_empty: bool = False
    """An empty folder counts as a home."""
    is_read_only: bool = False
    """A skill's run may only GET and count, and a search of the corpus keeps no index."""
    project: Path | None = None
    """The project whose instructions and memory count. By default, the working directory."""

    @property
    def memory(self) -> MemoryArea:
        from memtend.client.memory import MemoryArea

        return MemoryArea(self)

    @property
    def trims(self) -> TrimsArea:
        from memtend.client.trims import TrimsArea

        return TrimsArea(self)

    @property
    def queue(self) -> ReviewQueue:
        """All that waits for the owner at this moment."""
        from memtend.review.queue import ReviewQueue

        return ReviewQueue(*self.stores)

    def writes(self, subsystem: str) -> StagedWrites:
        """Give the part of the queue that is staged writes to "memory" or to "skills"."""
        from memtend.review.writes import StagedWrites

        if subsystem not in ("memory", "skills"):
            raise MemtendError("ERR_INVALID_FLAG", "That is no queue.", "Say memory or skills.")
        if subsystem == "memory":
            return StagedWrites(self.host, "memory", self.stores.corpus)
        return StagedWrites(self.host, "skills")

    def rewordable(self, kind: str) -> Rewordable:
        """Give the changes of a kind that can be approved in the owner's own words."""
        if kind != "tidy":
            return self.writes(kind)
        from memtend.review.tidyings import Tidyings

        return Tidyings(self.host)

    @property
    def history(self) -> HistoryArea:
        from memtend.client.history import HistoryArea

        return HistoryArea(self)

    @property
    def skills(self) -> SkillsArea:
        from memtend.client.skills import SkillsArea

        return SkillsArea(self)

    @property
    def corpus(self) -> CorpusArea:
        from memtend.client.corpus import CorpusArea

        return CorpusArea(self)

    @property
    def texts(self) -> TextsArea:
        from memtend.client.texts import TextsArea

        return TextsArea(self)

    @property
    def upkeep(self) -> UpkeepArea:
        from memtend.client.upkeep import UpkeepArea

        return UpkeepArea(self)

    @property
    def now(self) -> datetime:
        return self.as_of or clock.now()

    @property
    def is_hermes(self) -> bool:
        return self.agent in (None, "hermes")

    @cached_property
    def host(self) -> Host:
        return self.open()

    @cached_property
    def stores(self) -> Stores:
        """The host and the corpus, for work that needs only one of them."""
        from memtend.corpus.locate import corpus_if_any

        if corpus := corpus_if_any(self.repo):
            corpus.is_read_only = self.is_read_only
        try:
            return Stores(self.host, corpus)
        except MemtendError as error:
            if error.code != "ERR_NOT_FOUND" or self.home or self.agent or not corpus:
                raise
            return Stores(None, corpus)

    @property
    def has_skills(self) -> bool:
        return bool(self.stores.host and self.host.library.roots())

    def locate(self, *, may_be_empty: bool = False) -> Host:
        """Find the host, and touch nothing."""
        from memtend.hosts.find import locate

        return locate(
            self.home,
            self.agent,
            may_be_empty=may_be_empty or self.may_be_empty,
            project=self.project,
        )

    def open(self, *, may_be_empty: bool = False, catches_up: bool = True) -> Host:
        """Find the host, finish an interrupted change, and record the writes that it applied."""
        from memtend.gate.catch_up import catch_up
        from memtend.store.writer import open_host

        host = open_host(
            self.home,
            self.agent,
            may_be_empty=may_be_empty or self.may_be_empty,
            project=self.project,
        )
        if catches_up:
            catch_up(host)
        if catches_up and host.project and not self.is_read_only:
            from memtend.gate.drift import begin_watch

            begin_watch(host)  # its agent may drop entries any night, whatever the first command
        return host

    def guess_agent(self, *, can_do_with_corpus: bool) -> str | None:
        """Name the agent that is meant, if none is named and no Hermes profile is to be had."""
        from memtend.hosts.find import locate_if_any

        is_named = self.agent or self.home or os.environ.get("HERMES_HOME", "").strip()
        if is_named or (locate_if_any(None) and not self.project):
            return None
        from memtend.corpus.locate import has_corpus
        from memtend.hosts.guess import guess_agent

        # Beside a corpus a guess would hold for some commands only, such as trim but not undo.
        is_beside_corpus = has_corpus(self.repo)
        if is_beside_corpus and can_do_with_corpus:
            return None
        return guess_agent(self.project, may_choose=not is_beside_corpus)

    def redactor(self) -> Redactor:
        """Give the redactor of the host that would be found, also for work that needs none."""
        from memtend.hosts.find import locate_if_any
        from memtend.hosts.secrets import redactor_of

        agent = self.agent if self.agent in agents() else None
        return redactor_of(locate_if_any(self.home, agent, self.project))

    def pasteable(self, advice: str) -> str:
        """Make the command lines in our own words work for this agent, by adding its options."""
        if self.is_hermes:
            return advice
        import shlex

        words = ["memtend", "--agent", str(self.agent)]
        for flag, path in (("--home", self.home), ("--project", self.project)):
            if path:
                words += [flag, str(path.expanduser().absolute())]
        start = shlex.join(words)
        return re.sub(_SUGGESTED, lambda _: start, advice)

    def describe(self, error: MemtendError) -> dict[str, object]:
        """Give an error's fields in an envelope, not yet redacted."""
        suggestions = tuple(map(self.pasteable, error.suggestions))
        fields = {"code": error.code, "error": error.message, "suggestions": suggestions}
        return {**fields, "data": error.data} if error.data else {**fields}


def agents() -> tuple[str, ...]:
    """Name the agents whose files memtend can tend."""
    from memtend.hosts.find import AGENTS

    return AGENTS


def installed_agents() -> list[Installed]:
    """List the agents that have a folder in their usual place on this machine."""
    from memtend.hosts.find import installed

    return list(installed())


class Area:
    """A group of a client's methods."""

    def __init__(self, client: Client) -> None:
        self._client = client

    @property
    def _host(self) -> Host:
        return self._client.host
