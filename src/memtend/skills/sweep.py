"""Age the unused skills that nothing depends on, and report the faults that are left to the owner.

A skill is active, then stale, then archived. All of that can be undone.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.hosts.host import Host
from memtend.hosts.library import Entry, Job
from memtend.hosts.skills.dependants import Dependant, Dependants
from memtend.hosts.staged import CANNOT_APPLY
from memtend.skills.ageing import ages, last_use
from memtend.skills.checkup import Checkup, check_up
from memtend.skills.library import Library, State
from memtend.skills.lifecycle import NO_AGEING
from memtend.skills.settings import Policy, read_policy
from memtend.store.counters import (
    ARCHIVED_FROM,
    as_archived,
    as_restored,
    key_of,
    read_usage,
    time_in,
    write_usage,
)
from memtend.store.draft import Draft
from memtend.store.skill_folders import SkillFolders, archive_slot, move_skill, place_of
from memtend.store.writer import change

_FIRST = "The first sweep of a profile only reports. To apply it now, add --force."


class Change(Record, frozen=True):
    name: str
    from_: State = msgspec.field(name="from")
    to: State
    unused_days: int


class Spared(Record, frozen=True):
    """A skill that is unused for long enough to age, and that something depends on."""

    name: str
    unused_days: int
    dependants: tuple[Dependant, ...]


class Swept(Record, frozen=True):
    ran: bool
    reason: str | None
    """Why it did not run."""
    changes: tuple[Change, ...] = ()
    """If it did not run, those that it would make."""
    report: Checkup | None = None
    events: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    spared: tuple[Spared, ...] = ()


def sweep(host: Host, now: datetime, *, force: bool = False, dry_run: bool = False) -> Swept:
    library = Library(host)
    jobs = library.host_library.jobs()
    if library.host_library.usage_file is None:
        return Swept(False, NO_AGEING, report=check_up(library, jobs))
    policy = read_policy(library.config)
    if not policy.is_enabled:
        return Swept(False, "The curator is disabled (curator.enabled, BB_CURATOR_ENABLED).")
    is_first = not force and _last_sweep_at(host) is None
    scheduled = _scheduled(library, jobs)
    wait = None if force or is_first else _why_not_yet(library, policy, now, scheduled)
    if wait and not dry_run:
        return Swept(False, wait)
    if dry_run or is_first:
        changes, spared, skipped = _age(Draft(host), policy, now)
        if not dry_run:
            _note_sweep(host)
        reasons = ("This was a dry run." if dry_run else "", _FIRST if is_first else "", wait)
        reason = " ".join(filter(None, reasons))
        return Swept(False, reason, changes, check_up(library, jobs), (), skipped, spared)
    _dependants(library)  # the first look is slow, and must not hold the agent's locks
    written = change(host, lambda draft: _age(draft, policy, now))
    with suppress(OSError):  # it has happened, and the next one then merely comes early
        _note_sweep(host)
    changes, spared, skipped = written.result
    report = check_up(Library(host), jobs)
    return Swept(
        True, None, changes, report, written.event_ids, (*skipped, *written.warnings), spared
    )


def last_uses(library: Library) -> dict[str, datetime]:
    """Give the last use of each skill that a sweep would age, by name."""
    if not (ageing := [entry for entry, _ in _ageing(library)]):
        return {}
    dependants = _dependants(library)
    uses = {e.name: last_use(e, library.record(e)) for e in ageing if not dependants.of(e)}
    return {name: time for name, time in uses.items() if time}


class _Aged(NamedTuple):
    changes: tuple[Change, ...]
    spared: tuple[Spared, ...]
    warnings: tuple[str, ...]
    """One for each skill that should have aged and could not."""


def _age(draft: Draft, policy: Policy, now: datetime) -> _Aged:
    library, usage = Library(draft.host), read_usage(draft)
    if errors := library.host_library.installer_errors():
        raise errors[0]
    folders, file = SkillFolders(draft.host), library.host_library.usage_file
    assert file is not None
    dependants = _dependants(library).checked()
    changes, spared, skipped = [], [], []
    for entry, state in _ageing(library):
        key = key_of(usage, library.names(entry))
        if needed_by := dependants.of(entry):
            if (last := last_use(entry, usage[key])) and now - last >= policy.stale_after:
                spared.append(Spared(entry.name, (now - last).days, needed_by))
            continue
        if usage[key].get(ARCHIVED_FROM):  # the host restored it, and does not reset its age
            usage[key] = as_restored(usage[key])
            continue
        usage[key] = _without_future_times(usage[key])
        if (last := last_use(entry, usage[key])) is None:
            skipped.append(
                f"{entry.name} stays: a time of its use in {file.path.name} cannot be read."
            )
            continue
        unused = now - last
        to: State = "stale" if unused >= policy.stale_after else "active"
        if unused >= policy.archive_after:
            folder = Path(entry.folder)
            try:
                move_skill(draft, folders, folder, archive_slot(draft, folders, folder))
                place = place_of(draft.host.name_of(folder))
                to, usage[key] = "archived", as_archived(usage[key], place, is_deleted=False)
            except MemtendError as error:
                skipped.append(f"{entry.name} stays. {error.message.removeprefix(CANNOT_APPLY)}")
        if to != state:
            usage[key] = usage[key] | {"state": to}
            changes.append(Change(entry.name, state, to, max(0, unused.days)))
    if usage != library.usage:
        write_usage(draft, usage)
    tally = ", ".join(f"{n} now {to}" for to, n in Counter(c.to for c in changes).items())
    draft.record("skills.sweep", "skills", reason=tally or "no change")
    by_name = attrgetter("name")
    return _Aged(
        tuple(sorted(changes, key=by_name)), tuple(sorted(spared, key=by_name)), tuple(skipped)
    )


def _ageing(library: Library) -> Iterator[tuple[Entry, State]]:
    """List the skills that age, unless something depends on them."""
    for entry in library.entries:
        if not entry.is_archived and ages(library, entry):
            skill = library.skill(entry)
            if not (skill.pinned or skill.pending):
                yield entry, skill.state


def _dependants(library: Library) -> Dependants:
    return Dependants(library.host, library.host_library, library.on_disk)


def _scheduled(library: Library, jobs: Sequence[Job]) -> set[str]:
    entries = (library.named_by_job(name) for job in jobs for name in job.skills)
    return {name for entry in entries if entry for name in library.names(entry)}


def _without_future_times(record: dict[str, object]) -> dict[str, object]:
    """Bring times that a wrong clock dated ahead back to now, the latest that they can be."""
    if clock.is_behind():
        return record
    fields = ("created_at", "last_used_at", "last_viewed_at", "restored_at")
    ahead = (f for f in fields if (time := time_in(record, f)) and clock.is_future(time))
    return record | dict.fromkeys(ahead, clock.now().isoformat())


class _LastSweep(Record, frozen=True):
    at: datetime


def _last_sweep_at(host: Host) -> datetime | None:
    last = load_record(_path(host), _LastSweep)
    return last.at if last else None


def _note_sweep(host: Host) -> None:
    save_record(_path(host), _LastSweep(clock.now()))


def _why_not_yet(
    library: Library, policy: Policy, now: datetime, scheduled: Collection[str]
) -> str | None:
    """Say why no sweep is due. Use of the `scheduled` skills, by jobs, is no conversation."""
    last = _last_sweep_at(library.host)
    if last and not clock.is_future(last) and policy.interval and now - last < policy.interval:
        return f"It is not due: the interval ends at {last + policy.interval:%Y-%m-%d %H:%M}Z."
    if not policy.min_idle:
        return None
    try:
        times = [library.host.last_message_at(now + clock.SKEW)]
    except MemtendError as error:
        return f"{error.message} So the agent may not be idle."
    for name, record in library.usage.items():
        if name not in scheduled:
            times += (time_in(record, f"last_{use}_at") for use in ("used", "viewed", "patched"))
    active = max((time for time in times if time and time <= now + clock.SKEW), default=None)
    if active and now - active < policy.min_idle:
        return f"The agent is not idle: it was last active at {active:%Y-%m-%d %H:%M}Z."
    return None


def _path(host: Host) -> Path:
    return host.state / "sweep.json"
