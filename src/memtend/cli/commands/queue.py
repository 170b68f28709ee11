"""List, show, approve and reject what waits: by id, or one by one at a terminal."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.page import Page, diff_page
from memtend.cli.reviewing import agrees, go_through, offer_shortcuts, reworded
from memtend.cli.views.advice import plan_page
from memtend.cli.views.queue import (
    decided_page,
    diffs_page,
    items_page,
    list_page,
)
from memtend.cli.writing import read_input
from memtend.client import records as r
from memtend.client.queue import joined
from memtend.core.errors import MemtendError

_NAMES = "ids from `memtend review`, their first characters, or '#number'"
_IDS = Argument("ids", _NAMES, nargs="+")
_WRITE_IDS = "ids, or their first characters"
_EXPECT = Argument("--expect", "approve only if the diff still has this digest", metavar="DIGEST")
_PARK = switch("--park", "approve a memory write into a note, at no cost in hot memory")
_REPLACING = Argument(
    "--replacing",
    "the entry that it replaces, such as 'MEMORY 3', or the record that goes",
    metavar="ENTRY",
)
_ONLY = Argument("--only", "just one kind of advice: approve, park or reject", metavar="ADVICE")
_FOLLOWED: dict[str, r.Advice] = {"approve": "approve", "park": "park", "reject": "reject"}


@command(
    switch("--list", "only list what waits, also on a terminal"),
    switch("--plan", "show what following the advice would do, and what will fit"),
    _ONLY,
    Argument("--model", "have this model group the writes and advise first", metavar="SPEC"),
    Argument("--record", "keep the exchange with the model in this folder", metavar="DIR"),
)
def review(
    call: Call, list: bool, plan: bool, only: str | None, model: str | None, record: str | None
) -> Result:
    queue, warnings = call.client.queue, tuple[str, ...]()
    if model or record:
        warnings = queue.advise(model, Path(record) if record else None).warnings
    if plan or only:
        return _plan(queue.plan(_advice(only)), only, warnings)
    waiting = queue.inbox(is_shown=True)
    if list or not (call.can_ask and waiting.items):
        return Result("review.items", waiting, lambda: list_page(waiting.items, call.now), warnings)
    call.show(items_page(waiting.items, call.now), warnings)
    offer_shortcuts(call, queue.plan())
    go_through(call)
    left = len(call.client.queue.inbox().items)
    closing = f"{left or 'Nothing'} still waits. To reverse the last decision, run: memtend undo"
    return Result("review.items", waiting, Page().line().hint(closing))


@command(_IDS)
def diff(call: Call, ids: list[str]) -> Result:
    return _diffs(call, "review", call.client.queue.diff(ids))


@command(
    Argument("ids", _NAMES, nargs="*"),
    _EXPECT,
    _PARK,
    _REPLACING,
    switch("--advised", "follow the advice; --expect takes the digest of the plan"),
    _ONLY,
)
def approve(
    call: Call,
    ids: list[str],
    expect: str | None,
    park: bool,
    replacing: str | None,
    advised: bool,
    only: str | None,
) -> Result:
    if only and not advised and (ids or park or replacing):
        problem = "--only limits the advice that --advised follows, so it does not go with ids."
        way_out = "Leave it out, or run: memtend approve --advised --only ADVICE"
        raise MemtendError("ERR_INVALID_FLAG", problem, way_out)
    _either(ids, advised or bool(only), "--advised", park=park, replacing=replacing)
    if advised or only:
        return _follow(call, expect, only)
    shown = _confirm_replacing(call, ids, replacing, expect)
    done = call.client.queue.approve(ids, expect, park=park, replacing=replacing)
    return _decided("review", "approved", done, "parked" if park else None, shown)


@command(
    Argument("ids", _NAMES, nargs="*"),
    Argument("--reason", "why a staged write was rejected; the agent can read it"),
    Argument("--warning", "reject every write with this kind of warning", metavar="KIND"),
)
def reject(call: Call, ids: list[str], reason: str | None, warning: str | None) -> Result:
    _either(ids, bool(warning), "--warning")
    queue = call.client.queue
    done = queue.reject_warned(warning, reason) if warning else queue.reject(ids, reason)
    return _decided("review", "rejected", done)


@command()
def pending_writes(call: Call) -> Result:
    writes = _writes(call)
    name, listed = writes.name, writes.listed
    return Result(f"{name}.pending", listed, lambda: items_page(writes.changes(), call.now))


@command(Argument("ids", _WRITE_IDS, nargs="+"))
def diff_writes(call: Call, ids: list[str]) -> Result:
    writes = _writes(call)
    if tidyings := _tidyings(call, ids):
        return _diffs(call, writes.name, call.client.queue.diff(tidyings))
    return _diffs(call, writes.name, list(writes.show(ids)))


@command(
    Argument("ids", _WRITE_IDS, nargs="*"),
    _EXPECT,
    switch("--edit", "change the text in your editor first"),
    Argument("--file", "approve with this text instead; - for standard input"),
    switch("--clean", "approve all that carry no warning, rules first"),
    _PARK,
    _REPLACING,
)
def approve_writes(
    call: Call,
    ids: list[str],
    expect: str | None,
    edit: bool,
    file: str | None,
    clean: bool,
    park: bool,
    replacing: str | None,
) -> Result:
    writes = _writes(call)
    _either(
        ids, clean, "--clean", edit=edit, file=file, expect=expect, park=park, replacing=replacing
    )
    if clean:
        return _decided(writes.name, "approved", writes.approve_clean())
    if park or replacing:
        text = None if file is None else read_input(file)
        if edit:
            text = reworded(call, writes, ids)
        shown = _confirm_replacing(call, ids, replacing, expect)
        done = writes.approve_groups(
            ids, expect, text, park=park, replacing=replacing, is_alone=True
        )
        return _decided(writes.name, "approved", done, "parked" if park else None, shown)
    tidyings = _tidyings(call, ids)
    if tidyings and file is None and not edit:
        return _decided(writes.name, "approved", call.client.queue.approve(tidyings, expect))
    kind, ids = (call.client.rewordable("tidy"), tidyings) if tidyings else (writes, ids)
    text = None if file is None else read_input(file)
    if edit:
        text = reworded(call, kind, ids)
    return _decided(writes.name, "approved", kind.approve(ids, expect, text))


@command(
    Argument("ids", _WRITE_IDS, nargs="*"),
    Argument("--reason", "why; the agent can read it"),
    switch("--inapplicable", "reject all that no longer apply"),
)
def reject_writes(call: Call, ids: list[str], reason: str | None, inapplicable: bool) -> Result:
    writes = _writes(call)
    _either(ids, inapplicable, "--inapplicable")
    if tidyings := _tidyings(call, ids):
        return _decided(writes.name, "rejected", call.client.queue.reject(tidyings, reason))
    done = writes.reject_inapplicable() if inapplicable else writes.reject(ids, reason)
    return _decided(writes.name, "rejected", done)


def _writes(call: Call) -> r.StagedWrites:
    return call.client.writes(call.name.split()[0])


def _tidyings(call: Call, ids: Sequence[str]) -> list[str]:
    """Let `skills approve` and its like take the id that `skills merge` or `skills tidy` gave."""
    if not call.name.startswith("skills"):
        return []
    is_a_writes = any(id_.startswith(tuple(ids)) for id_ in _writes(call).ids())
    return [] if is_a_writes else call.client.skills.tidyings_named(ids)


def _either(ids: Sequence[str], has_flag: bool, flag: str, **for_ids: str | bool | None) -> None:
    """Insist on ids or the flag. The options `for_ids` have no meaning with the flag."""
    given = next((f"--{name}" for name, value in for_ids.items() if value), None)
    if given and has_flag:
        problem = f"{given} does not go with {flag}. It is for writes that are named by id."
    elif given and not ids:
        problem = f"{given} needs an id."
    elif bool(ids) == has_flag:
        problem = f"Give either ids or {flag}."
    else:
        return
    raise MemtendError("ERR_INVALID_FLAG", problem, "See: memtend review")


def _diffs(call: Call, family: str, diffs: Sequence[r.Diff]) -> Result:
    return Result(f"{family}.diff", joined(diffs), lambda: diffs_page(diffs, call.now))


def _decided(
    family: str, verb: str, done: r.Decided, said: str | None = None, before: Page | None = None
) -> Result:
    page = (before or Page()).extend(decided_page(said or verb, done))
    return Result(f"{family}.{verb}", done, page, done.warnings, PARTLY_DONE if done.held else 0)


def _advice(only: str | None) -> r.Advice | None:
    if only is not None and only not in _FOLLOWED:
        problem = f"--only takes {', '.join(_FOLLOWED)}."
        raise MemtendError("ERR_INVALID_FLAG", problem, "See: memtend review --plan")
    return _FOLLOWED[only] if only else None


def _plan(plan: r.Plan, only: str | None, warnings: tuple[str, ...] = ()) -> Result:
    page = plan_page(plan)
    if plan.steps:
        flags = f"--advised --only {only}" if only else "--advised"
        page.hint(f"To do this, run: memtend approve {flags} --expect {plan.digest[:12]}")
    return Result("review.plan", plan, page, warnings)


def _follow(call: Call, expect: str | None, only: str | None) -> Result:
    """Carry out the plan that was read. With no digest, show it, and ask if there is a person."""
    queue = call.client.queue
    plan = queue.plan(_advice(only))
    if expect is None:
        if not (call.can_ask and plan.steps):
            return _plan(plan, only)
        call.show(plan_page(plan))
        if not agrees("Do this?"):
            raise MemtendError("ERR_REJECTED", "Nothing was done.", "See: memtend review")
    done = queue.follow(expect or plan.digest, _advice(only))
    page, status = decided_page("decided", done, plan), PARTLY_DONE if done.held else 0
    return Result("review.followed", done, page, done.warnings, status)


def _confirm_replacing(
    call: Call, ids: Sequence[str], replacing: str | None, expect: str | None
) -> Page | None:
    """Put both texts in view: before the decision on a terminal, and else in its report."""
    if replacing is None or len(ids) != 1:
        return None
    page = diff_page(call.client.queue.replacement(ids[0], replacing))
    if expect is not None or not call.can_ask:
        return page
    call.show(page)
    if not agrees("Replace it?"):
        raise MemtendError("ERR_REJECTED", "Nothing was replaced.", "The write still waits.")
    return None
