"""Find skills: list them, search them, look at one, or offer the runnable ones as tools."""

from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import Any, NamedTuple

from msgspec.structs import replace

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.core.records import Record
from memtend.core.text import is_storable
from memtend.hosts.host import Host
from memtend.hosts.library import Entry
from memtend.hosts.skills.recipe import PLAIN, Recipe, RecipeError
from memtend.hosts.skills.skill_file import checked_recipe
from memtend.hosts.skills.skill_text import split_skill
from memtend.skills.library import Library, Problem, Skill
from memtend.skills.settings import admit
from memtend.text.front_matter import split_front_matter
from memtend.text.secrets.find import redact

_WEIGHTS = {"name": 4.0, "description": 2.0, "body": 1.0}
_SNIPPET_CHARS = 160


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
    from memtend.search.index import Index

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
    found = (library.skill(entries[name]) for name in dict.fromkeys(names) if name in entries)
    skills = [skill for skill in found if skill.enabled or everything][:limit]
    shown = (replace(s, snippet=_snippet(entries[s.name], query, library.secrets)) for s in skills)
    return Listing(tuple(shown), tuple(library.problems()), tuple(library.warnings))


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
    from memtend.search.index import query_terms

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
    return skill.description, checked_recipe(skill)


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
