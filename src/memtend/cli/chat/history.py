"""Show the log, search what has left memory, and reverse changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

from memtend.cli.chat.lines import Line, Quote, diff_lines, error_lines, for_chat, warning_lines
from memtend.cli.chat.naming import words_in
from memtend.cli.chat.pages import Block, Listing, key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.client import records as r
from memtend.client.history import what_stays
from memtend.core.errors import MemtendError
from memtend.core.wording import counted


def undo(chat: Chat, words: str, *, whole: bool = False) -> Reply:
    """Reverse each event that is named, or its `whole` decision, or else the last decision."""
    lines: list[Line] = []
    events: Sequence[str | None] = words_in(words)
    for event in events or [None]:
        try:
            done = chat.client.history.undo(event, whole=whole)
        except MemtendError as error:
            lines += error_lines(error)
            continue
        lines.append(f"Undid {counted(len(done.undone), 'change')}, as event {done.events[0]}.")
        lines += [*map(for_chat, what_stays(done)), *warning_lines(done.warnings)]
    return Reply(lines)


def log(chat: Chat, words: str) -> Reply:
    events = words_in(words)
    return Reply(view="events", args=events) if events else Reply(view="log")


def recall(chat: Chat, words: str) -> Reply:
    return Reply(view="recall", args=[words])


def log_view(chat: Chat, _: Sequence[str]) -> Listing:
    history = chat.client.history.log()
    if not history.events:
        return Listing([Block("empty", ["No changes yet."])])
    undone = set(history.undone)

    def blocks() -> Iterator[Block]:
        for _, run in groupby(history.events, lambda e: (e.approval or e.id, e.id in undone)):
            events = list(run)
            yield Block(events[0].id, _decision_lines(events, is_undone=events[0].id in undone))

    return Listing(blocks(), "By id: /memtend log ID shows one, and /memtend undo ID reverses it")


def events_view(chat: Chat, events: Sequence[str]) -> Listing:
    diffs = [(event, chat.client.history.diff(event)) for event in events]
    return Listing(
        Block(
            key_of(event), [f"Event {event}", *(diff_lines(diff) if diff else ["No file changed."])]
        )
        for event, diff in diffs
    )


def recall_view(chat: Chat, args: Sequence[str]) -> Listing:
    blocks = []
    for hit in chat.client.history.recall(args[0]).hits:
        left = f", left {hit.removed_at:%Y-%m-%d}" if hit.removed_at else ""
        event = f", event {hit.event}" if hit.event else ""
        lines: list[Line] = [f"{hit.state}: {hit.source}{left}{event}", Quote(hit.text)]
        blocks.append(Block(key_of(hit.source, hit.text), lines))
    return Listing(blocks or [Block("empty", ["Nothing that left memory matches."])])


def _decision_lines(events: Sequence[r.Event], *, is_undone: bool) -> list[Line]:
    """Word the events of one decision, those with the same action and target on one line."""
    first = events[0]
    by = f", by {first.by.user}" if first.by else ""
    lines: list[Line] = [f"{first.at:%Y-%m-%d %H:%M}Z{by}{' (undone)' if is_undone else ''}"]
    alike: dict[tuple[str, str], list[r.Event]] = {}
    for event in events:
        alike.setdefault((event.action, event.target), []).append(event)
    for (action, target), (one, *more) in alike.items():
        what = f"{action.replace('.', ' ')} {target}"
        if more:
            lines.append(f"{what}, {len(more) + 1} times")
        else:
            entries = "".join(f" §{entry.index}" for entry in one.entries)
            lines.append(f"{one.id} {what}{entries}" + (f": {one.reason}" if one.reason else ""))
    if len(events) > 1 and not is_undone:
        lines.append(f"To reverse all {len(events)}: /memtend undo all {first.id}")
    return lines
