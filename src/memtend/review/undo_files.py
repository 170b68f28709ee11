"""Put back the skills, notes, staged writes and counters that an event changed."""

from collections.abc import Container, Sequence
from pathlib import Path

from memtend.core.errors import MemtendError
from memtend.core.text import digest
from memtend.hosts.library import UsageFile
from memtend.hosts.skills.usage import ARCHIVED_FROM, reverse_usage
from memtend.hosts.staged import SUBSYSTEMS
from memtend.store.archive import move_skill, place_of
from memtend.store.copies import exact_copy, stored_copy
from memtend.store.counters import read_usage, write_usage
from memtend.store.draft import Draft, FileChange, FolderMove, Manifest
from memtend.store.ledger import Event
from memtend.store.skill_folders import SKILL_FILE, SkillFolders, main_file
from memtend.text.secrets.find import PLACEHOLDER
from memtend.text.three_way_merge import merge


def reverse_files(draft: Draft, event: Event, manifest: Manifest, warnings: list[str]) -> None:
    """Put back an event's files. Raises ERR_STALE if its main work cannot be reversed whole."""
    host = draft.host
    skills = SkillFolders(host)
    usage, staging = skills.library.usage_file, host.staging
    queues = [staging.folder(subsystem) for subsystem in SUBSYSTEMS] if staging else []
    # Where an event lists entries, they stand for the change to its document.
    files = [f for f in manifest.files if not (event.entries and host.is_document(f.path))]
    if not (files or manifest.moves or event.entries):
        raise MemtendError("ERR_STALE", "the list of its files is lost")
    for move in reversed(manifest.moves):
        _reverse_move(draft, skills, move)
    for file in files:
        path = host.home / file.path
        # Beside the main work stand a moved entry's note, a decided record and the counters.
        is_record = path.parent in queues and len(manifest.files) > 1
        try:
            if usage and path == usage.path:
                _reverse_usage(draft, file, usage, warnings)
            else:
                _reverse_file(draft, skills, file, path, warnings, may_merge=not event.entries)
        except MemtendError as error:
            if not (event.entries or is_record):
                raise MemtendError("ERR_STALE", error.message.rstrip(".")) from error
            warnings.append(f"{error.message.rstrip('.')}, so it was left as it is.")
    _check_no_orphans(draft, skills, files)
    for folder in manifest.folders:
        draft.change_folder(host.home / folder.path, folder.mode, is_made=not folder.is_made)


def reverse_sweep(draft: Draft, manifest: Manifest, warnings: list[str]) -> dict[str, str]:
    """Undo a sweep skill by skill, so that none holds back the rest. Say why any one stays."""
    host, held = draft.host, {}
    skills = SkillFolders(host)
    for move in manifest.moves:
        try:
            _reverse_move(draft, skills, move)
        except MemtendError as error:
            held[place_of(move.source)] = error.message
    for folder, files in _moved_file_by_file(manifest).items():
        try:
            # A fork of the whole draft for each skill would cost quadratic time.
            for target in (Draft(host), draft):
                for file in files:
                    path = host.home / file.path
                    _reverse_file(target, skills, file, path, warnings, may_merge=False)
                if target is not draft:
                    _check_no_orphans(target, skills, files)
        except MemtendError as error:
            held[folder] = error.message.rstrip(".")
    for file in manifest.files:
        if (usage := skills.library.usage_file) and host.home / file.path == usage.path:
            _reverse_usage(draft, file, usage, warnings, held)
    return held


def _reverse_move(draft: Draft, skills: SkillFolders, move: FolderMove) -> None:
    """Move a skill back, or raise ERR_STALE and leave the draft as it was."""
    host = draft.host
    here, back = host.home / move.target, host.home / move.source
    is_revived = not back.is_relative_to(host.archive)
    key, _ = move.files.get(SKILL_FILE, (None, 0))
    try:
        text = draft.read(main_file(here))
        if text is None and draft.exists(main_file(back)):  # it was moved back by hand
            if digest(draft.read(main_file(back)) or b"") != key:
                raise MemtendError("ERR_STALE", f"{main_file(back)} has changed since")
            draft.record_move(FolderMove(move.target, move.source, move.files))
        elif text is None or key not in (None, digest(text)):
            raise MemtendError("ERR_STALE", f"{main_file(here)} has changed since")
        elif is_revived and skills.all_named(draft, back.name):
            raise MemtendError("ERR_STALE", f"another skill is now named {back.name}")
        elif skills.contents(draft, skills.without_links(back)):
            raise MemtendError("ERR_STALE", f"{back} holds other files now")
        else:
            # Recorded as it left, so that what was changed in the archive comes back as drift.
            move_skill(draft, skills, here, back, move.files if is_revived else None)
    except MemtendError as error:
        raise MemtendError("ERR_STALE", error.message.rstrip(".")) from error


def _moved_file_by_file(manifest: Manifest) -> dict[str, list[FileChange]]:
    """Group by skill the files of a sweep whose event lists files in place of folder moves."""
    moves: dict[str, list[FileChange]] = {}
    for arrived, left in zip(manifest.files[::2], manifest.files[1::2], strict=False):
        inner = arrived.path.split("/", 3)[3]  # skills/.archive/<folder>/<inner>
        folder = place_of(left.path.removesuffix(f"/{inner}"))
        moves.setdefault(folder, []).extend((arrived, left))
    return moves


def _check_no_orphans(draft: Draft, skills: SkillFolders, files: Sequence[FileChange]) -> None:
    for path in (draft.host.home / file.path for file in files if file.before is None):
        if path.name == SKILL_FILE and skills.contents(draft, path.parent):
            raise MemtendError(
                "ERR_STALE", f"{path.parent} has gained files since; delete the skill instead"
            )


def _reverse_file(
    draft: Draft,
    skills: SkillFolders,
    file: FileChange,
    path: Path,
    warnings: list[str],
    *,
    may_merge: bool,
) -> None:
    current = draft.read(path)
    is_deleted = current is None and skills.root_of(path)
    if is_deleted and file.before and exact_copy(draft.host, file.before) is None:
        # One purged secret must not cost a deleted skill all its other text.
        before = stored_copy(draft.host, file.before) or _copy(draft, file.before, path)
        warnings.append(f"{path} is back without its credential, which was purged.")
    elif may_merge and current and (merged := _merged_from_purged(draft, file, current)):
        skills.without_links(path)
        draft.write(path, merged, file.mode, reverses=file)
        return
    else:
        before = _copy(draft, file.before, path)
    if current == before:
        # It was put back by hand. The undo must still take back its acceptance.
        draft.write(path, before, file.mode, reverses=file)
        return
    if (None if current is None else digest(current)) != file.after:
        after = _copy(draft, file.after, path)
        before = (
            merge(after, before, current) if may_merge and after and before and current else None
        )
        if before is None:
            raise MemtendError("ERR_STALE", f"{path} has changed since")
    if root := skills.root_of(path):
        skills.without_links(path)
        draft.remove_if_empty(path.parent, root)
        is_revived = current is None and path.name == SKILL_FILE and ".archive" not in path.parts
        if is_revived and skills.all_named(draft, path.parent.name):
            raise MemtendError("ERR_STALE", f"another skill is now named {path.parent.name}")
    mode = file.mode_before or file.mode
    draft.write(path, before, mode, sets_mode=file.mode_before is not None, reverses=file)


def _merged_from_purged(draft: Draft, file: FileChange, current: bytes) -> bytes | None:
    """Take back a change whose copies were purged, if it touched no line with a credential."""
    keys = [key for key in (file.after, file.before) if key]
    if len(keys) < 2 or all(exact_copy(draft.host, key) is not None for key in keys):
        return None
    after, before = (stored_copy(draft.host, key) or b"" for key in keys)
    hidden = PLACEHOLDER.encode()
    merged = merge(after, before, current) if hidden in after and hidden in before else None
    return merged if merged and merged.count(hidden) == current.count(hidden) else None


def _reverse_usage(
    draft: Draft, file: FileChange, usage: UsageFile, warnings: list[str], held: Container[str] = ()
) -> None:
    """Take back the counters, or warn. Skills that were in the `held` folders keep theirs."""
    try:
        before, after = (_copy(draft, key, usage.path) for key in (file.before, file.after))
        if not (file.is_part or held) and draft.read(usage.path) == after:
            draft.write(usage.path, before)
            return
        then, later = usage.parse(before), usage.parse(after)
        then |= {name: r for name, r in later.items() if str(r.get(ARCHIVED_FROM)) in held}
        current = read_usage(draft)
        if (records := reverse_usage(current, then, later)) != current:
            write_usage(draft, records)
    except MemtendError as error:
        warnings.append(f"{error.message.rstrip('.')}, so it was left as it is.")


def _copy(draft: Draft, key: str | None, path: Path) -> bytes | None:
    data = exact_copy(draft.host, key) if key else None
    if key and data is None:
        raise MemtendError(
            "ERR_STALE", f"The copy of {path} held a credential and was purged, or is lost"
        )
    return data
