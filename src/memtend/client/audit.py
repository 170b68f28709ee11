"""An audit of memory together with the count of what waits."""

from datetime import datetime
from pathlib import Path

from msgspec.structs import asdict

from memtend.gate.drift import Drift
from memtend.hosts.host import Host
from memtend.review.waiting import Backlog, overview
from memtend.trim.audit import Audit, audit, intended_note
from memtend.trim.entry import entry_name

__all__ = ["Audited", "entry_name", "intended_note"]


class Audited(Audit, frozen=True, kw_only=True):
    queue: Backlog
    drift: tuple[Drift, ...]


def audit_with_queue(host: Host, now: datetime, repo: Path | None) -> Audited:
    report, waiting = audit(host, now), overview(host, now, repo)
    fields = asdict(report) | asdict(waiting)
    fields["warnings"] = (*report.warnings, *waiting.warnings)
    return Audited(**fields)
