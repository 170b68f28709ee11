"""Approve, park, replace and reject what waits. Only what was really sent counts as read."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import msgspec

from memtend.cli.chat import items
from memtend.cli.chat.lines import Line, for_chat, size_line, unclear, warning_lines
from memtend.cli.chat.naming import Pick, Waiting, replacing_key, words_in
from memtend.cli.chat.pages import key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.client import records as r
from memtend.client.queue import undo_point
from memtend.core.errors import MemtendError
from memtend.core.wording import counted

UNDO = "To reverse it: /memtend undo"
_NO_ROOM = "There is no room. Use /memtend park, or make room with /memtend trim"


class _Outcome(NamedTuple):
    lines: list[Line]
    stale: list[str]
    """The keys of the changes that are no longer as they were seen."""


def approve(chat: Chat, words: str, *, park: bool = False) -> Reply:
    waiting = Waiting(chat)
    picks = waiting.picks(words)
    unread = [pick.key for pick in picks if not _may_approve(chat, waiting, pick)]
    ready = [pick for pick in picks if pick.key not in unread]
    digests = [chat.place.seen.get(pick.key) or None for pick in ready]
    expect = digests[0] if len(digests) == 1 else None
    names, sent = [*waiting.words_for(ready)], waiting.sent_ids(chat)
    decide = partial(waiting.queue.approve, names, expect, park=park, among=sent)
    outcome = _carry_out(chat, waiting, "parked" if park else "approved", ready, decide)
    return _then_show(chat, waiting, outcome.lines, [*unread, *outcome.stale])


def replace(chat: Chat, words: str) -> Reply:
    """Approve each write in the place of the entry that it was shown to contradict."""
    waiting, seen = Waiting(chat), chat.place.seen
    picks = waiting.picks(words)
    if lone := [pick.key for pick in picks if not waiting.look(pick.key).contradicted]:
        problem = f"{waiting.labels(lone)} contradicts no stored entry. Nothing was done."
        raise unclear(problem, "Use approve, park or reject.")
    lines: list[Line] = []
    unread = []
    for pick in picks:
        now = Waiting(chat)  # each replacement changes the entries
        shown = now.look(pick.key) if pick.key in now.by_key else None
        if not (shown and (entry := shown.contradicted)):
            lines.append(f"held {waiting.label(pick.key)}: an earlier one took its place.")
            continue
        read = seen.get(pick.key), seen.get(replacing_key(pick.key))
        if read != (shown.digest, key_of(entry.text)):
            unread.append(pick.key)
            continue
        decide = partial(
            now.queue.approve,
            [pick.id],
            shown.digest,
            replacing=entry.name,
            among=now.sent_ids(chat),
        )
        outcome = _carry_out(chat, now, f"replaced {entry.name} with", [pick], decide)
        lines, unread = [*lines, *outcome.lines], [*unread, *outcome.stale]
    return _then_show(chat, waiting, lines, unread)


def reject(chat: Chat, words: str) -> Reply:
    waiting = Waiting(chat)
    names, reason = waiting.split_off_reason(words)
    picks = waiting.picks(names)
    unsent = [p.key for p in picks if p.named_by == "range" and p.key not in chat.place.seen]
    ready = [pick for pick in picks if pick.key not in unsent]
    names_ready = [*waiting.words_for(ready), *_skill_repeats(waiting, ready)]
    decide = partial(
        waiting.queue.reject, names_ready, reason or None, among=waiting.sent_ids(chat)
    )
    outcome = _carry_out(chat, waiting, "rejected", ready, decide, reason)
    if reason and waiting.could_name(word := reason.split()[0]):
        outcome.lines.append(f"“{word}” was taken as part of the reason, not as an item.")
    return _then_show(chat, waiting, outcome.lines, [*unsent, *outcome.stale])


def reject_warned(chat: Chat, words: str) -> Reply:
    """Reject the sent writes with one kind of warning and show the rest, or list the kinds."""
    waiting = Waiting(chat)
    wanted, _, reason = words.partition(" ")
    kinds = {key: {c.kind for c in change.warnings} for key, change in waiting.changes.items()}
    counts = Counter(kind for own in kinds.values() for kind in own)
    if (wanted := wanted.lower().rstrip(":")) not in counts:
        head = f"error: Nothing has the warning “{wanted}”." if wanted else "Warnings, by kind:"
        choices = [f"/memtend reject warned {kind} ({n})" for kind, n in counts.most_common()]
        return Reply([head, *choices] if choices or wanted else ["Nothing has a warning."])
    warned = [key for key, own in kinds.items() if wanted in own]
    picks = [waiting.by_key[key] for key in warned if key in chat.place.seen]
    unsent = [key for key in warned if key not in chat.place.seen]
    sent = {pick.id for pick in picks}
    decide = partial(waiting.queue.reject_warned, wanted, reason.strip() or None, among=sent)
    lines = _carry_out(chat, waiting, "rejected", picks, decide, reason).lines
    if not unsent:
        return Reply(lines)
    ask = f"Not rejected yet: {counted(len(unsent), 'write')} that you have not been sent."
    return Reply([*lines, ask, "To reject what follows, send the same again."], "brief", unsent)


def settle_drift(chat: Chat, words: str, *, accept: bool) -> Reply:
    verb = "accept" if accept else "revert"
    waiting = Waiting(chat)
    names: list[str] = []
    for word in [words] if waiting.is_whole_id(words) else words_in(words):
        is_numbered = all(map(waiting.is_listed, word.split("-")))
        names += [pick.id for pick in waiting.picks(word)] if is_numbered else [word]
    if not names:
        raise unclear(f"Name what to {verb}.", "See: /memtend drift")
    forget_sightings = undo_point(chat.client.host)
    try:
        done = chat.client.upkeep.settle_drift(names, accept=accept)
    except MemtendError as error:
        if error.code != "ERR_STALE":
            raise
        forget_sightings()
        return _then_show(chat, waiting, [], items.drift(chat).args)
    return Reply([f"{verb}ed {', '.join(done.settled)}", *warning_lines(done.warnings), UNDO])


def held_lines(waiting: Waiting, held: Sequence[r.NotDecided]) -> list[Line]:
    """Say why changes were held, with each reason once."""
    keys = {pick.id: key for key, pick in waiting.by_key.items()}
    by_reason = defaultdict(list)
    for one in held:
        by_reason[_NO_ROOM if one.code == "ERR_OVER_CEILING" else one.reason].append(one.id)
    return [
        f"held {waiting.labels(keys[i] for i in ids if i in keys) or ', '.join(ids)}: {reason}"
        for reason, ids in by_reason.items()
    ]


def standing_lines(chat: Chat, *, with_sizes: bool) -> list[Line]:
    """Say how things stand after a decision."""
    status = chat.client.upkeep.status()
    sizes = [size_line(name, use.chars, use.ceiling) for name, use in status.stores.items()]
    left = f"{status.queue.size} waiting." if status.queue.size else "Nothing waits."
    return [*(sizes if with_sizes else ()), left]


def _skill_repeats(waiting: Waiting, picks: Sequence[Pick]) -> list[str]:
    """Give the repeats that the list shows as one with these. Those of memory go by themselves."""
    listed = (waiting.changes.get(pick.key) for pick in picks if pick.kind == "skills")
    return [repeat for change in listed if change for repeat in change.repeats]


def _may_approve(chat: Chat, waiting: Waiting, pick: Pick) -> bool:
    """Whether it was sent as it is now, or is named on purpose and none of it waits on a page."""
    place = chat.place
    if digest := place.seen.get(pick.key):
        return waiting.look(pick.key).digest == digest
    if pick.kind == "trim":
        return True  # the client refuses it, and says how it is answered
    # Until a list is opened here, a #number can only come from the terminal or the panel.
    is_from_elsewhere = pick.named_by == "id" or (pick.named_by == "#" and not place.last_opened)
    is_summed_up = pick.key in place.seen and pick.named_by != "range"
    if not (is_from_elsewhere or is_summed_up):
        return False
    return pick.key not in place.begun or waiting.look(pick.key).digest is None


def _carry_out(
    chat: Chat,
    waiting: Waiting,
    verb: str,
    picks: Sequence[Pick],
    decide: Callable[[], r.Decided],
    reason: str = "",
) -> _Outcome:
    if not picks:
        return _Outcome([], [])
    waiting.labels(pick.key for pick in picks)  # numbered now, while they still wait
    forget_sightings = undo_point(chat.client.host)
    try:
        done, ways_out = decide(), list[str]()
    except MemtendError as error:
        if not (error.data and error.data.get("held")):
            raise
        done = msgspec.convert(error.data, r.Decided)
        ways_out = [] if error.code == "ERR_OVER_CEILING" else [*map(for_chat, error.suggestions)]
    stale = {held.id for held in done.held if held.code == "ERR_STALE" and held.diff}
    if stale:
        forget_sightings()  # a refusal counts its diff as shown, but it is yet to be sent
    held = held_lines(waiting, [one for one in done.held if one.id not in stale])
    if done.decided:
        lines = [_said(waiting, verb, picks, done), *([f"Reason: {reason}"] if reason else [])]
        kinds = {pick.kind for pick in picks if pick.id in done.decided}
        changes_memory = "memory" in kinds and verb not in ("rejected", "parked")
        lines += [*_left_of_groups(waiting, picks, done), *held, *warning_lines(done.warnings)]
        lines += standing_lines(chat, with_sizes=changes_memory)
        if len(chat.client.history.why_not_undone(done.events)) < len(done.events):
            lines.append(f"{UNDO}, once for each kind" if len(kinds) > 1 else UNDO)
    else:
        lines = [f"error: Nothing was {verb.split()[0]}.", *held, *ways_out] if held else []
    return _Outcome(lines, [pick.key for pick in picks if pick.id in stale])


def _said(waiting: Waiting, verb: str, picks: Sequence[Pick], done: r.Decided) -> Line:
    decided = [pick for pick in picks if pick.id in done.decided]
    said = f"{verb} {waiting.labels(pick.key for pick in decided)}"
    others = len({*done.decided} - {pick.id for pick in decided})
    return f"{said}, and settled {others} more of the same group" if others else said


def _left_of_groups(waiting: Waiting, picks: Sequence[Pick], done: r.Decided) -> list[Line]:
    """Name the members that the decision did not settle."""
    decided = set(done.decided)
    changes = (waiting.changes.get(pick.key) for pick in picks if pick.id in decided)
    groups = {change.group for change in changes if change and change.group}
    left = [key for key, c in waiting.changes.items() if c.group in groups and c.id not in decided]
    if not left:
        return []
    return [f"Still waiting, of the same group: {waiting.labels(left)}. See: /memtend list"]


def _then_show(chat: Chat, waiting: Waiting, lines: list[Line], unread: Sequence[str]) -> Reply:
    """Add the changes that have to be read before they are decided."""
    if not unread:
        return Reply(lines)
    lines = [*lines, f"Not done for {waiting.labels(unread)}: not yet sent to you as it is now."]
    aside = chat.place.aside
    if aside and aside.view == "diff" and {*unread} <= {*aside.args}:
        return Reply([*lines, "Read on with /memtend next, then answer again."])
    return Reply([*lines, "Read it, then answer again."], "diff", unread)
