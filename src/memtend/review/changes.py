"""A change that waits for the owner, whatever its kind, and its diff."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from memtend.core.records import Record
from memtend.gate.advice import Advice as Advice
from memtend.gate.cautions import Caution
from memtend.gate.drift import Fate
from memtend.gate.queue import Evidence, Waiting
from memtend.gate.replay import INAPPLICABLE

KindName = Literal["memory", "skills", "tidy", "trim", "drift", "curate", "contradiction"]


class Change(Record, frozen=True):
    """A staged write, an outside change, a trim proposal, a tidying of skills or a branch."""

    id: str
    kind: KindName
    summary: str
    target: str
    since: datetime | None = None
    origin: str | None = None
    warnings: tuple[Caution, ...] = ()
    repeats: tuple[str, ...] = ()
    """Other waiting writes that are the same as this one."""
    number: int | None = None
    """Names it as #number. No other change ever gets the same one."""
    verbs: tuple[str, str] = ("approve", "reject")
    """What a person calls approving it, and rejecting it."""
    by_entry: bool = False
    """It is answered entry by entry, and cannot be approved whole."""
    is_clean: bool = False
    """It carries no warning, and may be approved together with others."""
    group: str | None = None
    """Shared by repeats and rivals. Every member is listed."""
    advice: Advice = "ask"
    reason: str = "Only you can judge it."
    """Why that is advised, in one line."""
    members: tuple[str, ...] = ()
    """On a group's suggested winner: the ids of the others."""
    replaces: str | None = None
    """The stored entry that it contradicts, such as "MEMORY §3"."""
    dropped: int = 0
    """How many entries an outside change has dropped."""

    @property
    def is_inapplicable(self) -> bool:
        return any(warning.kind == INAPPLICABLE for warning in self.warnings)


class Member(Record, frozen=True):
    """Another write of a change's group."""

    id: str
    text: str


class Contradicted(Record, frozen=True):
    """A stored entry that a write could take the place of."""

    name: str
    text: str


class Part(Record, frozen=True):
    """A part of a change that can be decided alone, by its own id and digest."""

    id: str
    diff: str
    digest: str
    summary: str = ""
    fate: Fate | None = None
    """Set for an entry that a file lost. Such parts are not all of the change."""
    text: str = ""
    is_rule: bool = False


class Diff(Record, frozen=True):
    """What approving a change would do."""

    change: Change
    title: str
    diff: str = ""
    digest: str | None = None
    """An approval that brings it is refused if the diff has changed."""
    can_approve: bool = False
    can_reword: bool = False
    notes: tuple[str, ...] = ()
    payload: str | None = None
    """In place of a diff, for a record that we do not understand: its JSON."""
    write: Waiting | None = None
    can_park: bool = False
    members: tuple[Member, ...] = ()
    """The others of its group, which approving or parking it settles."""
    contradicted: Contradicted | None = None
    parts: tuple[Part, ...] = ()


class Step(Record, frozen=True):
    id: str
    kind: KindName
    advice: Advice
    reason: str
    summary: str
    settles: tuple[str, ...] = ()
    """The others of its group, which leave the queue with it."""
    members: tuple[Member, ...] = ()
    """The texts of those, without exact repeats."""


class Room(Record, frozen=True):
    """A memory file's size in characters, before and after a plan."""

    store: str
    before: int
    after: int
    ceiling: int


class Plan(Record, frozen=True):
    """What following the advice would do."""

    steps: tuple[Step, ...]
    room: tuple[Room, ...]
    digest: str
    asks: int = 0
    """How many changes or groups it leaves to the owner."""


class Diffs(Record, frozen=True):
    """Several diffs as one, for a script. Only a single diff has a digest and evidence."""

    diff: str
    digest: str | None
    warnings: list[Caution]
    evidence: Evidence | None
    payload: str | None
    writes: list[Waiting]
    items: list[dict[str, str | None]]


def joined(diffs: Sequence[Diff]) -> Diffs:
    only = diffs[0] if len(diffs) == 1 else None
    return Diffs(
        diff="\n".join(one.diff for one in diffs),
        digest=only.digest if only else None,
        warnings=[warning for one in diffs for warning in one.change.warnings],
        evidence=only.write.evidence if only and only.write else None,
        payload="\n".join(one.payload for one in diffs if one.payload) or None,
        writes=[one.write for one in diffs if one.write],
        items=[{"id": d.change.id, "kind": d.change.kind, "digest": d.digest} for d in diffs],
    )
