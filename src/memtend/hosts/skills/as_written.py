"""A request's query and headers are text, though YAML reads 1.10, NO or 01234 as something else."""

from contextlib import suppress
from typing import Any

import yaml

from memtend.text.front_matter import split_front_matter
from memtend.text.yaml_text import loader_of


def keep_written_text(request: dict[str, Any], head: str) -> dict[str, Any]:
    """`head` is the front matter that the request's fields were read from."""
    sections = {name: request[name] for name in ("query", "headers") if name in request}
    if _is_all_text(sections):
        return request
    return {**request, **_restored(sections, _written_request(head))}


def _is_all_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_all_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str | None)


def _written_request(head: str) -> Any:
    fields = split_front_matter(head).yaml
    # A slip in an earlier field, which the front matter's reader forgives, must not matter here.
    for text in (fields, fields[fields.find("\nmetadata:") :]):
        with suppress(yaml.YAMLError, LookupError, TypeError, RecursionError):
            return loader_of(text, is_typed=False).get_single_data()["metadata"]["memtend"][
                "request"
            ]
    return None


def _restored(typed: Any, written: Any, depth: int = 0) -> Any:
    # Deeper than a section's fields, a mapping is sent as JSON, and so keeps its types.
    if isinstance(typed, dict) and isinstance(written, dict) and depth < 2:
        return {key: _restored(item, written.get(key), depth + 1) for key, item in typed.items()}
    if isinstance(typed, list) and isinstance(written, list):
        return [_restored(*pair, depth + 1) for pair in zip(typed, written, strict=True)]
    return written if isinstance(written, str) and typed is not None else typed
