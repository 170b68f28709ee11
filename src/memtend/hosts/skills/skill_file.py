"""Refuse a SKILL.md that a host would not take, or whose request could never run or would leak."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

from memtend.core import limits
from memtend.core.patterns import lazy_pattern
from memtend.core.text import unix_lines
from memtend.hosts.library import DESCRIPTION_CHARS
from memtend.hosts.skills.placeholders import mappings_in, parse_path, placeholders_in
from memtend.hosts.skills.recipe import (
    PLAIN,
    Recipe,
    RecipeError,
    Request,
    SkillText,
    kind_of,
    origin_of,
    parameter_names,
    read_recipe,
    request_in,
    split_skill,
    validator_class,
)
from memtend.judge.skills.quoting import PLAIN_FIELDS, quoting_hint
from memtend.text.front_matter import split_front_matter
from memtend.text.yaml_text import load_yaml

_BARE_PLACEHOLDER = lazy_pattern(r"(?:: |- |[\[,] ?)\{\{")
_METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_RESERVED = {"env", "response", "steps"}
_HEADER_NAME = lazy_pattern(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OUR_HEADERS = {"host", "content-length", "transfer-encoding", "connection", "accept-encoding"}
_FIELDS_OF = {
    PLAIN: set[str](),
    "template": {"parameters", "request", "expect"},
    "composed": {"parameters", "steps"},
}


def skill_problem(text: str, longest_description: int | None = DESCRIPTION_CHARS) -> str | None:
    text = text.lstrip("\ufeff")
    parts = split_front_matter(text)
    if not parts.is_closed:
        return "it must begin with front matter between two --- lines"
    if not parts.body.strip():
        return "it has no text after the front matter"
    problem = _front_matter_problem(parts.yaml, longest_description)
    if problem or not may_be_runnable(parts.yaml):
        return problem
    try:
        checked_recipe(split_skill(unix_lines(text)))
    except RecipeError as error:
        return str(error)
    return None


def may_be_runnable(text: str) -> bool:
    """Rule out most skills without parsing YAML. A backslash could spell the block's name."""
    return "memtend" in text or "\\" in text.partition("\n---")[0]


@lru_cache(maxsize=256)
def _front_matter_problem(text: str, longest: int | None) -> str | None:
    if PLAIN_FIELDS.fullmatch(text):  # a long queue would spend most of its time in YAML
        return None
    if len(text) > limits.FRONT_MATTER_CHARS:
        return f"its front matter is over {limits.FRONT_MATTER_CHARS:,} characters"
    try:
        fields = load_yaml(text)
    except ValueError as error:
        hint = quoting_hint(text)
        if _BARE_PLACEHOLDER.search(text):
            hint = '. A value that begins with a placeholder needs quotes: "{{ name }}"'
        return f"its front matter is {error}{hint}"
    if not isinstance(fields, dict) or not {"name", "description"} <= fields.keys():
        return "its front matter needs a name and a description"
    if isinstance(fields["description"], list | dict):
        return "its description must be text"
    if longest and len(str(fields["description"])) > longest:
        return f"its description is over {longest:,} characters"
    return None


def checked_recipe(skill: SkillText) -> Recipe:
    """Read the skill's block, and raise RecipeError if it could not run safely."""
    recipe = read_recipe(skill)
    for field in ("parameters", "request", "expect", "steps"):
        if getattr(recipe, field) and field not in _FIELDS_OF[recipe.kind]:
            raise RecipeError(field, f"a {recipe.kind} skill cannot have {field}")
    if recipe.docs is not None and not origin_of(recipe.docs):
        raise RecipeError("docs", "docs must be an http(s) address")
    if recipe.kind == PLAIN:
        return recipe
    names = _check_parameters(recipe.parameters)
    if recipe.request:
        _check_request(recipe.request, names)
    elif recipe.expect:
        raise RecipeError("expect", "expect needs a request")
    if bad := next((path for path in recipe.expect if not parse_path(path)), None):
        raise RecipeError("expect", f"{bad[:60]!r} is not a path such as items.0.name")
    if recipe.kind == "composed":
        _check_steps(recipe, skill.name(""), names)
    results = {"response"} if recipe.request else set()
    _check_placeholders("memtend", skill.body, names | results, [step.id for step in recipe.steps])
    return recipe


def _check_parameters(schema: dict[str, Any]) -> set[str]:
    if not schema:
        return set()
    from jsonschema import SchemaError

    try:
        validator_class(schema).check_schema(schema)
    except SchemaError as error:
        problem = f"parameters is no JSON Schema ({error.message[:200]})"
        raise RecipeError("parameters", problem) from None
    if schema.get("type", "object") != "object":
        raise RecipeError("parameters", "parameters must be a JSON Schema of type object")
    references = (part.get(key) for part in mappings_in(schema) for key in ("$ref", "$dynamicRef"))
    if any(isinstance(target, str) and not target.startswith("#") for target in references):
        raise RecipeError("parameters", "a $ref may only point inside the schema")
    names = set(parameter_names(schema))
    if taken := names & _RESERVED:
        raise RecipeError("parameters", f"a parameter cannot be named {min(taken)}")
    return names


def _check_request(request: Request, names: set[str]) -> None:
    if request.method not in _METHODS:
        raise RecipeError("method", f"the method must be one of {', '.join(_METHODS)}")
    if not origin_of(request.url):
        raise RecipeError(
            "url",
            "the url must be an http(s) address with no user name, and its host and port "
            "written out, so that a reviewer can see them",
        )
    for name, value in request.headers.items():
        if not _HEADER_NAME.fullmatch(name) or name.lower() in _OUR_HEADERS:
            raise RecipeError("headers", f"a skill cannot set the header {name[:60]!r}")
        if not str(value).isprintable():
            raise RecipeError("headers", f"the header {name} holds a control character")
    if not isinstance(request.json, dict | list | None):
        raise RecipeError("request", "a JSON body is written as a mapping or a list, not as text")
    _check_placeholders("request", request.templates, names | {"env"}, ())


def _check_steps(recipe: Recipe, own_name: str, names: set[str]) -> None:
    if not 0 < len(recipe.steps) <= limits.SKILL_CALLS:
        raise RecipeError("steps", f"a composed skill has 1 to {limits.SKILL_CALLS} steps")
    earlier: list[str] = []
    for step in recipe.steps:
        if step.id in earlier or parse_path(step.id) != (step.id,):
            raise RecipeError("steps", f"the step id {step.id[:60]!r} is repeated or is no word")
        if step.skill == own_name:
            raise RecipeError("steps", "a composed skill cannot run itself: that is a cycle")
        _check_placeholders("steps", step.args, names, earlier)
        earlier.append(step.id)


def _check_placeholders(field: str, template: Any, roots: set[str], steps: Collection[str]) -> None:
    if any(placeholders_in([list(mapping) for mapping in mappings_in(template)])):
        raise RecipeError(field, "a placeholder can stand in a value, but not in a key")
    for text in placeholders_in(template):
        path = parse_path(text)
        if path is None:
            problem = "is not a look-up such as city or response.items.0 (write \\{{ for braces)"
        elif path[0] == "env" and (len(path) != 2 or "env" not in roots):
            problem = "must name one variable, and can only stand in the request"
        elif path[0] == "steps" and (path[2:] != ("output",) or path[1] not in steps):
            problem = "is not the output of an earlier step"
        elif path[0] not in roots | {"steps"}:
            problem = "needs a request" if path[0] == "response" else "is not a declared parameter"
        else:
            continue
        raise RecipeError(field, f"{{{{ {text[:80]} }}}} {problem}")


def is_runnable(text: str | None) -> bool:
    return bool(text and may_be_runnable(text) and kind_of(split_skill(_clean(text))) != PLAIN)


def credential_route(text: str | None) -> str | None:
    """Say in a sentence which credentials the skill sends to which host."""
    request = request_in(_clean(text)) if text and is_runnable(text) else None
    if not (request and request.credentials and (origin := origin_of(request.url))):
        return None
    exposed = ", unencrypted" if origin.scheme == "http" else ""
    return f"It sends {', '.join(request.credentials)} to {origin}{exposed}."


def _clean(text: str) -> str:
    return unix_lines(text).lstrip("\ufeff")
