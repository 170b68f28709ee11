"""Show what waits: the list, and single changes in full."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import partial

from memtend.cli.chat.lines import Line, Quote, diff_lines, for_chat
from memtend.cli.chat.naming import Waiting, item_key, replacing_key
from memtend.cli.chat.pages import Block, Listing, key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.core.wording import counted

_SHORT_CHARS = 700
_QUICK_KINDS = ("memory", "skills", "drift")
"""The diff of any other kind takes too long to work out for a list."""


def diff(chat: Chat, words: str) -> Reply:
    return Reply(view="diff", args=[pick.key for pick in Waiting(chat).picks(words)])


def drift(chat: Chat) -> Reply:
    keys = [key for key, pick in Waiting(chat).by_key.items() if pick.kind == "drift"]
    return Reply(view="diff", args=keys) if keys else Reply(["No outside changes."])


def list_view(chat: Chat, _: Sequence[str]) -> Listing:
    waiting = Waiting(chat)
    rows = [key for key in waiting.changes if key not in waiting.winners]
    if not rows:
        return Listing([Block("empty", ["Nothing waits."])])
    shown: dict[str, str] = {}

    def blocks() -> Iterator[Block]:
        yield Block("head", _head(waiting, rows))
        for key in rows:
            kind, members = waiting.changes[key].kind, waiting.members_of(key)
            block = with_members(waiting, _row(waiting, key), kind, members)
            if block.marks[key]:
                shown[block.key] = key
            yield block

    hint = "Answer by number: /memtend approve, reject, park or diff, as in 3 5-7"
    return Listing(blocks(), hint, partial(note_shown, waiting, shown))


def diff_view(chat: Chat, keys: Sequence[str]) -> Listing:
    waiting = Waiting(chat)
    keys = [key for key in keys if key in waiting.by_key]
    chat.update(begun=chat.place.begun.union(keys))
    shown: dict[str, str] = {}

    def blocks() -> Iterator[Block]:
        for key in keys:
            block = _in_full(waiting, key)
            shown[block.key] = key
            yield block

    return Listing(blocks(), on_sent=partial(note_shown, waiting, shown))


def brief_view(chat: Chat, keys: Sequence[str]) -> Listing:
    waiting = Waiting(chat)
    return Listing(
        Block(key, [Quote(waiting.changes[key].summary, _lead(waiting, key))], {key: ""})
        for key in keys
        if key in waiting.changes
    )


def with_members(waiting: Waiting, block: Block, kind: str, members: Sequence[r.Member]) -> Block:
    """Add a line for each write that deciding the block's change would drop."""
    if not members:
        return block
    texts = {item_key(kind, member.id): member.text for member in members}
    quotes = [Quote(text, _lead(waiting, key)) for key, text in texts.items()]
    return block._replace(
        key=key_of(block.key, texts),
        lines=[*block.lines, "Dropped with it:", *quotes],
        marks={**block.marks, **dict.fromkeys(texts, "")},
    )


def _lead(waiting: Waiting, key: str) -> str:
    """Give the mark for a line of a change's text. It is not redacted, so it never has an id."""
    label = waiting.label(key)
    return f"│ {label} " if label.startswith("#") else "│ "


def _title(waiting: Waiting, key: str) -> str:
    """Give a change's number, its target and the size of its group."""
    label, change = waiting.label(key), waiting.changes.get(key)
    if change is None:
        return label
    others = waiting.followers[key]
    return f"{label} {change.target}" + (f", best of {others + 1}" if others else "")


def change_lines(shown: r.Diff) -> list[Line]:
    """Give all that a change does. For memory, that is the entries which go and come."""
    if shown.payload:
        return [Quote(shown.payload)]
    if not shown.diff:
        return [Quote(shown.change.summary)]
    is_memory = shown.change.kind == "memory"
    return _entry_lines(shown.diff) if is_memory else list(diff_lines(shown.diff))


def _head(waiting: Waiting, rows: Sequence[str]) -> list[Line]:
    advised = sum(waiting.changes[key].advice != "ask" for key in rows)
    total = len(waiting.by_key)
    lines: list[Line] = [
        f"{total} waiting"
        + (f", in {counted(len(rows), 'decision')}." if len(rows) < total else ".")
    ]
    if advised > 1:
        lines.append(f"To settle {advised} of them at once: /memtend advice")
    return lines


def _row(waiting: Waiting, key: str) -> Block:
    change = waiting.changes[key]
    lines: list[Line] = [f"{_title(waiting, key)} · {change.id}"]
    if change.by_entry:
        return Block(key, [*lines, change.summary, "Read it: /memtend proposal"], {key: ""})
    shown = _if_short(waiting, key)
    if shown is None:
        lines += [Quote(change.summary), f"In full: /memtend diff {_typed(waiting, key)}"]
        return Block(key, [*lines, *_verdict(waiting, change)], {key: ""})
    if change.kind == "drift":
        lines.append(change.summary)
    lines += [
        *change_lines(shown),
        *_trial(shown),
        *_rival(waiting, key, shown),
        *_verdict(waiting, change),
    ]
    if change.members and change.advice == "ask":
        lines.append(f"To compare them: /memtend diff {_typed(waiting, key)}")
    return Block(key_of(key, shown.digest), lines, _marks(key, shown))


def _if_short(waiting: Waiting, key: str) -> r.Diff | None:
    if waiting.changes[key].kind not in _QUICK_KINDS:
        return None
    try:
        shown = waiting.look(key)
    except MemtendError:  # it was decided just now, which the next page will know
        return None
    chars = sum(len(line if isinstance(line, str) else line.text) for line in change_lines(shown))
    return shown if chars <= _SHORT_CHARS else None


def _in_full(waiting: Waiting, key: str) -> Block:
    listed = waiting.changes.get(key)
    shown = waiting.look(key)
    change = listed or shown.change
    lines: list[Line] = [f"{_title(waiting, key)} · {change.id}"]
    if change.kind != "memory":
        lines.append(change.summary)
    if all(part.fate for part in shown.parts):  # what a file lost is not all of its change
        lines += change_lines(shown)
    lines += [*_parts(shown), *map(Quote, shown.notes), *_trial(shown)]
    lines += _rival(waiting, key, shown)
    marks = _marks(key, shown)
    if shown.members:
        lines.append("The others of its group, which go with it:")
    for member in shown.members:
        other = item_key(change.kind, member.id)
        lines += [waiting.label(other), Quote(member.text)]
        marks[other] = ""
    lines += [
        *_verdict(waiting, change, shown.change.warnings),
        _how_to_answer(waiting, key, shown),
    ]
    return Block(key_of(key, shown.digest), lines, marks)


def _parts(shown: r.Diff) -> list[Line]:
    """Give an outside change to several entries by its parts, which can be decided alone."""
    lines: list[Line] = []
    for part in shown.parts:
        lines += [f"Part {part.id}:", *_entry_lines(part.diff)]
    return lines


def _entry_lines(diff: str) -> list[Line]:
    """Give the entries that go and come, without their neighbours."""
    lines = list(diff_lines(diff))
    changed = [line for line in lines if isinstance(line, Quote) and line.mark in "+-"]
    while changed and changed[0].text == "§":
        del changed[0]
    while changed and changed[-1].text == "§":
        del changed[-1]
    return [*changed] or lines


def _marks(key: str, shown: r.Diff) -> dict[str, str]:
    marks = {key: shown.digest or ""}
    if shown.contradicted:
        marks[replacing_key(key)] = key_of(shown.contradicted.text)
    return marks


def _rival(waiting: Waiting, key: str, shown: r.Diff) -> list[Line]:
    if not (entry := shown.contradicted):
        return []
    if shown.change.kind == "contradiction":  # its diff has both records
        return [f"To keep the older one instead: /memtend replace {_typed(waiting, key)}"]
    how = f"To put it in that one's place: /memtend replace {_typed(waiting, key)}"
    return [f"It contradicts {entry.name}:", Quote(entry.text), how]


def _trial(shown: r.Diff) -> list[Line]:
    if not (evidence := shown.write and shown.write.evidence):
        return []
    lines: list[Line] = (
        ["The error that it mends:", Quote(evidence.error)] if evidence.error else []
    )
    if not (trial := evidence.trial):
        return [*lines, f"It was not tried, as {evidence.untried}."]
    return [*lines, f"Its trial {'passed' if trial.passed else 'failed'}:", Quote(trial.output)]


def _verdict(waiting: Waiting, change: r.Change, more: Sequence[r.Caution] = ()) -> list[Line]:
    """Give the warnings and the advice. A warning that is the reason is said once."""
    # Only the warning of a full file names a command. The others may quote memory.
    messages = dict.fromkeys(
        for_chat(caution.message) if caution.kind == "ceiling" else caution.message
        for caution in (*change.warnings, *more)
    )
    advice = "your call" if change.advice == "ask" else change.advice
    warnings = [f"! {message}" for message in messages if message not in change.reason]
    return [*map(waiting.with_numbers, [*warnings, f"→ {advice}: {change.reason}"])]


def _how_to_answer(waiting: Waiting, key: str, shown: r.Diff) -> str:
    if shown.change.by_entry:
        return "For the reasons, and to answer: /memtend proposal"
    verbs = ["accept", "revert"] if shown.change.kind == "drift" else ["approve", "reject"]
    if not shown.can_approve:
        del verbs[0]
    if shown.can_park:
        verbs.insert(-1, "park")
    if shown.change.kind == "contradiction":
        meanings = zip(("approve", "reject"), shown.change.verbs, strict=True)
        return "; ".join(
            f"to {means}: /memtend {v} {_typed(waiting, key)}" for v, means in meanings
        )
    return "/memtend " + ", or ".join(f"{verb} {_typed(waiting, key)}" for verb in verbs)


def _typed(waiting: Waiting, key: str) -> str:
    """Give the name to type. It keeps its # while a bare number could be a trim's entry."""
    has_trim = any(kind.name == "trim" and kind.ids() for kind in waiting.queue.kinds)
    return waiting.label(key) if has_trim else waiting.label(key).removeprefix("#")


def note_shown(waiting: Waiting, keys_of_blocks: dict[str, str], sent: Collection[str]) -> None:
    """Tell the queue which diffs were sent, so that an approval from anywhere means those."""
    picks = [waiting.by_key[key] for block, key in keys_of_blocks.items() if block in sent]
    for kind in waiting.queue.kinds:
        if ids := [pick.id for pick in picks if pick.kind == kind.name]:
            list(kind.show(ids))
