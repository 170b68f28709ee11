"""Keep memory, skills and notes as the owner last accepted them, plus every change of ours since.

Whatever differs from this went around memtend. Callers hold our lock.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.files import mode_of
from memtend.core.records import load_record, save_record
from memtend.core.text import digest, readable
from memtend.hosts.host import Host
from memtend.hosts.notes import note_files
from memtend.hosts.secrets import certain_secrets
from memtend.hosts.skills.folders import walk_folders
from memtend.store import ledger
from memtend.store.baseline_record import Baseline, Sighting, save_overwrites
from memtend.store.copies import jot_copy
from memtend.store.credentials import certain_in, erased
from memtend.store.ledger import bookmark_end, events_after
from memtend.store.own_skill import is_own_change
from memtend.store.watched import (
    content,
    file_status,
    files_watched,
    hash_large_files,
    identify,
    is_watched,
)
from memtend.text.secrets.find import PLACEHOLDER

_MOST_LAG_BYTES = 32 * 1024
"""Of ledger that the stored baseline does not include, before a write brings it up to date."""


class FileDrift(NamedTuple):
    """A skill's file or a note that is not as accepted, with its hash on each side."""

    path: str
    accepted: str | None
    live: str | None
    host: Host

    @property
    def data(self) -> bytes | None:
        """Its bytes, read when asked for. None also if it is too large or is for credentials."""
        return content(self.host, self.path, self.live) if self.live else None


class LiveFile(NamedTuple):
    name: str
    key: str
    mode: int


def has_baseline(host: Host) -> bool:
    return _path(host).exists()


def last_saved_ns(host: Host) -> int:
    status = file_status(_path(host))
    return status.st_mtime_ns if status else 0


def hash_ahead(host: Host) -> None:
    """Hash the skills' large files. Call it before taking the lock, so that no write waits."""
    if host.library.roots():
        hash_large_files(host, _empty(host, 0).skill_roots)


def ensure_baseline(host: Host) -> None:
    """Take the baseline before a write, and keep it from falling far behind the ledger.

    A write to a new create_dir must not be taken for what that folder held.
    """
    try:
        stored = load_record(_path(host), Baseline)
    except MemtendError:
        return  # drift watch reports a damaged baseline, which must not stop a write
    if stored is None or stored.create_dir != _create_dir(host, stored.create_dir):
        save_baseline(host, read_baseline(host))
    elif not stored.bookmark or ledger.ledger_size(host) - stored.ledger_size > _MOST_LAG_BYTES:
        with suppress(MemtendError):
            save_baseline(host, read_baseline(host))


def read_baseline(host: Host, *, only_memory: bool = False) -> Baseline:
    """Read the baseline and bring it up to date. The first call takes the files as they are.

    `only_memory` spares reading the settings. Such a baseline must not be saved.
    """
    stored = load_record(_path(host), Baseline)
    size, bookmark = bookmark_end(host)
    if stored is None:
        return replace(_as_found(host, size), bookmark=bookmark)
    if not only_memory:
        stored = replace(stored, other_roots=_other_roots(host, stored.other_roots))
    if (stored.ledger_size, stored.bookmark) != (size, bookmark):
        from memtend.store.accepted import include

        for event in events_after(host, stored.ledger_size, stored.bookmark):
            include(host, stored, event)
    if only_memory:
        return stored
    if (create_dir := _create_dir(host, stored.create_dir)) != stored.create_dir:
        stored = _move_watch(host, stored, create_dir)
    if stored.notes is None:
        stored = _with_notes(host, stored)
    return replace(stored, ledger_size=size, bookmark=bookmark)


def _empty(host: Host, ledger_size: int) -> Baseline:
    baseline = Baseline({}, {}, ledger_size, {}, {}, {}, [], is_slim=True)
    return replace(baseline, create_dir=_create_dir(host, None), other_roots=_other_roots(host, []))


def _as_found(host: Host, ledger_size: int) -> Baseline:
    baseline = _empty(host, ledger_size)
    for store, parts in sight_memory(host, baseline).items():
        if not host.keeps_layout:
            baseline.memory[store] = list(dict.fromkeys(map(digest, parts)))
    for file in live_skill_files(host, baseline):
        take_file(host, baseline, baseline.skills, file)
    archived = walk_folders(host.archive) if host.library.roots() else ()
    for folder, _ in archived:
        if status := file_status(path := os.path.join(folder, "SKILL.md")):
            baseline.archived.append(identify(host, path, status))
    baseline = _with_notes(host, baseline)
    renew_modes(host, baseline)
    return baseline


def _with_notes(host: Host, baseline: Baseline) -> Baseline:
    notes: dict[str, str] = {}
    for file in live_notes(host, baseline):
        take_file(host, baseline, notes, file)
    return replace(baseline, notes=notes)


def take_file(host: Host, baseline: Baseline, accepted: dict[str, str], file: LiveFile) -> None:
    """Enter the file in `accepted` as it is, with a copy to revert to."""
    accepted[file.name], baseline.modes[file.name] = file.key, file.mode
    if (data := content(host, file.name, file.key)) is not None:
        jot_copy(host, file.key, data)


def renew_modes(host: Host, baseline: Baseline) -> None:
    """Note the mode of each folder around an accepted file, and forget all that is not accepted."""
    files, folders = {*baseline.skills, *(baseline.notes or ())}, set()
    for name in files:
        while (name := name.rpartition("/")[0]) and name not in folders:
            folders.add(name)
    for name in baseline.modes.keys() - files - folders:
        del baseline.modes[name]
    for name in folders:
        with suppress(OSError):
            if mode := mode_of(host.home / name):
                baseline.modes[name] = mode


def _create_dir(host: Host, last_known: str | None) -> str | None:
    """Give the folder to watch beside skills/. None if it is inside that, or around our files."""
    library = host.library
    if library.settings_error():
        return last_known
    if (folder := library.create_dir()) is None:
        return None
    real, skills, state = (Path(os.path.realpath(p)) for p in (folder, host.skills, host.state))
    is_inside = folder.is_relative_to(host.skills) or real.is_relative_to(skills)
    is_around = skills.is_relative_to(real) or state.is_relative_to(real)
    return None if is_inside or is_around else host.name_of(folder)


def _other_roots(host: Host, known: list[str]) -> list[str]:
    """Add the owner's new roots to those that are watched. Their skills then show as drift."""
    own = (host.name_of(root) for root in host.library.own_roots() if root != host.skills)
    return list(dict.fromkeys([*known, *own]))


def _move_watch(host: Host, old: Baseline, create_dir: str | None) -> Baseline:
    """Forget the former folder and take the new one as it is, which approves nothing to run."""
    from memtend.hosts.skills.skill_file import may_be_runnable

    kept = {name: key for name, key in old.skills.items() if name.startswith("skills/")}
    left = [k for name, k in old.skills.items() if name not in kept and name.endswith("/SKILL.md")]
    archived = list(dict.fromkeys([*old.archived, *left]))
    baseline = replace(old, skills=kept, archived=archived, create_dir=create_dir, inherited=[])
    approved = {*archived, *(key for name, key in kept.items() if name.endswith("/SKILL.md"))}
    for file in _files_in(host, [create_dir]) if create_dir else ():
        take_file(host, baseline, baseline.skills, file)
        is_unapproved = file.name.endswith("/SKILL.md") and file.key not in approved
        if is_unapproved and may_be_runnable(readable(content(host, file.name, file.key)) or ""):
            del baseline.skills[file.name]
            baseline.inherited.append(file.name)
    return baseline


def save_baseline(host: Host, baseline: Baseline) -> None:
    save_overwrites(host, baseline.overwrites)
    baseline = replace(baseline if baseline.is_slim else _slimmed(host, baseline), overwrites={})
    if load_record(_path(host), Baseline) != baseline:
        save_record(_path(host), baseline)


def _slimmed(host: Host, baseline: Baseline) -> Baseline:
    """Leave out the sighted entries that recall finds through the ledger."""
    left = {entry.before for event in ledger.read_events(host) for entry in event.entries}
    left -= {digest(text) for parts in live_parts(host).values() for text in parts}
    sighted = {key: seen for key, seen in baseline.sighted.items() if key not in left}
    archived = list(dict.fromkeys(baseline.archived))
    return replace(baseline, sighted=sighted, archived=archived, is_slim=True)


def live_parts(host: Host) -> dict[str, tuple[str, ...]]:
    """Give the title and entries of each document that can be read."""
    live = {}
    for store in host.documents:
        with suppress(MemtendError):
            live[store] = host.read(store).parts
    return live


def sight_memory(host: Host, baseline: Baseline) -> dict[str, tuple[str, ...]]:
    """Give the live parts, and copy the new ones without what is certainly a credential."""
    live = live_parts(host)
    numbered = ((store, at, text) for store in live for at, text in enumerate(live[store], 1))
    sight(host, baseline, ((*entry, None) for entry in numbered))
    return live


def sight(
    host: Host, baseline: Baseline, entries: Iterable[tuple[str, int, str, str | None]]
) -> None:
    """Copy each new entry, given as its file's name, its number, its text and a stored path."""
    new = [entry for entry in entries if digest(entry[2]) not in baseline.sighted]
    texts = (text.encode() for _, _, text, _ in new)
    erasures = dict.fromkeys(certain_in(texts, certain_secrets(host)) if new else (), PLACEHOLDER)
    for store, index, text, path in new:
        jot_copy(host, digest(text), erased(text.encode(), erasures))
        baseline.sighted[digest(text)] = Sighting(store, index, clock.now(), path)


def differences(
    host: Host, baseline: Baseline, accepted: dict[str, str], live: dict[str, LiveFile]
) -> list[FileDrift]:
    """List the files that differ. A new mode alone is no drift, and is the one to revert to."""
    files = [FileDrift(p, key, None, host) for p, key in accepted.items() if p not in live]
    for name, file in live.items():
        if accepted.get(name) == file.key:
            baseline.modes[name] = file.mode
        else:
            files.append(FileDrift(name, accepted.get(name), file.key, host))
    for own in [f for f in files if is_own_change(host, f.path, f.accepted, f.live)]:
        files.remove(own)
        if own.live:
            take_file(host, baseline, accepted, live[own.path])
        else:
            del accepted[own.path]
    return sorted(files, key=lambda file: file.path)


def live_skill_files(host: Host, baseline: Baseline) -> Iterator[LiveFile]:
    return _files_in(host, baseline.skill_roots if host.library.roots() else ())


def live_notes(host: Host, baseline: Baseline) -> Iterator[LiveFile]:
    """List the notes, and the documents whose layout counts. Both are watched as whole files."""
    documents = [document.path for document in host.documents.values() if host.keeps_layout]
    notes = (p for p in note_files(host) if not is_watched(host.name_of(p), baseline.skill_roots))
    for path in (*documents, *notes):
        name, status = host.name_of(path), file_status(path)
        if status and name.isprintable() and not host.is_generated(name):
            yield LiveFile(name, identify(host, path, status), stat.S_IMODE(status.st_mode))


def _files_in(host: Host, roots: Iterable[str]) -> Iterator[LiveFile]:
    for name, path, status in files_watched(host, roots):
        yield LiveFile(name, identify(host, path, status), stat.S_IMODE(status.st_mode))


def _path(host: Host) -> Path:
    return host.state / "baseline.json"
