"""List and search skills, read one a page at a time, or offer the runnable ones as tools."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_text
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.hosts.host import Host
from memtend.hosts.library import DESCRIPTION_CHARS, Entry
from memtend.hosts.skills.folders import NEVER_SCANNED
from memtend.hosts.skills.recipe import (
    PLAIN,
    Recipe,
    RecipeError,
    SkillText,
    read_recipe,
    split_skill,
)
from memtend.hosts.skills.skill_file import checked_recipe
from memtend.hosts.staged import BACKGROUND
from memtend.skills.incidents import failure_warning
from memtend.skills.library import Library, Problem, Skill
from memtend.skills.settings import admit
from memtend.store.counters import bumped, count
from memtend.text.front_matter import split_front_matter
from memtend.text.secrets.find import redact

_WEIGHTS = {"name": 4.0, "description": 2.0, "body": 1.0}
_SNIPPET_CHARS = 160
EXCERPT_CHARS = 2000
_ASSETS_LISTED = 500


class Listing(Record, frozen=True):
    skills: tuple[Skill, ...]
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]


def skill_list_docs(host: Host, origin: str, *, everything: bool = False) -> Listing:
    """List the skills. `everything` adds the archived, the disabled and the unapproved."""
    library = Library(host)
    admit(library.config, origin)
    skills = map(library.skill, [*library.entries, *(library.drafts if everything else ())])
    shown = sorted((s for s in skills if s.enabled or everything), key=lambda skill: skill.name)
    return Listing(tuple(shown), tuple(library.problems()), tuple(library.warnings))


def skill_search(
    host: Host, query: str, origin: str, *, limit: int = 10, everything: bool = False
) -> Listing:
    library = Library(host)
    admit(library.config, origin)
    return search_library(library, query, limit, everything=everything)


def search_library(library: Library, query: str, limit: int, *, everything: bool) -> Listing:
    from memtend.text.search.index import Index

    if not query.strip() or not is_storable(query) or limit < 1:
        raise MemtendError(
            "ERR_INVALID_FLAG",
            "A search needs words to look for, and a limit above zero.",
            'Try: memtend skills search "deploy staging"',
        )
    entries = {entry.name: entry for entry in library.entries}
    searcher = Index(library.host.cache / "skills", _WEIGHTS).showing(
        {name: entry.digest for name, entry in entries.items()},
        lambda name: (name, entries[name].description, _body(entries[name])),
    )
    unlisted = sum(
        e.is_archived or library.is_disabled(e) or not e.digest for e in entries.values()
    )
    names = [query.strip(), *(hit.key for hit in searcher.search(query, limit + unlisted))]
    if len(names) <= limit + unlisted:
        names += islice(_begun_by(query, entries.values()), limit + unlisted)
    found = (library.skill(entries[name]) for name in dict.fromkeys(names) if name in entries)
    skills = [skill for skill in found if skill.enabled or everything][:limit]
    shown = (replace(s, snippet=_snippet(entries[s.name], query, library.secrets)) for s in skills)
    return Listing(tuple(shown), tuple(library.problems()), tuple(library.warnings))


def _begun_by(query: str, entries: Iterable[Entry]) -> Iterator[str]:
    """Name the skills whose name or description has a word that starts with each word typed."""
    starts = [rf"(?<![^\W_]){word}" for word in set(re.findall(r"[^\W_]+", query.casefold()))]
    for entry in entries if starts else ():
        text = f"{entry.name} {entry.description}".casefold()
        if all(re.search(start, text) for start in starts):
            yield entry.name


def show_skill(host: Host, name: str) -> Listing:
    """Describe one skill to the owner. This counts no view."""
    library = Library(host)
    live = library.lookup(name)
    entry = live if live and not live.is_archived else library.draft_named(name)
    skill = library.skill(entry or library.find(name))
    problems = (problem for problem in library.problems() if problem.path == skill.path)
    return Listing((skill,), tuple(problems), tuple(library.warnings))


def _body(entry: Entry) -> str:
    """Read the text to index, with the front matter: its tags and addresses are worth finding."""
    try:
        return entry.read()
    except MemtendError:
        return ""


def _snippet(entry: Entry, query: str, known: frozenset[str]) -> str:
    """Quote the line that holds the most words of the query, around the first of them."""
    from memtend.text.search.index import query_terms

    wanted = set(query_terms(query))
    shared = cache(lambda text: len(wanted.intersection(query_terms(text))))
    lines = [entry.description, *split_front_matter(_body(entry)).body.split("\n")]
    best = max(range(len(lines)), key=lambda at: (shared(lines[at]), -at))
    # The lines around it may be what marks a value as secret.
    context = "\n".join(lines[max(0, best - 40) : best + 40])
    line = lines[best] if lines[best] in redact(context, known) else redact(lines[0], known)
    words = line.split()
    first = next((at for at, word in enumerate(words) if shared(word)), 0)
    start = max(0, first - 6) if len(line) > _SNIPPET_CHARS else 0
    text = " ".join(words[start:])
    if start:
        text = f"…{text}"
    return text if len(text) <= _SNIPPET_CHARS else f"{text[: _SNIPPET_CHARS - 1]}…"


class Offer(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]
    only_gets: bool
    """Neither it nor a step of it sends any other request."""


def offers(library: Library) -> Iterator[Offer]:
    """List the runnable skills, as their approved text describes them."""
    approved: dict[str, tuple[str, Recipe]] = {}
    for entry in library.entries:
        is_plain = entry.kind == PLAIN and library.approvals.accepted(entry) == entry.digest
        if is_plain or entry.is_archived or library.is_disabled(entry):
            continue
        try:
            description, recipe = _read(library.approvals.text(entry))
        except (MemtendError, RecipeError):
            continue  # a run by name says why
        if recipe.kind != PLAIN:
            approved[entry.name] = description, recipe
    only_gets = _only_gets(library, {name: recipe for name, (_, recipe) in approved.items()})
    for name, (description, recipe) in sorted(approved.items()):
        yield Offer(name, description, recipe.parameters, name in only_gets)


@lru_cache(maxsize=4096)
def _read(text: str) -> tuple[str, Recipe]:
    """Give a skill's description and recipe. It is cached, as a server asks every second."""
    skill = split_skill(text)
    return skill.description[:DESCRIPTION_CHARS], checked_recipe(skill)


def _only_gets(library: Library, recipes: Mapping[str, Recipe]) -> set[str]:
    def is_safe(step: str) -> bool:
        entry = library.lookup(step)
        return entry is not None and (
            entry.name in safe if entry.name in recipes else entry.kind == PLAIN
        )

    safe: set[str] = set()
    for _ in range(limits.SKILL_DEPTH):
        safe = {
            name
            for name, recipe in recipes.items()
            if recipe.request is None or recipe.request.method == "GET"
            if all(is_safe(step.skill) for step in recipe.steps)
        }
    return safe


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
    host: Host, name: str, origin: str, *, offset: int = 0, full: bool = False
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
        skill = replace(skill, view_count=(skill.view_count or 0) + (not warnings))
    if not offset and (warning := failure_warning(library, entry)):
        warnings.append(warning)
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
