"""Read the front matter of rules and topic files, as leniently as Claude Code does."""

import json
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memtend.core import limits
from memtend.core.text import unix_lines
from memtend.hosts.claude.sent import split_head
from memtend.text.yaml_text import YamlError, load_yaml

_UNQUOTED = re.compile(r"""^([\w-]++:)[ \t]++([^"'\[|>#\n].*)$""", re.MULTILINE)
_SET_ON_SAVING = ("name", "node_type", "originSessionId", "modified")


def fields_of(stored: str) -> Mapping[Any, Any] | None:
    """Give the fields, or None if they cannot be read even with their values quoted."""
    head = unix_lines(split_head(stored)[0])
    if len(head) > limits.FRONT_MATTER_CHARS:
        return None
    head = _UNQUOTED.sub(lambda line: _quoted(line) if " #" in line[2] else line[0], head)
    for attempt in (head, _UNQUOTED.sub(_quoted, head)):
        with suppress(YamlError):
            fields = load_yaml(attempt) or {}
            return fields if isinstance(fields, dict) else None
    return None


def _quoted(line: re.Match[str]) -> str:
    return f"{line[1]} {json.dumps(line[2].strip(), ensure_ascii=False)}"


def paths_of(stored: str) -> list[str]:
    """Give the globs of the files for which a rule loads. With none, it always loads."""
    paths = (fields_of(stored) or {}).get("paths")
    globs = [p.strip() for p in (paths if isinstance(paths, list) else [paths]) if type(p) is str]
    return [] if set(globs) <= {"", "**"} else sorted(globs)


def is_saved_form(before: str, after: str) -> bool:
    """Tell whether two versions of a topic differ only by what Claude Code does on saving one."""
    (old, old_body), (new, new_body) = (
        (fields_of(text), unix_lines(split_head(text)[1])) for text in (before, after)
    )
    if not old or not new or old_body.strip() != new_body.strip():
        return False
    was, name = (str(fields.get("name") or "") for fields in (old, new))
    return name in (was, _as_slug(was)) and _written(old) == _written(new)


def _as_slug(name: str) -> str:
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"[^a-z0-9]+", "-", "".join(letters).casefold()).strip("-")


def _written(fields: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    """List the fields that someone wrote, whether they stand under `metadata` or beside it."""
    flat = dict(fields)
    nested = flat.pop("metadata") if isinstance(flat.get("metadata"), dict) else {}
    pairs = (*flat.items(), *nested.items())
    return sorted((pair for pair in pairs if pair[0] not in _SET_ON_SAVING), key=repr)
