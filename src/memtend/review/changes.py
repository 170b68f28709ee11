"""A change that waits for the owner, whatever its kind, and its diff."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from memtend.core.records import Record
from memtend.gate.cautions import Caution
from memtend.gate.queue import Evidence, Waiting
from memtend.gate.replay import INAPPLICABLE

KindName = Literal["memory", "skills", "tidy", "trim", "drift", "curate"]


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

    @property
    def is_inapplicable(self) -> bool:
        return any(warning.kind == INAPPLICABLE for warning in self.warnings)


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
