import msgspec

from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.commands.origin import origin_argument
from memtend.cli.commands.submit import send
from memtend.cli.inputs import read_input
from memtend.cli.page import Page
from memtend.cli.views.entries import entries_data, entries_page
from memtend.core.errors import MemtendError
from memtend.core.json_text import parse_json
from memtend.gate.writes import MemoryWrite, Operation, Target
from memtend.hosts.hermes.pending import FOREGROUND
from memtend.trim.snapshot import read_entries

_TARGET = Argument(
    "--target", "which file", choices=("memory", "user"), type=str.lower, default="memory"
)
_COMMON = (_TARGET, origin_argument(FOREGROUND))
_OLD = Argument("old", "a part of the entry's text that no other entry has")


@command(Argument("--target", "default: both", choices=("memory", "user"), type=str.lower))
def list_(call: Call, target: Target | None) -> Result:
    entries = [
        entry for entry in read_entries(call.host()) if target in (None, entry.store.lower())
    ]
    return Result(
        "memory.entries",
        {"entries": entries_data(entries)},
        lambda: entries_page(entries) if entries else Page().line("No entries."),
    )


@command(Argument("text", "the new entry"), *_COMMON)
def add(call: Call, text: str, target: Target, origin: str) -> Result:
    return send(call, MemoryWrite("add", target, content=text), origin)


@command(_OLD, Argument("new", "what the whole entry becomes"), *_COMMON)
def replace(call: Call, old: str, new: str, target: Target, origin: str) -> Result:
    return send(call, MemoryWrite("replace", target, content=new, old_text=old), origin)


@command(_OLD, *_COMMON)
def remove(call: Call, old: str, target: Target, origin: str) -> Result:
    return send(call, MemoryWrite("remove", target, old_text=old), origin)


@command(
    Argument("--file", "a JSON list of {action, content, old_text}; - for stdin", required=True),
    *_COMMON,
)
def batch(call: Call, file: str, target: Target, origin: str) -> Result:
    try:
        operations = msgspec.convert(parse_json(read_input(file)), tuple[Operation, ...])
    except ValueError as error:
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{file} is not a list of operations: {error}.",
            'Write it as [{"action": "replace", "old_text": "…", "content": "…"}, …]',
        ) from None
    return send(call, MemoryWrite("batch", target, operations=operations), origin)
