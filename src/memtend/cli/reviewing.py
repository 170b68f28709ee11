"""Go through the queue with a person at a terminal."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from memtend.cli import ask
from memtend.cli.call import Call
from memtend.cli.output import error_page
from memtend.cli.page import Page, diff_page
from memtend.cli.views.advice import plan_page
from memtend.cli.views.overview import cautions_page
from memtend.cli.views.queue import (
    WORTH_A_SHORTCUT,
    decided_page,
    diffs_page,
)
from memtend.client import records as r
from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.settings import split_command

_IN_ITS_PLACE = "overwrite that entry"


def offer_shortcuts(call: Call, plan: r.Plan) -> None:
    if sum(1 + len(step.settles) for step in plan.steps) >= WORTH_A_SHORTCUT:
        call.show(Page().line().extend(plan_page(plan)))
        if agrees("Follow this advice?"):
            done = call.client.queue.follow(plan.digest)
            call.show(decided_page("decided", done, plan), done.warnings)
    # The advice leaves these to the owner, who may still take them together.
    changes = call.client.queue.inbox().items
    dead = [change for change in changes if change.is_inapplicable]
    if len(dead) >= WORTH_A_SHORTCUT and agrees(f"Reject the {len(dead)} that no longer apply?"):
        _report(
            call, "rejected", call.client.queue.reject([c.id for c in dead], "it no longer applies")
        )
    clean = {change.id for change in changes if change.is_clean and change.kind == "skills"}
    question = f"Approve the {len(clean)} writes to skills that carry no warning?"
    if len(clean) >= WORTH_A_SHORTCUT and agrees(question):
        _report(call, "approved", call.client.writes("skills").approve_clean(clean))


def agrees(question: str) -> bool:
    print(f"\n{question}")
    return ask.by_key("yes", "no") == "yes"


def go_through(call: Call) -> None:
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
    call.show(diffs_page([shown], call.now))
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
            text = reworded(call, call.client.rewordable(change.kind), [change.id])
        _report(call, "approved", kind.approve_as_shown(change.id, shown.digest, text))
    return choice


def _report(call: Call, verb: str, result: r.Decided) -> None:
    if result.events or result.held:
        call.show(decided_page(verb, result), result.warnings)


def reworded(call: Call, writes: r.Rewordable, ids: Sequence[str]) -> str:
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
