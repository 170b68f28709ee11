"""Sum up sizes, the gate and the queue on one screen."""

from datetime import datetime
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.drift import Drift
from memtend.hosts.host import Host
from memtend.hosts.staged import SUBSYSTEMS, Subsystem
from memtend.review.waiting import Backlog, overview
from memtend.trim.audit import Usage, latest_audit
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


def status(host: Host, now: datetime, repo: Path | None) -> Status:
    config, waiting = host.settings(), overview(host, now, repo)
    warnings = [*waiting.warnings, *filter(None, (config.gate_warning(s) for s in SUBSYSTEMS))]
    stores = {}
    for store in host.documents:
        try:
            file = host.read(store)
            ceiling = config.default_ceiling(store) if config.error else config.ceiling(store)
            stores[store] = Usage(file.chars, ceiling, len(file.entries))
        except MemtendError as error:
            warnings.append(error.message)
    audit = latest_audit(host)
    return Status(
        profile=str(host.location),
        stores=stores,
        gate={subsystem: config.is_gated(subsystem) for subsystem in SUBSYSTEMS},
        queue=waiting.queue,
        drift=waiting.drift,
        last_audit_at=audit.at if audit else None,
        hold=read_choices(host).hold,
        warnings=tuple(dict.fromkeys(warnings)),
    )
