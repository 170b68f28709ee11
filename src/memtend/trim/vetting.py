"""Turn an author's advice into items. Code checks all of it, whether a model or the agent wrote."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from msgspec.structs import replace

from memtend.core.text import digest, printable, unix_lines
from memtend.hosts.contents import file_name
from memtend.hosts.notes import Reference
from memtend.judge.finding import excerpt
from memtend.judge.verify.check import REFUSALS, Check, Rewrite
from memtend.judge.verify.verifier import Verifier
from memtend.trim import drops, items, moves
from memtend.trim.advice import Advice, Drop, Refused, canonical_name
from memtend.trim.entry import Entry, unsafe_text
from memtend.trim.links import has_new_link, links_lost_by
from memtend.trim.proposal import Item, Survivor, holders
from memtend.trim.survivors import ARCHIVE
from memtend.trim.verdicts import Worksheet

Edit = dict[Entry, Item]
"""The items that one piece of advice makes: several for a merge."""

_WITHHELD = "it holds a credential or an injection"
_OWNER_ONLY = "a rule, a preference or a status is only removed by its owner"


class _RefusalError(Exception):
    """Why a piece of advice cannot be used."""


class _Repeat(NamedTuple):
    """The author's claim that a passage can go, because another text says it."""

    passage: str
    holder: Survivor

    @property
    def rewrite(self) -> Rewrite:
        """The claim as a rewrite: the two texts together, reworded as the holder alone."""
        return Rewrite(f"{self.holder.evidence}\n{self.passage}", self.holder.evidence)


@dataclass
class _Plan:
    """A piece of advice that has passed the checks which need no verifier."""

    advice: Advice
    entries: list[Entry]
    rewrite: Rewrite | None = None
    repeats: list[_Repeat] = field(default_factory=list)
    survivors: list[Survivor] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Vetter:
    sheet: Worksheet
    verifier: Verifier
    author: Literal["model", "agent"]
    passages: Mapping[Reference, str] = field(default_factory=dict)
    """What the author was shown of skills and notes."""
    _checks: dict[Rewrite, Check] = field(default_factory=dict)

    def vet(self, advice: Sequence[Advice]) -> tuple[list[Edit], list[Refused]]:
        """Check it all, with one call of the verifier for what it has not seen before."""
        plans, refused, redact = [], [], self.sheet.snapshot.redact
        answered: set[Entry] = set()
        for one in advice:
            try:
                plans.append(self._plan(one, answered))
                answered.update(plans[-1].entries)
            except _RefusalError as error:
                refused.append(Refused(one.entries, redact(str(error))))
        rewrites = [plan.rewrite for plan in plans if plan.rewrite]
        rewrites += [repeat.rewrite for plan in plans for repeat in plan.repeats]
        if new := [rewrite for rewrite in dict.fromkeys(rewrites) if rewrite not in self._checks]:
            self._checks.update(zip(new, self.verifier.check_all(new), strict=True))
        edits = []
        for plan in plans:
            try:
                edits.append(self._edit(plan))
            except _RefusalError as error:
                refused.append(Refused(plan.advice.entries, redact(str(error))))
        return edits, refused

    def _plan(self, advice: Advice, answered: set[Entry]) -> _Plan:
        entries = [self._entry(name) for name in dict.fromkeys(advice.entries)]
        for entry in entries:
            if entry in answered:
                raise _RefusalError(f"{entry.name} has two verdicts; give one")
            if entry in self.sheet.snapshot.spared:
                raise _RefusalError(f"the owner pinned {entry.name} or chose to keep it")
            if self.sheet.is_withheld(entry):
                raise _RefusalError(f"the rules decide on {entry.name}, as {_WITHHELD}")
        plan = _Plan(advice, entries)
        if advice.verdict in ("TRIM", "MERGE"):
            self._plan_rewording(plan)
        elif advice.verdict == "REMOVE" and self.sheet.verdicts[entries[0]].verdict != "REMOVE":
            self._plan_removal(plan)
        return plan

    def _entry(self, name: str) -> Entry:
        if name not in self.sheet.named:
            raise _RefusalError(f"there is no such entry as {excerpt(name)}")
        return self.sheet.named[name]

    def _plan_rewording(self, plan: _Plan) -> None:
        snapshot, entries = self.sheet.snapshot, plan.entries
        text, store = unix_lines(plan.advice.text).strip(), entries[0].store
        if problem := unsafe_text(text, snapshot.secrets) or snapshot.problem(entries[0], text):
            raise _RefusalError(f"the replacement cannot be used: {problem}")
        before = sum(len(entry.text) for entry in entries)
        if len(text) >= before:
            raise _RefusalError(f"the text is not shorter: {len(text)} characters for {before}")
        if len(text) > max(snapshot.ceilings[store], len(entries[0].text)):
            raise _RefusalError(f"the text alone is over the ceiling of {file_name(store)}")
        self._check_is_loaded(entries[0], entries)
        if has_new_link(snapshot.host, entries, text):
            raise _RefusalError("it has a link or an import that the old text lacks")
        declared = [passage for entry in entries for passage in self._rules_cuts(plan, entry)]
        unheld: list[str] = []
        for drop in plan.advice.dropped:
            passage = drop.text.strip()
            is_quoted = passage and any(passage in entry.body.text for entry in entries)
            is_within = canonical_name(drop.held_by or "", snapshot.files) in plan.advice.entries
            # What is not declared is the verifier's to miss, so ignoring a drop is safe.
            if not is_quoted or is_within or any(passage.rstrip(".;。；") in d for d in declared):
                continue
            declared.append(passage)
            if drop.held_by:
                self._plan_repeat(plan, replace(drop, text=passage))
            else:
                unheld.append(passage)
        for entry in entries:
            own = [passage for passage in unheld if passage in entry.body.text]
            plan.cautions += drops.cautions_about(self.sheet.cases[entry], own, snapshot.now.date())
        old = "\n".join(entry.body.text for entry in entries)
        plan.rewrite = Rewrite(old, text, tuple(declared), must_shorten=True)

    def _rules_cuts(self, plan: _Plan, entry: Entry) -> Iterator[str]:
        """Give the clauses that the rules cut anyway, and take over what that relies on."""
        by_rules = self.sheet.verdicts[entry]
        if by_rules.verdict not in ("TRIM", "REMOVE"):
            return
        plan.survivors += [s for s in by_rules.survivors if s.name not in plan.advice.entries]
        for finding, source in self.sheet.cases[entry].findings:
            if source not in plan.entries:
                yield from (entry.body.clauses[number].text for number in sorted(finding.dead))

    def _plan_removal(self, plan: _Plan) -> None:
        entry = plan.entries[0]
        case = self.sheet.cases[entry]
        twins = {f.category: s for f, s in reversed(case.findings) if isinstance(s, Entry)}
        holder = plan.advice.held_by
        if not holder and "duplicate" in twins:
            holder = twins["duplicate"].name
        if holder:
            self._plan_repeat(plan, Drop(entry.body.text, holder))
            return
        if "outdated" in twins and not entry.body.is_rule:
            plan.survivors.append(self._holder(twins["outdated"].name, plan))
        elif entry.body.is_rule or entry.body.polarity or "status" in case.categories:
            raise _RefusalError(f"{_OWNER_ONLY}, unless another entry holds it")
        plan.cautions.append("The rules cannot confirm that all of it is dead.")

    def _plan_repeat(self, plan: _Plan, drop: Drop) -> None:
        holder = self._holder(str(drop.held_by), plan)
        plan.survivors.append(holder)
        if drops.could_repeat(drop.text, holder.evidence):
            plan.repeats.append(_Repeat(drop.text, holder))
        else:
            plan.cautions.append(f"{holder.name} has little in common with {excerpt(drop.text)}.")
        cases = [self.sheet.cases[e] for e in plan.entries if drop.text in e.body.text]
        if holder.kind == "file" and any(drops.is_rule_or_status(c, drop.text) for c in cases):
            plan.cautions.append(
                f"It leaves a rule or a status to {holder.name}, which the agent may not open."
            )

    def _holder(self, name: str, plan: _Plan) -> Survivor:
        snapshot = self.sheet.snapshot
        for document, text in self.passages.items():
            if name.strip() in (str(document), document.name):
                return Survivor("file", str(document), snapshot.host.name_of(document.path), text)
        twin = self._entry(canonical_name(name, snapshot.files))
        if twin in plan.entries or self.sheet.is_withheld(twin):
            raise _RefusalError(f"{twin.name} cannot stand in for it")
        self._check_is_loaded(twin, plan.entries)
        if not all(snapshot.can_stand_in(twin, entry) for entry in plan.entries):
            raise _RefusalError(f"{snapshot.host.title} hides {twin.name} from the agent")
        # What the rules cut from the twin will not be there to hold anything.
        is_cut = self.sheet.verdicts[twin].verdict == "TRIM"
        text = twin.body.without(self.sheet.cases[twin].dead) if is_cut else twin.body.text
        return Survivor("entry", twin.name, evidence=text)

    def _check_is_loaded(self, home: Entry, entries: Sequence[Entry]) -> None:
        """Refuse to leave the entries' text to one that the agent is shown less often."""
        snapshot = self.sheet.snapshot
        is_crossing = any(entry.store != home.store for entry in entries)
        if is_crossing and not snapshot.is_loaded(home.store):
            raise _RefusalError(f"the agent is not shown {file_name(home.store)}")
        documents = snapshot.host.documents
        for entry in entries:
            if not documents[home.store].reach.covers(documents[entry.store].reach):
                raise _RefusalError(f"{home.store} does not load wherever {entry.store} does")
            is_cut = snapshot.host.keeps_layout and home in snapshot.blocked
            if is_cut and entry not in snapshot.blocked:
                raise _RefusalError(f"the agent is shown {entry.name}, but not {home.name}")

    def _edit(self, plan: _Plan) -> Edit:
        cautions = [*plan.cautions, *filter(None, map(self._doubt_about, plan.repeats))]
        made = self._reworded(plan, plan.rewrite) if plan.rewrite else [self._unworded(plan)]
        is_edit = made[0].verdict != "KEEP"
        if is_edit and (lost := links_lost_by(self.sheet.snapshot, plan.entries, made[0])):
            raise _RefusalError(f"it drops the agent's way to {lost[0]}; keep that link")
        edit = dict(zip(plan.entries, made, strict=True))
        for entry, item in edit.items():
            if item is not self.sheet.verdicts[entry]:
                edit[entry] = replace(items.cautioned(item, *cautions), decided_by=self.author)
        return edit

    def _doubt_about(self, repeat: _Repeat) -> str | None:
        check = self._checks[repeat.rewrite]
        if check.outcome == "faithful":
            return None
        claim = f"It is not certain that {repeat.holder.name} says {excerpt(repeat.passage)}."
        return " ".join([claim, *map(items.doubt_words, check.doubts)])

    def _reworded(self, plan: _Plan, rewrite: Rewrite) -> list[Item]:
        check = self._checks[rewrite]
        if check.outcome == "refused":
            certain = (doubt for doubt in check.doubts if doubt.kind in REFUSALS)
            raise _RefusalError(" ".join(map(items.doubt_words, certain)).rstrip("."))
        held = [repeat.passage for repeat in plan.repeats if not self._doubt_about(repeat)]
        group = digest(" ".join(plan.advice.entries))[:8] if len(plan.entries) > 1 else None
        made = []
        for entry in plan.entries:
            case, why = self.sheet.cases[entry], self._why(plan, entry)
            item = items.trim(case, why, rewrite.new, plan.survivors, plan.advice.confidence)
            item = items.checked(item, check, held)
            made.append(items.merged(item, plan.entries[0].name, group) if group else item)
        return made

    def _unworded(self, plan: _Plan) -> Item:
        entry, advice = plan.entries[0], plan.advice
        case, by_rules = self.sheet.cases[entry], self.sheet.verdicts[entry]
        why = self._why(plan, entry)
        if advice.verdict == "MOVE":
            snapshot, destination = self.sheet.snapshot, self._destination(plan)
            if obstacle := moves.why_in_place(snapshot, entry):
                raise _RefusalError(f"entries {obstacle} do not move")
            # Where the author calls it detail, it is enough that the rules see no sign against.
            texts = (part.text for part in entry.body.clauses)
            is_rule = entry.is_about_user or any(drops.is_rule_or_status(case, t) for t in texts)
            moved = moves.plan_move(snapshot, case, why, destination, is_whole=not is_rule)
            if moved is None:
                raise _RefusalError(
                    "rules stay in memory, and a pointer to the rest would save nothing"
                )
            return replace(moved, confidence=advice.confidence)
        if advice.verdict == "REMOVE":
            if by_rules.verdict == "REMOVE":
                return by_rules
            return items.remove(case, why, plan.survivors or [ARCHIVE], advice.confidence)
        if by_rules.verdict == "KEEP":
            return replace(by_rules, why=why)
        return items.keep(case, f"The rules would change it: {by_rules.why} {why}", question=True)

    def _why(self, plan: _Plan, entry: Entry) -> str:
        """Quote the author. A question of the rules' is not answered by rewording the entry."""
        reason = self.sheet.snapshot.redact(printable(plan.advice.reason)).strip()
        by_rules = self.sheet.verdicts[entry]
        said = f"says: {excerpt(reason, 300)}" if reason else "gave no reason."
        asked = f"{by_rules.why} " if by_rules.question else ""
        return f"{asked}The {self.author} {said}"

    def _destination(self, plan: _Plan) -> str | None:
        """Make the path for the tier and the name that the author picked."""
        snapshot, tier, entry = self.sheet.snapshot, plan.advice.tier, plan.entries[0]
        name = snapshot.redact(printable(plan.advice.destination)).strip()
        if tier == "topic" or (snapshot.host.placing and tier in ("project", "skill")):
            topic = name.rpartition("/")[2].removesuffix(".md")
            return moves.note_destination(snapshot, entry, topic) if name else None
        if tier == "todo":
            return moves.todo_note(snapshot, entry)
        if tier == "project":
            return moves.project_destination(entry)
        for skill in snapshot.skills:
            if tier == "skill" and name in (skill.name, str(skill)):
                return moves.skill_destination(snapshot, skill)
        raise _RefusalError("a MOVE needs the tier topic, project or todo, or an existing skill")


def adopt(verdicts: Mapping[Entry, Item], edits: Iterable[Edit]) -> tuple[Edit, list[Refused]]:
    """Lay the edits over the verdicts, and refuse each that clashes with those before it."""
    adopted, refused = dict(verdicts), []
    standing = {item.name: item for item in verdicts.values()}
    # What stays goes first: it may lift a verdict that another edit would clash with.
    for edit in sorted(edits, key=lambda edit: any(map(_leaves, edit.values()))):
        own = {item.name: item for item in edit.values()}
        if problem := _clash(own, standing):
            refused.append(Refused(tuple(own), problem))
        else:
            adopted |= edit
            standing |= own
    return adopted, refused


def _clash(own: Mapping[str, Item], standing: Mapping[str, Item]) -> str | None:
    """Say how an edit would undermine another: a text that goes as a repeat must stay somewhere."""
    for leaving in filter(_leaves, own.values()):
        for other in standing.values():
            if leaving.name in holders(other):
                return f"{other.name} goes or is cut because this one holds its text"
    for holder in (holder for item in own.values() for holder in holders(item)):
        if _leaves(standing[holder]):
            return f"it relies on {holder}, which does not stay"
        if _leads_to(holder, own, standing):
            return f"it and {holder} each rely on the other; merge them instead"
    return None


def _leaves(item: Item) -> bool:
    return item.verdict in ("REMOVE", "MOVE") and not item.group


def _leads_to(start: str, goals: Collection[str], standing: Mapping[str, Item]) -> bool:
    seen, waiting = set(), [start]
    while waiting:
        name = waiting.pop()
        if name in goals:
            return True
        if name not in seen:
            seen.add(name)
            waiting += holders(standing[name])
    return False
