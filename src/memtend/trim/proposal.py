"""A proposal, with a verdict for every entry: how it is saved, and how far it is answered."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.hosts.loading import Unit
from memtend.judge.finding import Category
from memtend.judge.verify.check import Check
from memtend.store import ledger
from memtend.trim.choices import Choices, keep_key, read_choices
from memtend.trim.entry import entry_name

Verdict = Literal["KEEP", "TRIM", "MOVE", "REMOVE"]
LOW_CONFIDENCE = 0.7
REJECT = "trim.reject"
"""The action of the event that closes a proposal."""
KEEP = "trim.keep"
"""The action of the event by which the owner keeps entries as they are."""


class Survivor(Record, frozen=True):
    """Where something that leaves an entry lives on. `apply` looks there again."""

    kind: Literal["entry", "file", "conversation", "git", "archive"]
    name: str
    reference: str = ""
    """A file's stored path, a session's id, or a repository's URL."""
    evidence: str = ""
    """The words that it must still hold."""


class Item(Record, frozen=True):
    store: str
    index: int
    current: str
    verdict: Verdict
    categories: tuple[Category, ...]
    why: str
    destination: str | None
    """The file that a MOVE writes, the entry that it merges into, or where a REMOVE survives."""
    replacement: str | None
    before: int
    after: int
    risk: str
    retrieval: str
    confidence: float
    digest: str
    destination_text: str | None = None
    dropped: tuple[str, ...] = ()
    """The hard facts and the declared passages that leave memory."""
    survivors: tuple[Survivor, ...] = ()
    question: bool = False
    """A KEEP that the owner is asked about."""
    decided_by: Literal["rules", "model", "agent", "owner"] = "rules"
    corpus: str | None = None
    """The corpus that a MOVE's destination is a record of."""
    check: Check | None = None
    """What the verifier found. None where nothing was reworded."""
    group: str | None = None
    """Shared by the members of a merge. The one that has a replacement takes the merged text."""
    cautions: tuple[str, ...] = ()
    """Why it is not suggested, apart from its check."""
    place_key: str | None = None
    """Of the headings that it stands under. Under others, the same text is another entry."""
    needs_context: bool = False
    """It leaves no pointer, and relies on the host to hand the note back."""
    pointer: str | None = None
    """The one entry that leads to a MOVE's note. Whichever move comes first adds it."""
    opening: str | None = None
    """What a MOVE's note starts with, if it has to be made."""

    @property
    def name(self) -> str:
        return entry_name(self.store, self.index)

    @property
    def new_text(self) -> str | None:
        """What memory says in its place: for every member of a merge, the merged text."""
        return self.destination_text if self.group else self.replacement

    @property
    def moves_out(self) -> bool:
        return self.verdict == "MOVE" and not self.group

    @property
    def moves_to_a_file(self) -> bool:
        return self.moves_out and not self.corpus

    @property
    def is_doubtful(self) -> bool:
        return bool(self.cautions) or (self.check is not None and self.check.outcome != "faithful")

    @property
    def is_suggested(self) -> bool:
        return self.verdict != "KEEP" and self.confidence >= LOW_CONFIDENCE and not self.is_doubtful


class Usage(Record, frozen=True):
    """What the model was used for. A back end that reports no tokens counts none."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class Total(Record, frozen=True):
    """A file's size, by the tightest of its gauges."""

    current: int
    projected: int
    """After the suggested edits."""
    ceiling: int
    target: int
    shortfall: str | None = None
    """Why no proposal can bring the file down to its target."""
    unit: Unit = "characters"
    shared_by: tuple[str, ...] = ()
    """The documents that these figures count together, if they share a cap."""
    is_cut: bool = False
    """It is past a cap, so the agent is not shown all of it."""
    stays_cut: bool = False
    """It still would be after the suggested edits."""
    is_idle: bool = False
    """It would not load at any size, so it needs no room."""


class Proposal(Record, frozen=True):
    id: str | None
    skipped: str | None
    profile: str
    created_at: datetime
    entries: tuple[Item, ...]
    totals: dict[str, Total]
    menu: tuple[str, ...]
    secrets: tuple[str, ...]
    """The entries that hold a credential. Given on a skip too."""
    guidance: str
    model: str | None
    fingerprint: str
    warnings: tuple[str, ...]
    usage: Usage = Usage()
    project: str | None = None


def holders(item: Item) -> list[str]:
    """Name the entries that must go on saying what this one loses."""
    return [survivor.name for survivor in item.survivors if survivor.kind == "entry"]


def notes_of(items: Iterable[Item]) -> list[tuple[str, str]]:
    """Give each document with each note that these items move its detail to."""
    return [(item.store, str(item.destination)) for item in items if item.moves_to_a_file]


def has_choices(items: Sequence[Item]) -> bool:
    """Whether there is any edit or question for the owner to answer."""
    return any(item.verdict != "KEEP" or item.question for item in items)


def menu_for(items: Sequence[Item]) -> tuple[str, ...]:
    """Give answers to copy, made of this proposal's own entries."""
    if not has_choices(items):
        return ("reject all",)
    suggested = [item for item in items if item.is_suggested]
    questions = [item for item in items if item.question]
    applying = _by_store(suggested)
    stores_of_merges = {(item.group, item.store) for item in suggested if item.group}
    if len(stores_of_merges) > len({group for group, _ in stores_of_merges}):
        applying = [", ".join(applying)]  # a merge across the files needs one answer
    menu = [f"apply {names}" for names in applying]
    menu += [f"keep {names}" for names in _by_store(questions)]
    # An answer to a question is the owner's own verdict, so it is shown as an example only.
    live = {"status", "conflict", "unloaded"}
    doubted = [item for item in questions if live.isdisjoint(item.categories)]
    broken = [item for item in questions if "broken_link" in item.categories]
    menu += [f"remove {names}" for names in _by_store(broken or doubted[:1])]
    trims = [item for item in suggested if item.verdict == "TRIM"]
    candidates = (*trims, *questions, *suggested, *items)
    if example := next((item for item in candidates if not item.group), None):
        menu.append(f"rewrite {example.name} as <text>")
    return (*menu, "reject all")


def _by_store(items: Sequence[Item]) -> list[str]:
    """Name the items of each document, which stand together, as "NOTES §1, §2 and §3"."""
    lists = []
    for store, own in groupby(items, lambda item: item.store):
        *others, last = (f"§{item.index}" for item in own)
        lists.append(f"{store} {', '.join(others)} and {last}" if others else f"{store} {last}")
    return lists


def save_proposal(host: Host, proposal: Proposal) -> None:
    for unit in units(proposal.entries):
        for item in unit:
            if gap := _gap(item, unit):
                raise MemtendError(
                    "ERR_UNKNOWN",
                    f"The proposal was withheld, because {item.name} {gap}. Nothing was changed.",
                    "This is a bug in memtend. Please report it.",
                )
    save_record(_path(host, str(proposal.id)), proposal)


def load_proposal(host: Host, proposal_id: str | None = None) -> Proposal:
    """Read the proposal with that id, or else the latest."""
    wanted = (proposal_id or read_choices(host).latest_proposal or "").strip().lower()
    is_id = re.fullmatch(r"[0-9a-f]{8}", wanted)
    if is_id and (proposal := load_record(_path(host, wanted), Proposal)):
        return proposal
    what = f"no proposal {wanted!r}" if wanted else "no proposal yet"
    raise MemtendError("ERR_NOT_FOUND", f"There is {what}.", "Make one with: memtend trim")


def _gap(item: Item, unit: Sequence[Item]) -> str | None:
    """Say what an item lacks for the owner to decide on it."""
    if not all((item.current, item.why, item.risk, item.retrieval)):
        return "lacks its text, reason, risk or retrieval test"
    is_shorter = 0 < len(item.replacement or "") == item.after < item.before
    is_found = item.needs_context or item.opening is not None
    leaves_whole = item.moves_out and is_found and item.replacement is None
    if item.group:
        texts = [member.replacement for member in unit if member.replacement]
        if len(texts) != 1 or len(texts[0]) >= sum(member.before for member in unit):
            return "is in a merge that lacks one shorter text"
    elif item.verdict in ("TRIM", "MOVE") and not (is_shorter or leaves_whole):
        return "lacks a shorter replacement"
    if item.verdict == "MOVE" and not (item.destination and item.destination_text):
        return "lacks its destination"
    if item.verdict == "REMOVE" and not (item.destination and item.survivors):
        return "does not say where the original survives"
    return None


def _path(host: Host, proposal_id: str) -> Path:
    return host.state / "proposals" / f"{proposal_id}.json"


def units(items: Iterable[Item]) -> list[list[Item]]:
    """Gather what is decided as one. A merge starts with the entry that takes its text."""
    gathered: dict[str, list[Item]] = {}
    for item in items:
        gathered.setdefault(item.group or item.name, []).append(item)
    return [sorted(unit, key=lambda item: not item.replacement) for unit in gathered.values()]


def whole(proposed: Sequence[Item], chosen: Sequence[Item]) -> list[Item]:
    """Give the chosen items without the members of any merge that is not all there."""
    held = held_together(proposed, chosen, {})
    return [item for item in chosen if item.name not in held]


def held_together(
    proposed: Sequence[Item], approved: Sequence[Item], held: Mapping[str, str]
) -> dict[str, str]:
    """Give the further members to hold, with the reason, as their merge lacks one."""
    named = {item.name for item in approved if item.group}
    reasons: dict[str, str] = {}
    for unit in units(item for item in proposed if item.group):
        names = [item.name for item in unit]
        if missing := [name for name in names if name not in named]:
            why = f"this answer does not apply {', '.join(missing)}"
        elif stuck := [name for name in names if name in held]:
            why = f"{stuck[0]} is held"
        else:
            continue
        going = (name for name in names if name in named and name not in held)
        reasons |= dict.fromkeys(going, f"a merge is applied whole, and {why}")
    return reasons


class Progress(NamedTuple):
    """What earlier answers did to a proposal, and no undo has taken back."""

    applied: set[str]
    """The names of the entries that were changed."""
    is_rejected: bool


def read_progress(host: Host, proposal: Proposal, choices: Choices | None = None) -> Progress:
    # An undo names the proposal of the event that it reverses, so the search finds it too.
    found = ledger.standing(ledger.search(host, "proposal", str(proposal.id)))
    events = [event for event in found if event.proposal == proposal.id and not event.undoes]
    applied = {entry_name(event.target, entry.index) for event in events for entry in event.entries}
    requested = {store: host.requested(store) for store in host.documents}
    applied |= {i.name for i in proposal.entries if digest(i.current) in requested.get(i.store, ())}
    if any(event.action == REJECT for event in events):
        return Progress(applied, True)
    return Progress(applied, proposal.id in (choices or read_choices(host)).rejected_proposals)


def open_items(host: Host, proposal: Proposal, choices: Choices | None = None) -> list[Item]:
    """Give its edits and questions that are not answered, and whose entries have not changed."""
    choices = choices or read_choices(host)
    done, is_rejected = read_progress(host, proposal, choices)
    if is_rejected:
        return []
    live = {keep_key(s, digest(text)) for s in host.documents for text in host.read(s).entries}
    unanswered = live - set(choices.keeps)
    asked = (item for item in proposal.entries if has_choices([item]) and item.name not in done)
    return whole(proposal.entries, [i for i in asked if keep_key(i.store, i.digest) in unanswered])


def open_proposal(host: Host) -> tuple[Proposal | None, list[Item]]:
    """Give the latest proposal and its open items, if any of it still waits."""
    try:
        choices = read_choices(host)
        if not choices.latest_proposal:
            return None, []
        proposal = load_proposal(host, choices.latest_proposal)
        items = open_items(host, proposal, choices)
    except MemtendError:
        return None, []
    return (proposal if items else None), items
