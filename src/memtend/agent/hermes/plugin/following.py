"""Count a failure against the loaded skill that it comes from, and warn of a failing skill."""

import json
from typing import Any

from . import link, loaded, private
from .attribution import step_of
from .outcomes import is_step, outcomes, source_of

_LOADERS = ("skill_view", "mcp__memtend__skill_load")
_HINT = (
    "What failed here comes from the skill {name}, and is noted on it. If it is out of date, find "
    "the way that works, then mend the one stale line with skill_manage (patch). If the cause is "
    "passing, or your own slip, leave the skill alone."
)
_just_failed: set[loaded.Skill] = set()
"""Those whose failure may still be on its way to memtend."""


def start_turn(message: str, ids: dict[str, Any]) -> list[str]:
    """Notice the skills that come with the message, and give a warning for each that fails."""
    return _warnings(loaded.at_turn_start(message, ids))


def observe(tool: str, args: dict[str, Any], result: Any, ids: dict[str, Any]) -> Any:
    """Give the result, with a note if it loads a failing skill or a skill's step has failed."""
    if tool in _LOADERS:
        notes = _on_load(tool, args, _fields(result), ids)
    elif is_step(tool, args) and (skills := loaded.skills(ids)):
        notes = _on_step(tool, args, _fields(result), skills)
    else:
        return result
    if not notes:
        return result
    # First, as Hermes cuts a long result at its end.
    return json.dumps({"memtend": " ".join(notes)} | _fields(result), ensure_ascii=False)


def _on_load(
    tool: str, args: dict[str, Any], fields: dict[str, Any], ids: dict[str, Any]
) -> list[str]:
    name, folder = str(args.get("name")), fields.get("skill_dir")
    if fields.get("error") or ":" in str(fields.get("name")):  # a plugin's is not in the library
        return []
    known = [skill for skill in loaded.skills(ids) if skill.name == name]
    skills = loaded.at(folder) if folder else known or loaded.named(name)
    if not private.is_background():
        loaded.add(ids, skills)
    # memtend's own tool has warned already.
    return _warnings(skills) if tool == "skill_view" and not args.get("file_path") else []


def _on_step(
    tool: str, args: dict[str, Any], fields: dict[str, Any], skills: list[loaded.Skill]
) -> list[str]:
    steps, hints = outcomes(tool, args, fields), []
    has_failed = any(step.error for step in steps)
    for skill in skills if steps else ():
        if not (has_failed or _may_be_failing(skill)):
            continue
        if not (step := step_of(skill.folder, steps, source_of(args))):
            continue
        link.tell("followed", skill=skill.name, step=step)
        if "error" in step:
            _just_failed.add(skill)
            hints.append(_HINT.format(name=skill.name))
    return hints


def _may_be_failing(skill: loaded.Skill) -> bool:
    if not link.has_errands():
        _just_failed.clear()
    return skill in _just_failed or skill.has_incident()


def _warnings(skills: list[loaded.Skill]) -> list[str]:
    if not (names := [skill.name for skill in skills if _may_be_failing(skill)]):
        return []
    link.finish_errands()
    try:
        return list(link.ask("loading", skills=names)["warnings"])
    except link.FaultError:
        return []  # logged there


def _fields(result: Any) -> dict[str, Any]:
    try:
        fields = json.loads(result)
    except (TypeError, ValueError):
        return {}
    return fields if isinstance(fields, dict) else {}
