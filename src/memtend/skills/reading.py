"""Read a skill a little at a time: its schema and first page, then the rest, then an asset."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.folders import NEVER_SCANNED
from memtend.hosts.skills.recipe import RecipeError, read_recipe
from memtend.hosts.skills.skill_text import SkillText, split_skill
from memtend.hosts.skills.usage import bumped
from memtend.hosts.staged import BACKGROUND
from memtend.skills.library import Library, Skill
from memtend.skills.settings import admit
from memtend.store.counters import count
from memtend.text.secrets.find import redact

EXCERPT_CHARS = 2000
_ASSETS_LISTED = 500


class Loaded(Record, frozen=True):
    skill: Skill
    schema: dict[str, Any] | None
    front_matter: str
    body: str
    body_chars: int
    next_offset: int | None
    """Where the rest of the body starts, if there is more."""
    assets: tuple[str, ...]
    warnings: tuple[str, ...]


class Asset(Record, frozen=True):
    path: str
    content: str


def skill_load(
    host: Host,
    name: str,
    origin: str,
    *,
    offset: int = 0,
    full: bool = False,
) -> Loaded:
    """Read a page of a skill. The first counts as a view, unless upkeep is looking."""
    library = Library(host)
    admit(library.config, origin)
    entry = library.find_live(name)
    whole = entry.read()
    text = split_skill(redact(whole, library.secrets))  # a page could end inside a secret
    if not 0 <= offset <= len(text.body):
        problem = f"The offset must be 0 to {len(text.body):,}."
        raise MemtendError("ERR_INVALID_FLAG", problem, "Use the nextOffset of the last page.")
    skill, warnings = library.skill(entry), []
    if library.host_library.usage_file and not offset and origin != BACKGROUND:
        names = library.names(entry)
        warnings = count(host, names, lambda r: bumped(r, "view_count", "last_viewed_at"))
        skill = replace(skill, view_count=skill.view_count + (not warnings))
    end = len(text.body) if full else _page_end(text.body, offset)
    return Loaded(
        skill=skill,
        schema=_schema(split_skill(whole)),
        front_matter=text.head,
        body=text.body[offset:end],
        body_chars=len(text.body),
        next_offset=end if end < len(text.body) else None,
        assets=tuple(sorted(assets_of(entry))[:_ASSETS_LISTED]),
        warnings=(*warnings, *(str(p) for p in library.problems() if p.path == skill.path)),
    )


def skill_read_asset(host: Host, name: str, path: str, origin: str) -> Asset:
    library = Library(host)
    admit(library.config, origin)
    entry = library.find_live(name)
    file = _inside(entry, path) if is_storable(path) else None
    if file is None or (content := read_text(file, limits.DOCUMENT_BYTES)) is None:
        raise MemtendError(
            "ERR_NOT_FOUND",
            f"{entry.name} has no file {path[:200]!r} inside its folder.",
            f"Its assets are listed by: memtend skills load {entry.name}",
        )
    return Asset(path, content)


def _page_end(body: str, offset: int) -> int:
    end = offset + EXCERPT_CHARS
    if end >= len(body):
        return len(body)
    return body.rfind("\n", offset + EXCERPT_CHARS // 2, end) + 1 or end


def _schema(text: SkillText) -> dict[str, Any] | None:
    try:
        return read_recipe(text).parameters or None
    except RecipeError:
        return None


def assets_of(entry: Entry) -> Iterator[str]:
    for top, folders, names in os.walk(entry.folder):
        folders[:] = [name for name in folders if name not in NEVER_SCANNED and name[0] != "."]
        paths = (Path(top, name).relative_to(entry.folder).as_posix() for name in names)
        yield from (p for p in paths if p != "SKILL.md" and p.isprintable() and _inside(entry, p))


def _inside(entry: Entry, name: str) -> Path | None:
    """Resolve an asset's name, links included. A hidden file, such as an .env, is no asset."""
    folder = Path(os.path.realpath(entry.folder))
    path = Path(os.path.realpath(folder / name))
    if ".." in PurePosixPath(name).parts or os.path.isabs(name) or folder not in path.parents:
        return None
    is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
    return None if is_hidden or not os.path.isfile(path) else path
