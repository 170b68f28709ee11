"""The panel's reports on memory, sizes, events and skills, and its four controls."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Literal

from msgspec.structs import replace

from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record
from memtend.core.text import readable
from memtend.gate.settings import set_setting
from memtend.hosts.host import Host
from memtend.hosts.library import Entry as SkillEntry
from memtend.hosts.loading import Gauge
from memtend.hosts.secrets import known_secrets
from memtend.hosts.staged import AGENT, SUBSYSTEMS, safe_label
from memtend.judge.choice import open_judge
from memtend.models.spec import model_name
from memtend.review.decisions import Decision, Decisions
from memtend.review.history import read_history
from memtend.skills import settings as skill_settings
from memtend.skills.ageing import is_ours
from memtend.skills.discover import assets_of, search_library
from memtend.skills.incidents import failing, open_incident
from memtend.skills.library import Library, Problem, Skill
from memtend.skills.settings import read_policy
from memtend.skills.sweep import last_uses
from memtend.store.copies import stored_copy
from memtend.store.counters import is_agents, may_age
from memtend.store.draft import read_manifest
from memtend.store.ledger import Event, newest_first, search
from memtend.text.diff import entries_diff, text_diff
from memtend.trim.audit import Audit
from memtend.trim.choices import keep_key, read_choices, set_hold
from memtend.trim.diagnosis import diagnose
from memtend.trim.entry import Entry
from memtend.trim.file_secrets import scan_files
from memtend.trim.flags import WHOLE_FILE, Flag, all_flags
from memtend.trim.snapshot import take_snapshot

_MOST_OF_EACH = 200
_FILES_SHOWN = 50
_LISTED = 200
Control = Literal["memoryGate", "skillsGate", "killSwitch", "hold"]
Ageing = Literal["agents", "handed_over", "owners", "never"]


class FlaggedEntry(Record, frozen=True):
    index: int
    text: str
    chars: int
    pinned: bool
    flags: tuple[Flag, ...]
    digest: str = ""
    is_kept: bool = False
    """The owner chose to keep it, so no trim asks about it until it changes."""


class StoreReport(Record, frozen=True):
    store: str
    chars: int
    ceiling: int
    entries: tuple[FlaggedEntry, ...]
    gauges: tuple[Gauge, ...] = ()
    """The caps at which the agent cuts it, in the agent's own units."""
    is_loaded: bool = True


class MemoryReport(Record, frozen=True):
    stores: tuple[StoreReport, ...]
    warnings: tuple[str, ...]
    file_flags: tuple[Flag, ...] = ()
    """Those on a whole file, which may be a note."""


def report_memory(host: Host, now: datetime) -> MemoryReport:
    """Give each entry with what an audit would flag, and save nothing."""
    snapshot, judge = take_snapshot(host, now), open_judge()
    cases, pinned = diagnose(snapshot, judge), snapshot.choices.pinned(snapshot.entries)
    flags: defaultdict[tuple[str, int], list[Flag]] = defaultdict(list)
    in_notes = scan_files(host, ()).in_notes if host.project else ()
    for flag in (*all_flags(snapshot, cases), *in_notes):
        flags[flag.store, flag.index].append(flag)

    def flagged(entry: Entry) -> FlaggedEntry:
        own = tuple(flags[entry.store, entry.index])
        is_kept = keep_key(entry.store, entry.digest) in snapshot.choices.keeps
        return FlaggedEntry(
            entry.index, entry.shown, len(entry.text), entry in pinned, own, entry.digest, is_kept
        )

    def reported(store: str) -> StoreReport:
        entries, loading = tuple(map(flagged, snapshot.entries_of[store])), snapshot.loadings[store]
        size = snapshot.files[store].chars, snapshot.ceilings[store]
        return StoreReport(store, *size, entries, loading.gauges, not loading.why_not)

    return MemoryReport(
        tuple(map(reported, snapshot.entries_of)),
        (*snapshot.warnings, *filter(None, [judge.warning])),
        tuple(flag for (_, index), own in flags.items() if index == WHOLE_FILE for flag in own),
    )


class SizeAt(Record, frozen=True):
    at: datetime
    chars: int


def sizes_over_time(host: Host) -> dict[str, list[SizeAt]]:
    """Give the sizes of each document that the saved audits and the ledger tell, oldest first."""
    sizes: dict[str, list[SizeAt]] = {store: [] for store in host.documents}
    for path in sorted(host.state.glob("audits/*.json"))[-_MOST_OF_EACH:]:
        with suppress(MemtendError):
            if audit := load_record(path, Audit):
                for store, usage in audit.stores.items():
                    sizes.setdefault(store, []).append(SizeAt(audit.at, usage.chars))
    wanted = Counter(dict.fromkeys(host.documents, _MOST_OF_EACH))
    for event in newest_first(host):
        if event.entries and wanted[event.target]:
            wanted[event.target] -= 1
            with suppress(MemtendError):
                if event.after and (data := stored_copy(host, event.after)) is not None:
                    chars = host.parse(event.target, data).chars
                    sizes[event.target].append(SizeAt(event.at, chars))
            if not wanted.total():
                break
    return {store: sorted(own, key=lambda size: size.at) for store, own in sizes.items()}


def diff_of_event(host: Host, event_id: str) -> str:
    """Show what an event changed in documents, notes and skills, from the copies for undo."""
    event = next((event for event in search(host, "id", event_id) if event.id == event_id), None)
    if event is None:
        message = f"No event has the id {safe_label(event_id)!r}."
        raise MemtendError("ERR_NOT_FOUND", message, "See: memtend log")
    return _diff_of(host, event)


def diff_of_events(host: Host, events: Sequence[Event]) -> str:
    changes = (event for event in events if event.manifest)
    return "\n".join(filter(None, (_diff_of(host, e) for e in islice(changes, _LISTED))))


def _diff_of(host: Host, event: Event) -> str:
    def text(key: str | None) -> str | None:
        return key and readable(stored_copy(host, key))

    def texts(keys: Iterable[str | None]) -> list[str]:
        return list(filter(None, map(text, keys)))

    before, after = texts(e.before for e in event.entries), texts(e.after for e in event.entries)
    known = known_secrets(host, [*before, *after])
    files = [f for f in read_manifest(host, event).all_files if _is_shown(host, event, f.path)]
    is_document = event.target in host.documents
    path = host.short_name(host.path_of(event.target)) if is_document else event.target
    diffs = [entries_diff(before, after, path, known)]
    for file in files[:_FILES_SHOWN]:
        name = host.short_name(file.path)
        diffs.append(text_diff(text(file.before), text(file.after), name, known))
    return "\n".join(filter(None, diffs))


def _is_shown(host: Host, event: Event, name: str) -> bool:
    """Leave out bookkeeping, and a document whose change the event's entries already show."""
    path = host.home / name
    queues = map(host.holding.folder, SUBSYSTEMS) if host.holding else ()
    is_bookkeeping = path.is_relative_to(host.state) or path.parent in queues or path.name[0] == "."
    return not is_bookkeeping and not (event.entries and host.is_document(name))


class Shelved(Record, frozen=True):
    skill: Skill
    days_until_stale: int | None
    """0 if the next sweep would do it. None for a skill that does not age."""
    days_until_archived: int | None
    is_failing: bool
    """Its last use failed, and it has not changed since."""
    errors_in_a_row: int = 0
    error: str | None = None
    """With which it is failing."""


class Opened(Record, frozen=True):
    shelved: Shelved
    text: str | None
    """Its SKILL.md. None for a new skill that still waits."""
    assets: tuple[str, ...]
    history: tuple[Event, ...]
    problems: tuple[Problem, ...]
    ageing: Ageing = "never"
    """The agent's skills age. One of the owner's does once it is handed over."""
    can_heal: bool = False
    """The failed call was kept. A skill may also be failing by its counters alone."""
    heal_model: str | None = None
    """The one that healing calls if the rules find no patch."""
    decisions: tuple[Decision, ...] = ()
    """Its history, in words."""
    place: str = ""
    """Its folder, below that of all skills."""
    outside_changes: tuple[str, ...] = ()
    """The ids of those that wait."""
    other_model: str | None = None
    """The one that healing calls on request, if none is set for it."""
    can_pin: bool = True
    """False for an agent whose skills never age."""


class SkillReport:
    """One look at the skills: how long each has left, and what it holds. It counts no view."""

    def __init__(self, host: Host, now: datetime) -> None:
        self._library = library = Library(host)
        self.warnings = library.warnings
        self.problems = list(library.problems())
        self._entries = {entry.name: entry for entry in (*library.entries, *library.drafts)}
        days = self._days_left(now)
        self.skills: dict[str, Shelved] = {}
        for name, entry in sorted(self._entries.items()):
            skill, (stale, archived) = library.skill(entry), days.get(name, (None, None))
            found = failing(library, entry) if skill.path and not entry.is_archived else None
            errors, error = (found.errors, found.error) if found else (0, None)
            self.skills[name] = Shelved(skill, stale, archived, found is not None, errors, error)

    def search(self, query: str, limit: int) -> list[Shelved]:
        """Find skills, the best first, each with a snippet."""
        hits = search_library(self._library, query, limit, everything=True).skills
        return [replace(self.skills[hit.name], skill=hit) for hit in hits]

    def open(self, name: str) -> Opened:
        entry = self._entries.get(name) or self._library.find(name)
        shelved = self.skills[entry.name]
        path, names = shelved.skill.path, {*self._library.names(entry), self._library.place(entry)}
        history = read_history(self._library.host)
        decisions = Decisions(self._library.host, history)
        parts = ([event for event in own if event.target in names] for own in decisions.all())
        model = self._library.config.model_for("heal")
        return Opened(
            shelved,
            entry.read() if path and entry.digest else None,
            tuple(sorted(assets_of(entry))[:_LISTED]) if path else (),
            tuple(event for event in history.events if event.target in names)[:_LISTED],
            tuple(problem for problem in self.problems if problem.path == path),
            self._ageing(entry),
            bool(shelved.is_failing and open_incident(self._library, entry)),
            model and model_name(model),
            tuple(map(decisions.told, islice(filter(None, parts), _LISTED))),
            self._library.place(entry),
            can_pin=self._library.host_library.usage_file is not None,
        )

    def _ageing(self, entry: SkillEntry) -> Ageing:
        library, record = self._library, self._library.record(entry)
        if entry.is_archived or not (library.host_library.usage_file and is_ours(library, entry)):
            return "never"
        if is_agents(record):
            return "agents"
        return "handed_over" if may_age(record) else "owners"

    def _days_left(self, now: datetime) -> dict[str, tuple[int, int]]:
        try:
            policy = read_policy(self._library.config)
            uses = last_uses(self._library) if policy.is_enabled else {}
        except MemtendError as error:
            self.warnings.append(f"No skill ages for now. {error.message}")
            return {}

        def days(used: datetime, span: timedelta) -> int:
            return max(0, math.ceil((span - (now - used)) / timedelta(days=1)))

        return {
            name: (days(used, policy.stale_after), days(used, policy.archive_after))
            for name, used in uses.items()
        }


class Controls(Record, frozen=True):
    memory_gate: bool
    skills_gate: bool
    kill_switch: bool
    """True if it is thrown, so that the agent is shut out of the library."""
    hold: str | None
    warnings: tuple[str, ...]
    offered: tuple[Control, ...]
    """Those that this host has."""


def read_controls(host: Host) -> Controls:
    config = host.settings()
    warnings = filter(None, (config.gate_warning(subsystem) for subsystem in SUBSYSTEMS))
    return Controls(
        memory_gate=config.is_gated("memory"),
        skills_gate=config.is_gated("skills"),
        kill_switch=not skill_settings.is_admitted(config, AGENT),
        hold=read_choices(host).hold,
        warnings=tuple(dict.fromkeys(warnings)),
        offered=_offered(host),
    )


def set_control(host: Host, control: Control, *, on: bool, reason: str = "") -> Controls:
    if control not in _offered(host):
        problem = f"The agent {host.agent} has no {control}."
        raise MemtendError("ERR_INVALID_FLAG", problem, f"It has: {', '.join(_offered(host))}")
    if control == "hold":
        set_hold(host, (reason.strip() or "no reason given") if on else None)
    elif control == "killSwitch":
        set_setting(host, skill_settings.KEY, str(not on))
    else:
        key = host.settings().gate_key("memory" if control == "memoryGate" else "skills")
        set_setting(host, key, str(on))
    return read_controls(host)


def _offered(host: Host) -> tuple[Control, ...]:
    """Name the controls. An agent with no tools for memory and skills reads past the switches."""
    return ("memoryGate", "skillsGate", "killSwitch", "hold") if host.staging else ("hold",)
