"""Carry out the owner's answer to a proposal: verify, then apply."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.core.wording import first_few
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.hosts.library import Entry as SkillEntry
from memtend.hosts.loading import Unit
from memtend.judge.choice import open_judge
from memtend.judge.passage import Passage, lost_facts
from memtend.judge.verify.check import Check, Rewrite
from memtend.store.credentials import confirmed_in
from memtend.store.draft import Draft
from memtend.store.ledger import REQUEST, EntryChange
from memtend.store.writer import change
from memtend.text.secrets.find import PLACEHOLDER, find_secrets, unmask
from memtend.trim import batch
from memtend.trim.answers import Answer, Decision
from memtend.trim.choices import change_keeps, keep_key, read_choices
from memtend.trim.entry import unsafe_text
from memtend.trim.links import orphan_warnings
from memtend.trim.proposal import (
    KEEP,
    REJECT,
    Item,
    Proposal,
    Verdict,
    held_together,
    holders,
    notes_of,
    read_progress,
)
from memtend.trim.reliance import LiveSkills, curator_warnings, note_reliance
from memtend.trim.room import Room, measure
from memtend.trim.snapshot import read_live_memory
from memtend.trim.survivors import ARCHIVE, facts_that_left, remote_problem
from memtend.trim.team import team_warnings
from memtend.trim.topics import new_pointers


class Applied(Record, frozen=True):
    store: str
    index: int
    verdict: Verdict
    dropped: tuple[str, ...] = ()
    check: Check | None = None
    group: str | None = None


class Held(Record, frozen=True):
    store: str
    index: int
    reason: str


class Size(Record, frozen=True, omit_defaults=True):
    """A file's size, by the tightest of its gauges."""

    actual: int
    ceiling: int
    unit: Unit = "characters"
    is_cut: bool = False
    """It is past a cap, so the agent is not shown all of it."""


class Outcome(Record, frozen=True):
    proposal: str
    applied: tuple[Applied, ...]
    held: tuple[Held, ...]
    kept: tuple[str, ...]
    rejected: bool
    totals: dict[str, Size]
    events: tuple[str, ...]
    governor: str | None
    """How the events fared with the governor hook: none, delivered, or why it failed."""
    warnings: tuple[str, ...]
    is_for_good: bool
    """A credential was removed, and that entry cannot be undone."""
    rejection: str | None = None
    """The event that closed the proposal. `events` are those that changed a file."""
    keeping: str | None = None
    """The event that recorded the keeps."""
    requested: tuple[str, ...] = ()
    """The documents that were not edited, as the agent was asked to change them itself."""


def apply_answer(
    host: Host, proposal: Proposal, answer: Answer, over_ceiling: str | None = None
) -> Outcome:
    """Apply an answer. `over_ceiling` is the digest of a diff that may pass a ceiling."""
    work = _Applying(host, proposal, answer, over_ceiling)
    written = change(host, work.edit)
    held, before, files = written.result
    room = measure(host, files, work.ceilings)
    applied, after = [item for item in work.approved if item.name not in held], files.values()
    edits = tuple(event.id for event in written.events if event.action not in (KEEP, REJECT))
    by_action = {event.action: event.id for event in written.events}
    return Outcome(
        proposal=str(proposal.id),
        applied=tuple(
            Applied(i.store, i.index, i.verdict, facts_that_left(i, after), i.check, i.group)
            for i in applied
        ),
        held=tuple(Held(work.items[n].store, work.items[n].index, why) for n, why in held.items()),
        kept=tuple(item.name for item in work.decided if item.verdict == "KEEP"),
        rejected=answer.rejects_the_rest,
        totals={store: _size(room, store) for store in host.documents},
        events=edits,
        governor=max((event.governor for event in written.events), default=None),
        warnings=(
            *written.warnings,
            *(_secrets_left(files, work) if edits else ()),
            *orphan_warnings(host, before, files),
            *team_warnings(host, (item.store for item in applied), notes_of(applied)),
            *curator_warnings(host, work.relied_on),
        ),
        is_for_good=any(
            "secret" in i.categories and i.store not in work.requested for i in applied
        ),
        rejection=by_action.get(REJECT),
        keeping=by_action.get(KEEP),
        requested=tuple(sorted(work.requested)),
    )


def _size(room: Room, store: str) -> Size:
    gauge = room.tightest(store)
    return Size(gauge.used, gauge.cap, gauge.unit, room.is_cut(store))


class _Applying:
    """One answer. Making it runs the slow checks, and `edit` runs the rest under the locks."""

    def __init__(
        self, host: Host, proposal: Proposal, answer: Answer, over_ceiling: str | None
    ) -> None:
        self._proposal, self._answer, self._over_ceiling = proposal, answer, over_ceiling
        config = host.settings().checked()
        self.ceilings = {store: config.ceiling(store) for store in host.documents}
        _, entries, self.secrets = read_live_memory(host)
        self.relied_on: set[SkillEntry] = set()
        self.requested: set[str] = set()
        choices = read_choices(host)
        self.items = {item.name: item for item in proposal.entries}
        self.decided = [as_decided(self.items[d.name], d, self.secrets) for d in answer.decisions]
        self.approved = [item for item in self.decided if item.verdict != "KEEP"]
        if self.approved and read_progress(host, proposal, choices).is_rejected:
            message = f"Proposal {proposal.id} was rejected."
            raise MemtendError("ERR_STALE", message, "Make a new one: memtend trim --force")
        pinned = {entry.digest for entry in choices.pinned(entries) if not entry.secret_kinds}
        self._held = {i.name: why for i in self.approved if (why := _why_held(host, i, pinned))}

    def edit(self, draft: Draft) -> tuple[dict[str, str], dict[str, Contents], dict[str, Contents]]:
        """Make the edits. Give why each held entry was held, and the files before and after."""
        proposal, held, edits = self._proposal, dict(self._held), []
        files = {store: draft.read_memory(store) for store in draft.host.documents}
        skills = LiveSkills(draft.host)
        done, is_rejected = read_progress(draft.host, proposal)
        positions = batch.locate(proposal.entries, files, done)
        for item in self.approved:
            if item.name in done:
                held[item.name] = "it was already applied"
            elif item.name not in positions:
                held[item.name] = "it has changed or gone since the proposal; run trim again"
            elif draft.host.keeps_layout and set(holders(item)) - positions.keys() - done:
                held[item.name] = "the entry that it relies on has changed or moved; run trim again"
            elif item.name not in held:
                file, position = files[item.store], positions[item.name]
                if item.replacement and (problem := file.problem(position, item.replacement)):
                    raise _refused(item, problem)
                edits.append(batch.Edit(item, position, file.entries[position]))
        held |= held_together(proposal.entries, self.approved, held)
        edits = [edit for edit in edits if edit.item.name not in held]
        held |= batch.fact_problems(draft, skills, files, edits, proposal.entries)
        held |= held_together(proposal.entries, self.approved, held)
        edits = [edit for edit in edits if edit.item.name not in held]
        # Measured on what is left after the holds, as a held removal frees no room.
        if draft.host.enforces_ceilings:
            batch.check_size(
                draft.host, files, edits, self.ceilings, self._over_ceiling, self.secrets
            )
        if records := [e.item for e in edits if e.item.verdict == "MOVE" and e.item.corpus]:
            batch.write_records(records)
        after = batch.edited(draft.host, files, edits)
        for store in files:
            if own := sorted((e for e in edits if e.item.store == store), key=lambda e: e.position):
                changes = [self._prepare(draft, edit, files[store]) for edit in own]
                changes += _pointers_added(draft, files[store], own)
                self.relied_on.update(note_reliance(draft, skills, (edit.item for edit in own)))
                draft.write_memory(store, after[store])
                draft.record("trim.apply", store, entries=changes, proposal=proposal.id)
                if draft.events[-1].action == REQUEST:
                    self.requested.add(store)
                    after[store] = files[store]
        kept = [self.items[d.name] for d in self._answer.decisions if d.action == "keep"]
        if change_keeps(draft, (keep_key(item.store, item.digest) for item in kept)):
            names = ", ".join(first_few([item.name for item in kept], 5))
            draft.record(KEEP, names, proposal=proposal.id)
        if self._answer.rejects_the_rest and not is_rejected:
            draft.record(REJECT, f"proposal {proposal.id}", proposal=proposal.id)
        return held, files, after

    def _prepare(self, draft: Draft, edit: batch.Edit, file: Contents) -> EntryChange:
        """File what the edit moves out, and keep copies of both texts for the ledger."""
        item, position, original = edit
        if item.moves_out:
            batch.write_destination(draft, edit, file)
        # The proposal called these credentials, and said that they would be erased for good.
        if "secret" in item.categories:
            known = {*self.secrets, *unmask(item.current, original)}
            draft.confirmed |= confirmed_in(original, known)
        before, after = draft.keep(original), draft.keep(item.replacement)
        return EntryChange(before, after, item.index, position, item.verdict, item.group)


def _pointers_added(draft: Draft, file: Contents, edits: Sequence[batch.Edit]) -> list[EntryChange]:
    items = {edit.position: edit.item for edit in edits}
    pointers = new_pointers(draft.host, edits[0].item.store, file, items)
    return [
        EntryChange(None, draft.keep(text), items[position].index, position, "POINTER")
        for position, text in pointers.items()
    ]


def _why_held(host: Host, item: Item, pinned: set[str]) -> str | None:
    if item.digest in pinned:
        return "it is pinned; memtend pin lists the pins, and memtend unpin lifts one"
    if item.needs_context and not host.brings_back_notes(item.store):
        return "it leaves no pointer, and notes no longer come back by themselves; run trim again"
    if PLACEHOLDER in f"{item.replacement}{item.destination_text}{item.pointer}":
        return "a credential has since been purged from this proposal; make a new one"
    return next(filter(None, (remote_problem(host, s) for s in item.survivors)), None)


def _secrets_left(files: Mapping[str, Contents], work: _Applying) -> list[str]:
    """Warn of credentials that stay. Without its labelled copy, a bare one goes unnoticed."""
    return [
        f"{file_name(store)} still holds a credential. "
        + ("Rotate it." if store in work.requested else "Remove it with this proposal too.")
        for store, file in files.items()
        if any(find_secrets(text, work.secrets) for text in file.entries)
    ]


def as_decided(item: Item, decision: Decision, secrets: frozenset[str]) -> Item:
    """Give the item as the owner decided it. Their own verdict relies only on the archive."""
    if decision.action == "apply" or (decision.action == "remove" and item.verdict == "REMOVE"):
        return item
    if decision.action == "rewrite" and (problem := unsafe_text(decision.text, secrets)):
        raise _refused(item, problem)
    if decision.action == "keep" or digest(decision.text) == item.digest:
        return replace(item, verdict="KEEP", group=None)
    original = Passage(item.current.replace(PLACEHOLDER, " "))
    check = _check_owners(original.text, decision.text, secrets) if decision.text else None
    is_faithful = check is not None and check.outcome == "faithful"
    return replace(
        item,
        verdict="TRIM" if decision.text else "REMOVE",
        replacement=decision.text or None,
        destination=None,
        destination_text=None,
        survivors=(ARCHIVE,),
        dropped=() if is_faithful else tuple(lost_facts(original, Passage(decision.text))),
        check=check,
        group=None,
        needs_context=False,
        pointer=None,
        opening=None,
    )


def _refused(item: Item, problem: str) -> MemtendError:
    message = f"The new text for {item.name} was refused: {problem}."
    return MemtendError("ERR_INVALID_MEMORY", message, "Reword it.")


def _check_owners(old: str, new: str, secrets: frozenset[str]) -> Check:
    """Check the owner's wording, but refuse none of it: they may well be correcting a value."""
    from memtend.judge.verify.verifier import Verifier

    check = Verifier(open_judge(), secrets).check(Rewrite(old, new))
    return replace(check, outcome="doubtful") if check.outcome == "refused" else check
