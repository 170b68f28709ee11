"""Pin, restore or hand over a skill, by which the owner overrules ageing."""

from collections.abc import Sequence
from pathlib import Path

from memtend.core import clock
from memtend.core.errors import MemtendError
from memtend.core.files import is_one_file_system
from memtend.core.records import Record
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.folders import NEVER_SCANNED
from memtend.skills.ageing import is_ours, last_use
from memtend.skills.library import Library, Skill
from memtend.skills.settings import read_policy
from memtend.store.counters import (
    ARCHIVED_FROM,
    HANDED_OVER,
    as_restored,
    is_agents,
    key_of,
    may_age,
    new_record,
    read_usage,
    write_usage,
)
from memtend.store.draft import Draft, read_manifest
from memtend.store.ledger import newest_first
from memtend.store.skill_folders import SKILL_FILE, SkillFolders, move_skill, place_of
from memtend.store.writer import Written, change

NO_AGEING = "This agent does not record every use of a skill, so none ages."


class Changed(Record, frozen=True):
    skill: Skill
    events: tuple[str, ...]
    warnings: tuple[str, ...]


def set_pinned(host: Host, name: str, *, is_pinned: bool) -> Changed:
    def edit(draft: Draft) -> str:
        library, usage = Library(host), read_usage(draft)
        entry = library.find(name)
        if library.host_library.usage_file is None:
            raise MemtendError("ERR_DISABLED", NO_AGEING, "There is no need to pin one.")
        if library.skill(entry).pinned != is_pinned:
            names = library.names(entry)
            for key in {key_of(usage, names), *(usage.keys() & set(names))}:
                usage[key] = (usage.get(key) or new_record()) | {"pinned": is_pinned}
            write_usage(draft, usage)
            draft.record("skills.pin" if is_pinned else "skills.unpin", entry.name)
        return entry.name

    return _changed(host, change(host, edit))


def set_ageing(host: Host, name: str, *, ages: bool) -> Changed:
    """Hand a skill over to the sweep, or take it back. Its author and its age stay as they are."""
    notes: list[str] = []

    def edit(draft: Draft) -> str:
        library, usage = Library(host), read_usage(draft)
        entry = library.find_live(name) if ages else library.find(name)
        if library.host_library.usage_file is None:
            raise MemtendError("ERR_DISABLED", NO_AGEING, "Archive it with: memtend skills delete")
        key = key_of(usage, library.names(entry))
        record = usage.get(key, {})
        _check_may_hand_over(library, entry, ages=ages)
        if may_age(record) != ages:
            # With no record its age is its file's, and a new record must not reset that.
            since = last_use(entry, {}) or clock.now()
            record = record or new_record() | {"created_at": since.isoformat()}
            usage[key] = record | {HANDED_OVER: ages}
            write_usage(draft, usage)
            draft.record("skills.age" if ages else "skills.unage", entry.name)
        notes[:] = _ageing_notes(library, entry) if ages else ()
        return entry.name

    return _changed(host, change(host, edit), notes)


def _check_may_hand_over(library: Library, entry: Entry, *, ages: bool) -> None:
    if ages and not is_ours(library, entry):
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{entry.name} was installed, or lies outside skills/, so the sweep never ages it.",
            "Uninstall or disable it with the agent's own commands.",
        )
    if not ages and is_agents(library.record(entry)):
        raise MemtendError(
            "ERR_INVALID_WRITE",
            f"{entry.name} was not handed over: it ages because the agent wrote it.",
            f"To keep it, run: memtend skills pin {entry.name}",
        )


def _ageing_notes(library: Library, entry: Entry) -> list[str]:
    if library.skill(entry).pinned:
        return [f"{entry.name} is pinned, so it ages only after: memtend skills unpin {entry.name}"]
    last = last_use(entry, library.record(entry))
    if last and (unused := clock.now() - last) >= read_policy(library.config).archive_after:
        return [f"{entry.name} is unused for {unused.days} days, so the next sweep may archive it."]
    return []


def restore(host: Host, name: str, *, only_if: str | None = None) -> Changed:
    """Put a skill back in its category and reset its age. `only_if` is the hash it must have."""
    notes: list[str] = []

    def edit(draft: Draft) -> str:
        library, usage = Library(host), read_usage(draft)
        entry = library.lookup(name) or library.find(name)
        if only_if not in (None, entry.digest):
            raise MemtendError("ERR_STALE", f"{entry.name} changed while it ran.", "Run it again.")
        if library.skill(entry).state == "active":
            if any(other.is_archived and other.name == entry.name for other in library.on_disk):
                notes.append(f"An archived {entry.name} stays: a live skill has its name.")
            return entry.name
        if entry.is_archived:
            folders = SkillFolders(host)
            home = _home(draft, folders, library, entry)
            move_skill(draft, folders, Path(entry.folder), home)
            for path, data in folders.library.restore_edits(entry.name, draft.read).items():
                draft.write(path, data)
        key = key_of(usage, library.names(entry))
        usage[key] = as_restored(usage.get(key) or new_record())
        write_usage(draft, usage)
        draft.record("skills.revive" if only_if else "skills.restore", entry.name)
        return entry.name

    return _changed(host, change(host, edit), notes)


def _home(draft: Draft, folders: SkillFolders, library: Library, entry: Entry) -> Path:
    if library.host_library.usage_file:
        home = _noted_home(draft, folders, library, entry)
    else:
        home = _former_home(folders, library, entry)
    if folders.is_taken(draft, home) or folders.contents(draft, folders.without_links(home)):
        raise MemtendError(
            "ERR_STORAGE",
            f"{entry.name} cannot be restored: another folder is named {home.name}.",
            "Rename or delete that one first.",
        )
    return home


def _former_home(folders: SkillFolders, library: Library, entry: Entry) -> Path:
    """Find in the ledger where it was archived from. A guess could hand it to a team."""
    host = library.host
    archived = host.name_of(Path(entry.folder))
    moves = (move for event in newest_first(host) for move in read_manifest(host, event).moves)
    home = next((host.home / move.source for move in moves if move.target == archived), None)
    if home is None or not folders.root_of(home):
        problem = f"{entry.name} cannot be restored, as it came from no known folder of skills."
        raise MemtendError("ERR_STORAGE", problem, f"Move {entry.folder} into one yourself.")
    return home


def _noted_home(draft: Draft, folders: SkillFolders, library: Library, entry: Entry) -> Path:
    place = library.record(entry).get(ARCHIVED_FROM) or library.approvals.former_place(entry)
    root, place = folders.root, str(place or entry.folder_name)
    if create_dir := folders.library.create_dir():
        prefix = f"{place_of(draft.host.name_of(create_dir))}/"
        if place.startswith(prefix):
            place = place.removeprefix(prefix)
            if is_one_file_system(Path(entry.folder), create_dir / entry.folder_name):
                root = create_dir
    *categories, name = place.split("/")
    # The usage file is not ours alone, so what it says may lead anywhere.
    parents = [root.joinpath(*categories[: at + 1]) for at in range(len(categories))]
    is_plain = all(
        word.isprintable() and word.strip(".") and "\\" not in word and word not in NEVER_SCANNED
        for word in (*categories, name)
    )
    is_usable = is_plain and not any(p.is_symlink() or (p / SKILL_FILE).exists() for p in parents)
    return root.joinpath(*categories, name) if is_usable else folders.root / entry.folder_name


def _changed(host: Host, written: Written[str], notes: Sequence[str] = ()) -> Changed:
    library = Library(host)
    skill = library.skill(library.find(written.result))
    return Changed(skill, written.event_ids, (*notes, *written.warnings))
