"""Move a skill's folder into skills/.archive, where Hermes keeps its own, and back."""

from pathlib import Path
from typing import Any

from memtend.core import clock
from memtend.core.files import PRIVATE_FILE, mode_of
from memtend.profile.documents import ASSET_FOLDERS
from memtend.profile.draft import Draft
from memtend.profile.skill_folders import SKILL_FILE, SkillFolders, invalid
from memtend.profile.usage import new_record

ARCHIVED_FROM = "archived_from"
"""Our field in a usage record: the folder, seen from skills/, that a restore goes back to."""
_DELETED_AT = "deleted_at"
_PREDECESSOR = "predecessor"


def files_of(draft: Draft, skills: SkillFolders, folder: Path) -> dict[Path, bytes | None]:
    """All that would go with the skill. If any of it cannot, this raises."""
    paths = skills.contents(draft, skills.without_links(folder))
    for path in paths:
        inner = path.relative_to(folder).parts
        if path.name == SKILL_FILE and len(inner) > 1 and inner[0] not in ASSET_FOLDERS:
            raise invalid(
                f"it holds the skill {path.parent.name}", "Delete or move that one first."
            )
    return {path: draft.read(path) for path in paths}


def move_skill(draft: Draft, skills: SkillFolders, folder: Path, to: Path | None) -> None:
    """With no destination, delete it."""
    for path, data in files_of(draft, skills, folder).items():
        if to:
            draft.write(to / path.relative_to(folder), data, mode_of(path) or PRIVATE_FILE)
        draft.write(path, None)
    draft.remove_if_empty(folder, skills.root_of(folder) or folder.parent)
    if to:
        draft.remove_if_empty(to, skills.root)  # should the change be rolled back


def archive_slot(draft: Draft, skills: SkillFolders, folder: Path) -> Path:
    slot = draft.profile.archive / folder.name
    while slot.exists() or draft.exists(slot / SKILL_FILE):
        slot = slot.with_name(f"{slot.name}-{clock.now():%Y%m%d%H%M%S}")
    return skills.without_links(slot)


def place_of(folder: str) -> str:
    """A folder's stored path as seen from skills/, so that no create_dir passes for a category."""
    if folder.startswith("skills/") or Path(folder).is_absolute():
        return folder.removeprefix("skills/")
    return f"../{folder}"


def as_archived(record: dict[str, Any], place: str, *, is_deleted: bool) -> dict[str, Any]:
    now = clock.now().isoformat()
    marks = {_DELETED_AT: now} if is_deleted else {}
    return record | {"state": "archived", "archived_at": now, ARCHIVED_FROM: place, **marks}


def as_restored(record: dict[str, Any]) -> dict[str, Any]:
    now = clock.now().isoformat()
    kept = {key: value for key, value in record.items() if key not in (ARCHIVED_FROM, _DELETED_AT)}
    # Hermes's curator knows no restored_at, and would archive the skill again but for the view.
    return kept | {
        "state": "active",
        "archived_at": None,
        "restored_at": now,
        "last_viewed_at": now,
    }


def as_successor(record: dict[str, Any]) -> dict[str, Any]:
    """The record of a new skill that takes a used name. An archived skill's is kept inside it."""
    kept = {_PREDECESSOR: record} if record.get("state") == "archived" else {}
    return new_record() | {"pinned": record.get("pinned", False), **kept}


def predecessor(record: dict[str, Any]) -> dict[str, Any] | None:
    earlier = record.get(_PREDECESSOR)
    return earlier if isinstance(earlier, dict) else None


def was_deleted(record: dict[str, Any]) -> bool:
    """Archived on request rather than by age, so that only a restore brings it back."""
    return bool(record.get(_DELETED_AT)) and record[_DELETED_AT] == record.get("archived_at")
