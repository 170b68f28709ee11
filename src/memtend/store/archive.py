"""Move a skill's folder into skills/.archive and back, or delete it."""

import os
import stat
from pathlib import Path

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, is_one_file_system
from memtend.core.text import digest
from memtend.hosts.skills.folders import ASSET_FOLDERS, NEVER_SCANNED
from memtend.hosts.staged import invalid
from memtend.store.draft import Draft, FolderMove
from memtend.store.skill_folders import SKILL_FILE, SkillFolders, main_file
from memtend.store.watched import file_status, files_below, identify, is_watched


def move_skill(
    draft: Draft,
    skills: SkillFolders,
    folder: Path,
    to: Path,
    files: dict[str, tuple[str, int]] | None = None,
) -> FolderMove:
    """Rename the folder, or raise and leave the draft as it was. `to` must hold no file.

    `files` is what the move is recorded to carry, if not what the folder holds now.
    """
    skills.without_links(main_file(folder))
    if (real := draft.on_disk(folder)) and real.exists():
        _check_movable(real, to)
    held = watched_files(draft, skills, folder)
    _check_alone([name for name in held if not _is_behind_link(folder, name)])
    move = FolderMove(draft.host.name_of(folder), draft.host.name_of(to), files or held)
    draft.move(move)
    draft.remove_if_empty(folder.parent, skills.root_of(folder) or folder.parent)
    draft.remove_if_empty(to, skills.root_of(to) or to.parent)  # should the change be rolled back
    return move


def delete_skill(draft: Draft, skills: SkillFolders, folder: Path) -> dict[str, str]:
    """Delete it with a copy of every file, or raise. Give the hash of each, by its name in it."""
    paths = skills.contents(draft, skills.without_links(folder))
    _check_alone([path.relative_to(folder).as_posix() for path in paths])
    keys = {}
    for path in paths:
        if path in draft.written:
            key = digest(draft.written[path] or b"")
            draft.write(path, None)
        else:
            key = _copyable_hash(draft, draft.on_disk(path) or path)
            draft.delete_unread(path, key)
        keys[path.relative_to(folder).as_posix()] = key
    if real := draft.on_disk(folder):
        for top, _, _ in os.walk(real):
            mode = stat.S_IMODE(os.stat(top).st_mode)
            draft.change_folder(folder / Path(top).relative_to(real), mode, is_made=False)
    for parent in {path.parent for path in paths}:
        draft.remove_if_empty(parent, skills.root_of(folder) or folder.parent)
    return keys


def watched_files(draft: Draft, skills: SkillFolders, folder: Path) -> dict[str, tuple[str, int]]:
    """Give the hash and mode of each file that drift watch follows in a skill, by its name."""
    files = {}
    if real := draft.on_disk(folder):
        own, root = (f"{os.path.realpath(p)}{os.sep}" for p in (real, skills.root))
        for name, path, status in files_below(real):
            # The watch counts a folder once, so one that is linked from another skill stays there.
            holder = f"{os.path.realpath(os.path.dirname(path))}{os.sep}"
            is_borrowed = holder.startswith(root) and not holder.startswith(own)
            if is_watched(f"skills/{folder.name}/{name}") and not is_borrowed:
                files[name] = identify(draft.host, path, status), stat.S_IMODE(status.st_mode)
    for drafted in skills.drafted_in(draft, folder):
        name = drafted.relative_to(folder).as_posix()
        if (data := draft.written[drafted]) is None:
            files.pop(name, None)
        else:
            files[name] = digest(data), draft.mode(drafted) or PRIVATE_FILE
    return dict(sorted(files.items()))


def _check_movable(folder: Path, to: Path) -> None:
    if not is_one_file_system(folder, to):
        raise MemtendError(
            "ERR_STORAGE",
            f"{folder} cannot be moved to {to.parent}, which is on another file system.",
            "Move it by hand, or remove it with: memtend skills delete --hard",
        )
    if not all(os.access(path, os.W_OK) for path in (folder, folder.parent)):
        raise MemtendError(
            "ERR_STORAGE",
            f"{folder} cannot be moved, as it or the folder around it is read-only.",
            "Make both writable, then try again.",
        )


def _check_alone(names: list[str]) -> None:
    for *folders, file in (name.split("/") for name in names):
        is_found = folders and folders[0] not in ASSET_FOLDERS and NEVER_SCANNED.isdisjoint(folders)
        if file == SKILL_FILE and is_found:
            raise invalid(f"it holds the skill {folders[-1]}", "Delete or move that one first.")


def _is_behind_link(folder: Path, name: str) -> bool:
    return name.endswith(SKILL_FILE) and any((folder / p).is_symlink() for p in Path(name).parents)


def _copyable_hash(draft: Draft, path: Path) -> str:
    status, way_out = file_status(path), "Move it out of the skill, or delete without --hard."
    if status is None or not os.access(path, os.R_OK):
        raise MemtendError("ERR_STORAGE", f"{path} is not a file that can be read.", way_out)
    if status.st_size > limits.STATE_FILE_BYTES:
        raise MemtendError("ERR_LIMIT", f"{path} is too large to keep a copy for undo.", way_out)
    return identify(draft.host, path, status)


def archive_slot(draft: Draft, skills: SkillFolders, folder: Path) -> Path:
    slot = draft.host.archive / folder.name
    while slot.exists() or draft.exists(slot / SKILL_FILE):
        slot = slot.with_name(f"{slot.name}-{clock.now():%Y%m%d%H%M%S}")
    return skills.without_links(slot)


def place_of(folder: str) -> str:
    """Spell a stored path as seen from skills/, so that no create_dir passes for a category."""
    if folder.startswith("skills/") or Path(folder).is_absolute():
        return folder.removeprefix("skills/")
    return f"../{folder}"
