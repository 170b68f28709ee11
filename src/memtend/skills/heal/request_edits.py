"""Rename, set or remove one field of a skill's request, wherever it is written."""

import re

from memtend.hosts.skills.recipe import read_recipe
from memtend.hosts.skills.skill_text import split_skill
from memtend.skills.heal.text_edits import put_entry, remove_entry, rename_key, set_value
from memtend.skills.running.sent import Field

_INLINE = ("url",)


def rename_field(text: str, field: Field, name: str) -> str:
    if field.place == _INLINE:
        return _with_inline(text, field, rf"{name}=\g<value>\g<joint>")
    for keys in _spellings(field):
        text = rename_key(text, keys, name)
    return text


def set_field(text: str, field: Field, value: str) -> str:
    """It is added if the request lacks it."""
    if field.place == _INLINE:
        return _with_inline(text, field, rf"\g<name>={value}\g<joint>")
    return put_entry(text, ("request", *field.place, field.name), value)


def remove_field(text: str, field: Field) -> str:
    if field.place == _INLINE:
        return _with_inline(text, field, "")
    return remove_entry(text, ("request", *field.place, field.name))


def _spellings(field: Field) -> list[tuple[str, ...]]:
    section, *inner = field.place
    sections = ("json", "body") if section == "json" else (section,)
    return [("request", name, *inner, field.name) for name in sections]


def _with_inline(text: str, field: Field, replacement: str) -> str:
    request = read_recipe(split_skill(text)).request
    pair = rf"(?<=[?&])(?P<name>{re.escape(field.name)})=(?P<value>[^&]*)(?P<joint>&?)"
    url = re.sub(pair, replacement, request.url if request else "")
    return set_value(text, ("request", "url"), url.rstrip("?&"))
