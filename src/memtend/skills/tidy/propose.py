"""Propose changes to skills. All of them wait for the owner, whatever the gate's switch says."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import combinations
from pathlib import Path

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.wording import counted
from memtend.gate.cautions import Caution
from memtend.gate.submit import Submitted
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.dependants import Dependants
from memtend.hosts.staged import FOREGROUND
from memtend.judge.skills.accounting import Lost
from memtend.models.chat import BadAnswerError
from memtend.skills.check import check_skills
from memtend.skills.library import Library
from memtend.skills.settings import admit
from memtend.skills.tidy import by_rules
from memtend.skills.tidy.answer import Answer
from memtend.skills.tidy.author import as_written, merge_with_model
from memtend.skills.tidy.choice import Writer, open_writer
from memtend.skills.tidy.members import Members, choose_heir
from memtend.skills.tidy.merge import OWNER, Merge, checked_merge, joined_by_rules
from memtend.skills.tidy.pairs import Pair, PairJudge
from memtend.skills.tidy.replay import Look, Replay
from memtend.skills.tidy.retire import idle_skills
from memtend.skills.tidy.source import Source, read_source, why_not_rewritten
from memtend.skills.tidy.tidying import (
    Kind,
    Tidying,
    question_of,
    read_waiting,
    rejected_questions,
    save_waiting,
)
from memtend.store.draft import Draft


class Proposed(Record, frozen=True):
    id: str
    kind: Kind
    skills: tuple[str, ...]
    summary: str
    cautions: tuple[Caution, ...]
    is_new: bool


class Tidied(Record, frozen=True):
    changes: tuple[Proposed, ...]
    unjudged: int
    """How many shortlisted pairs no model has read."""
    warnings: tuple[str, ...]


class Merged(Record, frozen=True):
    id: str
    summary: str
    lost: tuple[str, ...]
    losses: tuple[Lost, ...]
    """The same passages, each with its skill, its kind and why it counts as lost."""
    cautions: tuple[Caution, ...]
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def propose_merge(
    host: Host,
    names: Sequence[str],
    into: str,
    origin: str,
    *,
    answer: Answer | None = None,
    model: str | None = None,
) -> Merged:
    """Propose one merge: the `answer` of a writer, else a model's, else the rules'."""
    library, warnings = Library(host), list[str]()
    admit(library.config, origin)
    members = Members(library, names, into)
    merge = None
    if answer:
        by = OWNER if origin == FOREGROUND else "the agent"
        merge = checked_merge(members, as_written(members, answer, by), origin)
    elif writer := open_writer(host, model, warnings):
        try:
            merge = _by_model(members, writer, origin)
        except MemtendError as error:
            if model or error.code == "ERR_REJECTED":
                raise
            warnings.append(f"The rules joined them. {error.message}")
    merge = merge or checked_merge(members, joined_by_rules(members), origin)
    tidying = merge.tidying
    replay = Replay(Look(library), Draft(host), tidying)
    # A writer who tries again means the new text in place of its last one.
    earlier = [t.id for t in read_waiting(host) if (t.skills, t.origin) == (tidying.skills, origin)]
    save_waiting(host, [tidying], earlier)
    warnings += (f"It takes the place of {id_}." for id_ in earlier)
    lost, cautions = tuple(one.text for one in merge.lost), tuple(replay.cautions)
    return Merged(
        tidying.id, tidying.summary, lost, tuple(merge.lost), cautions, tidying.notes, (*warnings,)
    )


def propose_retirement(library: Library, entry: Entry, origin: str) -> Submitted:
    """Ask the owner to archive a skill, on a host that has no queue for writes to skills."""
    host = library.host
    needed_by = Dependants(host, library.host_library, library.on_disk).checked().of(entry)
    tidying = by_rules.asked_retirement(read_source(library, entry), needed_by, origin)
    replay = Replay(Look(library), Draft(host), tidying)
    earlier = [t.id for t in read_waiting(host) if t.questions == tidying.questions]
    save_waiting(host, [tidying], earlier)
    return Submitted(True, tidying.id, (), tuple(replay.cautions), ())


def _by_model(members: Members, writer: Writer, origin: str) -> Merge:
    names = " and ".join(members.texts)
    try:
        merge = merge_with_model(members, writer.model, writer.name, origin)
    except BadAnswerError as error:
        problem = f"The model's merge of {names} cannot be used: {error}."
        way_out = "To join them by rules, run `memtend skills merge` with --model none."
        raise MemtendError("ERR_MODEL_UNAVAILABLE", problem, way_out) from error
    if merge is None:
        problem = f"The model finds that {names} do different jobs."
        raise MemtendError("ERR_REJECTED", problem, "To join them anyway, add: --model none")
    return merge


def tidy(
    host: Host, now: datetime, origin: str, names: Sequence[str] = (), model: str | None = None
) -> Tidied:
    """Propose all that the skills need, or with `names` all that those need."""
    return _Run(host, now, origin, names).tidy(model)


class _Run:
    """One run. One waiting change at a time rewrites a skill, as each would spoil the rest."""

    def __init__(self, host: Host, now: datetime, origin: str, names: Sequence[str]) -> None:
        self._library = library = Library(host)
        admit(library.config, origin)
        self._now, self._origin, self._look = now, origin, Look(library)
        self._named = {library.find_live(name).name for name in names}
        waiting = read_waiting(host)
        self._stale = [tidying.id for tidying in waiting if self._look.why_stale(tidying)]
        self._waiting = [tidying for tidying in waiting if tidying.id not in self._stale]
        # The owner who names a skill is asking again.
        self._rejected = set() if names else set(rejected_questions(host, now))
        self._busy = {name for t in self._waiting if t.kind != "retire" for name in t.skills}
        self._new: list[Tidying] = []
        self._audiences: dict[str, list[Caution]] = {}
        self._warnings: list[str] = []

    def tidy(self, model: str | None) -> Tidied:
        library = self._library
        checked = check_skills(library.host, self._now)
        shortlist = [overlap.skills for overlap in checked.overlaps]
        names = combinations(sorted(self._named), 2) if len(self._named) > 1 else shortlist
        pairs = self._wanted((library.find(one), library.find(other)) for one, other in names)
        writer = open_writer(library.host, model, self._warnings)
        unjudged = self._merge(pairs, writer) if writer else len(pairs)
        for name in dict.fromkeys(f.skill for f in checked.findings if f.kind == "too_long"):
            self._rewrite(name, by_rules.slim)
        for name in dict.fromkeys(f.skill for f in checked.findings if f.fixable):
            self._rewrite(name, by_rules.repair)
        self._retire()
        for name in sorted(self._named):
            if problem := why_not_rewritten(library, library.find(name)):
                self._warnings.append(f"{name} {problem}.")
        save_waiting(library.host, self._new, self._stale)
        return Tidied(tuple(self._listed()), unjudged, (*checked.warnings, *self._warnings))

    def _wanted(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Keep the pairs that may be merged, and if skills were named, that hold one."""
        return [
            (one, other)
            for one, other in pairs
            if self._is_free(one) and self._is_free(other)
            if not (self._named and self._named.isdisjoint((one.name, other.name)))
            if len(self._named) > 1 or self._serve_alike(one, other)
        ]

    def _serve_alike(self, one: Entry, other: Entry) -> bool:
        """Tell whether they are offered in the same places, so that a merge costs nobody one."""
        reach = self._library.host_library.reach
        return reach(Path(one.folder)) == reach(Path(other.folder))

    def _is_free(self, entry: Entry) -> bool:
        library = self._library
        is_taken = entry.name in self._busy or library.waiting(entry)
        return not (is_taken or entry.is_archived or why_not_rewritten(library, entry))

    def _merge(self, pairs: Sequence[Pair], writer: Writer) -> int:
        """Propose the merges, and count the pairs that are left without a verdict."""
        judge = PairJudge(self._library, writer.model, writer.name)
        try:
            if len(self._named) < 2:
                free = list(filter(self._is_free, self._library.entries))
                pairs = [*self._wanted(judge.likely_pairs(free)), *pairs]
            judge.judge(pairs)
        except (BadAnswerError, MemtendError) as error:
            cause = (
                error.message
                if isinstance(error, MemtendError)
                else f"Its answer is unusable: {error}."
            )
            self._warnings.append(f"The model did not judge all pairs. {cause}")
        else:
            self._write_merges(judge, pairs, writer)
        return sum(judge.verdict(pair) is None for pair in pairs)

    def _write_merges(self, judge: PairJudge, pairs: Sequence[Pair], writer: Writer) -> None:
        groups, tries = judge.groups(pairs), 0
        for at, group in enumerate(groups):
            if tries == limits.TIDY_CALLS:
                left = counted(len(groups) - at, "more group")
                self._warnings.append(f"{left} may be merged. Run it again for them.")
                return
            names = [entry.name for entry in group]
            try:
                members = Members(self._library, names, choose_heir(self._library, group).name)
                if question_of("merge", members.bases) not in self._rejected:
                    tries += 1
                    self._add(_by_model(members, writer, self._origin).tidying)
            except MemtendError as error:
                if error.code == "ERR_REJECTED":
                    judge.remember({pair: False for pair in pairs if set(pair) <= set(group)})
                else:
                    self._warnings.append(f"{' and '.join(names)} stay apart. {error.message}")

    def _rewrite(self, name: str, make: Callable[[Library, Source, str], Tidying | None]) -> None:
        entry = self._library.lookup(name)
        if not (entry and self._is_free(entry)) or (self._named and name not in self._named):
            return
        try:
            tidying = make(self._library, read_source(self._library, entry), self._origin)
            if tidying and self._rejected.isdisjoint(tidying.questions):
                self._add(tidying)
        except MemtendError as error:
            self._warnings.append(f"{name} stays as it is. {error.message}")

    def _retire(self) -> None:
        host, changes = self._library.host, [*self._waiting, *self._new]
        merging = {name for t in changes if t.kind == "merge" for name in t.skills}
        asked = {
            name for t in changes if t.kind == "retire" and self._covers(t) for name in t.skills
        }
        try:
            idle = [
                one
                for one in idle_skills(self._library, self._now)
                if one.entry.name in (self._named or {one.entry.name}) - merging - asked
                if question_of("retire", {host.name_of(one.entry.path.parent): ""})
                not in self._rejected
            ]
            if idle:
                self._add(by_rules.retirement(self._library, idle, self._origin))
        except MemtendError as error:
            self._warnings.append(f"No skill is retired. {error.message}")

    def _covers(self, tidying: Tidying) -> bool:
        """Tell whether a change is one that this run was asked about."""
        if tidying.kind == "retire":
            return not self._named or self._named.issuperset(tidying.skills)
        return not (self._named and self._named.isdisjoint(tidying.skills))

    def _add(self, tidying: Tidying) -> None:
        """Try it on a draft first, so that nothing waits which cannot land."""
        replay = Replay(self._look, Draft(self._library.host), tidying)
        self._audiences[tidying.id] = replay.audience_cautions
        self._new.append(tidying)
        self._busy.update(() if tidying.kind == "retire" else tidying.skills)

    def _listed(self) -> Iterator[Proposed]:
        for one in (*filter(self._covers, self._waiting), *self._new):
            cautions = (*one.cautions, *self._audiences.get(one.id, ()))
            yield Proposed(one.id, one.kind, one.skills, one.summary, cautions, one in self._new)
