"""Audit, list and write the entries of memory."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, get_args

import msgspec

from memtend.cli import ask
from memtend.cli.call import (
    Argument,
    Call,
    Result,
    command,
    read_input,
)
from memtend.cli.page import Hint, Page, diff_page
from memtend.cli.views.overview import (
    backlog_page,
    cautions_page,
    drift_page,
    entries_page,
    stores_page,
)
from memtend.cli.writing import origin_argument, submitted
from memtend.client.memory import (
    MemoryWrite,
    Operation,
    Target,
    entries_data,
    entry_name,
    intended_note,
)
from memtend.client.skills import FOREGROUND
from memtend.core.errors import MemtendError
from memtend.core.json_text import parse_json

if TYPE_CHECKING:
    from memtend.client import records as r

_TARGET = Argument(
    "--target", "which file", choices=get_args(Target), type=str.lower, default="memory"
)
_COMMON = (_TARGET, origin_argument(FOREGROUND))
_OLD = Argument("old", "a part of the entry's text that no other entry has")


@command()
def audit(call: Call) -> Result:
    report = call.client.memory.audit()
    return Result("audit.report", report, lambda: _audit_page(report), report.warnings)


def _audit_page(report: r.Audited) -> Page:
    page = Page().line((f"Audit of {report.profile}", "bold")).line()
    page.extend(stores_page(report.stores)).extend(backlog_page(report.queue)).line()
    for flag in report.flags:
        label = f"{entry_name(flag.store, flag.index):<11} {flag.category:<10}"
        is_urgent = flag.category in ("secret", "threat")
        page.line(flag.reason, label=(label, "bold red" if is_urgent else "cyan"))
    if report.flags:
        page.line().line("For a proposal, run: ", (Hint("memtend trim"), "bold"))
    else:
        page.line("No rot found.")
    if note := intended_note(report.hidden_skills):
        page.line(note)
    return page.extend(drift_page(report.drift, is_brief=True))


@command(Argument("--target", "one document (default: all)", metavar="{memory,user,NAME}"))
def list_(call: Call, target: str | None) -> Result:
    entries = call.client.memory.read(target).entries
    page = entries_page(entries) if entries else Page().line("No entries.")
    return Result("memory.entries", {"entries": entries_data(entries)}, lambda: page)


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
    return Result("memory.split", done, lambda: page, done.warnings)


def _send(call: Call, write: MemoryWrite, origin: str) -> Result:
    ask_now = partial(_ask_inline, call) if call.can_ask else None
    return submitted("memory", call.client.memory.write(write, origin, ask_now))


def _ask_inline(call: Call, diff: str, cautions: Sequence[r.Caution]) -> bool | None:
    call.show(diff_page(diff).extend(cautions_page(cautions)).line().line("Write this?"))
    return {"yes": True, "no": False}.get(ask.by_line("yes", "no", "later", default="later"))
