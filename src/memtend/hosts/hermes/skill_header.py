"""What Hermes makes of a SKILL.md's front matter when it decides whether to offer the skill."""

from collections.abc import Sized
from typing import Any

import msgspec

from memtend.core import limits
from memtend.hosts.hermes.generation import NEWER, Generation
from memtend.text.front_matter import split_front_matter
from memtend.text.yaml_text import YamlError, load_yaml

_KNOWN_ENVIRONMENTS = {"docker", "kanban", "s6"}


class Header(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    name: str
    platforms: tuple[str, ...] = ()
    condition: str = ""
    """A field by which it is offered only in some surroundings."""
    fault: str = ""
    """Why Hermes cannot list it."""
    is_yaml: bool = True
    """If not, Hermes takes each line for a field, and a list for one word."""


def read_header(text: str, folder_name: str, generation: Generation) -> Header:
    fields, is_yaml = _fields(text, generation)
    name, description = fields.get("name", folder_name), fields.get("description")
    platforms = _words(fields.get("platforms"))
    if not isinstance(name, str):
        return Header(folder_name, fault="its name is not text")
    if description and not isinstance(description, Sized):
        return Header(name, fault="its description is not text")
    return Header(name, platforms, _condition(fields, generation), is_yaml=is_yaml)


def _fields(text: str, generation: Generation) -> tuple[dict[Any, Any], bool]:
    parts = split_front_matter(text[: limits.FRONT_MATTER_CHARS])
    if not parts.is_closed:
        return {}, True
    try:
        fields = load_yaml(parts.yaml, is_strict=generation == NEWER)
    except YamlError:
        pairs = (line.partition(":") for line in parts.yaml.split("\n"))
        return {key.strip(): value.strip() for key, colon, value in pairs if colon}, False
    return fields if isinstance(fields, dict) else {}, True


def _condition(fields: dict[Any, Any], generation: Generation) -> str:
    environments = set(_words(fields.get("environments")))
    if environments and environments <= _KNOWN_ENVIRONMENTS:
        return "environments"
    return "requires_apps" if generation == NEWER and fields.get("requires_apps") else ""


def _words(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value] if value else []
    return tuple(str(item).strip().lower() for item in items)
