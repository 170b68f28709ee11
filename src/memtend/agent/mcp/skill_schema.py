"""A skill's parameters in a form that every provider and client takes as a tool's schema.

It only guides the model. A run checks its arguments against the skill's own schema.
"""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

Schema = dict[str, Any]

_UNIONS = ("anyOf", "oneOf", "allOf")
# For one tool with a union at its root, Anthropic refuses the whole request. OpenAI also refuses
# `enum` and `not` there. A `$ref` may hide any of them, and the last has no meaning without them.
_NOT_AT_THE_ROOT = (*_UNIONS, "enum", "not", "$ref", "unevaluatedProperties")


def tool_schema(parameters: Schema) -> tuple[Schema, Schema]:
    """Give the schema to offer, and the rules that had to be left out of it."""
    left_out = {word: parameters[word] for word in _NOT_AT_THE_ROOT if word in parameters}
    kept = {word: rule for word, rule in parameters.items() if word not in left_out}
    # JSON Schema allows true and false here, but for one of them some clients refuse the list.
    properties = {
        name: rule if isinstance(rule, dict) else {} if rule else {"not": {}}
        for name, rule in parameters.get("properties", {}).items()
    }
    for name, rules in _branch_properties(parameters).items():
        properties.setdefault(name, _in_common(rules))
    schema = {**kept, "type": "object", "properties": properties}
    return _without_references(schema, set(left_out)) if left_out else schema, left_out


def _branch_properties(root: Schema) -> dict[str, list[Schema]]:
    """Gather what the root's branches, and theirs, say of each property."""
    found: dict[str, list[Schema]] = {}
    waiting, seen = list(_branches(root, root)), {id(root)}
    while waiting:
        branch = waiting.pop(0)
        if not isinstance(branch, dict) or id(branch) in seen:
            continue
        seen.add(id(branch))
        waiting += _branches(branch, root)
        properties = branch.get("properties")
        for name, rule in properties.items() if isinstance(properties, dict) else ():
            found.setdefault(name, []).append(rule if isinstance(rule, dict) else {})
    return found


def _branches(schema: Schema, root: Schema) -> Iterator[object]:
    for word in _UNIONS:
        if isinstance(schema.get(word), list):
            yield from schema[word]
    if steps := _pointer(schema):
        target: Any = root
        for step in steps:
            target = target.get(step) if isinstance(target, dict) else None
        yield target


def _in_common(rules: list[Schema]) -> Schema:
    """Keep the type and description on which they agree. The rest may hold for one alone."""
    first, *others = rules
    return {
        word: first[word]
        for word in ("type", "items", "description")
        if word in first and all(other.get(word) == first[word] for other in others)
    }


def _without_references(part: Any, left_out: set[str]) -> Any:
    """Drop each `$ref` that points into what was left out."""
    if isinstance(part, list):
        return [_without_references(item, left_out) for item in part]
    if not isinstance(part, dict):
        return part
    is_dangling = not left_out.isdisjoint(_pointer(part)[:1])
    return {
        word: _without_references(rule, left_out)
        for word, rule in part.items()
        if not (word == "$ref" and is_dangling)
    }


def _pointer(schema: Schema) -> list[str]:
    """Give the steps from the root to where its `$ref` points."""
    reference = schema.get("$ref")
    steps = unquote(reference).split("/")[1:] if isinstance(reference, str) else []
    return [step.replace("~1", "/").replace("~0", "~") for step in steps]
