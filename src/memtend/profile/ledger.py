"""The append-only, hash-chained record of every change. It holds hashes, never memory text."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import msgspec

from memtend.core.errors import MemtendError
from memtend.core.files import copy_owner, open_private
from memtend.core.records import FORMAT, Record, load_record, save_record
from memtend.core.text import digest
from memtend.profile.home import Profile


class EntryChange(Record, frozen=True):
    """One entry's change. A hash is None on the side where the entry does not exist."""

    before: str | None
    after: str | None
    index: int
    """Its number in the proposal, or without one its place in the file."""
    position: int
    """How many entries stood before it in the file that was changed."""
    verdict: str | None = None
    group: str | None = None
    """Shared by the members of a merge, which are undone together."""


class Event(Record, frozen=True):
    id: str
    at: datetime
    action: str
    target: str
    approval: str
    """Shared by the events of one decision."""
    proposal: str | None = None
    before: str | None = None
    after: str | None = None
    entries: tuple[EntryChange, ...] = ()
    manifest: str | None = None
    """The copy that lists the changed files. A note's name can give away what it says."""
    undoes: str | None = None
    pending: str | None = None
    """The id of the staged write that was decided."""
    origin: str | None = None
    reason: str | None = None
    edited: bool = False
    governor: str = "none"
    prev: str | None = None
    hash: str = ""


class Head(Record, frozen=True):
    """The end of the chain. Without it, cutting off the newest events would leave no trace."""

    count: int = 0
    hash: str | None = None


def ledger_path(profile: Profile) -> Path:
    return profile.state / "ledger.jsonl"


def head_path(profile: Profile) -> Path:
    return profile.state / "ledger.head"


def ledger_size(profile: Profile) -> int:
    path = ledger_path(profile)
    return path.stat().st_size if path.exists() else 0


def stored_head(profile: Profile) -> Head:
    return load_record(head_path(profile), Head) or Head()


def chain(profile: Profile, events: Sequence[Event]) -> tuple[list[Event], Head]:
    """The events linked to the end of the ledger, and the head that they will give it."""
    head = stored_head(profile)
    if head.count == 0 and ledger_size(profile):
        raise MemtendError(
            "ERR_LEDGER",
            f"{head_path(profile)} is missing, so the ledger cannot be extended.",
            f"Restore it from a backup, or move {ledger_path(profile)} aside to start anew.",
        )
    linked = []
    for event in events:
        fields = _fields(msgspec.structs.replace(event, prev=head.hash))
        head = Head(head.count + 1, _hash(fields))
        linked.append(msgspec.structs.replace(event, prev=fields["prev"], hash=head.hash))
    return linked, head


def append(profile: Profile, events: Sequence[Event], head: Head) -> None:
    """Write chained events. They count from the moment the head is saved."""
    path = ledger_path(profile)
    with open(path, "ab+", opener=open_private) as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            file.write(b"" if file.read(1) == b"\n" else b"\n")
        file.writelines(event_line(event) for event in events)
        file.flush()
        os.fsync(file.fileno())
    copy_owner(path.parent, path)
    save_record(head_path(profile), head)


def truncate(profile: Profile, size: int) -> None:
    """Drop what an interrupted append left behind."""
    if ledger_size(profile) > size:
        os.truncate(ledger_path(profile), size)


def event_line(event: Event) -> bytes:
    return msgspec.json.encode(_fields(event)) + b"\n"


def read_events(profile: Profile, offset: int = 0) -> list[Event]:
    """Oldest first. A damaged line hides no other; `first_break` reports it."""
    decoder = msgspec.json.Decoder(Event)
    events = []
    for _, line in _lines(profile, offset):
        try:
            events.append(decoder.decode(line))
        except (ValueError, RecursionError):
            continue
    return events


def standing(events: Sequence[Event]) -> list[Event]:
    """The events that are in force: not undone, or undone by an undo that was itself undone."""
    undone: set[str] = set()
    for event in reversed(events):
        if event.undoes and event.id not in undone:
            undone.add(event.undoes)
    return [event for event in events if event.id not in undone]


def first_break(profile: Profile) -> str | None:
    """Where the chain stops holding, or None if it is whole."""
    reached = Head()
    for number, line in _lines(profile):
        try:
            fields = msgspec.json.decode(line, type=dict[str, object])
        except (ValueError, RecursionError):
            return f"line {number} is not an event"
        expected = _hash(fields)
        if fields.get("hash") != expected:
            return f"the event on line {number} was edited"
        if fields.get("prev") != reached.hash:
            return f"an event before line {number} was removed or moved"
        reached = Head(reached.count + 1, expected)
    head = stored_head(profile)
    if reached.count != head.count:
        return f"it holds {reached.count} events, but its head counts {head.count}"
    return None if reached == head else "its last event is not the one that its head names"


def _lines(profile: Profile, offset: int = 0) -> list[tuple[int, bytes]]:
    if not ledger_size(profile):
        return []
    with ledger_path(profile).open("rb") as file:
        file.seek(offset)
        lines = file.read().splitlines()
    return [(number, line) for number, line in enumerate(lines, 1) if line.strip()]


def _fields(event: Event) -> dict[str, object]:
    return {"format": FORMAT, **msgspec.to_builtins(event)}


def _hash(fields: dict[str, object]) -> str:
    hashed = {name: value for name, value in fields.items() if name != "hash"}
    return digest(msgspec.json.encode(hashed, order="sorted"))
