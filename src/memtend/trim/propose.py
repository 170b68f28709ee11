"""Propose a trim from the live files, unless there is nothing new to ask. Change no document."""

from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import new_id
from memtend.core.text import printable
from memtend.hosts.host import Host
from memtend.judge.choice import open_judge
from memtend.trim.audit import fingerprint_of, latest_audit
from memtend.trim.choices import update_choices
from memtend.trim.diagnosis import diagnose
from memtend.trim.entry import Entry
from memtend.trim.fit import total_of
from memtend.trim.proposal import (
    Item,
    Proposal,
    has_choices,
    load_proposal,
    menu_for,
    notes_of,
    save_proposal,
)
from memtend.trim.room import Room, measure, target_of
from memtend.trim.snapshot import Snapshot, load_guidance, take_snapshot
from memtend.trim.team import team_warnings
from memtend.trim.totals import settle
from memtend.trim.verdicts import Worksheet, decide

DEFAULT_TARGET = 80
_AUDIT_FRESHNESS = timedelta(hours=24)
_MOST_QUESTIONS = 3
# A wrong belief costs more than wasted room.
_URGENCY = {"threat": 3, "unloaded": 2, "conflict": 2, "outdated": 2, "status": 1}
_DEFERRED = "It stays for now, as other questions come first. See them all with: memtend audit"

Revise = Callable[[Worksheet], tuple[dict[Entry, Item], list[str]]]
"""Gives a verdict for every entry, its own or the rules', and the warnings."""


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
    revise: Revise | None = None,
) -> Proposal:
    """Make and save a proposal. `target` is a percentage of each ceiling.

    `model` is a `--model` value. `progress` is told of each slow step with it, and the folder
    `record` gets each prompt and reply.
    """
    if not 1 <= target <= 100:
        message = f"The target {target:g} is not from 1 to 100."
        raise MemtendError("ERR_INVALID_FLAG", message, "Try --target 80.")
    if model is not None:
        from memtend.models.spec import model_name
        from memtend.trim.author import Author

        author = Author(model, host, progress, record)
        revise, model = author.revise, model_name(model)
    snapshot = take_snapshot(host, now, corpus)
    guidance, judge = load_guidance(snapshot), open_judge()
    cases = diagnose(snapshot, judge)
    fingerprint = fingerprint_of(cases)
    room = measure(host, snapshot.files, snapshot.ceilings, snapshot.loadings)
    skipped = None if force else _reason_to_skip(snapshot, room, fingerprint, target, model)
    proposal = Proposal(
        id=None,
        skipped=skipped,
        profile=printable(str(host.location)),
        created_at=clock.now(),
        entries=(),
        totals={store: total_of(room, room, store, target) for store in snapshot.files},
        menu=(),
        secrets=tuple(entry.name for entry in snapshot.entries if entry.secret_kinds),
        guidance=guidance.source,
        model=model and snapshot.redact(printable(model)),
        fingerprint=fingerprint,
        warnings=snapshot.warnings,
        project=printable(str(host.project)) if host.project else None,
    )
    if skipped:
        return proposal

    verdicts = {entry: decide(snapshot, case) for entry, case in cases.items()}
    sheet = Worksheet(snapshot, guidance, judge, cases, dict(verdicts), target, room)
    verdicts, warnings = revise(sheet) if revise else (verdicts, [])
    totals = settle(sheet, verdicts)
    _limit_questions(snapshot, verdicts)
    entries = tuple(verdicts.values())
    asked = [item for item in entries if has_choices([item])]
    proposal = replace(
        proposal,
        id=new_id(),
        entries=entries,
        totals=totals,
        menu=menu_for(entries),
        warnings=(
            *proposal.warnings,
            *warnings,
            *team_warnings(host, (i.store for i in asked), notes_of(asked)),
        ),
        usage=proposal.usage if model is None else author.usage,
    )
    save_proposal(host, proposal)
    update_choices(host, lambda choices: replace(choices, latest_proposal=proposal.id))
    return proposal


def _reason_to_skip(
    snapshot: Snapshot, room: Room, fingerprint: str, percent: float, model: str | None
) -> str | None:
    if (hold := snapshot.choices.hold) is not None:
        return f"A migration is in flight ({hold}). Lift the hold with: memtend hold --lift"
    shares = (file.chars * 100 / snapshot.ceilings[store] for store, file in snapshot.files.items())
    fullest = max(shares, default=0)
    if snapshot.host.enforces_ceilings and fullest < 50 and fullest <= percent:
        return "Both files are under half their ceiling."
    audit = latest_audit(snapshot.host)
    if not audit or not timedelta(0) <= snapshot.now - audit.as_of <= _AUDIT_FRESHNESS:
        return None
    try:
        last = load_proposal(snapshot.host)
    except MemtendError:
        return None
    is_same = audit.fingerprint == last.fingerprint == fingerprint and model in (None, last.model)
    if not is_same or _needs_more_room(room, last, percent):
        return None
    return (
        f"The latest audit gave the same flags that proposal {last.id} already answered. "
        "Read it again with: memtend trim show"
    )


def _needs_more_room(room: Room, last: Proposal, percent: float) -> bool:
    """Whether a file has filled up, or its target dropped. Neither raises a new flag."""
    if last.totals.keys() != room.files.keys():
        return True
    for store, total in last.totals.items():
        for gauge in room.over_target(store, percent)[:1]:
            is_fuller = gauge.unit != total.unit or gauge.used > total.current
            if is_fuller or target_of(gauge, percent) < total.target:
                return True
    return False


def _limit_questions(snapshot: Snapshot, verdicts: dict[Entry, Item]) -> None:
    """Leave each file its most valuable questions. The others come up once those are answered."""

    def value(entry: Entry) -> tuple[int, bool, int]:
        urgencies = (_URGENCY.get(kind, 0) for kind in verdicts[entry].categories)
        is_cut_rule = entry in snapshot.blocked and entry.body.is_rule
        return max(urgencies, default=0), is_cut_rule, len(entry.text)

    for entries in snapshot.entries_of.values():
        # One answer removes all broken links, so they count for no question.
        asked = [e for e in entries if verdicts[e].question]
        asked = [e for e in asked if "broken_link" not in verdicts[e].categories]
        for entry in sorted(asked, key=value, reverse=True)[_MOST_QUESTIONS:]:
            verdicts[entry] = replace(verdicts[entry], question=False, why=_DEFERRED)
