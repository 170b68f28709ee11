"""Age the agent's unused skills, and report the faults that are left to the owner.

A skill is active, then stale, then archived. All of that can be undone.
"""

import os
import re
from array import array
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from heapq import nsmallest
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from zlib import crc32

import msgspec

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.hosts.host import Host
from memtend.hosts.library import Entry, Job
from memtend.hosts.skills.folders import ASSET_FOLDERS
from memtend.hosts.skills.recipe import PLAIN, split_skill
from memtend.hosts.staged import CANNOT_APPLY
from memtend.judge.candidates import TermIndex
from memtend.skills.incidents import open_incident
from memtend.skills.library import Library, Problem, State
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
from memtend.text.markdown import TangledMarkdownError, without_code
from memtend.text.search.index import words_of

_LINK = re.compile(r"\]\(([^()\s:#]{1,300})(?:#[^()\s]{0,100})?(?: \"[^\"\n]{0,200}\")?\)")
_MENTION = re.compile(
    rf"(?<![\w/.~-])(?:\./)?((?:{'|'.join(sorted(ASSET_FOLDERS))})/[^\s`\"'()\]]+)"
)
_FILE = re.compile(r"(?!/)[\w ./-]+\.[A-Za-z]\w{0,7}")
_SKETCH = 16
_RIVALS = 8
_ALIKE = 0.5
_FIRST = "The first sweep of a profile only reports. To apply it now, add --force."
_EARLIEST_YEAR = 2000
"""An earlier time is a placeholder, or a count of milliseconds that happens to read as a date."""


class Failing(Record, frozen=True):
    name: str
    errors: int
    error: str | None


class Twins(Record, frozen=True):
    names: tuple[str, str]
    similarity: float


class BrokenLink(Record, frozen=True):
    name: str
    link: str


class OrphanedJob(Record, frozen=True):
    job: str
    skill: str
    archived: bool


class Checkup(Record, frozen=True):
    failing: tuple[Failing, ...]
    duplicates: tuple[Twins, ...]
    broken_links: tuple[BrokenLink, ...]
    orphaned_jobs: tuple[OrphanedJob, ...]
    problems: tuple[Problem, ...]


def check_up(library: Library, jobs: Sequence[Job]) -> Checkup:
    live = [entry for entry in library.entries if not entry.is_archived]
    links: list[BrokenLink] = []
    phrases = {}
    for entry in live:
        try:
            skill = split_skill(entry.read())
        except MemtendError:
            continue  # it is among the problems
        links += (BrokenLink(entry.name, link) for link in _broken_links(entry, skill.body))
        words = words_of(f"{entry.description}\n{skill.body}")
        phrases[entry.name] = array("I", {crc32(f"{a} {b}".encode()) for a, b in pairwise(words)})
    return Checkup(
        tuple(_failing(library, live)),
        tuple(_twins(phrases)),
        tuple(links),
        tuple(_orphaned(library, jobs)),
        tuple(library.problems()),
    )


def _failing(library: Library, live: Sequence[Entry]) -> Iterator[Failing]:
    for entry in live:
        record = library.record(entry)
        # Hermes counts a mere look as a use, so a kept incident outweighs a later use.
        failed, used = time_in(record, "last_error_at"), time_in(record, "last_used_at")
        if failed and (used is None or used < failed or open_incident(library, entry)):
            skill = library.skill(entry)
            yield Failing(entry.name, skill.error_count, skill.last_error)


def _broken_links(entry: Entry, body: str) -> list[str]:
    """List the missing files that a skill names outside its code blocks."""
    missing = _missing_files(entry, body)
    if missing:  # parsing is slow, and few skills need it
        with suppress(TangledMarkdownError):
            return _missing_files(entry, without_code(body))
    return missing


def _missing_files(entry: Entry, prose: str) -> list[str]:
    # scripts/build.sh in a skill with no scripts/ of its own is a file of the user's project.
    mentioned = (path.rstrip(".,;:!?*") for path in _MENTION.findall(prose))
    own = (
        path
        for path in mentioned
        if path.startswith("references/") or os.path.isdir(f"{entry.folder}/{path.split('/')[0]}")
    )
    linked = (unquote(link).removeprefix("./") for link in _LINK.findall(prose))
    paths = filter(_FILE.fullmatch, dict.fromkeys([*linked, *own]))
    return [path for path in paths if not os.path.exists(f"{entry.folder}/{path}")]


def _twins(phrases: Mapping[str, Sequence[int]]) -> Iterator[Twins]:
    """Find near copies. To stay linear, it compares only those that share a low hash."""
    names, index = list(phrases), TermIndex[int](budget=_SKETCH * _RIVALS * 4)
    for name, hashes in phrases.items():
        at, ours, scores = index.add(nsmallest(_SKETCH, hashes)), set(hashes), []
        for other in (names[number] for number in index.neighbours(at, _RIVALS)):
            common = len(ours.intersection(phrases[other]))
            scores.append((common / (len(ours) + len(phrases[other]) - common), other))
        if scores and (best := max(scores))[0] >= _ALIKE:
            yield Twins((best[1], name), round(best[0], 2))


def _orphaned(library: Library, jobs: Sequence[Job]) -> Iterator[OrphanedJob]:
    for job in jobs:
        for name in job.skills:
            entry, may_be_a_plugins = library.named_by_job(name), ":" in name
            if entry.is_archived if entry else not may_be_a_plugins:
                yield OrphanedJob(job.name, name.lstrip("/"), archived=entry is not None)


class Change(Record, frozen=True):
    name: str
    from_: State = msgspec.field(name="from")
    to: State
    unused_days: int


class Swept(Record, frozen=True):
    ran: bool
    reason: str | None
    """Why it did not run."""
    changes: tuple[Change, ...] = ()
    """If it did not run, those that it would make."""
    report: Checkup | None = None
    events: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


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
        changes, skipped = _age(Draft(host), policy, jobs, now)
        if not dry_run:
            _note_sweep(host)
        reasons = ("This was a dry run." if dry_run else "", _FIRST if is_first else "", wait)
        reason = " ".join(filter(None, reasons))
        return Swept(False, reason, changes, check_up(library, jobs), (), skipped)
    written = change(host, lambda draft: _age(draft, policy, jobs, now))
    with suppress(OSError):  # it has happened, and the next one then merely comes early
        _note_sweep(host)
    changes, skipped = written.result
    report = check_up(Library(host), jobs)
    return Swept(True, None, changes, report, written.event_ids, (*skipped, *written.warnings))


def last_uses(library: Library) -> dict[str, datetime]:
    """Give the last use of each skill that a sweep would age, by name."""
    ageing = _ageing(library, library.host_library.jobs())
    uses = {entry.name: _last_use(entry, library.record(entry)) for entry, _ in ageing}
    return {name: time for name, time in uses.items() if time}


def _age(
    draft: Draft, policy: Policy, jobs: Sequence[Job], now: datetime
) -> tuple[tuple[Change, ...], tuple[str, ...]]:
    """Age the skills on the draft. Give the changes, and a warning for each skill that stays."""
    library, usage = Library(draft.host), read_usage(draft)
    if errors := library.host_library.installer_errors():
        raise errors[0]
    folders, file = SkillFolders(draft.host), library.host_library.usage_file
    assert file is not None
    changes, skipped = [], []
    for entry, state in _ageing(library, jobs):
        key = key_of(usage, library.names(entry))
        if usage[key].get(ARCHIVED_FROM):  # the host restored it, and does not reset its age
            usage[key] = as_restored(usage[key])
            continue
        usage[key] = _without_future_times(usage[key])
        if (last_use := _last_use(entry, usage[key])) is None:
            skipped.append(
                f"{entry.name} stays: a time of its use in {file.path.name} cannot be read."
            )
            continue
        unused = now - last_use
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
    return tuple(sorted(changes, key=lambda change: change.name)), tuple(skipped)


def _ageing(library: Library, jobs: Sequence[Job]) -> Iterator[tuple[Entry, State]]:
    live = [entry for entry in library.entries if not entry.is_archived]
    needed = _scheduled(library, jobs)
    needed |= {name for entry in live for name in entry.steps}
    # A job's prompt may also just tell the agent to use a skill.
    needed |= {word.rstrip(".") for job in jobs for word in re.findall(r"[\w.-]+", job.prompt)}
    for entry in live:
        skill = library.skill(entry)
        is_needed = not needed.isdisjoint([*library.names(entry), library.place(entry)])
        if skill.author == "agent" and not (skill.pinned or skill.pending or is_needed):
            yield entry, skill.state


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


def _last_use(entry: Entry, record: dict[str, object]) -> datetime | None:
    """Find a skill's last use. None if a time cannot be read, as that one may be the latest.

    Patching a skill is not using it, and nor is looking at one that is meant to be run.
    """
    fields = ["created_at", "last_used_at", "restored_at"]
    if entry.kind == PLAIN:
        fields.append("last_viewed_at")
    written = [time_in(record, field) for field in fields if record.get(field) is not None]
    times = [time for time in written if time and time.year >= _EARLIEST_YEAR]
    if len(times) < len(written):
        return None
    return max(times) if times else datetime.fromtimestamp(entry.path.lstat().st_mtime, UTC)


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
