"""Check a caller's arguments against a skill's JSON Schema."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

import msgspec

from memtend.core import limits
from memtend.core.errors import MemtendError
from memtend.hosts.skills.recipe import parameter_names, validator_class
from memtend.skills.running.failure import fail


class Typed(str):
    """Text from a command line, where 3 may be meant as a number. The schema decides."""


class BadArgumentError(MemtendError):
    """The caller's mistake. `names` are the arguments at fault."""

    def __init__(self, problem: str, names: Iterable[str] = (), skill: str | None = None) -> None:
        command = f", or: memtend skills load {skill}" if skill else "."
        super().__init__(
            "ERR_INVALID_FLAG",
            f"Bad argument: {problem.rstrip('.')}.",
            f"The skill's parameters are shown by skill_load{command}",
        )
        self.problem, self.names = problem, frozenset(names)


def unknown_arguments(schema: dict[str, Any], given: Collection[str]) -> list[str]:
    """Warn of each undeclared argument. No placeholder can name one, even if the schema lets it."""
    declared = parameter_names(schema)
    warnings = []
    for name in (name for name in given if name not in declared):
        near = "".join(f" Did you mean {n}?" for n in get_close_matches(name[:64], declared, 1))
        shown = repr(name) if len(name) <= 64 else "of so long a name"
        warnings.append(f"has no parameter {shown}, so that argument is ignored.{near}")
    return warnings


def misfit_defaults(schema: dict[str, Any]) -> Iterator[str]:
    """Say what is wrong with each default that its own schema refuses."""
    from referencing.exceptions import Unresolvable

    validator = _validator(schema)
    for name, rule in _properties(schema).items():
        if "default" in rule:
            with suppress(Unresolvable, RecursionError):  # a run reports those
                for error in validator.evolve(schema=rule).iter_errors(rule["default"]):
                    yield f"the default of {name} does not fit its schema: {error.message[:200]}"


def checked_arguments(schema: dict[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the arguments and fill in the defaults. Raises BadArgumentError."""
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    validator, properties = _validator(schema), _properties(schema)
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
    if error is None:
        return arguments
    if path := list(map(str, error.absolute_path)):
        raise BadArgumentError(f"{'.'.join(path)}: {error.message}", path[:1])
    lacking = set(schema.get("required", ())) - arguments.keys()
    raise BadArgumentError(error.message, lacking)


def _validator(schema: dict[str, Any]) -> Any:
    from referencing import Registry

    return validator_class(schema)(schema, registry=Registry())  # an empty one fetches nothing


def _properties(schema: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {k: rule for k, rule in schema.get("properties", {}).items() if isinstance(rule, dict)}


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
        raise BadArgumentError("it is not text or JSON") from None
    if size > limits.SKILL_OUTPUT_CHARS:
        problem = f"together they are over {limits.SKILL_OUTPUT_CHARS:,} characters"
        raise BadArgumentError(problem, arguments)
