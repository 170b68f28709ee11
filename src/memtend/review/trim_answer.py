"""An answer to a trim proposal, given as a choice for each entry and not in words."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import unix_lines
from memtend.hosts.host import Host
from memtend.hosts.loading import Unit
from memtend.trim import batch
from memtend.trim.answers import Action, Answer, Decision
from memtend.trim.apply import Applied, as_decided
from memtend.trim.entry import entry_name
from memtend.trim.proposal import Proposal, read_progress, whole
from memtend.trim.room import measure
from memtend.trim.snapshot import read_live_memory
from memtend.trim.survivors import facts_that_left


class Choice(Record, frozen=True, forbid_unknown_fields=True):
    store: str
    index: int
    action: Action
    text: str = ""
    """The new wording, for a rewrite."""


class Projection(Record, frozen=True, omit_defaults=True):
    current: int
    projected: int
    ceiling: int
    unit: Unit = "characters"


class Projected(Record, frozen=True):
    totals: dict[str, Projection]
    rewrites: tuple[Applied, ...]
    """The owner's own wordings, each as applying it would report it."""


def answer_of(proposal: Proposal, choices: Sequence[Choice], *, rejects_the_rest: bool) -> Answer:
    names = {item.name for item in proposal.entries}
    decisions: dict[str, Decision] = {}
    for choice in choices:
        name = entry_name(choice.store, choice.index)
        text = unix_lines(choice.text).strip() if choice.action == "rewrite" else ""
        if name not in names or name in decisions:
            raise _wrong(f"{name} is not in the proposal, or has two answers.", "Give it one.")
        if choice.action == "rewrite" and not text:
            raise _wrong(f"The new text for {name} is empty.", "Write some, or choose remove.")
        decisions[name] = Decision(choice.action, name, text)
    return Answer(tuple(decisions.values()), rejects_the_rest)


def project(host: Host, proposal: Proposal, choices: Sequence[Choice]) -> Projected:
    """Work out the files' sizes, and the facts that rewrites lose, if no edit were held."""
    answer = answer_of(proposal, choices, rejects_the_rest=False)
    files, _, secrets = read_live_memory(host)
    positions = batch.locate(proposal.entries, files, read_progress(host, proposal).applied)
    items, chosen = {item.name: item for item in proposal.entries}, []
    rewritten = []
    for decision in (decision for decision in answer.decisions if decision.name in positions):
        item = items[decision.name]
        if decision.action in ("rewrite", "remove"):
            chosen.append(replace(item, replacement=decision.text, group=None, pointer=None))
        elif decision.action == "apply" and item.verdict != "KEEP":
            chosen.append(item)
        if decision.action == "rewrite":
            rewritten.append(as_decided(item, decision, secrets))
    going = whole(proposal.entries, chosen)
    edits = [batch.Edit(item, positions[item.name], item.current) for item in going]
    after = batch.edited(host, files, edits)
    ceilings = {store: host.settings().ceiling(store) for store in files}
    room = measure(host, files, ceilings)
    later, totals = room.after(after), {}
    for store in files:
        gauge = room.tightest(store)
        totals[store] = Projection(
            gauge.used, later.reading(store, gauge).used, gauge.cap, gauge.unit
        )
    rewrites = (
        Applied(new.store, new.index, new.verdict, facts_that_left(new, after.values()), new.check)
        for new in rewritten
        if new.verdict != "KEEP"  # the text is as it was
    )
    return Projected(totals, tuple(rewrites))


def _wrong(message: str, way_out: str) -> MemtendError:
    return MemtendError("ERR_INVALID_FLAG", message, way_out)
