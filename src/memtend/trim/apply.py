"""Carry out the owner's answer to a proposal: verify, then apply."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import digest
from memtend.core.wording import first_few
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.judge.choice import open_judge
from memtend.judge.passage import Passage, lost_facts
from memtend.judge.verify.check import Check, Rewrite
from memtend.store import ledger
from memtend.store.credentials import confirmed_in
from memtend.store.draft import Draft
from memtend.store.writer import change
from memtend.text.secrets.find import PLACEHOLDER, find_secrets, unmask
from memtend.trim import batch, merges
from memtend.trim.choices import change_keeps, keep_key, read_choices
from memtend.trim.progress import KEEP, REJECT, read_progress
from memtend.trim.proposal import Item, Proposal, Verdict
from memtend.trim.rewrites import unsafe_text
from memtend.trim.snapshot import read_live_memory
from memtend.trim.survivors import ARCHIVE, facts_that_left, remote_problem
from memtend.trim.words import Answer, Decision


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


class Size(Record, frozen=True):
    actual: int
    ceiling: int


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


@dataclass(frozen=True)
class _Request:
    proposal: Proposal
    approved: Sequence[Item]
    kept: Sequence[Item]
    held: Mapping[str, str]
    ceilings: Mapping[str, int]
    secrets: frozenset[str]
    over_ceiling: str | None
    rejects_the_rest: bool


def apply_answer(
    host: Host, proposal: Proposal, answer: Answer, over_ceiling: str | None = None
) -> Outcome:
    """`over_ceiling` is the digest of a diff that was approved although it passes a ceiling."""
    config = host.settings().checked()
    ceilings = {store: config.ceiling(store) for store in host.documents}
    _, entries, secrets = read_live_memory(host)
    choices = read_choices(host)
    items = {item.name: item for item in proposal.entries}
    decided = [as_decided(items[d.name], d, secrets) for d in answer.decisions]
    approved = [item for item in decided if item.verdict != "KEEP"]
    if approved and read_progress(host, proposal).is_rejected:
        raise MemtendError(
            "ERR_STALE",
            f"Proposal {proposal.id} was rejected.",
            "Make a new one: memtend trim --force",
        )
    pinned = {entry.digest for entry in choices.pinned(entries) if not entry.secret_kinds}
    held = {
        item.name: problem for item in approved if (problem := _early_problem(host, item, pinned))
    }
    keeps = [items[decision.name] for decision in answer.decisions if decision.action == "keep"]
    request = _Request(
        proposal, approved, keeps, held, ceilings, secrets, over_ceiling, answer.rejects_the_rest
    )
    written = change(host, lambda draft: _edit(draft, request))
    problems, files = written.result

    edits = [event for event in written.events if event.action not in (KEEP, REJECT)]
    return Outcome(
        proposal=str(proposal.id),
        applied=tuple(
            Applied(
                item.store,
                item.index,
                item.verdict,
                facts_that_left(item, files.values()),
                item.check,
                item.group,
            )
            for item in approved
            if item.name not in problems
        ),
        held=tuple(
            Held(items[name].store, items[name].index, why) for name, why in problems.items()
        ),
        kept=tuple(item.name for item in decided if item.verdict == "KEEP"),
        rejected=answer.rejects_the_rest,
        totals={store: Size(files[store].chars, ceilings[store]) for store in host.documents},
        events=tuple(event.id for event in edits),
        governor=max((event.governor for event in written.events), default=None),
        warnings=(*written.warnings, *(_secrets_left(files, secrets) if edits else ())),
        is_for_good=any(
            "secret" in item.categories for item in approved if item.name not in problems
        ),
        rejection=next((event.id for event in written.events if event.action == REJECT), None),
        keeping=next((event.id for event in written.events if event.action == KEEP), None),
    )


def _secrets_left(files: Mapping[str, Contents], secrets: frozenset[str]) -> list[str]:
    """Once its labelled copy has gone, a later trim could not tell that a bare one is a secret."""
    return [
        f"{file_name(store)} still holds a credential. Remove it with this proposal too."
        for store, file in files.items()
        if any(find_secrets(text, secrets) for text in file.entries)
    ]


def as_decided(item: Item, decision: Decision, secrets: frozenset[str]) -> Item:
    """The owner's own verdict relies on nothing but the archive."""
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
    )


def _refused(item: Item, problem: str) -> MemtendError:
    message = f"The new text for {item.name} was refused: {problem}."
    return MemtendError("ERR_INVALID_MEMORY", message, "Reword it.")


def _check_owners(old: str, new: str, secrets: frozenset[str]) -> Check:
    """Check the owner's wording, but refuse none of it: they may well be correcting a value."""
    from memtend.judge.verify.verifier import Verifier

    check = Verifier(open_judge(), secrets).check(Rewrite(old, new))
    return replace(check, outcome="doubtful") if check.outcome == "refused" else check


def _early_problem(host: Host, item: Item, pinned: set[str]) -> str | None:
    if item.digest in pinned:
        return "it is pinned; memtend pin lists the pins, and memtend unpin lifts one"
    if PLACEHOLDER in f"{item.replacement}{item.destination_text}":
        return "a credential has since been purged from this proposal; make a new one"
    return next(filter(None, (remote_problem(host, s) for s in item.survivors)), None)


def _edit(draft: Draft, request: _Request) -> tuple[dict[str, str], dict[str, Contents]]:
    """Runs under the locks. Gives why each held entry was held, and the files as they end up."""
    files = {store: draft.read_memory(store) for store in draft.host.documents}
    done, is_rejected = read_progress(draft.host, request.proposal)
    positions = batch.locate(request.proposal.entries, files, done)
    held = dict(request.held)
    edits = []
    for item in request.approved:
        if item.name in done:
            held[item.name] = "it was already applied"
        elif item.name not in positions:
            held[item.name] = "it has changed or gone since the proposal; run trim again"
        elif item.name not in held:
            file, position = files[item.store], positions[item.name]
            if item.replacement and (problem := file.problem(position, item.replacement)):
                raise _refused(item, problem)
            edits.append(batch.Edit(item, position, file.entries[position]))
    proposed = request.proposal.entries
    held |= merges.held_together(proposed, request.approved, held)
    edits = [edit for edit in edits if edit.item.name not in held]
    held |= batch.fact_problems(draft, files, edits, proposed)
    held |= merges.held_together(proposed, request.approved, held)
    edits = [edit for edit in edits if edit.item.name not in held]
    # Measured on what is left after the holds, as a held removal frees no room.
    if draft.host.enforces_ceilings:
        batch.check_size(files, edits, request.ceilings, request.over_ceiling, request.secrets)
    if records := [e.item for e in edits if e.item.verdict == "MOVE" and e.item.corpus]:
        from memtend.trim.to_corpus import write_records

        write_records(records)
    after = batch.edited(files, edits)
    for store in files:
        if own := sorted((e for e in edits if e.item.store == store), key=lambda e: e.position):
            _write_store(draft, request, store, own, after[store])
    if change_keeps(draft, (keep_key(item.store, item.digest) for item in request.kept)):
        names = ", ".join(first_few([item.name for item in request.kept], 5))
        draft.record(KEEP, names, proposal=request.proposal.id)
    if request.rejects_the_rest and not is_rejected:
        draft.record(REJECT, f"proposal {request.proposal.id}", proposal=request.proposal.id)
    return held, after


def _write_store(
    draft: Draft, request: _Request, store: str, edits: Sequence[batch.Edit], file: Contents
) -> None:
    changes = []
    for edit in edits:
        item = edit.item
        if item.moves_to_a_file:
            batch.write_destination(draft, item)
        # The proposal called these credentials, and said that they would be erased for good.
        known = {*request.secrets, *unmask(item.current, edit.original)}
        if "secret" in item.categories:
            draft.confirmed |= confirmed_in(edit.original, known)
        before, after = draft.keep(edit.original), draft.keep(item.replacement)
        changes.append(
            ledger.EntryChange(before, after, item.index, edit.position, item.verdict, item.group)
        )
    draft.write_memory(store, file)
    draft.record("trim.apply", store, entries=changes, proposal=request.proposal.id)
