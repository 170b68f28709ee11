"""Memory, skills and notes as the owner last accepted them, plus every change of ours since.

Whatever differs from this went around memtend. Callers hold our lock.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.files import mode_of
from memtend.core.records import load_record, save_record
from memtend.core.text import digest, readable
from memtend.judge.secrets import PLACEHOLDER
from memtend.profile import ledger
from memtend.profile.baseline_record import Baseline, Sighting
from memtend.profile.bookmark import bookmark_end, events_after
from memtend.profile.config import read_config_or_defaults
from memtend.profile.copies import jot_copy
from memtend.profile.credentials import certain_in, erased
from memtend.profile.documents import note_files, walk_folders
from memtend.profile.env_file import certain_secrets
from memtend.profile.home import STORES, Profile, Store
from memtend.profile.memory_file import read_memory
from memtend.profile.overwrites import save_overwrites
from memtend.profile.skill_file import may_be_runnable
from memtend.profile.watched import (
    content,
    file_status,
    files_below,
    hash_large_files,
    identify,
    is_watched,
)

_MOST_LAG_BYTES = 32 * 1024
"""Of ledger that the stored baseline does not include, before a write brings it up to date."""


class FileDrift(NamedTuple):
    """A skill's file or a note that is not as accepted, with its hash on each side."""

    path: str
    accepted: str | None
    live: str | None
    profile: Profile

    @property
    def data(self) -> bytes | None:
        """Read when asked for. None also if it is too large, or is a file of credentials."""
        return content(self.profile, self.path, self.live) if self.live else None


class LiveFile(NamedTuple):
    name: str
    key: str
    mode: int


def has_baseline(profile: Profile) -> bool:
    return _path(profile).exists()


def hash_ahead(profile: Profile) -> None:
    """Hash the skills' large files. Call it before taking the lock, so that no write waits."""
    for root in filter(None, ("skills", _create_dir(profile, None))):
        hash_large_files(profile, root)


def ensure_baseline(profile: Profile) -> None:
    """Before a write: take the baseline, and keep it from falling far behind the ledger.

    A write to a new create_dir must not be taken for what that folder held.
    """
    try:
        stored = load_record(_path(profile), Baseline)
    except MemtendError:
        return  # drift watch reports a damaged baseline, which must not stop a write
    if stored is None or stored.create_dir != _create_dir(profile, stored.create_dir):
        save_baseline(profile, read_baseline(profile))
    elif not stored.bookmark or ledger.ledger_size(profile) - stored.ledger_size > _MOST_LAG_BYTES:
        with suppress(MemtendError):
            save_baseline(profile, read_baseline(profile))


def read_baseline(profile: Profile) -> Baseline:
    """The first call takes the profile as it finds it."""
    stored = load_record(_path(profile), Baseline)
    size, bookmark = bookmark_end(profile)
    if stored is None:
        return replace(_as_found(profile, size), bookmark=bookmark)
    if (stored.ledger_size, stored.bookmark) != (size, bookmark):
        from memtend.profile.accepted import include

        for event in events_after(profile, stored.ledger_size, stored.bookmark):
            include(profile, stored, event)
    if (create_dir := _create_dir(profile, stored.create_dir)) != stored.create_dir:
        stored = _move_watch(profile, stored, create_dir)
    if stored.notes is None:
        stored = _with_notes(profile, stored)
    return replace(stored, ledger_size=size, bookmark=bookmark)


def _as_found(profile: Profile, ledger_size: int) -> Baseline:
    create_dir = _create_dir(profile, None)
    baseline = Baseline({}, {}, ledger_size, {}, {}, {}, [], create_dir=create_dir, is_slim=True)
    for store, parts in sight_memory(profile, baseline).items():
        baseline.memory[store] = list(dict.fromkeys(map(digest, parts)))
    for file in live_skill_files(profile, baseline):
        take_file(profile, baseline, baseline.skills, file)
    for folder, _ in walk_folders(profile.archive):
        if status := file_status(path := os.path.join(folder, "SKILL.md")):
            baseline.archived.append(identify(profile, path, status))
    baseline = _with_notes(profile, baseline)
    renew_modes(profile, baseline)
    return baseline


def _with_notes(profile: Profile, baseline: Baseline) -> Baseline:
    notes: dict[str, str] = {}
    for file in live_notes(profile, baseline):
        take_file(profile, baseline, notes, file)
    return replace(baseline, notes=notes)


def take_file(
    profile: Profile, baseline: Baseline, accepted: dict[str, str], file: LiveFile
) -> None:
    """Enter the file in `accepted` as it is, with a copy to revert to."""
    accepted[file.name], baseline.modes[file.name] = file.key, file.mode
    if (data := content(profile, file.name, file.key)) is not None:
        jot_copy(profile, file.key, data)


def renew_modes(profile: Profile, baseline: Baseline) -> None:
    """Note the mode of each folder around an accepted file, and forget all that is not accepted."""
    files, folders = {*baseline.skills, *(baseline.notes or ())}, set()
    for name in files:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    for name in baseline.modes.keys() - files - folders:
        del baseline.modes[name]
    for name in folders:
        with suppress(OSError):
            if mode := mode_of(profile.home / name):
                baseline.modes[name] = mode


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
    for file in _files_in(profile, create_dir) if create_dir else ():
        take_file(profile, baseline, baseline.skills, file)
        is_unapproved = file.name.endswith("/SKILL.md") and file.key not in approved
        if is_unapproved and may_be_runnable(readable(content(profile, file.name, file.key)) or ""):
            del baseline.skills[file.name]
            baseline.inherited.append(file.name)
    return baseline


def save_baseline(profile: Profile, baseline: Baseline) -> None:
    save_overwrites(profile, baseline.overwrites)
    baseline = replace(baseline if baseline.is_slim else _slimmed(profile, baseline), overwrites={})
    if load_record(_path(profile), Baseline) != baseline:
        save_record(_path(profile), baseline)


def _slimmed(profile: Profile, baseline: Baseline) -> Baseline:
    """Without the entries that recall finds through the ledger."""
    left = {entry.before for event in ledger.read_events(profile) for entry in event.entries}
    left -= {digest(text) for parts in live_parts(profile).values() for text in parts}
    sighted = {key: seen for key, seen in baseline.sighted.items() if key not in left}
    archived = list(dict.fromkeys(baseline.archived))
    return replace(baseline, sighted=sighted, archived=archived, is_slim=True)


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
    """The live parts. New ones are copied, but for what is certainly a credential."""
    live = live_parts(profile)
    new = [
        (s, n, t)
        for s in live
        for n, t in enumerate(live[s], 1)
        if digest(t) not in baseline.sighted
    ]
    certain = (
        certain_in((text.encode() for *_, text in new), certain_secrets(profile)) if new else ()
    )
    erasures = dict.fromkeys(certain, PLACEHOLDER)
    for store, index, text in new:
        jot_copy(profile, digest(text), erased(text.encode(), erasures))
        baseline.sighted[digest(text)] = Sighting(store, index, clock.now())
    return live


def live_skill_files(profile: Profile, baseline: Baseline) -> Iterator[LiveFile]:
    for root in filter(None, ("skills", baseline.create_dir)):
        yield from _files_in(profile, root)


def live_notes(profile: Profile, baseline: Baseline) -> Iterator[LiveFile]:
    for path in note_files(profile):
        name, status = profile.name_of(path), file_status(path)
        if status and name.isprintable() and not is_watched(name, baseline.create_dir):
            yield LiveFile(name, identify(profile, path, status), stat.S_IMODE(status.st_mode))


def _files_in(profile: Profile, root: str) -> Iterator[LiveFile]:
    for inner, path, status in files_below(profile.home / root):
        if is_watched(name := f"{root}/{inner}", root):
            yield LiveFile(name, identify(profile, path, status), stat.S_IMODE(status.st_mode))


def _path(profile: Profile) -> Path:
    return profile.state / "baseline.json"
