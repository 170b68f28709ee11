"""Read the front matter of rules and topic files, as leniently as Claude Code does."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from memtend.core import limits
from memtend.core.text import unix_lines
from memtend.hosts.claude.sent import split_head
from memtend.text.yaml_text import YamlError, load_yaml

_UNQUOTED = re.compile(r"""^([\w-]++:)[ \t]++([^"'\[|>\n].*)$""", re.MULTILINE)
_ADDED_ON_SAVING = ("node_type", "originSessionId", "modified")


def fields_of(stored: str) -> Mapping[Any, Any] | None:
    """Give the fields, or None if they cannot be read even with their values quoted."""
    head = unix_lines(split_head(stored)[0])
    if len(head) > limits.FRONT_MATTER_CHARS:
        return None
    quoted = _UNQUOTED.sub(lambda line: f"{line[1]} {json.dumps(line[2].strip())}", head)
    for attempt in (head, quoted):
        with suppress(YamlError):
            fields = load_yaml(attempt) or {}
            return fields if isinstance(fields, dict) else None
    return None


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
    return _meaning(old) == _meaning(new)


def _meaning(fields: Mapping[Any, Any]) -> list[tuple[str, Any]]:
    """List the fields that someone wrote, whether they stand under `metadata` or beside it."""
    flat = dict(fields)
    nested = flat.pop("metadata") if isinstance(flat.get("metadata"), dict) else {}
    flat["name"] = re.sub(r"[^a-z0-9]+", "-", str(flat.get("name") or "").lower()).strip("-")
    pairs = ((str(key), value) for key, value in (*flat.items(), *nested.items()))
    return sorted((pair for pair in pairs if pair[0] not in _ADDED_ON_SAVING), key=repr)
