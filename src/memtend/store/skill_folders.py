"""Find a skill's folder, files and locks, and archive, restore or delete that folder on a draft."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath

from memtend.core import clock, limits
from memtend.core.errors import MemtendError
from memtend.core.files import PRIVATE_FILE, is_one_file_system
from memtend.core.text import digest, readable
from memtend.hosts.host import Host
from memtend.hosts.secrets import env_secrets
from memtend.hosts.skills.folders import ASSET_FOLDERS, NEVER_SCANNED, live_folders, skill_name
from memtend.hosts.staged import invalid, safe_label
from memtend.store.draft import Draft, FolderMove
from memtend.store.watched import file_status, files_below, identify, is_watched
from memtend.text.secrets.find import find_secrets

SKILL_FILE = "SKILL.md"
_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,63}")
_LONGEST_SEGMENT = 200
# Each lock is an open file. A larger change, a sweep, relies on the check before each rename.
_MOST_LOCKS = 128


class SkillFolders:
    """The skills' folders, scanned once. Each answer is as the given draft leaves them."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.library = host.library
        self.root = host.skills
        self._checked: set[Path] = set()
        self._drafted: defaultdict[Path, set[Path]] = defaultdict(set)
        self._indexed: tuple[object, int] = (None, 0)

    def _is_credential(self, name: str) -> bool:
        return bool(find_secrets(name, self._secrets))

    def all_named(self, draft: Draft, name: str) -> list[Path]:
        folders = dict.fromkeys(self._by_name.get(name, ()))
        return [folder for folder in folders if draft.exists(main_file(folder))]

    def is_taken(self, draft: Draft, folder: Path) -> bool:
        """Tell whether another skill stands in the way of one in this folder."""
        namesakes = self.all_named(draft, folder.name)
        return bool(namesakes) if self.library.has_unique_folders else folder in namesakes

    def all_meant(self, draft: Draft, name: str) -> list[Path]:
        """Find skills by folder name, else by path below skills/, else by front matter name."""
        if folders := self.all_named(draft, name):
            return folders
        namesakes = self.all_named(draft, name.rpartition("/")[2])
        if folders := [f for f in namesakes if self._host.name_of(f) == f"skills/{name}"]:
            return folders
        drafted = (path.parent for path in draft.written if path.name == SKILL_FILE)
        known = (folder for folder in drafted if folder in self._by_name.get(folder.name, ()))
        candidates = sorted({*self._by_title.get(name, ()), *known})
        return [folder for folder in candidates if _title(draft, folder) == name]

    def find(self, draft: Draft, name: str) -> Path:
        folders = self.all_meant(draft, name)
        if not folders:
            raise MemtendError(
                "ERR_NOT_FOUND",
                f"There is no skill {safe_label(name)!r}.",
                "See: memtend skills list",
            )
        if len(folders) > 1 and folders[0].name != name:
            places = ", ".join(map(self._host.name_of, folders[:3]))
            raise invalid(f"the name {name} is shared by {places}", "Use its folder's name.")
        local = [f for f in folders if f.is_relative_to(self.root)] if len(folders) > 1 else []
        if len(local) > 1:
            raise invalid(
                f"{len(local)} skills are in folders named {name}",
                "Give its category too, or rename all but one.",
            )
        return self.without_links(folders[0])

    def find_archived(self, draft: Draft, name: str) -> Path:
        folder = self._host.archive / name
        is_plain = _NAME.match(name.lower()) and folder.name == name
        if not (self._roots and is_plain and draft.exists(main_file(folder))):
            raise MemtendError(
                "ERR_NOT_FOUND", f"{safe_label(name)!r} is not archived.", "Reject it."
            )
        return self.without_links(folder)

    def new_folder(
        self, draft: Draft, name: str, category: str | None, like: Path | None = None
    ) -> Path:
        """Choose the folder of a new skill, which may succeed the one in `like`."""
        for word in filter(None, (name or " ", category)):
            if not _NAME.fullmatch(word) or word in NEVER_SCANNED or self._is_credential(word):
                raise invalid(
                    f"{safe_label(word)!r} is not a valid name",
                    "Use up to 64 of a-z, 0-9, dot, dash and underscore, and not a name like venv.",
                )
        if self.all_named(draft, name):
            raise invalid(f"the skill {name} already exists", "Edit or patch it instead.")
        folder = self.without_links(self.library.root_for_new(like) / (category or "") / name)
        is_in_a_skill = category and draft.exists(folder.parent / SKILL_FILE)
        is_a_category = folder.is_dir() and any(folder.glob(f"*/**/{SKILL_FILE}"))
        if is_in_a_skill or is_a_category:
            raise invalid(
                f"{folder} would lie inside another skill, or around one",
                "Choose another name or category.",
            )
        self._by_name[name].append(folder)
        return folder

    def add(self, folder: Path) -> None:
        """Add a folder that is no longer on disk, for a draft that still holds it."""
        self._by_name[folder.name].append(folder)

    def file(self, folder: Path, name: str) -> Path:
        if name == SKILL_FILE:
            return self.without_links(main_file(folder))
        parts = PurePosixPath(name).parts
        is_asset = len(parts) > 1 and parts[0] in ASSET_FOLDERS
        is_plain = name.isprintable() and "\\" not in name and ".." not in parts
        is_plain = is_plain and not self._is_credential(name)
        is_plain = is_plain and all(len(part.encode()) <= _LONGEST_SEGMENT for part in parts)
        if not is_plain or not (is_asset or parts == (SKILL_FILE,)):
            folders = ", ".join(sorted(ASSET_FOLDERS))
            raise invalid(
                f"{name[:80]!r} is not a file of the skill",
                f"Use {SKILL_FILE}, or a path under {folders}.",
            )
        return self.without_links(folder.joinpath(*parts))

    def contents(self, draft: Draft, folder: Path) -> list[Path]:
        """List every file in it. A link is refused, as undo could not bring it back."""
        found, real = set(self.drafted_in(draft, folder)), draft.on_disk(folder)
        if real and real.exists():
            for top, folders, names in os.walk(real, onerror=_raise):
                for name in (*folders, *names):
                    self.without_links(Path(top, name))
                found.update(folder / Path(top, name).relative_to(real) for name in names)
        return sorted(filter(draft.exists, found))

    def drafted_in(self, draft: Draft, folder: Path) -> set[Path]:
        """List the draft's writes in a folder. Each is indexed once, so a sweep stays linear."""
        written, count = self._indexed
        fresh = len(draft.written) - (count if written is draft.written else 0)
        for path in islice(reversed(draft.written), fresh):
            if path not in self._drafted[path.parent]:
                for parent in path.parents:
                    self._drafted[parent].add(path)
        self._indexed = draft.written, len(draft.written)
        return {path for path in self._drafted[folder] if path in draft.written}

    def root_of(self, path: Path) -> Path | None:
        return next((root for root in self._roots if path.is_relative_to(root)), None)

    @cached_property
    def _secrets(self) -> frozenset[str]:
        return env_secrets(self._host)

    @cached_property
    def _roots(self) -> Sequence[Path]:
        return self.library.roots()

    @cached_property
    def _by_name(self) -> defaultdict[str, list[Path]]:
        folders = defaultdict(list)
        for folder in map(Path, live_folders(self.library)):
            folders[folder.name].append(folder)
        return folders

    @cached_property
    def _by_title(self) -> defaultdict[str | None, list[Path]]:
        folders = defaultdict(list)
        for folder in (folder for namesakes in self._by_name.values() for folder in namesakes):
            folders[_title(Draft(self._host), folder)].append(folder)
        return folders

    def without_links(self, path: Path) -> Path:
        step, tops = path, (*self._roots, self._host.state)
        while step not in self._checked and step not in tops and step != step.parent:
            if step.is_symlink():
                raise MemtendError(
                    "ERR_STORAGE",
                    f"{step} is a symbolic link, which could lead out of the skill.",
                    "Change it by hand.",
                )
            step = step.parent
        self._checked.add(path)
        return path


@lru_cache(maxsize=4096)
def main_file(folder: Path) -> Path:
    return folder / SKILL_FILE


def locks_for(draft: Draft) -> set[Path]:
    """Give the host's locks on each skill that the draft changes, under both its names."""
    host, library, names = draft.host, draft.host.library, set[str]()
    if not library.takes_locks():
        return set()
    moved = (f"{folder}/SKILL.md" for r in draft.renames for folder in (r.source, r.target))
    for name in (*moved, *(change.path for change in draft.net_changes())):
        path = host.home / name
        mains = (folder / SKILL_FILE for folder in path.parents)
        main = next((file for file in mains if file.is_file() or draft.exists(file)), None)
        if main and not path.is_relative_to(host.archive):
            names.update(names_of(Draft(host), main.parent))
        if len(names) > _MOST_LOCKS:
            return set()
    return library.locks(names)


def names_of(draft: Draft, folder: Path) -> list[str]:
    """Give a skill's two names: its front matter's, which it is counted under, and its folder's."""
    path = main_file(folder)
    return [skill_name(path, readable(draft.read(path)) or ""), folder.name]


def _title(draft: Draft, folder: Path) -> str | None:
    """Give the name in its front matter. None if there is no file to read."""
    with suppress(MemtendError, OSError):
        if (text := readable(draft.read(main_file(folder)))) is not None:
            return skill_name(main_file(folder), text)
    return None


def _raise(error: OSError) -> None:
    raise error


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
        _check_movable(draft.host, real, to)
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
        own, root = (
            f"{os.path.realpath(p)}{os.sep}" for p in (real, skills.root_of(folder) or skills.root)
        )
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


def _check_movable(host: Host, folder: Path, to: Path) -> None:
    if not (host.archive.is_relative_to(host.state) or is_one_file_system(folder, to)):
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
