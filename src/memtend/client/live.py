"""A client for a server, which remembers answers while their files stay the same."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Self, TypeVar

from msgspec.structs import replace

from memtend.client import Client
from memtend.client import records as r
from memtend.client.cache import Cache, Work
from memtend.client.places import Place, Places
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.gate.adviser import Consulted
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import SUBSYSTEMS
from memtend.models.chat import calls_end_within
from memtend.models.spec import NONE, model_name
from memtend.review import entry_edits, stamps
from memtend.review.decisions import Decision, Decisions
from memtend.review.entry_edits import Rewritten, ShownEntry
from memtend.review.history import read_history
from memtend.review.kinds import Kind, OutsideChanges
from memtend.review.model_advice import review_model
from memtend.review.model_tidy import (
    TidyState,
    WaitingTidying,
    is_tidying,
    only_tidy,
    tidy_model,
    waiting_tidyings,
)
from memtend.review.model_trim import MOST_SECONDS, Trimmed, is_trimming
from memtend.review.panel import SkillReport, diff_of_events, report_memory, sizes_over_time
from memtend.review.skill_findings import CheckPage, CheckReport, SkillCheck
from memtend.skills.heal.rounds import heal
from memtend.trim.choices import read_choices
from memtend.trim.proposal import Proposal

__all__ = ["Cache", "Decision", "LiveClient", "OpenProposal", "Rewritten", "ShownEntry", "Work"]
__all__ += [
    "CheckPage",
    "Consulted",
    "Place",
    "Places",
    "SkillCheck",
    "TidyState",
    "WaitingTidying",
]

T = TypeVar("T")
K = TypeVar("K", bound=Kind)


class OpenProposal(Record, frozen=True):
    proposal: Proposal | None
    open: list[str]
    """The entries that wait for an answer, such as "MEMORY §2"."""
    suggested: list[str]
    model: str = ""
    """The one that a trim with a model would call. Empty if there is none."""
    is_trimming: bool = False
    """A new proposal is being written."""
    state: str = ""
    """It changes with the documents and the owner's keeps, and so tells that a result is old."""


@dataclass(frozen=True)
class LiveClient(Client):
    """The client of one request. With no home it has no host, and looks for none."""

    cache: Cache = field(default_factory=Cache)
    places: Places = field(default_factory=lambda: Places(None, looks_around=False))

    @classmethod
    def of(
        cls, places: Places, name: str | None, repo: Path | None, now: datetime, cache: Cache
    ) -> Self:
        """Make one for the server's own host, or for the place of this name."""
        if (place := places.named(name)) is None:
            return cls(None, repo, None, now, cache=cache, places=places)
        home, project = Path(place.home), Path(place.project) if place.project else None
        return cls(home, repo, place.agent, now, project=project, cache=cache, places=places)

    @property
    def address(self) -> tuple[str | None, str | None, str | None]:
        """What tells its host from the server's others."""
        home, project = (str(path) if path else None for path in (self.home, self.project))
        return self.agent, home, project

    @cached_property
    def host(self) -> Host:
        if self.home is None:
            raise MemtendError(
                "ERR_NOT_FOUND",
                "This panel was started without an agent.",
                "Choose one under Settings, or start it with: memtend serve --agent NAME",
            )
        return self.open(catches_up=False)  # the look for outside changes does that

    @cached_property
    def stamp(self) -> Hashable:
        """A mark that changes whenever what waits, or how the skills stand, may have."""
        host, corpus = self.stores
        own = host and (*self._stamps.values(), self._library_stamp, stamps.of_decisions(host))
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

    def change_as_listed(self, subsystem: r.Subsystem, id_: str) -> r.Diff:
        """Work out a write's diff anew, but take its warnings and advice from the last listing."""
        listed = self.cache.last((self.address, "inbox")) or ()
        kind = next((k for k, one in listed if (one.kind, one.id) == (subsystem, id_)), None)
        return (kind or self.writes(subsystem)).look(id_)

    def plan(self, only: r.Advice | None) -> r.Plan:
        def make() -> r.Plan:
            queue = self.queue
            queue.kinds = list(map(self.kept, queue.kinds))
            return queue.plan(only)

        return self._remembered(("plan", only), self.stamp, make)

    @property
    def adviser(self) -> str | None:
        """The name of the model that would advise, if there is one."""
        model = review_model(self.host) if self.stores.host else None
        return model_name(model) if model and model != NONE else None

    def advise(self) -> Consulted:
        with self.cache.at_work(self.address, "advice") as tell, calls_end_within(MOST_SECONDS):
            tell("Asking the model…")
            return self.queue.advise()

    def write(self, subsystem: r.Subsystem, id_: str) -> r.ShownWrite:
        return self.kept(self.writes(subsystem)).shown(id_)

    def clean_writes(self, limit: int) -> list[r.ShownWrite]:
        """Give the diffs of the writes that carry no warning."""
        queues = (self.kept(self.writes(subsystem)) for subsystem in SUBSYSTEMS)
        return list(islice((shown for writes in queues for shown in writes.clean_diffs()), limit))

    @property
    def trim_model(self) -> str | None:
        """The model in the settings, or else the agent's own, if that can be called."""
        return self.trims.configured_model() or self.host.model_spec

    @property
    def _trim_model_name(self) -> str | None:
        return self.trim_model and model_name(self.trim_model)

    def _required_model(self) -> str:
        if self.trim_model is None:
            problem = f"{self.host.title} has no model that memtend can ask."
            way_out = "Name one: memtend config set memtend.trim_model MODEL"
            raise MemtendError("ERR_CONFIG", problem, way_out)
        return self.trim_model

    def open_proposal(self) -> OpenProposal:
        proposal, items = self.trims.waiting()
        names, suggested = [i.name for i in items], [i.name for i in items if i.is_suggested]
        model = self._trim_model_name or ""
        texts = [self.host.read(store).text for store in self.host.documents]
        state = digest(repr((texts, read_choices(self.host).keeps)))[:12]
        return OpenProposal(proposal, names, suggested, model, is_trimming(self.host), state)

    def trim(self, *, with_model: bool, force: bool, target: float) -> Trimmed:
        with self.cache.at_work(self.address, "trim") as progress:
            model = self._required_model() if with_model else None
            return self.trims.propose_unseen(model, force=force, target=target, progress=progress)

    def heal(self, name: str, *, with_model: bool, force: bool) -> r.Healed:
        """Try the rules, then the model for healing. `with_model`: if none is set, the trim's."""
        is_borrowed = with_model and not self.host.settings().model_for("heal")
        model = self._required_model() if is_borrowed else None
        with (
            self.cache.at_work(self.address, f"heal {name}") as tell,
            calls_end_within(MOST_SECONDS),
        ):
            return heal(self.host, name, model, force=force, progress=tell)

    def jobs(self) -> list[Work]:
        own = self.cache.jobs(self.address)
        if self.stores.host and all(work.job != "trim" for work in own) and is_trimming(self.host):
            return [*own, Work("trim", "It was started elsewhere.", None)]
        return own

    def open_skill(self, name: str) -> r.Opened:
        opened = self.skill_report().open(name)
        own = opened.place.removeprefix("skills/") if self.host.project else opened.place
        drift = [one.id for one in self.drift() if one.id == own]
        return replace(opened, outside_changes=tuple(drift), other_model=self._trim_model_name)

    def preview_entry(self, entry: ShownEntry, text: str) -> Rewritten:
        return entry_edits.preview_rewrite(self.host, entry, text)

    def edit_entry(self, entry: ShownEntry, text: str | None) -> r.Decided:
        return entry_edits.edit_entry(self.open(), entry, text)

    def pin_entry(self, entry: ShownEntry, *, is_pinned: bool) -> None:
        entry_edits.pin_entry(self.host, entry, is_pinned=is_pinned)

    def decisions(self) -> Decisions:
        return Decisions(self.stores.host, self.history.log())

    def diff_of(self, events: Sequence[r.Event]) -> str:
        """Show what these events changed in the agent's files."""
        return diff_of_events(self.host, events) if self.stores.host else ""

    def drift(self) -> list[r.Drift]:
        """Give the outside changes, and mark none as seen."""
        return self.kept(OutsideChanges(self.host)).found

    def memory_report(self) -> r.MemoryReport:
        stamp = self._stamps["drift"], self._hour
        return self._remembered("report", stamp, lambda: report_memory(self.host, self.now))

    def sizes(self) -> dict[str, list[r.SizeAt]]:
        stamp = stamps.of_decisions(self.host), stamps.of_audits(self.host)
        return self._remembered("sizes", stamp, lambda: sizes_over_time(self.host))

    def skill_report(self) -> SkillReport:
        stamp = self._library_stamp, self._stamps["skills"], self._hour
        return self._remembered("skill report", stamp, lambda: SkillReport(self.host, self.now))

    def check_report(self) -> CheckReport:
        key, stamp = (self.address, "check"), (self._library_stamp, self._hour)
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
        return self.cache.get((self.address, key), stamp, work)

    @cached_property
    def _stamps(self) -> dict[str, Hashable]:
        """The marks of the kinds that are slow to list."""
        host = self.host
        content = stamps.of_memory(host), stamps.of_skills(host)
        own: dict[str, Hashable] = {s: stamps.of_queue(host, s) for s in SUBSYSTEMS}
        own["drift"] = stamps.of_notes(host)
        own["tidy"] = self._dependants_stamp, stamps.of_tidyings(host)
        return {kind: (content, stamps.of_decisions_for(host, kind), own[kind]) for kind in own}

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
