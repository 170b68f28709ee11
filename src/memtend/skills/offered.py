"""List the runnable skills that may be offered as tools, as their approved text describes them."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.skills.recipe import PLAIN, Recipe, RecipeError
from memtend.hosts.skills.skill_file import checked_recipe
from memtend.hosts.skills.skill_text import split_skill
from memtend.skills.library import Library


class Offer(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any]
    only_gets: bool
    """Neither it nor a step of it sends any other request."""


def offers(library: Library) -> Iterator[Offer]:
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
