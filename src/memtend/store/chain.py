"""Check that the ledger's events still form one chain."""

from collections.abc import Iterable, Iterator
from hashlib import sha256

import msgspec

from memtend.core.errors import MemtendError
from memtend.hosts.host import Host
from memtend.store import ledger
from memtend.store.ledger import Head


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
        elif fields.get("hash") != ledger.hash_of(fields):
            problem = problem or f"the event on line {number} was edited"
        elif fields.get("action") == ledger.REPAIR and fields.get("prev") == so_far.hexdigest():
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
    lines = (line for block in ledger.blocks(host) for line in block.splitlines())
    return ((number, line) for number, line in enumerate(lines, 1) if line.strip())


def _fields_of(line: bytes) -> dict[str, object] | None:
    try:
        return msgspec.json.decode(line, type=dict[str, object])
    except (ValueError, RecursionError):
        return None


def _head_problem(host: Host, reached: Head) -> str | None:
    try:
        head = ledger.stored_head(host)
    except MemtendError as error:
        if error.code != "ERR_LEDGER":
            raise
        return "its head cannot be read"
    if reached.count != head.count:
        return f"it holds {reached.count} events, but its head counts {head.count}"
    return None if reached == head else "its last event is not the one that its head names"
