"""Bring the writes that the agent applies itself into the ledger.

It fires no hook when it approves a write. So we note each write beforehand, with a copy of its
target, and later record those whose replay explains what we find. All else stays drift.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import chain, combinations, islice
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core import clock, limits
from memtend.core.actor import acting
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, mode_of, read_bytes
from memtend.core.records import new_id
from memtend.core.text import decode, readable
from memtend.gate.expected_writes import (
    Base,
    Expected,
    Note,
    read_expected,
    save_expected,
    stash,
    stashed,
    waiting_ids,
)
from memtend.gate.memory_replay import replay_memory
from memtend.gate.replay import is_or_was_runnable
from memtend.gate.skill_replay import replay_skill
from memtend.gate.writes import Effect, FileWrite, MemoryWrite, Piece, SkillWrite, write_of
from memtend.hosts.host import Host
from memtend.hosts.staged import AGENT, BACKGROUND, SUBSYSTEMS, Staged, stated_names, stated_target
from memtend.hosts.state import own_files
from memtend.store import ledger, pending
from memtend.store.baseline import read_baseline, save_baseline, sight_memory
from memtend.store.copies import exact_copy
from memtend.store.counters import read_usage
from memtend.store.draft import Draft, FileChange, Manifest, read_manifest
from memtend.store.skill_folders import SKILL_FILE, SkillFolders, main_file, names_of
from memtend.store.writer import change

# A call can wait this long for an answer at the terminal. After that its process has died.
_LONGEST_CALL = timedelta(hours=1)
_BY_HERMES = "applied by Hermes"
_MOST_TRIES = 256


def expect_write(host: Host, write: Staged) -> str:
    """Note a write before the agent's tool runs. Pass the result to `look` afterwards."""
    call = write._replace(id=f"call-{new_id()}")
    look(host, call=call)
    return call.id


def look(host: Host, finished: str | None = None, call: Staged | None = None) -> tuple[str, ...]:
    """Record what the agent applied, and copy the target of all that waits. Gives the events."""
    settled: set[Note] = set()
    with acting(host.agent):  # whoever is looking, these writes were its own
        written = change(host, lambda draft: settled.update(_record(draft, finished)))
    with own_files(host):
        baseline = read_baseline(host)
        sight_memory(host, baseline)  # for recall, whatever removes an entry later
        save_baseline(host, baseline)
        save_expected(host, _renewed(host, settled, call))
    return written.event_ids


def _record(draft: Draft, finished: str | None) -> Iterator[Note]:
    """Record the expected writes that took place. Give the notes that are done with."""
    host = draft.host
    expected, waiting = read_expected(host), waiting_ids(host)
    by_target: defaultdict[str, list[Note]] = defaultdict(list)
    for note in expected.notes:
        if (note.subsystem, note.id) not in waiting:
            by_target[note.target].append(note)
    for target, notes in by_target.items():
        recorded: Sequence[Note] = ()
        with suppress(MemtendError, OSError, KeyError):  # with no copy to go by, it stays drift
            fork = draft.fork()
            recorded = _Reconciler(fork, target, expected.bases[target]).record(notes)
            draft.adopt(fork)
        for note in notes:
            at = note.called_at
            is_under_way = at and not clock.is_future(at) and clock.now() - at < _LONGEST_CALL
            if note in recorded or note.id == finished or not is_under_way:
                yield note


def _renewed(host: Host, settled: set[Note], call: Staged | None) -> Expected:
    earlier, waiting = read_expected(host), waiting_ids(host)
    notes = [n for n in earlier.notes if n not in settled and (n.subsystem, n.id) not in waiting]
    # The agent may be writing these targets right now, so a new copy could already hold the change.
    bases = {n.target: earlier.bases[n.target] for n in notes if n.target in earlier.bases}
    skills = SkillFolders(host)
    notes += _notes_of_queue(host, skills)
    if call:
        data = pending.staging_of(host).encode(call)
        target = _target_of(host, skills, call)
        notes.append(Note(call.id, call.subsystem, target, stash(host, data), clock.now()))
    for target in {note.target for note in notes} - bases.keys():
        with suppress(MemtendError, OSError):
            bases[target] = Base(_take_base(host, skills, target), ledger.ledger_size(host))
    return Expected(tuple(notes), bases)


def _notes_of_queue(host: Host, skills: SkillFolders) -> Iterator[Note]:
    for subsystem in SUBSYSTEMS:
        for record in pending.read_queue(host, subsystem)[0]:
            path = pending.record_path(host, subsystem, record.id)
            if data := read_bytes(path, limits.PENDING_BYTES):
                target = _target_of(host, skills, record)
                yield Note(record.id, subsystem, target, stash(host, data))


class _Write(NamedTuple):
    note: Note
    data: bytes
    origin: str
    write: MemoryWrite | SkillWrite


class _Step(NamedTuple):
    write: _Write
    effect: Effect
    before: Draft
    after: Draft


def _target_of(host: Host, skills: SkillFolders, record: Staged) -> str:
    """Name what a write changes: a store, or "skills" and each folder's name, with slashes."""
    if record.subsystem == "memory":
        return stated_target(record)
    folders = set()
    for name in stated_names(record):
        found = skills.all_meant(Draft(host), name)
        folders.add(found[0].name if found else name.rpartition("/")[2])
    return "/".join(["skills", *sorted(folders)])


def _take_base(host: Host, skills: SkillFolders, target: str) -> dict[str, tuple[str, int] | None]:
    """Copy a memory file, or all of a skill and the counters that its deletion would drop."""
    if target in host.documents:
        paths = [host.documents[target].path]
    else:
        paths = [usage.path] if (usage := host.library.usage_file) else []
        paths += _skill_files(host, skills, target)
    contents = {path: read_bytes(path, limits.STATE_FILE_BYTES) for path in paths}
    return {
        host.name_of(path): (
            None if data is None else (stash(host, data), mode_of(path) or PRIVATE_FILE)
        )
        for path, data in contents.items()
    }


class _Reconciler:
    def __init__(self, draft: Draft, target: str, base: Base) -> None:
        self._draft, self._host = draft, draft.host
        self._names = set(target.split("/")[1:])
        self._store = target if target in draft.host.documents else None
        self._skills = SkillFolders(self._host)
        self._since = ledger.read_events(self._host, base.ledger_size)
        self._modes = {name: file[1] for name, file in base.files.items() if file}
        self._past = Draft(self._host, written=self._as_it_was(target, base))
        for path in self._past.written:
            if path.name == SKILL_FILE and path.parent.name in self._names:
                self._skills.add(path.parent)

    def record(self, notes: Sequence[Note]) -> list[Note]:
        """Add an event for each write that took place, and give their notes."""
        ours = {event.pending for event in self._since}
        left = [write for note in notes if note.id not in ours for write in self._read(note)]
        recorded: list[Note] = []
        while steps := self._explanation(left):
            self._enter(steps)
            recorded += (step.write.note for step in steps)
            left = [write for write in left if write.note not in recorded]
        return recorded

    def _as_it_was(self, target: str, base: Base) -> dict[Path, bytes | None]:
        """Give the target's copy, brought up to date with what the ledger has recorded since."""
        host = self._host
        keys = {host.home / name: file and file[0] for name, file in base.files.items()}
        for event in self._since:
            for file in read_manifest(host, event).all_files:
                path = host.home / file.path
                is_inside = not self._names.isdisjoint(path.parent.parts)
                if file.is_part:
                    continue
                if path in keys or (is_inside and not path.is_relative_to(host.archive)):
                    keys[path] = file.after
        files: dict[Path, bytes | None] = dict.fromkeys(
            () if self._store else _skill_files(host, self._skills, target)
        )
        for path, key in keys.items():
            data = stashed(host, key) if key else None
            if key and data is None and (data := exact_copy(host, key)) is None:
                raise MemtendError("ERR_STORAGE", f"The copy of {path} is lost.")
            files[path] = data
        return files

    def _read(self, note: Note) -> Iterator[_Write]:
        path = pending.record_path(self._host, note.subsystem, note.id)
        with suppress(MemtendError):
            data = stashed(self._host, note.record) or b""
            record = pending.staging_of(self._host).parse(decode(data, path), note.subsystem, path)
            if not isinstance(write := write_of(record, self._host), FileWrite):
                yield _Write(note, data, record.origin, write)

    def _explanation(self, writes: Sequence[_Write]) -> list[_Step]:
        """Find the fewest writes whose result is on disk. The others may have been rejected."""
        subsets = chain.from_iterable(combinations(writes, n) for n in range(2, len(writes)))
        for subset in chain(combinations(writes, 1), islice(subsets, _MOST_TRIES), [writes]):
            with suppress(MemtendError):
                steps = list(self._replayed(subset))
                if steps and self._is_on_disk(steps[-1].after):
                    return steps
        return []

    def _replayed(self, writes: Sequence[_Write]) -> Iterator[_Step]:
        before = self._past
        for one in writes:
            after = before.fork()
            if isinstance(one.write, MemoryWrite):
                effect = replay_memory(after, one.write, ())
            else:
                # As a delete for good: the slot that it took in the archive is found later.
                write = replace(one.write, archive=False, in_archive=False)
                effect = replay_skill(after, self._skills, write, AGENT, is_agents=True)
            if effect.pieces:
                yield _Step(one, effect, before, after)
                before = after

    def _is_on_disk(self, after: Draft) -> bool:
        if self._store:
            old, new, live = (
                set(draft.read_memory(self._store).entries)
                for draft in (self._past, after, self._draft)
            )
            return old != new and new - old <= live and live.isdisjoint(old - new)
        # As text, since the agent does not keep line ends.
        changed = _changed(self._past, after)
        return bool(changed) and all(
            readable(after.read(path)) == readable(self._draft.read(path)) for path in changed
        )

    def _enter(self, steps: Sequence[_Step]) -> None:
        if not self._store:
            self._take_live_bytes(steps)
        is_runnable = any(map(self._is_runnable, steps))
        for step in steps:
            note, write = step.write.note, step.write.write
            files = [
                self._change(path, step.before.read(path), step.after.read(path))
                for path in _changed(step.before, step.after)
            ]
            if write.action == "delete":
                files += self._traces_of_deletion(step)
            if not note.called_at:
                path = pending.record_path(self._host, note.subsystem, note.id)
                files.append(self._change(path, step.write.data, None))
            if step.effect.memory:  # each entry that it changed, for undo and recall
                for piece in step.effect.pieces:
                    self._draft.keep(piece.before)
                    self._draft.keep(piece.after)
            is_unaccepted = is_runnable and write.action != "delete"
            self._draft.record_landed(
                f"{note.subsystem}.{'write' if note.called_at else 'approve'}",
                step.effect.target,
                Manifest(tuple(files), is_landed=True, is_unaccepted=is_unaccepted),
                entries=step.effect.entries,
                pending=None if note.called_at else note.id,
                origin=step.write.origin,
                reason=f"{_BY_HERMES}, and not accepted to run" if is_unaccepted else _BY_HERMES,
            )
        self._past = steps[-1].after

    def _take_live_bytes(self, steps: Sequence[_Step]) -> None:
        """Make each file's last change end in the very bytes that the agent wrote."""
        last = {path: at for at, s in enumerate(steps) for path in _changed(s.before, s.after)}
        for path, at in last.items():
            live = self._draft.read(path)
            if readable(live) == readable(steps[at].after.read(path)):
                for step in steps[at:]:
                    step.after.written[path] = live

    def _is_runnable(self, step: _Step) -> bool:
        if self._store or step.write.write.action == "delete":
            return False
        effects = [effect for _, effect in step.effect.parts] or [step.effect]
        for path in (main_file(effect.folder) for effect in effects if effect.folder):
            texts = (readable(draft.read(path)) for draft in (step.before, step.after))
            if is_or_was_runnable(self._host, Piece(self._host.name_of(path), *texts)):
                return True
        return False

    def _traces_of_deletion(self, step: _Step) -> Iterator[FileChange]:
        """List a deleted skill's archive slot and counters, so that an undo covers them too."""
        folder = step.effect.folder
        assert folder is not None
        text, names = step.before.read(main_file(folder)), tuple(names_of(step.before, folder))
        archived = self._host.archive.glob(f"*/{SKILL_FILE}")
        slots = (path for path in archived if path.parent.name.startswith(names))
        twins = sorted(path.parent for path in slots if self._draft.read(path) == text)
        is_archived = step.write.note.called_at and step.write.origin == BACKGROUND
        if is_archived and twins:
            for path in self._skills.contents(self._draft, twins[-1]):
                yield self._change(path, None, self._draft.read(path))
        if (usage := self._host.library.usage_file) is None:
            return
        path = usage.path
        with suppress(MemtendError):
            then, now = usage.parse(self._past.read(path)), read_usage(self._draft)
            if lost := {n: then[n] for n in names if n in then and then[n] != now.get(n)}:
                yield self._change(path, usage.encode(now | lost), self._draft.read(path))

    def _change(self, path: Path, before: bytes | None, after: bytes | None) -> FileChange:
        name, keep = self._host.name_of(path), self._draft.keep
        mode = self._modes.get(name) or mode_of(path) or PRIVATE_FILE
        return FileChange(name, keep(before), keep(after), mode)


def _changed(before: Draft, after: Draft) -> list[Path]:
    return [path for path, data in after.written.items() if before.written.get(path) != data]


def _skill_files(host: Host, skills: SkillFolders, target: str) -> list[Path]:
    live = Draft(host)
    folders = [f for name in target.split("/")[1:] for f in skills.all_named(live, name)]
    return [path for folder in folders for path in skills.contents(live, folder)]
