"""The spellings that each Hermes has for one write, brought to one, and the fields left over."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import Any

from memtend.hosts.staged import Subsystem
from memtend.store.skill_folders import SKILL_FILE

Fields = Mapping[str, Any]

OVERWRITES = "one operation overwrites the work of another"

_MOST_SKILL_STEPS = 20
_OF_A_STEP: dict[Subsystem, set[str]] = {
    "memory": {"action", "target", "content", "new_text", "old_text", "matched_entry"},
    "skills": {
        *("action", "name", "content", "category", "file_path", "file_content", "old_string"),
        *("new_string", "replace_all", "absorbed_into", "archive", "in_archive"),
    },
}


def plain_memory(payload: Fields) -> Fields:
    """Raises ValueError for a shape that no Hermes we know would apply."""
    if not _is_batch("memory", payload):
        return _with_content(payload) | {"operations": None}
    target, steps = payload.get("target"), _steps(payload)
    if any(step.get("target") not in (None, target or "memory") for step in steps):
        raise ValueError("an operation has a target of its own")
    return {"action": "batch", "target": target, "operations": list(map(_with_content, steps))}


def plain_skill(payload: Fields) -> Fields:
    """Raises ValueError for a shape that no Hermes we know would apply."""
    if not _is_batch("skills", payload):
        return _skill_step(payload, None)
    steps = [_skill_step(step, payload.get("name")) for step in _steps(payload)]
    if [step.get("action") for step in steps] == ["delete"]:
        return steps[0]
    if len(steps) > _MOST_SKILL_STEPS:
        raise ValueError(f"it has over {_MOST_SKILL_STEPS} operations")
    if any(step["action"] == "delete" for step in steps):
        raise ValueError("a deletion is not its only operation")
    if overwrites((step["action"], str(step["name"]), step.get("file_path")) for step in steps):
        raise ValueError(OVERWRITES)
    return {"action": "batch", "operations": steps}


def overwrites(steps: Iterable[tuple[str, object, object]]) -> bool:
    """Whether a step replaces a file that an earlier one changed. Each is action, skill, path."""
    touched = set()
    for action, skill, file_path in steps:
        path = None if action in ("create", "edit") else file_path
        file = skill, posixpath.normpath(str(path or SKILL_FILE))
        if action != "patch" and file in touched:
            return True
        touched.add(file)
    return False


def unread_fields(subsystem: Subsystem, payload: Fields) -> list[str]:
    """The names of the fields that a replay takes no notice of. The payload must parse."""
    known = _OF_A_STEP[subsystem]
    if _is_batch(subsystem, payload):
        shared = {"action", "operations", "target" if subsystem == "memory" else "name"}
        # Models fill the flat fields of a batch with blanks.
        top = {key: value for key, value in payload.items() if value or key not in known}
        levels = [(top, shared), *((step, known) for step in _steps(payload))]
    else:
        levels = [(dict(payload), known if payload.get("operations") else {*known, "operations"})]
    return sorted(
        {k for fields, read in levels for k in fields.keys() - read if fields[k] is not None}
    )


def _is_batch(subsystem: Subsystem, payload: Fields) -> bool:
    """As Hermes replays it: a skill's operations win over its action, and a memory's do not."""
    if payload.get("action") == "batch":
        return True
    return bool(payload.get("operations")) and (subsystem == "skills" or not payload.get("action"))


def _steps(payload: Fields) -> list[dict[str, Any]]:
    steps = payload.get("operations") or []
    if not isinstance(steps, list | tuple) or not all(isinstance(step, dict) for step in steps):
        raise ValueError("its operations are no list of objects")
    return list(steps)


def _with_content(step: Fields) -> dict[str, Any]:
    if step.get("new_text") and not step.get("content"):
        return {**step, "content": step["new_text"]}
    return dict(step)


def _skill_step(step: Fields, inherited_name: object) -> Fields:
    name = step.get("name") or inherited_name
    if step.get("action") in (None, "batch") or (not name and "name" not in step):
        raise ValueError("it lacks an action, or the name of a skill")
    plain = {**step, "name": name or "", "operations": None}
    has_no_span = not step.get("old_string") and step.get("new_string") is None
    if step["action"] == "patch" and step.get("content") and has_no_span:
        return plain | {"action": "edit", "file_path": None}
    return plain
