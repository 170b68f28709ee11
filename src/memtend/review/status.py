"""The one-screen summary."""

from datetime import datetime
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.gate.drift import Drift
from memtend.gate.switches import is_on, switch_warning
from memtend.profile.config import Config, read_config_or_defaults
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.memory_file import read_memory
from memtend.profile.pending import SUBSYSTEMS, Subsystem
from memtend.review.waiting import Backlog, overview
from memtend.trim.audit import Usage, latest_audit
from memtend.trim.choices import read_choices


class Status(Record, frozen=True):
    profile: str
    stores: dict[Store, Usage]
    gate: dict[Subsystem, bool]
    queue: Backlog
    drift: tuple[Drift, ...]
    last_audit_at: datetime | None
    hold: str | None
    warnings: tuple[str, ...]


def status(profile: Profile, now: datetime, repo: Path | None) -> Status:
    config, waiting = read_config_or_defaults(profile), overview(profile, now, repo)
    warnings = [*waiting.warnings, *filter(None, (switch_warning(config, s) for s in SUBSYSTEMS))]
    stores = {}
    for store in STORES:
        try:
            file = read_memory(profile, store)
            ceiling = (Config(profile) if config.error else config).ceiling(store)
            stores[store] = Usage(file.chars, ceiling, len(file.entries))
        except MemtendError as error:
            warnings.append(error.message)
    audit = latest_audit(profile)
    return Status(
        profile=str(profile.home),
        stores=stores,
        gate={subsystem: is_on(config, subsystem) for subsystem in SUBSYSTEMS},
        queue=waiting.queue,
        drift=waiting.drift,
        last_audit_at=audit.at if audit else None,
        hold=read_choices(profile).hold,
        warnings=tuple(dict.fromkeys(warnings)),
    )
