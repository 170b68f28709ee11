"""Land a draft so that a failure or a crash at any point leaves it wholly old or wholly new.

The order: copies, journal, moved folders, staged files, renames, ledger, empty folders.
Saving the ledger's head is the commit point. Callers hold the host's locks.
"""

import errno
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from memtend.core import files, limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.hosts.host import Host
from memtend.store import ledger
from memtend.store.carry import move_or_carry, settle_carry
from memtend.store.copies import copy_path, exact_copy, read_back_error, save_copies, stored_copy
from memtend.store.credentials import note_confirmed, note_copied
from memtend.store.draft import Draft, FileChange, FolderChange


class _Step(Record, frozen=True):
    change: FileChange
    staged: str
    """Where the new content waits, or for a deletion an empty marker. Gone once it has landed."""


class _Move(Record, frozen=True):
    source: str
    target: str
    event: str


class _Journal(Record, frozen=True):
    steps: tuple[_Step, ...]
    events: tuple[tuple[ledger.Event, tuple[str, ...]], ...]
    """Each event with the files that it changes."""
    head: ledger.Head
    ledger_size: int
    emptied: dict[str, str]
    is_staged: bool = False
    moves: tuple[_Move, ...] = ()
    folders: dict[str, tuple[FolderChange, ...]] = msgspec.field(default_factory=dict)
    """By the id of their event."""
    confirmed: dict[str, str] = msgspec.field(default_factory=dict)


def journal_path(host: Host) -> Path:
    return host.state / "journal.json"


def commit(draft: Draft) -> list[ledger.Event]:
    host = draft.host
    events, head = ledger.chain(host, draft.events)
    note_copied(host, {path: _contents(draft, keys) for path, keys in _versions(draft).items()})
    save_copies(host, draft.copies)
    for key, path in draft.uncopied.items():
        save_copies(host, {key: _unchanged(path, key)})
    changes = {change.path: change for change in draft.net_changes()}
    manifests = list(zip(events, draft.as_landing(), strict=True))
    journal = _Journal(
        steps=tuple(
            _Step(change, files.staging_path(host.home / change.path).name)
            for change in changes.values()
        ),
        events=tuple(
            (event, tuple(file.path for file in manifest.files if file.path in changes))
            for event, manifest in manifests
        ),
        head=head,
        ledger_size=ledger.ledger_size(host),
        confirmed=draft.confirmed,
        emptied=draft.emptied,
        moves=tuple(
            _Move(rename.source, rename.target, events[rename.event].id)
            for rename in draft.renames
            if rename.is_on_disk and rename.event < len(events)
        ),
        folders={event.id: manifest.folders for event, manifest in manifests if manifest.folders},
    )
    save_record(journal_path(host), journal)
    try:
        for move in journal.moves:
            _move(host, host.home / move.source, host.home / move.target)
        if made := [f.path for _, manifest in manifests for f in manifest.folders if f.is_made]:
            _make_categories(host, made)
        for step in journal.steps:
            path, after = host.home / step.change.path, step.change.after
            data = draft.copies[after] if after else b""
            files.stage(_staged(host, step), path, data, step.change.mode)
        save_record(journal_path(host), replace(journal, is_staged=True))
        for step in journal.steps:
            _land(host, step)
        ledger.append(host, events, head)
    finally:
        # Success, failure and a crash all end in the same code. If that fails too, the journal
        # stays for the next command, and a change that has landed is not reported as failed.
        with suppress(OSError):
            settle(host)
    return events


def _make_categories(host: Host, made: Sequence[str]) -> None:
    """Make the folder around each skill that comes back, which went when it was left empty."""
    for around in {Path(name).parent for name in made} - set(map(Path, made)):
        files.make_like_parent(host.home / around)


def _versions(draft: Draft) -> dict[str, set[str]]:
    """Give the hash of each version of each file that the draft's events name."""
    versions = defaultdict[str, set[str]](set)
    for file in (file for manifest in draft.manifests for file in manifest.all_files):
        versions[file.path].update(filter(None, (file.before, file.after)))
    return versions


def _contents(draft: Draft, keys: Iterable[str]) -> Iterator[bytes]:
    for key in keys:
        if key in draft.uncopied:
            yield _unchanged(draft.uncopied[key], key)
        else:
            yield draft.copies.get(key) or stored_copy(draft.host, key) or b""


def settle(host: Host) -> None:
    """Finish or roll back the change in the journal, if there is one."""
    journal = load_record(journal_path(host), _Journal)
    if journal is None:
        return
    if journal.is_staged and ledger.stored_head(host) != journal.head:
        journal = _unwind(host, journal)
    for step in journal.steps:
        _staged(host, step).unlink(missing_ok=True)
    is_recorded = ledger.stored_head(host) == journal.head
    _settle_folders(host, journal, {event.id for event, _ in journal.events if is_recorded})
    if is_recorded:
        note_confirmed(host, journal.confirmed)
    journal_path(host).unlink()


def _settle_folders(host: Host, journal: _Journal, recorded: set[str]) -> None:
    """Finish the folders of the `recorded` events, and move those of the others back."""
    home = host.home
    for move in journal.moves:
        settle_carry(home / move.source, home / move.target)
        settle_carry(home / move.target, home / move.source)
    if unrecorded := [move for move in journal.moves if move.event not in recorded]:
        if journal.is_staged:
            # The files are settled. Once their folders move, their paths mean other files.
            save_record(journal_path(host), replace(journal, steps=(), is_staged=False))
        for move in reversed(unrecorded):
            _move_back(home / move.source, home / move.target)
    for move in journal.moves:
        if move.target.endswith(files.TEMPORARY_SUFFIX):
            for folder, _, _ in os.walk(home / move.target, topdown=False):
                files.remove_empty(Path(folder), (home / move.target).parent)
    changed = (journal.folders[event] for event in journal.folders if event in recorded)
    _change_folders(home, [change for changes in changed for change in changes])
    for folder, root in journal.emptied.items():
        files.remove_empty(home / folder, home / root)


def _move_back(source: Path, target: Path) -> None:
    """Move a folder back, unless it never moved or someone has put a file in its old place."""
    if not target.is_dir() or (os.path.lexists(source) and not _is_hollow(source)):
        return
    for folder, _, _ in os.walk(source, topdown=False):
        os.rmdir(folder)  # made to stage a file in
    move_or_carry(target, source)


def _is_hollow(path: Path) -> bool:
    """Tell whether it is a folder with nothing but folders in it."""
    return path.is_dir() and not path.is_symlink() and all(map(_is_hollow, path.iterdir()))


def _change_folders(home: Path, changes: Sequence[FolderChange]) -> None:
    """Make and remove folders, innermost first. Modes come last, as a mode can shut us out."""
    net = sorted({change.path: change for change in changes}.items(), reverse=True)
    for name, change in net:
        if change.is_made:
            with suppress(FileExistsError, NotADirectoryError):  # a file has taken its place
                files.make_folder(home / name)
        else:
            files.remove_empty(home / name, (home / name).parent)
    for name, change in net:
        if change.is_made and (home / name).is_dir() and not (home / name).is_symlink():
            with suppress(PermissionError):  # another user's folder
                (home / name).chmod(change.mode)


def _unwind(host: Host, journal: _Journal) -> _Journal:
    """Roll back, unless someone has built on a finished write: that one stands and is recorded."""
    ledger.truncate(host, journal.ledger_size, [event for event, _ in journal.events])
    landed = {
        step.change.path: step.change
        for step in journal.steps
        if not _staged(host, step).exists() and _on_disk(host, step.change) != step.change.before
    }
    built_on = {path for path, change in landed.items() if _on_disk(host, change) != change.after}
    finished = [(event, paths) for event, paths in journal.events if set(paths) <= set(landed)]
    standing = {path for _, paths in finished for path in paths}
    if built_on.isdisjoint(standing):
        finished, standing = [], set()
    for path, change in reversed(landed.items()):
        if path not in standing | built_on:
            _restore(host, change)
    if finished:
        events, head = ledger.chain(host, [event for event, _ in finished])
        journal = replace(journal, head=head, events=tuple(finished))
        save_record(journal_path(host), journal)
        ledger.append(host, events, head)
    return journal


def _unchanged(path: Path, key: str) -> bytes:
    data = files.read_bytes(path, limits.STATE_FILE_BYTES)
    if data is None or digest(data) != key:
        raise _stale(path)
    return data


def _stale(path: Path) -> MemtendError:
    return MemtendError(
        "ERR_STALE", f"{path} was changed while we were writing.", "Run the command again."
    )


def _move(host: Host, source: Path, target: Path) -> None:
    if os.path.lexists(target):
        raise _stale(target)
    try:
        is_apart = host.archive.is_relative_to(host.state)
        (move_or_carry if is_apart else files.move_folder)(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # A bind mount or an overlay passes for one file system until it is tried.
        raise MemtendError(
            "ERR_STORAGE",
            f"{source} cannot be moved to {target.parent}, which is on another file system.",
            "Move it by hand, or pin the skill so that a sweep leaves it.",
        ) from error


def _land(host: Host, step: _Step) -> None:
    change, path = step.change, host.home / step.change.path
    if _on_disk(host, change) != change.before:
        raise _stale(path)
    if change.after is None:
        _staged(host, step).unlink()
        path.unlink()
        return
    files.land(_staged(host, step), path)
    if _on_disk(host, change) != change.after:
        raise read_back_error(path)


def _restore(host: Host, change: FileChange) -> None:
    path = host.home / change.path
    if change.before is None:
        path.unlink()
    elif (data := exact_copy(host, change.before)) is not None:
        files.write_atomically(path, data, change.mode_before or change.mode)
    else:
        raise MemtendError(
            "ERR_STORAGE",
            f"An interrupted change to {path} cannot be rolled back: "
            f"{copy_path(host, change.before)} is missing or damaged.",
            f"Restore that copy, or check the file and delete {journal_path(host)}.",
        )


def _staged(host: Host, step: _Step) -> Path:
    return (host.home / step.change.path).resolve().with_name(step.staged)


def _on_disk(host: Host, change: FileChange) -> str | None:
    data = files.read_bytes(host.home / change.path, limits.STATE_FILE_BYTES)
    return None if data is None else digest(data)
