"""Slips in a runnable skill that its grammar allows, caught as it is written.

They are not checked when a skill runs: one that is stored with such a slip may still serve.
"""

import re
from collections.abc import Iterator

from memtend.core import limits
from memtend.core.files import read_text
from memtend.hosts.skills.placeholders import PLACEHOLDER, parse_path, paths_in, texts_in
from memtend.hosts.skills.recipe import Recipe, RecipeError, Step
from memtend.hosts.skills.recipe_check import checked_recipe
from memtend.hosts.skills.skill_file import may_be_runnable
from memtend.hosts.skills.skill_text import split_skill
from memtend.skills.library import Library
from memtend.skills.running.arguments import misfit_defaults, unknown_arguments
from memtend.store.skill_folders import invalid

_SHELL_VARIABLE = re.compile(r"\$\{(?:env[.:])?(\w+)\}|(?<![\w$])\$([A-Z][A-Z0-9]*_[A-Z0-9_]+)")
_SINGLE_BRACES = re.compile(r"(?<![{$])\{ ?([A-Za-z_][\w.-]*) ?\}")


def vet(library: Library, before: str | None, after: str | None) -> tuple[str, ...]:
    """Refuses a slip that the write brings in and that no call could survive. Gives warnings."""
    old, new = _recipe(before), _recipe(after)
    inherited = set(_slips(old))
    if slip := next((slip for slip in _slips(new) if slip not in inherited), None):
        raise invalid(*slip)
    body = split_skill(after or "").body if new.parameters or new.request or new.steps else ""
    return (*_unfilled(new, body), *(w for s in new.steps for w in _step_warnings(library, s)))


def _recipe(text: str | None) -> Recipe:
    try:
        return checked_recipe(split_skill(text)) if text and may_be_runnable(text) else Recipe()
    except RecipeError:
        return Recipe()


def _slips(recipe: Recipe) -> Iterator[tuple[str, str]]:
    """Each with its way out."""
    names = _parameter_names(recipe)
    templates = [recipe.request and recipe.request.templates, [s.args for s in recipe.steps]]
    used = {path[0] for path in paths_in(templates)}
    for text in (PLACEHOLDER.sub("", text) for text in texts_in(templates)):
        for found in _SHELL_VARIABLE.finditer(text):
            name = found[1] or found[2]
            if name in names or name.isupper():
                meant = name if name in names else f"env.{name}"
                yield f"{found[0]} would be sent as it is", f"Write {{{{ {meant} }}}}."
        for found in _SINGLE_BRACES.finditer(text):
            # Elsewhere, such braces may be the API's own, as in a GraphQL query.
            is_in_path = recipe.request and found[0] in recipe.request.url.partition("?")[0]
            is_meant = found[1] in names - used or found[1].startswith(("env.", "steps."))
            if is_in_path or is_meant:
                yield f"{found[0]} would be sent as it is", f"Write {{{{ {found[1]} }}}}."
    for path in filter(None, map(parse_path, recipe.expect)):
        if path[0] == "$":
            yield "expect takes plain paths, with no $", f"Write {'.'.join(path[1:]) or 'a field'}."
    for problem in misfit_defaults(recipe.parameters) if recipe.parameters else ():
        yield problem, "Correct the default. Quote text that YAML would read as a number or flag."


def _unfilled(recipe: Recipe, body: str) -> Iterator[str]:
    roots = {*_parameter_names(recipe), "response", "steps"}
    for found in re.finditer(r"\$?\{([\w.-]+)\}", PLACEHOLDER.sub("", body)):
        if found[1].partition(".")[0] in roots:
            yield f"{found[0]} is shown as it is. A placeholder is written {{{{ {found[1]} }}}}."


def _step_warnings(library: Library, step: Step) -> Iterator[str]:
    """Only warnings, as the step's own skill may be written or changed next."""
    start = f"Step {step.id} runs {step.skill[:64]}, which"
    entry = library.lookup(step.skill)
    if entry is None:
        is_draft = library.draft_named(step.skill)
        yield f"{start} {'still waits for approval' if is_draft else 'does not exist'}."
        return
    if entry.flaw:
        return
    schema = _recipe(read_text(entry.path, limits.DOCUMENT_BYTES)).parameters
    for name in schema.get("required", ()):
        rule = schema.get("properties", {}).get(name)
        if name not in step.args and not (isinstance(rule, dict) and "default" in rule):
            yield f"{start} requires the argument {name}. The step fails without it."
    yield from (f"{start} {warning}" for warning in unknown_arguments(schema, step.args))


def _parameter_names(recipe: Recipe) -> set[str]:
    return {*recipe.parameters.get("properties", ()), *recipe.parameters.get("required", ())}
