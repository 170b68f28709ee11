"""Show how memory stands, its entries and its audit, and pin or park an entry."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from memtend.cli.chat.lines import Line, Quote, for_chat, size_line, unclear, warning_lines
from memtend.cli.chat.pages import Block, Listing, key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.cli.page import age
from memtend.client import records as r
from memtend.client.memory import entry_name
from memtend.client.trims import parse_names
from memtend.core.errors import MemtendError

_ENTRY = "entry "
"""Starts the key of a stored entry."""


def status(chat: Chat) -> Reply:
    found = chat.client.upkeep.status()
    lines: list[Line] = [size_line(n, use.chars, use.ceiling) for n, use in found.stores.items()]
    lines += _backlog_lines(found.queue)
    gates = ", ".join(f"{name} {'on' if is_on else 'off'}" for name, is_on in found.gate.items())
    audited = found.last_audit_at
    ago = f"{age((chat.client.now - audited).total_seconds())} ago" if audited else "never"
    lines += [f"Gate: {gates}", f"Last audit: {ago}"]
    lines += [f"Trims are on hold: {found.hold}"] if found.hold else []
    return Reply([*lines, *warning_lines(found.warnings)])


def pin(chat: Chat, words: str, *, is_pinned: bool) -> Reply:
    if not (words or is_pinned):
        raise unclear("Name an entry, such as MEMORY §2.", "For the pins: /memtend pin")
    chat.client.trims.pin(words, is_pinned=is_pinned)
    return Reply(view="pins")


def park(chat: Chat, words: str) -> Reply:
    """Move stored entries out to notes. Their numbers shift, so each must be as it was sent."""
    entries = {entry.name: entry for entry in chat.client.memory.read().entries}
    names = parse_names(words, entries, documents=chat.client.host.documents)
    chosen = [entries[name] for name in dict.fromkeys(names)]
    if any(_key(entry) not in chat.place.seen for entry in chosen):
        ask = "Nothing was done yet. If this is what you mean, send the same again."
        return Reply([ask], "memory", list(map(_key, chosen)))
    lines: list[Line] = []
    for entry in sorted(chosen, key=lambda entry: -entry.index):  # so that no number shifts
        try:
            done = chat.client.history.park_entry(entry.name, entry.digest)
        except MemtendError as error:
            lines.append(f"held {entry.name}: {error.message}")
        else:
            said = f"parked {entry.name}. To reverse it: /memtend undo {done.events[0]}"
            lines += [said, *warning_lines(done.warnings)]
    return Reply(lines)


def pins_view(chat: Chat, _: Sequence[str]) -> Listing:
    pinned = chat.client.trims.pin("")
    head = "Pinned, so no trim touches them:" if pinned else "Nothing is pinned."
    return Listing([Block("head", [head]), *map(_entry_block, pinned)])


def memory_view(chat: Chat, names: Sequence[str]) -> Listing:
    """Show the stored entries, or only those with these keys."""
    entries = chat.client.memory.read().entries
    chat.forget(_ENTRY, but={_key(entry) for entry in entries})
    blocks = [_entry_block(entry) for entry in entries if not names or _key(entry) in names]
    hint = "" if names else "By name: /memtend pin, unpin or park, as in MEMORY §2"
    return Listing(blocks, hint) if blocks else Listing([Block("empty", ["No entries."])])


def audit_view(chat: Chat, _: Sequence[str]) -> Listing:
    report = chat.client.memory.audit()
    entries = {entry.name: entry for entry in chat.client.memory.read().entries}
    flags: defaultdict[str, list[Line]] = defaultdict(list)
    for flag in report.flags:
        flags[entry_name(flag.store, flag.index)].append(f"! {flag.category}: {flag.reason}")

    def blocks() -> Iterator[Block]:
        head: list[Line] = [
            size_line(n, use.chars, use.ceiling) for n, use in report.stores.items()
        ]
        head += [*_backlog_lines(report.queue), *warning_lines(report.warnings)]
        head += [for_chat(report.note)] if report.note else []
        head.append(f"Flagged: {len(flags)}" if flags else "No rot found.")
        yield Block("head", head)
        for name, reasons in flags.items():
            block = _entry_block(entries[name]) if name in entries else Block(key_of(name), [name])
            yield block._replace(lines=[*block.lines, *reasons])

    return Listing(blocks(), "For a proposal: /memtend trim" if flags else "")


def _backlog_lines(queue: r.Backlog) -> list[Line]:
    if not queue.size:
        return ["Nothing waits."]
    seconds = queue.oldest_age_seconds
    oldest = "" if seconds is None else f", the oldest for {age(seconds)}"
    lines: list[Line] = [f"{queue.size} waiting{oldest}: /memtend list"]
    lines += ["A trim proposal waits: /memtend proposal"] if queue.proposal else []
    return [*lines, f"Outside changes ({queue.drift}): /memtend drift"] if queue.drift else lines


def _key(entry: r.Entry) -> str:
    """Key an entry with its number, which is how it will be named."""
    return _ENTRY + key_of(entry.name, entry.digest)


def _entry_block(entry: r.Entry) -> Block:
    return Block(_key(entry), [entry.name, Quote(entry.shown)], {_key(entry): ""})
