"""When a weekly trim has nothing to ask."""

from datetime import timedelta

from memtend.core.errors import MemtendError
from memtend.trim.audit import latest_audit
from memtend.trim.choices import Choices
from memtend.trim.proposal import Proposal, load_proposal
from memtend.trim.snapshot import Snapshot

_AUDIT_FRESHNESS = timedelta(hours=24)


def reason_to_skip(
    snapshot: Snapshot, choices: Choices, fingerprint: str, percent: float, model: str | None
) -> str | None:
    if choices.hold is not None:
        return f"A migration is in flight ({choices.hold}). Lift the hold with: memtend hold --lift"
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
    is_answered = audit.fingerprint == last.fingerprint == fingerprint and model in (
        None,
        last.model,
    )
    if is_answered and not _needs_more_room(snapshot, last, percent):
        return (
            f"The latest audit gave the same flags that proposal {last.id} already answered. "
            "Read it again with: memtend trim show"
        )
    return None


def _needs_more_room(snapshot: Snapshot, last: Proposal, percent: float) -> bool:
    """A file can fill up, or its target drop, without one new flag."""
    if last.totals.keys() != snapshot.files.keys():
        return True
    for store, total in last.totals.items():
        chars, target = snapshot.files[store].chars, snapshot.target(store, percent)
        if chars > target and (chars > total.current or target < total.target):
            return True
    return False
