"""Check a caller's arguments against a skill's JSON Schema."""

from collections.abc import Mapping
from typing import Any

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.judge.secrets import redact
from memtend.skills.running.failure import fail


class Typed(str):
    """Text from a command line, where 3 may be meant as a number. The schema decides."""


def bad_argument(problem: str) -> MemtendError:
    return MemtendError(
        "ERR_INVALID_FLAG",
        f"Bad argument: {redact(problem)[:300]}.",
        "The skill's parameters are shown by skill_load, or: memtend skills load NAME",
    )


def checked_arguments(schema: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """With defaults filled in. Raises `bad_argument`."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    kind = validator_for(
        schema if isinstance(schema.get("$schema"), str) else {}, Draft202012Validator
    )
    validator = kind(schema, registry=Registry())  # an empty registry fetches nothing
    properties = {k: v for k, v in schema.get("properties", {}).items() if isinstance(v, dict)}
    arguments = {name: rule["default"] for name, rule in properties.items() if "default" in rule}
    try:
        for name, value in given.items():
            is_misfit = name in properties and isinstance(value, Typed)
            is_misfit = is_misfit and not validator.evolve(schema=properties[name]).is_valid(value)
            arguments[name] = _as_json(value) if is_misfit else _untyped(value)
        _check_size(arguments)
        error = best_match(validator.iter_errors(arguments))
    except (Unresolvable, RecursionError):
        raise fail("malformed", "its schema has a $ref that leads nowhere, or in circles") from None
    if error:
        place = ".".join(map(str, error.absolute_path))
        raise bad_argument(f"{place}: {error.message}" if place else error.message)
    return arguments


def _untyped(value: Any) -> Any:
    return str.__str__(value) if isinstance(value, Typed) else value


def _as_json(value: Typed) -> Any:
    text = _untyped(value)
    try:
        return msgspec.json.decode(text.lower() if text in ("True", "False") else text)
    except (ValueError, RecursionError):
        return text


def _check_size(arguments: dict[str, Any]) -> None:
    try:
        size = len(msgspec.json.encode(arguments))
    except (ValueError, TypeError, RecursionError):
        raise bad_argument("it is not text or JSON") from None
    if size > limits.SKILL_OUTPUT_CHARS:
        raise bad_argument(f"together they are over {limits.SKILL_OUTPUT_CHARS:,} characters")
