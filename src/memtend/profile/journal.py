"""Land a draft so that a failure or a crash at any point leaves it wholly old or wholly new.

The order: copies, journal, staged files, renames, ledger, purge. Saving the ledger's head is the
commit point. Callers hold the profile's locks.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from memtend.core import files, limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest
from memtend.profile import ledger
from memtend.profile.copies import copy_path, exact_copy, save_copies
from memtend.profile.draft import Draft, FileChange
from memtend.profile.home import Profile
from memtend.profile.purge import purge


class _Step(Record, frozen=True):
    change: FileChange
    staged: str
    """Where the new content waits, or for a deletion an empty marker. Gone once it has landed."""


class _Journal(Record, frozen=True):
    steps: tuple[_Step, ...]
    events: tuple[tuple[ledger.Event, tuple[str, ...]], ...]
    """Each event with the files that it changes."""
    head: ledger.Head
    ledger_size: int
    needles: tuple[str, ...]
    emptied: dict[str, str]
    is_staged: bool = False


def journal_path(profile: Profile) -> Path:
    return profile.state / "journal.json"


def commit(draft: Draft) -> list[ledger.Event]:
    profile = draft.profile
    events, head = ledger.chain(profile, draft.events)
    save_copies(profile, draft.copies)
    changes = {change.path: change for change in draft.net_changes()}
    journal = _Journal(
        steps=tuple(
            _Step(change, files.staging_path(profile.home / change.path).name)
            for change in changes.values()
        ),
        events=tuple(
            (event, tuple(file.path for file in manifest.files if file.path in changes))
            for event, manifest in zip(events, draft.manifests, strict=True)
        ),
        head=head,
        ledger_size=ledger.ledger_size(profile),
        needles=tuple(draft.needles),
        emptied=draft.emptied,
    )
    save_record(journal_path(profile), journal)
    try:
        for step in journal.steps:
            path, after = profile.home / step.change.path, step.change.after
            data = draft.copies[after] if after else b""
            files.stage(_staged(profile, step), path, data, step.change.mode)
        save_record(journal_path(profile), msgspec.structs.replace(journal, is_staged=True))
        for step in journal.steps:
            _land(profile, step)
        ledger.append(profile, events, head)
    finally:
        # Success, failure and a crash all end in the same code. If that fails too, the journal
        # stays for the next command, and a change that has landed is not reported as failed.
        with suppress(OSError):
            settle(profile)
    return events


def settle(profile: Profile) -> None:
    """Finish or roll back the change in the journal, if there is one."""
    journal = load_record(journal_path(profile), _Journal)
    if journal is None:
        return
    if journal.is_staged and ledger.stored_head(profile) != journal.head:
        journal = _unwind(profile, journal)
    for step in journal.steps:
        _staged(profile, step).unlink(missing_ok=True)
    for folder, root in journal.emptied.items():
        files.remove_empty(profile.home / folder, profile.home / root)
    if ledger.stored_head(profile) == journal.head:
        purge(profile, journal.needles, spare=journal_path(profile))
    journal_path(profile).unlink()


def _unwind(profile: Profile, journal: _Journal) -> _Journal:
    """Roll back, unless someone has built on a finished write: that one stands and is recorded."""
    ledger.truncate(profile, journal.ledger_size)
    landed = {
        step.change.path: step.change
        for step in journal.steps
        if not _staged(profile, step).exists()
        and _on_disk(profile, step.change) != step.change.before
    }
    built_on = {
        path for path, change in landed.items() if _on_disk(profile, change) != change.after
    }
    finished = [(event, paths) for event, paths in journal.events if set(paths) <= set(landed)]
    standing = {path for _, paths in finished for path in paths}
    if built_on.isdisjoint(standing):
        finished, standing = [], set()
    for path, change in reversed(landed.items()):
        if path not in standing | built_on:
            _restore(profile, change)
    if finished:
        events, head = ledger.chain(profile, [event for event, _ in finished])
        journal = msgspec.structs.replace(journal, head=head)
        save_record(journal_path(profile), journal)
        ledger.append(profile, events, head)
    return journal


def _land(profile: Profile, step: _Step) -> None:
    change, path = step.change, profile.home / step.change.path
    if _on_disk(profile, change) != change.before:
        raise MemtendError(
            "ERR_STALE", f"{path} was changed while we were writing.", "Run the command again."
        )
    if change.after is None:
        _staged(profile, step).unlink()
        path.unlink()
        return
    files.land(_staged(profile, step), path)
    if _on_disk(profile, change) != change.after:
        raise MemtendError(
            "ERR_STORAGE",
            f"{path} did not read back as written.",
            "Check the disk, then try again.",
        )


def _restore(profile: Profile, change: FileChange) -> None:
    path = profile.home / change.path
    if change.before is None:
        path.unlink()
    elif (data := exact_copy(profile, change.before)) is not None:
        files.write_atomically(path, data, change.mode)
    else:
        raise MemtendError(
            "ERR_STORAGE",
            f"An interrupted change to {path} cannot be rolled back: "
            f"{copy_path(profile, change.before)} is missing or damaged.",
            f"Restore that copy, or check the file and delete {journal_path(profile)}.",
        )


def _staged(profile: Profile, step: _Step) -> Path:
    return (profile.home / step.change.path).resolve().with_name(step.staged)


def _on_disk(profile: Profile, change: FileChange) -> str | None:
    data = files.read_bytes(profile.home / change.path, limits.STATE_FILE_BYTES)
    return None if data is None else digest(data)
