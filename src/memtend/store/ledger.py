"""Keep the append-only, hash-chained record of every change. It holds hashes, never memory text."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from hashlib import sha256
from pathlib import Path

import msgspec

from memtend.core import limits
from memtend.core.actor import Actor
from memtend.core.errors import MemtendError
from memtend.core.files import copy_owner, open_private, read_bytes
from memtend.core.records import FORMAT, Record, decode_record, is_newer, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host

REPAIR = "log.repair"
"""The action of the event that records a break in the chain, and starts it anew."""
PARK = "memory.park"
REQUEST = "memory.request"
"""The action of the event that approves text into a note."""
REPAIR_ADVICE = "To keep every event that can be read and go on, run: memtend log --repair"
_BLOCK_BYTES = 256 * 1024
_ENDING_BYTES = 100  # enough for the hash with which an event ends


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
    group: str | None = None
    """Shared by the events that settled one group of writes, which are undone together."""
    governor: str = "none"
    by: Actor | None = None
    """Who decided. None in an event from a release that did not record it."""
    prev: str | None = None
    hash: str = ""


class Head(Record, frozen=True):
    """The end of the chain. Without it, cutting off the newest events would leave no trace."""

    count: int = 0
    hash: str | None = None


_DECODER = msgspec.json.Decoder(Event)


def ledger_path(host: Host) -> Path:
    return host.state / "ledger.jsonl"


def head_path(host: Host) -> Path:
    return host.state / "ledger.head"


def ledger_size(host: Host) -> int:
    path = ledger_path(host)
    return path.stat().st_size if path.exists() else 0


def stored_head(host: Host) -> Head:
    data = read_bytes(head_path(host), limits.STATE_FILE_BYTES)
    try:
        return Head() if data is None else decode_record(data, Head, head_path(host))
    except MemtendError:
        if data and is_newer(data):
            raise
        raise _blocked(host, "is damaged, as by a merge or a cut-off copy") from None


def head_to_extend(host: Host) -> Head:
    """Give the head, or raise the reason that nothing can be recorded, and so nothing changed."""
    head = stored_head(host)
    if head.count == 0 and ledger_size(host):
        raise _blocked(host, "is missing")
    return head


def _blocked(host: Host, problem: str) -> MemtendError:
    return MemtendError(
        "ERR_LEDGER", f"Writes are blocked: {head_path(host)} {problem}.", REPAIR_ADVICE
    )


def chain(host: Host, events: Sequence[Event]) -> tuple[list[Event], Head]:
    """Link the events to the end of the ledger, and give the head that they will leave."""
    return link(head_to_extend(host), events)


def link(head: Head, events: Sequence[Event]) -> tuple[list[Event], Head]:
    linked = []
    for event in events:
        fields = _fields(msgspec.structs.replace(event, prev=head.hash))
        head = Head(head.count + 1, hash_of(fields))
        linked.append(msgspec.structs.replace(event, prev=fields["prev"], hash=head.hash))
    return linked, head


def append(host: Host, events: Sequence[Event], head: Head) -> None:
    """Write chained events. They count from the moment the head is saved."""
    path = ledger_path(host)
    with open(path, "ab+", opener=open_private) as file:
        if file.tell():
            file.seek(-1, os.SEEK_END)
            file.write(b"" if file.read(1) == b"\n" else b"\n")
        file.writelines(event_line(event) for event in events)
        file.flush()
        os.fsync(file.fileno())
    copy_owner(path.parent, path)
    save_record(head_path(host), head)


def truncate(host: Host, size: int, events: Sequence[Event]) -> None:
    """Drop what an interrupted append of these events left behind, and nothing else."""
    if ledger_size(host) <= size:
        return
    # By id, as a rollback that was itself interrupted may have linked some of them anew.
    ours = {event.id for event in events}
    tail = b"".join(blocks(host, size)).lstrip(b"\n")
    starts_an_event = b'{"format"'.startswith(tail[:9].rstrip(b"\n"))
    if starts_an_event and all(event.id in ours for event in parse(tail.splitlines())):
        os.truncate(ledger_path(host), size)


def event_line(event: Event) -> bytes:
    return msgspec.json.encode(_fields(event)) + b"\n"


def read_events(host: Host, offset: int = 0) -> list[Event]:
    """Read the events from that byte on, oldest first."""
    return [event for block in blocks(host, offset) for event in parse(block.splitlines())]


def newest_first(host: Host) -> Iterator[Event]:
    """Read backwards, only as far as the caller goes on asking."""
    if not (end := ledger_size(host)):
        return
    with ledger_path(host).open("rb") as file:
        rest = b""
        for stop in range(end, 0, -_BLOCK_BYTES):
            start = file.seek(max(0, stop - _BLOCK_BYTES))
            rest, *lines = (file.read(stop - start) + rest).split(b"\n")
            yield from parse(reversed(lines))
        yield from parse([rest])


def search(host: Host, field: str, start: str = "") -> list[Event]:
    """Find the events in which a field is text that starts so, oldest first.

    It looks at bytes and parses only the hits, so a long ledger needs no index.
    """
    wanted = start.encode(errors="replace")
    pattern, lines = re.compile(rb'"%b":\s*"%b' % (field.encode(), re.escape(wanted))), []
    for block in (block for block in blocks(host) if wanted in block):
        end = 0
        while match := pattern.search(block, end):
            end = block.index(b"\n", match.start())
            lines.append(block[block.rfind(b"\n", 0, end) + 1 : end])
    return [event for event in parse(lines) if getattr(event, field) is not None]


def in_force(events: Iterable[Event]) -> Iterator[Event]:
    """Give the events that no standing undo has reversed. They come newest first."""
    undone = set()
    for event in events:
        if event.id not in undone:
            undone.add(event.undoes)
            yield event


def standing(events: Sequence[Event]) -> list[Event]:
    """Give the events that are in force, oldest first as they came."""
    return list(in_force(reversed(events)))[::-1]


def undone_ids(host: Host) -> set[str]:
    return {str(event.undoes) for event in standing(search(host, "undoes"))}


def blocks(host: Host, offset: int = 0) -> Iterator[bytes]:
    """Read the file in pieces that each end with a line."""
    if not ledger_size(host):
        return
    with ledger_path(host).open("rb") as file:
        file.seek(offset)
        while block := file.read(_BLOCK_BYTES) + file.readline():
            yield block if block.endswith(b"\n") else block + b"\n"


def parse(lines: Iterable[bytes]) -> Iterator[Event]:
    """Give the event on each line. A damaged line hides no other; `first_break` reports it."""
    for line in lines:
        try:
            yield _DECODER.decode(line)
        except (ValueError, RecursionError):
            continue


def hash_of(fields: Mapping[str, object]) -> str:
    hashed = {name: value for name, value in fields.items() if name != "hash"}
    return digest(msgspec.json.encode(hashed, order="sorted"))


def _fields(event: Event) -> dict[str, object]:
    return {"format": FORMAT, **msgspec.to_builtins(event)}


class Bookmark(Record, frozen=True):
    """A place in the ledger that still means the same after a merge or a truncation."""

    ending: str
    """The hash of the last bytes before the place, to tell that the file is as it was."""
    event: str | None = None
    at: datetime | None = None
    """The hash and time of the last event before the place."""


def bookmark_end(host: Host) -> tuple[int, Bookmark]:
    size, last = ledger_size(host), next(newest_first(host), None)
    ending = digest(ending_at(host, size))
    return size, Bookmark(ending, last.hash, last.at) if last else Bookmark(ending)


def ending_at(host: Host, offset: int) -> bytes:
    if not (offset and ledger_size(host)):
        return b""
    with ledger_path(host).open("rb") as file:
        return file.read(offset - file.seek(max(0, offset - _ENDING_BYTES)))


def events_after(host: Host, offset: int, mark: Bookmark | None) -> list[Event]:
    """Give the events that were not there when the place was marked. Old releases left no mark."""
    if mark is None or mark.ending == digest(ending_at(host, offset)):
        return read_events(host, offset)
    events = list({event.hash: event for event in read_events(host)}.values())
    seen = _leading_to(mark.event, events)
    reached, new = set(seen), []
    for event in (event for event in events if event.hash not in seen):
        # A branch off what we saw is another machine's. After a gap, only the time can tell.
        if event.prev in reached or mark.at is None or event.at > mark.at:
            reached.add(event.hash)
            new.append(event)
    return new


def _leading_to(last: str | None, events: Sequence[Event]) -> set[str | None]:
    """Give the hashes of the chain that ends in `last`, as far back as it holds."""
    hashes, is_sealed = {last}, False
    for event in reversed(events):
        if is_sealed or event.hash in hashes:
            hashes.update([event.hash, event.prev])
            is_sealed = is_sealed or event.action == REPAIR  # linked to all before it
    return hashes


def first_break(host: Host) -> str | None:
    """Say where the chain stops holding, or give None if it is whole.

    A repair's event is linked to all the lines before it at once. It vouches for their breaks, and
    shows any later edit to them.
    """
    reached, problem, so_far = Head(), None, sha256()
    for number, line in lines_of(host):
        fields = _fields_of(line)
        if fields is None:
            problem = problem or f"line {number} is not an event"
            fields = {}
        elif fields.get("hash") != hash_of(fields):
            problem = problem or f"the event on line {number} was edited"
        elif fields.get("action") == REPAIR and fields.get("prev") == so_far.hexdigest():
            problem = None
        elif fields.get("prev") != reached.hash:
            problem = problem or f"an event before line {number} was removed or moved"
        reached = Head(reached.count + 1, str(fields.get("hash")))
        so_far.update(line)
    return problem or _head_problem(host, reached)


def seal_of(lines: Iterable[bytes]) -> str:
    """Give the hash to which a repair's event is linked."""
    return sha256(b"".join(lines)).hexdigest()


def lines_of(host: Host) -> Iterator[tuple[int, bytes]]:
    """Give each line that is not blank, with its number and without its line end."""
    lines = (line for block in blocks(host) for line in block.splitlines())
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _fields_of(line: bytes) -> dict[str, object] | None:
    try:
        return msgspec.json.decode(line, type=dict[str, object])
    except (ValueError, RecursionError):
        return None


def _head_problem(host: Host, reached: Head) -> str | None:
    try:
        head = stored_head(host)
    except MemtendError as error:
        if error.code != "ERR_LEDGER":
            raise
        return "its head cannot be read"
    if reached.count != head.count:
        return f"it holds {reached.count} events, but its head counts {head.count}"
    return None if reached == head else "its last event is not the one that its head names"
