"""Audit memory: save a dated list of flags, and change no document."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError, storage_error
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest, printable
from memtend.hosts.contents import Contents, file_name
from memtend.hosts.host import Host
from memtend.hosts.library import HiddenSkill
from memtend.hosts.loading import Gauge, Loading
from memtend.hosts.settings import BUDGET_KEY, Settings
from memtend.hosts.state import own_files
from memtend.judge.relation import RULES
from memtend.trim.entry import Entry
from memtend.trim.file_secrets import SkillSecret, scan_files
from memtend.trim.flags import Flag, all_flags

# `status` reads the last audit, and has no need of the rules.
if TYPE_CHECKING:
    from memtend.trim.diagnosis import Diagnosis
    from memtend.trim.snapshot import Snapshot

WARN_PERCENT = 90


class Usage(Record, frozen=True, omit_defaults=True):
    chars: int
    ceiling: int
    entries: int
    gauges: tuple[Gauge, ...] = ()
    """The caps at which the agent cuts it, in the agent's own units."""
    is_loaded: bool = True
    is_unlimited: bool = False
    """The agent loads it at any size, so its ceiling is only what a trim aims for."""


def usage_of(host: Host, config: Settings, file: Contents, ceiling: int, loading: Loading) -> Usage:
    is_uncapped = host.project is not None and not loading.gauges and not file.misreadings
    is_unlimited = is_uncapped and config.get(BUDGET_KEY) is None
    is_loaded = not loading.why_not
    return Usage(file.chars, ceiling, len(file.entries), loading.gauges, is_loaded, is_unlimited)


class Audit(Record, frozen=True):
    profile: str
    at: datetime
    as_of: datetime
    stores: dict[str, Usage]
    flags: tuple[Flag, ...]
    fingerprint: str
    """Equal for two audits that flag the same texts for the same kinds of rot."""
    warnings: tuple[str, ...]
    path: str | None
    judge: str = RULES
    hidden_skills: tuple[HiddenSkill, ...] = ()
    skill_secrets: tuple[SkillSecret, ...] = ()
    agent: str = ""
    project: str | None = None

    @property
    def subject(self) -> str:
        """What was audited, for a title."""
        return f"{self.project}, as {self.agent} loads it" if self.project else self.profile


def examine(snapshot: "Snapshot") -> Audit:
    """Make an audit, and do not save it."""
    from memtend.judge.choice import open_judge
    from memtend.trim.diagnosis import diagnose

    judge = open_judge()
    cases = diagnose(snapshot, judge)
    scan = scan_files(snapshot.host, snapshot.stored_skills)
    stores = {
        store: usage_of(
            snapshot.host, snapshot.config, file, snapshot.ceilings[store], snapshot.loadings[store]
        )
        for store, file in snapshot.files.items()
    }
    return Audit(
        profile=printable(str(snapshot.host.location)),
        at=clock.now(),
        as_of=snapshot.now,
        stores=stores,
        flags=(*all_flags(snapshot, cases), *scan.in_notes),
        fingerprint=fingerprint_of(cases),
        warnings=(
            *snapshot.warnings,
            *scan.warnings,
            *filter(None, [judge.warning]),
            *dict.fromkeys(_nearly_full(snapshot, stores)),
            *map(snapshot.redact, _without_effect(snapshot)),
        ),
        path=None,
        judge=judge.name,
        hidden_skills=snapshot.hidden_skills,
        skill_secrets=scan.found,
        agent=snapshot.host.agent,
        project=printable(str(snapshot.host.project)) if snapshot.host.project else None,
    )


def audit(host: Host, now: datetime) -> Audit:
    from memtend.trim.snapshot import take_snapshot

    found = examine(take_snapshot(host, now))
    path = _folder(host) / f"{found.at.date()}.json"
    result = msgspec.structs.replace(found, path=printable(str(path)))
    try:
        with own_files(host):
            save_record(path, result)
    except OSError as error:
        warning = f"The flag list was not saved. {storage_error(error).message}"
        return msgspec.structs.replace(result, path=None, warnings=(*result.warnings, warning))
    return result


def latest_audit(host: Host) -> Audit | None:
    today = f"{(clock.now() + clock.SKEW).date()}"  # a later one is from a wrong clock
    newest = max((p for p in _folder(host).glob("*.json") if p.stem <= today), default=None)
    try:
        return load_record(newest, Audit) if newest else None
    except MemtendError:
        return None  # the next audit replaces it, and without one nothing is skipped


def fingerprint_of(cases: Mapping[Entry, "Diagnosis"]) -> str:
    flagged = (f"{e.store} {e.digest} {kind}" for e in cases for kind in cases[e].categories)
    return digest("\n".join(sorted(flagged)))


def intended_note(hidden: Iterable[HiddenSkill]) -> str | None:
    """Name in one line the skills that are hidden on purpose. Most hosts have some."""
    names = [f"{skill.name} ({skill.cause})" for skill in hidden if skill.intended]
    return f"Skills hidden from the agent on purpose: {', '.join(names)}." if names else None


def _without_effect(snapshot: "Snapshot") -> Iterable[str]:
    """Name the skills and settings that do not reach the agent as their owner would think."""
    yield from (f"{skill} {skill.fix}" for skill in snapshot.hidden_skills if not skill.intended)
    yield from snapshot.host.setup_warnings({skill.name for skill in snapshot.stored_skills})
    for store, file in snapshot.files.items():
        if file.entries and (why := snapshot.config.why_unloaded(store)):
            yield f"The agent is not shown {file_name(store)}, as {why}."


def _nearly_full(snapshot: "Snapshot", stores: Mapping[str, Usage]) -> Iterable[str]:
    for store, file in snapshot.files.items():
        loading = snapshot.loadings[store]
        has_flags = loading.why_not or (loading.gauges and loading.hidden)
        if has_flags or stores[store].is_unlimited:
            continue
        own = Gauge(file.chars, snapshot.ceilings[store], "characters")
        gauges = list(loading.gauges)
        if not gauges or own.cap != snapshot.host.documents[store].cap:
            gauges.append(own)
        gauge = max(gauges, key=lambda gauge: gauge.percent)
        if gauge.percent >= WARN_PERCENT:
            what = " with ".join(gauge.shared_by) or file_name(store)
            size = f"{gauge.used:,} of {gauge.cap:,} {gauge.unit}"
            yield f"{what} is {int(gauge.percent)}% full ({size})."


def _folder(host: Host) -> Path:
    return host.state / "audits"
