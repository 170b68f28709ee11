"""Remember which skills each conversation has loaded, by whatever way."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from . import link, private

# Hermes puts these before a skill that a command, a bundle, a binding or a job loads.
_NAMED = re.compile(r'^\[IMPORTANT: The (?:user has invoked the )?"([^"\n]+)" skill(?:,| is)', re.M)
_FOLDER = re.compile(r"^\[Skill directory: (.+)\]$", re.MULTILINE)
_VIEWED = re.compile(r'"skill_dir": ("(?:\\.|[^"\\])+")')
_NAME_FIELD = re.compile(r"""^name:[ \t]*["']?([^"'\n]*[^"'\s])""", re.MULTILINE)
_DEPTHS = ("", "*/", "*/*/")
_HEAD_CHARS = 4000
_CONVERSATIONS_KEPT = 256


class Skill(NamedTuple):
    name: str
    folder: Path

    def has_incident(self) -> bool:
        """Tell whether memtend holds a failure of it, and so is worth asking."""
        key = hashlib.sha256(self.name.encode()).hexdigest()[:16]
        try:
            return bool(
                json.loads((link.home() / f"memtend/runs/{key}.json").read_bytes())["incident"]
            )
        except (OSError, ValueError, LookupError, TypeError):
            return False


_conversations: dict[tuple[Path, object], set[Skill]] = {}


def skills(ids: dict[str, Any]) -> list[Skill]:
    return sorted(_conversations.get(_key(ids), ()))


def add(ids: dict[str, Any], found: list[Skill]) -> None:
    key = _key(ids)
    _conversations[key] = _conversations.pop(key, set()).union(found)
    for oldest in list(_conversations)[:-_CONVERSATIONS_KEPT]:
        _conversations.pop(oldest, None)


def at_turn_start(message: str, ids: dict[str, Any]) -> list[Skill]:
    """Note the skills that arrive with no tool call, and give those that are loaded just now."""
    found = _in_message(message)
    if _key(ids) not in _conversations:  # it is new, or has outlived a restart or a compaction
        found += (skill for name in _auto_loaded() for skill in named(name))
        add(ids, list(_in_history(ids.get("conversation_history") or ())))
    add(ids, found)
    return list(dict.fromkeys(found))


def at(folder: str | Path) -> list[Skill]:
    """Give the skill in a folder, if there is one."""
    try:
        with Path(folder, "SKILL.md").open(encoding="utf-8-sig", errors="replace") as file:
            field = _NAME_FIELD.search(file.read(_HEAD_CHARS).partition("\n---")[0])
    except (OSError, ValueError):
        return []
    return [Skill(field[1] if field else Path(folder).name, Path(folder))]


def named(name: str) -> list[Skill]:
    """Give the skill of this name, if there is one. A plugin's skill is not in the library."""
    if not re.fullmatch(r"\w[\w ./-]*", name) or ".." in name:
        return []
    try:
        roots = list(map(Path, private.skill_roots()))
    except private.MissingError:
        roots = [link.home() / "skills"]
    for folder in (name, "*"):  # its folder may have another name
        files = (f for root in roots for d in _DEPTHS for f in root.glob(f"{d}{folder}/SKILL.md"))
        live = (file.parent for file in files if ".archive" not in file.parts)
        for skill in (skill for place in live for skill in at(place)):
            if name in (folder, skill.name):
                return [skill]
    return []


def _in_message(text: str) -> list[Skill]:
    if folders := _FOLDER.findall(text):
        return [skill for folder in folders for skill in at(folder)]
    return [skill for name in _NAMED.findall(text) for skill in named(name)]


def _in_history(messages: Any) -> Iterator[Skill]:
    for message in messages:
        if not isinstance(text := message.get("content"), str):
            continue
        if message.get("role") != "tool":
            yield from _in_message(text)
        elif viewed := _VIEWED.search(text):
            with suppress(ValueError):
                yield from at(json.loads(viewed[1]))


def _auto_loaded() -> list[str]:
    with suppress(Exception):  # whatever is wrong with the file, Hermes then loads none either
        config = (link.home() / "config.yaml").read_bytes()
        if b"auto_load" in config:
            return [str(name).strip() for name in private.load_yaml(config)["skills"]["auto_load"]]
    return []


def _key(ids: dict[str, Any]) -> tuple[Path, object]:
    return link.home(), ids.get("session_id") or ids.get("task_id")
