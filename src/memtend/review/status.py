"""Sum up how things stand, with what waits: briefly as the status, or in full as an audit."""

from datetime import datetime
from pathlib import Path

from msgspec.structs import asdict

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.drift import Drift
from memtend.hosts.host import Host
from memtend.hosts.loading import Loading
from memtend.hosts.staged import SUBSYSTEMS, Subsystem
from memtend.review.waiting import Backlog, overview
from memtend.trim.audit import Audit, Usage, audit, intended_note, latest_audit, usage_of
from memtend.trim.choices import read_choices


class Status(Record, frozen=True):
    profile: str
    stores: dict[str, Usage]
    gate: dict[Subsystem, bool]
    queue: Backlog
    drift: tuple[Drift, ...]
    last_audit_at: datetime | None
    hold: str | None
    warnings: tuple[str, ...]


class Audited(Audit, frozen=True, kw_only=True):
    queue: Backlog
    drift: tuple[Drift, ...]

    @property
    def note(self) -> str | None:
        """What is said of the skills that are hidden from the agent on purpose."""
        return intended_note(self.hidden_skills)


def audit_with_queue(host: Host, now: datetime, repo: Path | None) -> Audited:
    report, waiting = audit(host, now), overview(host, now, repo)
    fields = asdict(report) | asdict(waiting)
    fields["warnings"] = (*report.warnings, *waiting.warnings)
    return Audited(**fields)


def status(host: Host, now: datetime, repo: Path | None) -> Status:
    config, waiting = host.settings(), overview(host, now, repo)
    warnings = [*waiting.warnings, *filter(None, (config.gate_warning(s) for s in SUBSYSTEMS))]
    stores = {}
    for store in host.documents:
        try:
            file = host.read(store)
            ceiling = config.default_ceiling(store) if config.error else config.ceiling(store)
            # An agent that enforces its ceilings cuts nothing, so its entries need no scan.
            loading = Loading() if host.enforces_ceilings else host.loading(store, file)
            stores[store] = usage_of(host, config, file, ceiling, loading)
        except MemtendError as error:
            warnings.append(error.message)
    last = latest_audit(host)
    return Status(
        profile=str(host.location),
        stores=stores,
        gate={subsystem: config.is_gated(subsystem) for subsystem in SUBSYSTEMS},
        queue=waiting.queue,
        drift=waiting.drift,
        last_audit_at=last.at if last else None,
        hold=read_choices(host).hold,
        warnings=tuple(dict.fromkeys(warnings)),
    )
