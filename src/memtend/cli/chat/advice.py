"""Show what following the advice would do, and carry out the plan that was sent."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from memtend.cli.chat import items
from memtend.cli.chat.deciding import UNDO, held_lines, standing_lines
from memtend.cli.chat.lines import Line, Quote, unclear, warning_lines
from memtend.cli.chat.naming import Waiting, item_key
from memtend.cli.chat.pages import Block, Listing, key_of
from memtend.cli.chat.place import Chat, Reply
from memtend.client import Client
from memtend.client import records as r
from memtend.core.errors import MemtendError
from memtend.core.wording import counted

_PAST: dict[r.Advice, str] = {"approve": "approved", "park": "parked", "reject": "rejected"}
_PLAN = "plan "
"""Starts the key of a plan's mark, which goes on with the one advice that it is limited to."""


def advice(chat: Chat, words: str) -> Reply:
    return Reply(view="advice", args=[_only(words) or ""])


def consult(client: Client, words: str) -> Reply:
    """Have a model group and advise, and show the plan that results."""
    only = _only(words)
    return Reply(warning_lines(client.queue.advise().warnings), "advice", [only or ""])


def follow(chat: Chat, words: str) -> Reply:
    waiting, asked = Waiting(chat), _only(words)
    read = {key: digest for key, digest in chat.place.seen.items() if key.startswith(_PLAN)}
    scope = _only(next(iter(read), _PLAN).removeprefix(_PLAN))
    if not read or (scope and asked not in (None, scope)):
        if chat.place.main and chat.place.main.view == "advice":
            return Reply(["Nothing was done: part of the plan is unread. Send: /memtend next"])
        return _again(chat, asked, "Nothing was done yet. Read the plan first.")
    plan = waiting.queue.plan(scope)
    changed = "Nothing was done: the plan has changed since it was sent. This is the new one."
    if plan.digest not in read.values():
        return _again(chat, asked or scope, changed)
    if asked and not scope:  # a part of the plan that was read
        whole, plan = plan, waiting.queue.plan(asked)
        if not {*plan.steps} <= {*whole.steps}:
            return _again(chat, asked, changed)
    if not plan.steps:
        return Reply([f"The plan has nothing to {asked}."])
    waiting.labels(waiting.by_key)  # numbered now, while they still wait
    try:
        done = waiting.queue.follow(plan.digest, asked or scope)
    except MemtendError as error:
        if error.code != "ERR_STALE":
            raise
        return _again(chat, asked or scope, changed)
    chat.forget(_PLAN)
    lines: list[Line] = []
    for wanted, verb in _PAST.items():
        steps = (step for step in plan.steps if step.advice == wanted and step.id in done.decided)
        if keys := [item_key(step.kind, step.id) for step in steps]:
            lines.append(f"{verb} {waiting.labels(keys)}")
    lines += [*held_lines(waiting, done.held), *warning_lines(done.warnings)]
    lines += [*standing_lines(chat, with_sizes=True), UNDO]
    return Reply([*lines, "For the rest: /memtend list"] if plan.asks or asked or scope else lines)


def advice_view(chat: Chat, args: Sequence[str]) -> Listing:
    waiting, only = Waiting(chat), _only(args[0])
    plan = waiting.queue.plan(only)
    chat.forget(_PLAN)  # an earlier plan is no longer the one that is meant
    by_heading = defaultdict(list)
    for step in plan.steps:
        by_heading[_heading(waiting, step)].append(step)
    steps = [step for alike in by_heading.values() for step in alike]
    if not steps:
        rest = " What waits is your call: /memtend list" if waiting.by_key else ""
        return Listing([Block("empty", [f"There is no advice to follow.{rest}"])])

    shown: dict[str, str] = {}

    def blocks() -> Iterator[Block]:
        # The head is sent again if the plan changes between pages, and so is any step that does.
        yield Block(key_of("head", plan.digest), _head(plan, steps))
        for step in steps:
            key = item_key(step.kind, step.id)
            block = items.with_members(waiting, _step(waiting, step), step.kind, step.members)
            if block.marks[key]:
                shown[block.key] = key
            yield block
        how = ["To do all of this: /memtend follow", "To overrule a step, decide that one first."]
        yield Block(key_of("end", plan.digest), how, {_PLAN + (only or ""): plan.digest})

    return Listing(blocks(), on_sent=partial(items.note_shown, waiting, shown))


def _head(plan: r.Plan, steps: Sequence[r.Step]) -> list[Line]:
    counts = Counter(step.advice for step in steps)
    lines: list[Line] = [f"The plan: {', '.join(f'{verb} {n}' for verb, n in counts.items())}."]
    if settled := sum(len(step.settles) for step in steps):
        lines.append(f"It drops {counted(settled, 'other write')}, repeated or outdated.")
    if plan.asks:
        lines.append(f"It leaves {plan.asks} to you.")
    sizes = (f"{x.store}: {x.before:,} → {x.after:,} of {x.ceiling:,}" for x in plan.room)
    return [*lines, *sizes]


def _step(waiting: Waiting, step: r.Step) -> Block:
    """Show in full what would be kept, and in brief what would be dropped."""
    key, heading = item_key(step.kind, step.id), _heading(waiting, step)
    label = waiting.label(key) + (f" (best of {len(step.settles) + 1})" if step.settles else "")
    if step.advice == "reject":
        return Block(key_of(key, step.advice), [f"{label} {step.summary}"], {key: ""}, heading)
    shown = waiting.look(key)
    first, *more = items.change_lines(shown)
    lines: list[Line] = [label, first]
    if isinstance(first, Quote) and label.startswith(
        "#"
    ):  # a mark is not redacted, as an id must be
        lines = [Quote(first.text, f"{label} {first.mark}")]
    marks = {key: shown.digest or ""}
    return Block(key_of(key, step.advice, shown.digest), [*lines, *more], marks, heading)


def _heading(waiting: Waiting, step: r.Step) -> str:
    change = waiting.changes.get(item_key(step.kind, step.id))
    where = f" for {change.target}" if change and step.advice == "approve" else ""
    return f"{step.advice.title()}{where}. {waiting.with_numbers(step.reason)}"


def _again(chat: Chat, only: r.Advice | None, why: str) -> Reply:
    return advice(chat, only or "")._replace(lines=[why])


def _only(words: str) -> r.Advice | None:
    for wanted in _PAST:
        if words.lower() == wanted:
            return wanted
    if words:
        raise unclear("A plan can be limited only to approve, park or reject.")
    return None
