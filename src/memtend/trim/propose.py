"""The trim: read live state and propose. It writes nothing but the proposal."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Protocol

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import new_id
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.judge.choice import open_judge
from memtend.trim import items
from memtend.trim.audit import fingerprint_of
from memtend.trim.choices import read_choices, update_choices
from memtend.trim.diagnosis import Diagnosis, diagnose
from memtend.trim.guidance import load_guidance
from memtend.trim.proposal import Item, Proposal, Total, Usage, menu_for, save_proposal
from memtend.trim.questions import limit_questions
from memtend.trim.skip import reason_to_skip
from memtend.trim.snapshot import Entry, Snapshot, take_snapshot
from memtend.trim.totals import settle
from memtend.trim.verdicts import decide
from memtend.trim.worksheet import Worksheet

DEFAULT_TARGET = 80


class Reviser(Protocol):
    usage: Usage

    def revise(self, sheet: Worksheet) -> tuple[dict[Entry, Item], list[str]]:
        """Give a verdict for every entry, its own or the rules', and the warnings."""


def propose(
    host: Host,
    now: datetime,
    *,
    force: bool = False,
    target: float = DEFAULT_TARGET,
    model: str | None = None,
    corpus: Path | None = None,
    progress: Callable[[str], None] = lambda step: None,
    record: Path | None = None,
    reviser: Reviser | None = None,
) -> Proposal:
    """Make and save a proposal. `target` is a percentage of each ceiling.

    `model` is a `--model` value. `progress` is told of each slow step with it, and the folder
    `record` gets each prompt and reply.
    """
    if not 1 <= target <= 100:
        raise MemtendError(
            "ERR_INVALID_FLAG", f"The target {target:g} is not from 1 to 100.", "Try --target 80."
        )
    if model is not None:
        from memtend.models.spec import model_name
        from memtend.trim.author import Author

        reviser = Author(model, host, progress, record)
        model = model_name(model)
    snapshot = take_snapshot(host, now, corpus)
    guidance = load_guidance(snapshot)
    choices = read_choices(host)
    pinned, kept = choices.pinned(snapshot.entries), choices.kept(snapshot.entries)
    spared = pinned | kept
    judge = open_judge()
    cases = diagnose(snapshot, spared, judge)
    fingerprint = fingerprint_of(cases)
    skipped = None if force else reason_to_skip(snapshot, choices, fingerprint, target, model)
    proposal = Proposal(
        id=None,
        skipped=skipped,
        profile=printable(str(host.location)),
        created_at=clock.now(),
        entries=(),
        totals={
            store: Total(
                file.chars, file.chars, snapshot.ceilings[store], snapshot.target(store, target)
            )
            for store, file in snapshot.files.items()
        },
        menu=(),
        secrets=tuple(entry.name for entry in snapshot.entries if entry.secret_kinds),
        guidance=guidance.source,
        model=model and snapshot.redact(printable(model)),
        fingerprint=fingerprint,
        warnings=snapshot.warnings,
    )
    if skipped:
        return proposal

    verdicts = {e: _verdict(snapshot, case, e in pinned, e in kept) for e, case in cases.items()}
    sheet = Worksheet(snapshot, guidance, judge, cases, dict(verdicts), spared, target)
    verdicts, warnings = reviser.revise(sheet) if reviser else (verdicts, [])
    totals = settle(sheet, verdicts)
    limit_questions(verdicts)
    entries = tuple(verdicts.values())
    proposal = replace(
        proposal,
        id=new_id(),
        entries=entries,
        totals=totals,
        menu=menu_for(entries),
        warnings=(*proposal.warnings, *warnings),
        usage=reviser.usage if reviser else Usage(),
    )
    save_proposal(host, proposal)
    update_choices(host, lambda choices: replace(choices, latest_proposal=proposal.id))
    return proposal


def _verdict(snapshot: Snapshot, case: Diagnosis, is_pinned: bool, is_kept: bool) -> Item:
    """A credential outranks a pin, but not a keep: that is how the owner says it is none."""
    if is_kept:
        why = "You chose to keep it, and it has not changed since."
    elif is_pinned and not case.entry.secret_kinds:
        why = "You pinned it."
    else:
        return decide(snapshot, case)
    return replace(items.keep(case, why), decided_by="owner")
