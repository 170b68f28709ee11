from memtend.cli import ask
from memtend.cli.call import Call, Result, command, switch
from memtend.cli.editing import edit_write
from memtend.cli.output import error_page
from memtend.cli.page import Page, diff_page
from memtend.cli.views.outcome import outcome_page
from memtend.cli.views.queue import decided_page, diffs_page, items_page
from memtend.cli.walk import walk
from memtend.core.errors import MemtendError
from memtend.corpus.store import Corpus
from memtend.gate import decide
from memtend.gate.drift import watch
from memtend.gate.drift_decide import settle_drift
from memtend.gate.replay import INAPPLICABLE
from memtend.hosts.hermes.pending import SUBSYSTEMS, Subsystem
from memtend.hosts.host import Host
from memtend.review.kinds import StagedWrites
from memtend.review.queue import UNREADABLE, Item, inbox
from memtend.review.stores import Stores
from memtend.trim.apply import apply_answer
from memtend.trim.progress import open_proposal

_WORTH_A_SHORTCUT = 2


@command(switch("--list", "only list what waits, also on a terminal"))
def review(call: Call, list: bool) -> Result:
    stores = call.stores()
    waiting = inbox(*stores)
    if call.can_ask and waiting.items and not list:
        call.show(items_page(waiting.items, call.now))
        if stores.host:
            _offer_shortcuts(call, stores.host, waiting.items)
        _walk(call, stores)
        left = len(inbox(*stores).items)
        closing = (
            f"{left or 'Nothing'} still waits. To reverse the last decision, run: memtend undo"
        )
        return Result("review.items", waiting, lambda: Page().line().line(closing))
    return Result("review.items", waiting, lambda: items_page(waiting.items, call.now))


def _offer_shortcuts(call: Call, host: Host, items: tuple[Item, ...]) -> None:
    writes = [item for item in items if item.kind in SUBSYSTEMS]
    dead = [item for item in writes if any(w.kind == INAPPLICABLE for w in item.warnings)]
    if len(dead) >= _WORTH_A_SHORTCUT and _agrees(f"Reject the {len(dead)} that no longer apply?"):
        for subsystem in SUBSYSTEMS:
            _report(call, "rejected", decide.reject_inapplicable(host, subsystem))
    clean = [item for item in writes if not item.warnings]
    if len(clean) >= _WORTH_A_SHORTCUT and _agrees(
        f"Approve the {len(clean)} writes that carry no warning?"
    ):
        for subsystem in SUBSYSTEMS:
            # Only those listed above: the agent may have staged more in the meantime.
            listed = {item.id for item in clean if item.kind == subsystem}
            _report(call, "approved", decide.approve_clean(host, subsystem, listed))


def _agrees(question: str) -> bool:
    print(f"\n{question}")
    return ask.by_key("yes", "no") == "yes"


def _walk(call: Call, stores: Stores) -> None:
    items = inbox(*stores).items
    for number, item in enumerate(items, 1):
        call.show(Page().line().line((f"── {number} of {len(items)} ──", "dim")))
        while True:
            try:
                choice = _review_one(call, stores, item)
                break
            except MemtendError as error:
                call.tell(error_page(error))
                if error.code not in ("ERR_STALE", "ERR_INVALID_WRITE", "ERR_REJECTED"):
                    choice = "skip"
                    break
        if choice == "quit":
            return


def _review_one(call: Call, stores: Stores, item: Item) -> str:
    host, corpus = stores
    if item.kind == "curate":
        assert corpus is not None
        return _review_branch(call, corpus, item.id)
    assert host is not None
    if item.kind == "drift":
        return _review_drift(call, host, item)
    if item.kind != "trim":
        return _review_write(call, host, item.kind, item)
    proposal, entries = open_proposal(host)
    if proposal:
        outcome = apply_answer(host, proposal, walk(call, entries, ask.by_key))
        call.show(outcome_page(outcome), outcome.warnings)
    return "next"


def _review_branch(call: Call, corpus: Corpus, ref: str) -> str:
    from memtend.cli.views import curate as views
    from memtend.curate import branches, merge, show

    shown = show.show(corpus, ref, secrets=call.redactor().secrets)
    call.show(views.shown_page(shown))
    options = ["merge", "discard"] if shown.gate and shown.gate.passed else ["discard"]
    choice = ask.by_key(*options, "skip", "quit")
    if choice == "merge":
        call.show(views.merged_page(merge.merge(corpus, ref, merge.Options(expect=shown.tip))))
    elif choice == "discard":
        call.show(views.discarded_page(branches.discard(corpus, ref, shown.tip)))
    return choice


def _review_drift(call: Call, host: Host, item: Item) -> str:
    drift = next((found for found in watch(host) if found.id == item.id), None)
    if drift is None:
        return "skip"
    call.show(Page().line((drift.summary, "bold")).extend(diff_page(drift.diff)))
    choice = ask.by_key("accept", "revert", "skip", "quit")
    if choice in ("accept", "revert"):
        settled = settle_drift(host, [item.id], accept=choice == "accept")
        call.show(Page(), settled.warnings)
    return choice


def _review_write(call: Call, host: Host, subsystem: Subsystem, item: Item) -> str:
    options, digest = ["reject"], None
    if any(warning.kind == UNREADABLE for warning in item.warnings):
        call.show(items_page([item], call.now))
    else:
        [shown] = StagedWrites(host, subsystem).show([item.id])
        call.show(diffs_page([shown], call.now))
        digest = shown.digest
        if shown.diff:
            options = [
                "approve",
                "reject",
                *(["edit"] if "\n+" in shown.diff.replace("\n+++ ", "") else []),
            ]
    choice = ask.by_key(*options, "skip", "quit")
    if choice == "reject":
        _report(call, "rejected", decide.reject(host, subsystem, [item.id, *item.repeats]))
    elif choice in ("approve", "edit"):
        text = edit_write(call, subsystem, [item.id]) if choice == "edit" else None
        _report(
            call,
            "approved",
            decide.approve(
                host, subsystem, [item.id], expect=digest, text=text, repeats=item.repeats
            ),
        )
    return choice


def _report(call: Call, verb: str, result: decide.Decided) -> None:
    if result.events or result.held:
        call.show(decided_page(verb, result), result.warnings)
