"""List and write the entries of memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import get_args

import msgspec

from memtend.cli import ask
from memtend.cli.call import Argument, Call, Result, command
from memtend.cli.page import Page, diff_page
from memtend.cli.views.overview import cautions_page, entries_data, entries_page
from memtend.cli.writing import origin_argument, read_input, submitted
from memtend.client import records as r
from memtend.client.memory import MemoryWrite, Operation, Target
from memtend.client.skills import FOREGROUND
from memtend.core.errors import MemtendError
from memtend.core.json_text import parse_json

_TARGET = Argument(
    "--target", "which file", choices=get_args(Target), type=str.lower, default="memory"
)
_COMMON = (_TARGET, origin_argument(FOREGROUND))
_OLD = Argument("old", "a part of the entry's text that no other entry has")


@command(Argument("--target", "one document (default: all)", metavar="{memory,user,NAME}"))
def list_(call: Call, target: str | None) -> Result:
    entries = call.client.memory.read(target).entries
    page = entries_page(entries) if entries else Page().line("No entries.")
    return Result("memory.entries", {"entries": entries_data(entries)}, page)


@command(Argument("text", "the new entry"), *_COMMON)
def add(call: Call, text: str, target: Target, origin: str) -> Result:
    return _send(call, MemoryWrite("add", target, content=text), origin)


@command(_OLD, Argument("new", "what the whole entry becomes"), *_COMMON)
def replace(call: Call, old: str, new: str, target: Target, origin: str) -> Result:
    return _send(call, MemoryWrite("replace", target, content=new, old_text=old), origin)


@command(_OLD, *_COMMON)
def remove(call: Call, old: str, target: Target, origin: str) -> Result:
    return _send(call, MemoryWrite("remove", target, old_text=old), origin)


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
    return _send(call, MemoryWrite("batch", target, operations=operations), origin)


@command(Argument("--expect", "split, if the preview still has this digest", metavar="DIGEST"))
def split(call: Call, expect: str | None) -> Result:
    done = call.client.memory.split(expect)
    if not done.events and call.can_ask:
        call.show(diff_page(done.diff).line().line("Split it?"))
        if ask.by_line("yes", "no") == "no":
            raise MemtendError("ERR_REJECTED", "You said no.", "Nothing was changed.")
        done = call.client.memory.split(done.digest)
    if done.events:
        counts = ", ".join(f"{name} into {n} entries" for name, n in done.entries.items())
        page = Page().line(f"Split {counts}.").hint("To reverse this, run: memtend undo")
    else:
        how = f"To do it, run: memtend memory split --expect {done.digest}"
        page = diff_page(done.diff).line().hint(how)
    return Result("memory.split", done, page, done.warnings)


def _send(call: Call, write: MemoryWrite, origin: str) -> Result:
    ask_now = partial(_ask_inline, call) if call.can_ask else None
    return submitted("memory", call.client.memory.write(write, origin, ask_now))


def _ask_inline(call: Call, diff: str, cautions: Sequence[r.Caution]) -> bool | None:
    call.show(diff_page(diff).extend(cautions_page(cautions)).line().line("Write this?"))
    return {"yes": True, "no": False}.get(ask.by_line("yes", "no", "later", default="later"))
