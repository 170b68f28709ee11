"""List, show, approve and reject what waits: by id, or one by one at a terminal."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from memtend.cli import ask
from memtend.cli.call import PARTLY_DONE, Argument, Call, Result, command, switch
from memtend.cli.output import error_page
from memtend.cli.page import Hint, Page, age, diff_page
from memtend.cli.views.advice import advice_page, beside_page, plan_page
from memtend.cli.views.overview import cautions_page
from memtend.cli.writing import read_input
from memtend.client import records as r
from memtend.client.queue import PLAIN_SKILL, joined
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.settings import split_command

_NAMES = "ids from `memtend review`, their first characters, or '#number'"
_IDS = Argument("ids", _NAMES, nargs="+")
_WRITE_IDS = "ids, or their first characters"
_EXPECT = Argument("--expect", "approve only if the diff still has this digest", metavar="DIGEST")
_PARK = switch("--park", "approve a memory write into a note, at no cost in hot memory")
_REPLACING = Argument(
    "--replacing", "put it in the place of this entry, such as 'MEMORY 3'", metavar="ENTRY"
)
_ONLY = Argument("--only", "just one kind of advice: approve, park or reject", metavar="ADVICE")
_FOLLOWED: dict[str, r.Advice] = {"approve": "approve", "park": "park", "reject": "reject"}
_DONE = {"approve": "approved", "park": "parked", "reject": "rejected"}
_IN_ITS_PLACE = "overwrite that entry"
_WORTH_A_SHORTCUT = 2
_ORIGINS = {
    "assistant_tool": "agent",
    "background_review": "background review",
    "foreground": "script",
}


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
        return Result(
            "review.items", waiting, lambda: _list_page(waiting.items, call.now), warnings
        )
    call.show(_items_page(waiting.items, call.now), warnings)
    _offer_shortcuts(call, queue.plan())
    _walk(call)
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
    _either(bool(ids or park or replacing), advised or bool(only), "--advised")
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
    _either(bool(ids), bool(warning), "--warning")
    queue = call.client.queue
    done = queue.reject_warned(warning, reason) if warning else queue.reject(ids, reason)
    return _decided("review", "rejected", done)


@command()
def pending_writes(call: Call) -> Result:
    writes = _writes(call)
    name, listed = writes.name, writes.listed
    return Result(f"{name}.pending", listed, lambda: _items_page(writes.changes(), call.now))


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
    _either(bool(ids or edit or file or expect or park or replacing), clean, "--clean")
    if clean:
        return _decided(writes.name, "approved", writes.approve_clean())
    if park or replacing:
        text = _reworded(call, writes, ids) if edit else file and read_input(file)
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
        text = _reworded(call, kind, ids)
    return _decided(writes.name, "approved", kind.approve(ids, expect, text))


@command(
    Argument("ids", _WRITE_IDS, nargs="*"),
    Argument("--reason", "why; the agent can read it"),
    switch("--inapplicable", "reject all that no longer apply"),
)
def reject_writes(call: Call, ids: list[str], reason: str | None, inapplicable: bool) -> Result:
    writes = _writes(call)
    _either(bool(ids), inapplicable, "--inapplicable")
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


def _either(has_ids: bool, has_flag: bool, flag: str) -> None:
    if has_ids == has_flag:
        raise MemtendError("ERR_INVALID_FLAG", f"Give either ids or {flag}.", "See: memtend review")


def _diffs(call: Call, family: str, diffs: Sequence[r.Diff]) -> Result:
    return Result(f"{family}.diff", joined(diffs), lambda: _diffs_page(diffs, call.now))


def _decided(
    family: str, verb: str, done: r.Decided, said: str | None = None, before: Page | None = None
) -> Result:
    page = (before or Page()).extend(_decided_page(said or verb, done))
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
        if not _agrees("Do this?"):
            raise MemtendError("ERR_REJECTED", "Nothing was done.", "See: memtend review")
    done = queue.follow(expect or plan.digest, _advice(only))
    page, status = _decided_page("decided", done, plan), PARTLY_DONE if done.held else 0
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
    if not _agrees("Replace it?"):
        raise MemtendError("ERR_REJECTED", "Nothing was replaced.", "The write still waits.")
    return None


def _offer_shortcuts(call: Call, plan: r.Plan) -> None:
    if sum(1 + len(step.settles) for step in plan.steps) >= _WORTH_A_SHORTCUT:
        call.show(Page().line().extend(plan_page(plan)))
        if _agrees("Follow this advice?"):
            done = call.client.queue.follow(plan.digest)
            call.show(_decided_page("decided", done, plan), done.warnings)
    # The advice leaves these to the owner, who may still take them together.
    changes = call.client.queue.inbox().items
    dead = [change for change in changes if change.is_inapplicable]
    if len(dead) >= _WORTH_A_SHORTCUT and _agrees(f"Reject the {len(dead)} that no longer apply?"):
        _report(
            call, "rejected", call.client.queue.reject([c.id for c in dead], "it no longer applies")
        )
    clean = {change.id for change in changes if change.is_clean and change.kind == "skills"}
    question = f"Approve the {len(clean)} writes to skills that carry no warning?"
    if len(clean) >= _WORTH_A_SHORTCUT and _agrees(question):
        _report(call, "approved", call.client.writes("skills").approve_clean(clean))


def _agrees(question: str) -> bool:
    print(f"\n{question}")
    return ask.by_key("yes", "no") == "yes"


def _walk(call: Call) -> None:
    listed = call.client.queue.inbox().items
    items = [item for item in listed if item.group in (None, item.id)]
    for number, item in enumerate(items, 1):
        call.show(Page().line().line((f"── {number} of {len(items)} ──", "dim")))
        while True:
            try:
                choice = _answer_entries(call) if item.by_entry else _decide_one(call, item)
                break
            except MemtendError as error:
                call.tell(error_page(error))
                if error.code not in ("ERR_STALE", "ERR_INVALID_WRITE", "ERR_REJECTED"):
                    choice = "skip"
                    break
        if choice == "quit":
            return


def _answer_entries(call: Call) -> str:
    from memtend.cli.views.terminal import outcome_page
    from memtend.cli.walk import walk

    proposal, entries = call.client.trims.waiting()
    if proposal:
        outcome = call.client.trims.apply(
            proposal, walk(call, entries, ask.by_key), or_refuse=False
        )
        call.show(outcome_page(outcome), outcome.warnings)
    return "next"


def _decide_one(call: Call, change: r.Change) -> str:
    """Show a change as it is by now, and carry out the answer, which it also gives."""
    kind, (yes, no) = call.client.queue.kind_of(change.kind, change.id), change.verbs
    shown = kind.look(change.id, is_shown=True)
    call.show(_diffs_page([shown], call.now))
    options = [yes, no] if shown.can_approve else [no]
    if shown.can_reword:
        options.append("edit")
    if shown.can_park:
        options.append("park")
    if shown.contradicted:
        options.append(_IN_ITS_PLACE)
    choice = ask.by_key(*options, "skip", "quit")
    if choice == no:
        _report(call, "rejected", kind.reject_as_shown(change.id, shown.digest))
    elif choice == "park":
        _report(call, "parked", kind.approve_as_shown(change.id, shown.digest, park=True))
    elif choice == _IN_ITS_PLACE and shown.contradicted:
        entry = shown.contradicted.name
        _report(call, "approved", kind.approve_as_shown(change.id, shown.digest, replacing=entry))
    elif choice in (yes, "edit"):
        text = None
        if choice == "edit":
            text = _reworded(call, call.client.rewordable(change.kind), [change.id])
        _report(call, "approved", kind.approve_as_shown(change.id, shown.digest, text))
    return choice


def _report(call: Call, verb: str, result: r.Decided) -> None:
    if result.events or result.held:
        call.show(_decided_page(verb, result), result.warnings)


def _reworded(call: Call, writes: r.Rewordable, ids: Sequence[str]) -> str:
    """Let the reviewer edit a write's text. On a terminal, they then confirm its diff."""
    text = writes.reworded(ids, _in_editor)
    if call.can_ask:
        diff, cautions = writes.preview(ids, text)
        call.show(diff_page(diff).extend(cautions_page(cautions)).line("Approve this?"))
        if ask.by_key("yes", "no") == "no":
            raise MemtendError("ERR_REJECTED", "Your edit was dropped.", "The write still waits.")
    return text


def _in_editor(text: str) -> str:
    import subprocess
    import tempfile

    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="memtend-") as folder:
        path = Path(folder, "write.md")
        path.write_text(text, encoding="utf-8")
        try:
            subprocess.run([*split_command(editor), str(path)], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError) as error:
            problem = f"The editor ({editor}) failed, so nothing was approved."
            raise MemtendError("ERR_REJECTED", problem, "Set EDITOR.") from error
        return read_text(path, limits.DOCUMENT_BYTES) or ""


def _items_page(items: Sequence[r.Change], now: datetime) -> Page:
    page, target = Page(), None
    for item in items:
        if item.target != target:
            target = item.target
            page.line((target, "bold"))
        notes = _notes(item, now)
        number = f"#{item.number}".ljust(5) if item.number else ""
        label = f"  {number}{item.id:<8}  "
        dim = f"  ({', '.join(notes)})" if notes else ""
        page.line(item.summary, (dim, "dim"), label=(label, "cyan"))
        page.extend(cautions_page(item.warnings, indent=12 + len(number)))
        page.extend(advice_page(item, indent=12 + len(number)))
    return page if items else page.line("Nothing waits.")


def _list_page(items: Sequence[r.Change], now: datetime) -> Page:
    page = _items_page(items, now)
    if sum(item.advice != "ask" for item in items) >= _WORTH_A_SHORTCUT:
        page.line().hint("To see what following the advice would do, run: memtend review --plan")
    return page


def _diffs_page(diffs: Sequence[r.Diff], now: datetime) -> Page:
    page = Page()
    for shown in diffs:
        change, notes = shown.change, _notes(shown.change, now)
        if shown.digest:
            notes.append(f"digest {shown.digest[:12]}")
        title = f"{change.id}  {shown.title}"
        dim = f"  {', '.join(notes)}".rstrip()
        page.line((Hint(title) if change.by_entry else title, "bold"), (dim, "dim"))
        page.extend(diff_page(shown.payload or shown.diff))
        for note in shown.notes:
            page.line(note)
        if shown.write and shown.write.evidence:
            page.extend(_evidence_page(change.id, shown.write.evidence))
        page.extend(cautions_page(change.warnings)).extend(beside_page(shown))
        page.extend(advice_page(change)).line()
    return page


def _notes(change: r.Change, now: datetime) -> list[str]:
    notes = [_ORIGINS.get(change.origin, change.origin)] if change.origin else []
    if change.since:
        notes.append(age((now - change.since).total_seconds()))
    if change.members:
        notes.append(f"settles {len(change.members)} more")
    if change.repeats:
        notes.append(f"staged {len(change.repeats) + 1} times")
    return notes


def _evidence_page(record_id: str, evidence: r.Evidence) -> Page:
    page = Page().line(evidence.error, label=("Error  ", "dim")) if evidence.error else Page()
    if trial := evidence.trial:
        verdict = ("passed", "green") if trial.passed else ("failed", "red")
        return page.line(verdict, f": {trial.output}", label=("Trial  ", "dim"))
    is_plain = str(evidence.untried).startswith(PLAIN_SKILL)
    hint = "" if is_plain else f" Run: memtend skills try {record_id}"
    return page.line(f"None, as {evidence.untried}.{hint}", label=("Trial  ", "dim"))


def _decided_page(verb: str, result: r.Decided, plan: r.Plan | None = None) -> Page:
    page, steps = Page(), {step.id: step.advice for step in plan.steps} if plan else {}
    for record_id, event in zip(result.decided, result.events, strict=True):
        said = (
            "settled" if record_id in result.settled else _DONE.get(steps.get(record_id, ""), verb)
        )
        page.line(record_id, (f"  event {event}", "dim"), label=(f"{said:<9}", "green"))
    for held in result.held:
        page.line(f"{held.id}  {held.reason}", label=("held     ", "yellow")).extend(
            diff_page(held.diff or "")
        )
    return page if result.events or result.held else page.line(f"Nothing was {verb}.")
