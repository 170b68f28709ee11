"""The one-screen summary."""

from datetime import datetime
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.drift import Drift
from memtend.gate.switches import is_on, switch_warning
from memtend.hosts.hermes.config import Config, read_config_or_defaults
from memtend.hosts.hermes.pending import SUBSYSTEMS, Subsystem
from memtend.hosts.host import Host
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
    config, waiting = read_config_or_defaults(host), overview(host, now, repo)
    warnings = [*waiting.warnings, *filter(None, (switch_warning(config, s) for s in SUBSYSTEMS))]
    stores = {}
    for store in host.documents:
        try:
            file = host.read(store)
            ceiling = (Config(host) if config.error else config).ceiling(store)
            stores[store] = Usage(file.chars, ceiling, len(file.entries))
        except MemtendError as error:
            warnings.append(error.message)
    audit = latest_audit(host)
    return Status(
        profile=str(host.home),
        stores=stores,
        gate={subsystem: is_on(config, subsystem) for subsystem in SUBSYSTEMS},
        queue=waiting.queue,
        drift=waiting.drift,
        last_audit_at=audit.at if audit else None,
        hold=read_choices(host).hold,
        warnings=tuple(dict.fromkeys(warnings)),
    )
