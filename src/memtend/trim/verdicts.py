"""Give each entry the rules' verdict, on the worksheet that other authors start from."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from memtend.hosts.notes import Reference
from memtend.judge.relation import Judge
from memtend.judge.rot.filler import cut_filler
from memtend.text.terms import weight
from memtend.text.threats import injection
from memtend.trim import items
from memtend.trim.diagnosis import Diagnosis
from memtend.trim.entry import Entry
from memtend.trim.links import links_lost_by
from memtend.trim.moves import is_todo, plan_move, skill_destination, todo_note
from memtend.trim.pointers import drop_pointer
from memtend.trim.proposal import Item, Survivor
from memtend.trim.room import Room
from memtend.trim.snapshot import Guidance, Snapshot
from memtend.trim.survivors import ARCHIVE, find_survivor

_SURE = 0.9
_CUT_IN_PLACE = ("secret", "threat", "debris", "verbose")
_BARE_LABEL_WORDS = 4


@dataclass(frozen=True)
class Worksheet:
    snapshot: Snapshot
    guidance: Guidance
    judge: Judge
    cases: Mapping[Entry, Diagnosis]
    verdicts: Mapping[Entry, Item]
    """The rules' own."""
    percent: float
    """The target, as a share of each ceiling."""
    room: Room

    @cached_property
    def named(self) -> dict[str, Entry]:
        return {entry.name: entry for entry in self.cases}

    def is_withheld(self, entry: Entry) -> bool:
        """Whether it holds a credential or an injection, so that no model may read or edit it.

        Not even with the credential cut out: a part of it may have gone unnoticed.
        """
        is_threat = "threat" in self.cases[entry].categories
        if entry in self.snapshot.spared:  # what the owner keeps has no findings
            is_threat = bool(injection(entry.body.text))
        return is_threat or bool(entry.secret_kinds)

    def is_open(self, entry: Entry) -> bool:
        """Whether an author may change it."""
        is_a_record = entry.standing == "superseded"
        return not (entry in self.snapshot.spared or is_a_record or self.is_withheld(entry))


def decide(snapshot: Snapshot, case: Diagnosis) -> Item:
    """Give a verdict. Only a danger is cut at the cost of the one link to a file."""
    item = _decide(snapshot, case)
    if item.verdict == "KEEP" or not (lost := links_lost_by(snapshot, [case.entry], item)):
        return item
    if {"secret", "threat"}.isdisjoint(case.categories):
        return items.keep(case, f"It stays, as it is the agent's way to {lost[0]}.")
    return replace(item, risk=f"{item.risk} Nothing will lead to {lost[0]}: link it again.")


def _decide(snapshot: Snapshot, case: Diagnosis) -> Item:
    """A credential outranks a pin, but not a keep, which says that it is none."""
    entry, is_kept = case.entry, case.entry in snapshot.kept
    if entry in snapshot.requested:
        why = f"{snapshot.host.title} has been asked to change it, and that request stands."
        return replace(items.keep(case, why), decided_by="owner")
    if is_kept or (entry in snapshot.spared and not entry.secret_kinds):
        why = "You chose to keep it, and it has not changed since." if is_kept else "You pinned it."
        return replace(items.keep(case, why), decided_by="owner")
    if not entry.secret_kinds and (unpointed := drop_pointer(snapshot, case)):
        return unpointed
    why = " ".join(finding.reason for finding, _ in case.findings)
    # An edit gives its own reasons. A question about what is left can wait for the next trim.
    cuts = " ".join(f.reason for f, _ in case.findings if f.dead or f.category in _CUT_IN_PLACE)
    survivors = _survivors(snapshot, case)
    remainder = entry.body.without(case.dead)
    if "verbose" in case.categories and not case.needed:
        remainder = cut_filler(remainder)
    if not remainder or _only_labels_a_secret(case):
        return items.remove(case, cuts, survivors or [ARCHIVE], _SURE)
    if len(remainder) < len(entry.text) and not snapshot.problem(entry, remainder):
        why = f"{cuts} The rest stays word for word."
        return items.trim(case, why, remainder, survivors, _SURE)
    if moved := _belongs_elsewhere(snapshot, case, why):
        return moved
    if case.findings:
        return items.keep(case, why, question=True)
    return items.keep(case, _why_it_stays(case))


def _survivors(snapshot: Snapshot, case: Diagnosis) -> list[Survivor]:
    """Name a survivor for each finding that cuts a clause which no stronger finding has cut."""
    survivors, covered = [], set[int]()
    for finding, source in case.findings:
        if not finding.dead <= covered:
            survivors.append(find_survivor(snapshot, case.entry, finding, source))
            covered |= finding.dead
    return survivors


def _only_labels_a_secret(case: Diagnosis) -> bool:
    body = case.entry.body
    says_more = body.is_instruction or any(fact.kind not in ("name", "id") for fact in body.facts)
    is_bare = len(body.clauses) == 1 and weight(body.terms) <= _BARE_LABEL_WORDS and not says_more
    return bool(case.entry.secret_kinds) and case.entry.is_readable and is_bare and not case.needed


def _belongs_elsewhere(snapshot: Snapshot, case: Diagnosis, why: str) -> Item | None:
    if case.findings and not snapshot.host.placing:
        finding, source = case.findings[0]
        if finding.category == "procedure" and finding.evidence and isinstance(source, Reference):
            why += " Its exact words are filed with that skill, so no detail is lost."
            return plan_move(snapshot, case, why, skill_destination(snapshot, source))
    if is_todo(case.entry):
        why += " Open work belongs in a to-do note."
        return plan_move(snapshot, case, why, todo_note(snapshot, case.entry))
    return None


def _why_it_stays(case: Diagnosis) -> str:
    if case.entry.standing == "superseded":
        return "It is marked as superseded, and stays as a record."
    if not case.entry.is_readable:
        return "The rules cannot read its language, so it stays as it is. A model can."
    if case.needed:
        return "It is the copy that stays: another entry's verdict relies on it."
    if case.entry.body.is_rule:
        return "A standing rule or preference, needed word for word."
    return "No sign of rot."
