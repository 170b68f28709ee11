"""Tell what became of the agent's staged writes. Looking changes nothing."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Literal

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.writes import as_staged, describe, write_of
from memtend.hosts.host import Host
from memtend.hosts.secrets import secrets_of
from memtend.hosts.staged import (
    AGENT,
    FOREGROUND,
    SUBSYSTEMS,
    Staged,
    Subsystem,
    safe_label,
    stated_target,
)
from memtend.skills.tidy.tidying import read_waiting
from memtend.store import ledger, pending
from memtend.store.copies import stored_copy
from memtend.store.draft import read_manifest
from memtend.text.secrets.find import redact

Status = Literal["pending", "approved", "parked", "rejected", "dropped"]
_STATUS_AFTER: dict[str, Status] = {
    "approve": "approved",
    "park": "parked",
    "reject": "rejected",
    "drop": "dropped",
}
_CHANGE_CHARS = 200


class WriteOutcome(Record, frozen=True):
    id: str
    subsystem: Subsystem
    target: str
    change: str | None
    status: Status
    at: datetime
    """When it was decided, or else staged."""
    reason: str | None = None
    edited: bool = False
    """The owner approved it in their own wording."""


def write_outcomes(
    host: Host, wanted: str = "", offset: int = 0, limit: int = 20
) -> list[WriteOutcome]:
    """List waiting writes, then decided ones, each newest first. `wanted` starts an id."""
    prefix = wanted.strip().lower()
    found = list(islice(_outcomes(host, prefix), offset, offset + limit))
    if prefix and not (found or offset):
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"No write of yours has the id {safe_label(wanted)!r}, "
            "or it was decided outside memtend.",
            "Read the memory or the skill to see whether it landed.",
        )
    return found


def _outcomes(host: Host, prefix: str) -> Iterator[WriteOutcome]:
    secrets = secrets_of(host)
    records = [r for kind in SUBSYSTEMS for r in pending.read_queue(host, kind)[0]]
    for record in sorted(records, key=lambda record: -record.created_at):
        if record.origin != FOREGROUND and record.id.lower().startswith(prefix):
            at, change = (
                datetime.fromtimestamp(record.created_at, UTC),
                change_in_words(host, record, secrets),
            )
            target = stated_target(record)
            yield WriteOutcome(record.id, record.subsystem, target, change, "pending", at)
    for one in reversed(read_waiting(host)):
        if one.origin == AGENT and one.id.startswith(prefix):
            summary = redact(one.summary, secrets)
            yield WriteOutcome(one.id, "skills", one.skills[0], summary, "pending", one.created_at)
    for event in ledger.in_force(ledger.newest_first(host)):
        subsystem, _, verb = event.action.partition(".")
        write, status = event.pending, _STATUS_AFTER.get(verb)
        is_agents = event.origin == AGENT if subsystem == "tidy" else event.origin != FOREGROUND
        if write and write.lower().startswith(prefix) and status and is_agents:
            kind: Subsystem = "memory" if subsystem == "memory" else "skills"
            change = change_in_words(host, decided_record(host, event, kind), secrets)
            yield WriteOutcome(
                write, kind, event.target, change, status, event.at, event.reason, event.edited
            )


def decided_record(host: Host, event: ledger.Event, subsystem: Subsystem) -> Staged | None:
    try:
        for file in read_manifest(host, event).files:
            if Path(file.path).parent.parent.name == "pending" and file.before:
                text = (stored_copy(host, file.before) or b"").decode("utf-8-sig", "replace")
                return pending.holding_of(host).parse(text, subsystem, Path(file.path))
    except MemtendError:
        pass  # its copy is lost, but the decision stands in the ledger
    return None


def change_in_words(host: Host, record: Staged | None, secrets: frozenset[str]) -> str | None:
    if record is None:
        return None
    try:
        text = describe(write_of(record, host), None)
    except MemtendError:
        owner = pending.holding_of(host).seeming_owner(record)
        text = f"left for {owner}: {as_staged(record, secrets)}"
    return " ".join(redact(text, secrets).split())[:_CHANGE_CHARS] if text else None
