"""Memory and skills as the owner last accepted them, plus every change of ours since.

Whatever differs from this went around memtend. Callers hold our lock.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import TEMPORARY_SUFFIX
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest, readable
from memtend.judge.secrets import redact
from memtend.profile import ledger
from memtend.profile.config import read_config_or_defaults
from memtend.profile.copies import exact_copy, jot_copy, stored_copy
from memtend.profile.documents import NEVER_SCANNED, walk_folders
from memtend.profile.draft import FileChange, read_manifest
from memtend.profile.env_file import known_secrets
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.memory_file import parse_memory, read_memory
from memtend.profile.skill_file import may_be_runnable


class Sighting(Record, frozen=True):
    store: Store
    index: int
    at: datetime


class Baseline(Record, frozen=True):
    memory: dict[Store, list[str]]
    """The hashes of each file's title and entries."""
    skills: dict[str, str]
    """The hash of each file, by its stored path."""
    ledger_size: int
    """The events up to this byte are included."""
    sighted: dict[str, Sighting]
    """Every entry that we ever saw, so that recall finds one that has vanished."""
    since: dict[str, datetime]
    """When each drift that still waits was first noticed."""
    overwritten: dict[str, str | None]
    """Unaccepted entries and files that a write of ours replaced, with what was accepted there.

    If an undo brings one back, it must wait again.
    """
    reverts: list[str]
    """Events that only moved between the baseline and a drift, and so never change it."""
    archived: list[str] = msgspec.field(default_factory=list)
    """The hash of each SKILL.md that was accepted when it was archived or left the watch."""
    create_dir: str | None = None
    """The stored path of the folder that is watched beside skills/."""
    inherited: list[str] = msgspec.field(default_factory=list)
    """Runnable skills that it held when the watch began. They wait, but no revert deletes them."""


class FileDrift(NamedTuple):
    """A skill's file that is not as accepted: its hash on each side, and its live content."""

    path: str
    accepted: str | None
    live: str | None
    data: bytes | None


def has_baseline(profile: Profile) -> bool:
    return _path(profile).exists()


def ensure_baseline(profile: Profile) -> None:
    """Before a write, so that a write to a new create_dir is not taken for what it held."""
    try:
        stored = load_record(_path(profile), Baseline)
    except MemtendError:
        return  # drift watch reports a damaged baseline, which must not stop a write
    if stored is None or stored.create_dir != _create_dir(profile, stored.create_dir):
        save_baseline(profile, read_baseline(profile))


def read_baseline(profile: Profile) -> Baseline:
    """The first call takes the profile as it finds it."""
    stored = load_record(_path(profile), Baseline)
    size = ledger.ledger_size(profile)
    if stored is None:
        baseline = Baseline({}, {}, size, {}, {}, {}, [], create_dir=_create_dir(profile, None))
        for store, parts in sight_memory(profile, baseline).items():
            baseline.memory[store] = list(dict.fromkeys(map(digest, parts)))
        for name, key, data in live_skill_files(profile, baseline):
            baseline.skills[name] = key
            if data is not None:
                jot_copy(profile, key, data)
        for folder, names in walk_folders(profile.archive):
            if "SKILL.md" in names and os.path.isfile(path := os.path.join(folder, "SKILL.md")):
                baseline.archived.append(_identify(path)[0])
        return baseline
    for event in ledger.read_events(
        profile, stored.ledger_size if stored.ledger_size <= size else 0
    ):
        _include(profile, stored, event)
    if (create_dir := _create_dir(profile, stored.create_dir)) != stored.create_dir:
        stored = _move_watch(profile, stored, create_dir)
    return replace(stored, ledger_size=size)


def _create_dir(profile: Profile, last_known: str | None) -> str | None:
    """None for one inside skills/, which is watched anyway, or around the profile's own files."""
    config = read_config_or_defaults(profile)
    if config.error:
        return last_known
    if (folder := config.skills_create_dir()) is None:
        return None
    real, skills, state = (
        Path(os.path.realpath(p)) for p in (folder, profile.skills, profile.state)
    )
    is_inside = folder.is_relative_to(profile.skills) or real.is_relative_to(skills)
    is_around = skills.is_relative_to(real) or state.is_relative_to(real)
    return None if is_inside or is_around else profile.name_of(folder)


def _move_watch(profile: Profile, old: Baseline, create_dir: str | None) -> Baseline:
    """Forget the former folder and take the new one as it is, which approves nothing to run."""
    kept = {name: key for name, key in old.skills.items() if name.startswith("skills/")}
    left = [k for name, k in old.skills.items() if name not in kept and name.endswith("/SKILL.md")]
    archived = list(dict.fromkeys([*old.archived, *left]))
    baseline = replace(old, skills=kept, archived=archived, create_dir=create_dir, inherited=[])
    approved = {*archived, *(key for name, key in kept.items() if name.endswith("/SKILL.md"))}
    for name, key, data in _files_in(profile, create_dir) if create_dir else ():
        if data is not None:
            jot_copy(profile, key, data)
        may_run = name.endswith("/SKILL.md") and may_be_runnable(readable(data) or "")
        if may_run and key not in approved:
            baseline.inherited.append(name)
        else:
            baseline.skills[name] = key
    return baseline


def save_baseline(profile: Profile, baseline: Baseline) -> None:
    if load_record(_path(profile), Baseline) != baseline:
        save_record(_path(profile), baseline)


def live_parts(profile: Profile) -> dict[Store, tuple[str, ...]]:
    """Of each file that can be read."""
    live = {}
    for store in STORES:
        try:
            live[store] = read_memory(profile, store).parts
        except MemtendError:
            continue
    return live


def sight_memory(profile: Profile, baseline: Baseline) -> dict[Store, tuple[str, ...]]:
    """The live parts. New ones are copied, without their secrets."""
    live = live_parts(profile)
    new = [
        (s, n, t)
        for s in live
        for n, t in enumerate(live[s], 1)
        if digest(t) not in baseline.sighted
    ]
    texts = (text for parts in live.values() for text in parts) if new else ()
    known = known_secrets(profile, texts)
    for store, index, text in new:
        jot_copy(profile, digest(text), redact(text, known).encode())
        baseline.sighted[digest(text)] = Sighting(store, index, clock.now())
    return live


def live_skill_files(
    profile: Profile, baseline: Baseline
) -> Iterator[tuple[str, str, bytes | None]]:
    """Each file's stored path, hash and content. One too large or unreadable goes by its stat."""
    for root in filter(None, ("skills", baseline.create_dir)):
        yield from _files_in(profile, root)


def _files_in(profile: Profile, root: str) -> Iterator[tuple[str, str, bytes | None]]:
    start = len(str(profile.home / root))
    for folder, names in walk_folders(profile.home / root, with_assets=True):
        for path in (os.path.join(folder, name) for name in names):
            name = root + path[start:].replace(os.sep, "/")
            if is_watched(name, root) and os.path.isfile(path):
                yield name, *_identify(path)


def is_watched(name: str, create_dir: str | None = None) -> bool:
    """Not Hermes's own bookkeeping beside the skills, nor a file in the middle of a write."""
    if create_dir and name.startswith(f"{create_dir}/"):
        name = "skills" + name.removeprefix(create_dir)
    *folders, file = name.split("/")
    is_hidden = file.startswith(".")
    is_backup = folders[1:2] in ([".curator_backups"], [".locks"]) and file != "SKILL.md"
    is_temporary = is_hidden and (".tmp." in file or file.endswith(TEMPORARY_SUFFIX))
    is_scanned = folders[:1] == ["skills"] and NEVER_SCANNED.isdisjoint(folders)
    is_bookkeeping = is_backup or (is_hidden and len(folders) == 1)
    return is_scanned and name.isprintable() and not (is_bookkeeping or is_temporary)


def _identify(path: str) -> tuple[str, bytes | None]:
    status = os.stat(path)
    if status.st_size > limits.STATE_FILE_BYTES or not os.access(path, os.R_OK):
        return digest(f"{status.st_size} {status.st_mtime_ns}"), None
    with open(path, "rb") as file:
        data = file.read()
    return digest(data), data if len(data) <= limits.DOCUMENT_BYTES else None


def _include(profile: Profile, baseline: Baseline, event: ledger.Event) -> None:
    if event.action == "drift.revert" or event.undoes in baseline.reverts:
        baseline.reverts.append(event.id)
        return
    for store in (store for store in STORES if store == event.target and event.entries):
        _include_entries(profile, baseline, event, store)
    manifest = read_manifest(profile, event)
    unwatched = [file for file in manifest.files if not is_watched(file.path, baseline.create_dir)]
    archived = {file.after for file in unwatched}
    restored = {file.before for file in unwatched} - {None}
    for change in manifest.files:
        if not is_watched(change.path, baseline.create_dir):
            continue
        accepted = baseline.skills.pop(change.path, None)
        is_gone = change.after is None and change.path.endswith("/SKILL.md")
        if accepted and is_gone and (manifest.is_witnessed or accepted in archived):
            baseline.archived.append(accepted)
        if accepted != change.before:
            baseline.overwritten[f"{change.path} {change.before}"] = accepted
        key = _carried_over(profile, accepted, change)
        if manifest.is_unaccepted:
            key = accepted
        elif event.undoes:
            key = baseline.overwritten.pop(f"{change.path} {change.after}", key)
        elif accepted is None and change.before is None and change.after in restored:
            key = _as_archived(baseline, change)
        if key:
            baseline.skills[change.path] = key


def _as_archived(baseline: Baseline, change: FileChange) -> str | None:
    """What was accepted for a file that returns from the archive. The trip approves nothing."""
    if (mark := f"{change.path} {change.after}") in baseline.overwritten:
        return baseline.overwritten.pop(mark)
    is_known = change.after in baseline.archived or change.after in baseline.skills.values()
    return change.after if is_known or not change.path.endswith("/SKILL.md") else None


def _include_entries(
    profile: Profile, baseline: Baseline, event: ledger.Event, store: Store
) -> None:
    keys = baseline.memory.setdefault(store, [])
    # Removing one of two exact repeats leaves the text in the file.
    written = stored_copy(profile, event.after) if event.after else None
    remaining = set(map(digest, parse_memory(written, profile.memory_path(store)).parts))
    for entry in event.entries:
        at = keys.index(entry.before) if entry.before in keys else None
        if at is None and entry.before:
            baseline.overwritten[entry.before] = None
        elif at is not None and entry.before not in remaining:
            del keys[at]
        if entry.after is None or entry.after in keys:
            continue
        if event.undoes and entry.after in baseline.overwritten:
            del baseline.overwritten[entry.after]
        else:
            keys.insert(entry.position if at is None else at, entry.after)
        baseline.sighted.setdefault(entry.after, Sighting(store, entry.index, event.at))


def _carried_over(profile: Profile, accepted: str | None, change: FileChange) -> str | None:
    """A write of ours on top of a drifted file must not pass the drift off as accepted."""
    if accepted in (change.before, change.after) or change.after is None:
        return change.after
    from memtend.judge.merge import merge

    keys = (change.before, change.after, accepted)
    copies = [data for key in keys if key and (data := exact_copy(profile, key)) is not None]
    if len(copies) < len(keys) or (merged := merge(*copies)) is None:
        return accepted
    jot_copy(profile, digest(merged), merged)
    return digest(merged)


def _path(profile: Profile) -> Path:
    return profile.state / "baseline.json"


def move_ledger_mark(profile: Profile, line_ends: Iterable[int]) -> None:
    """Set the mark of included events back to a line's end, in a ledger that is to be rewritten."""
    with suppress(MemtendError):  # drift watch reports a damaged baseline
        if stored := load_record(_path(profile), Baseline):
            mark = max(end for end in line_ends if end <= stored.ledger_size)
            save_baseline(profile, replace(stored, ledger_size=mark))
