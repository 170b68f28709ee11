"""Put our hooks and our skill into an agent's folder, or take them out. All else there stays."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from memtend.agent.hooks.answer import BEFORE_A_TOOL, WITH_A_PROMPT
from memtend.agent.hooks.setup import Setup, command_for, hooks_for
from memtend.agent.plans import Plan
from memtend.client.setup import Host, our_hooks, start_watch, state_outside, write_own_skill
from memtend.core import json_edit, limits
from memtend.core.errors import MemtendError
from memtend.core.files import read_bytes, remove_empty, write_atomically
from memtend.core.json_text import parse_json
from memtend.core.records import Record, load_record, save_record
from memtend.core.text import digest

SKILL = "skills/memory-trim/SKILL.md"
_PURPOSES = {
    BEFORE_A_TOOL: "writes to memory, instructions and skills wait for you",
    WITH_A_PROMPT: "parked notes come back with a prompt",
}
_NEW_FILE = "{}\n"


class _Installation(Record, frozen=True):
    """What an uninstall must know to give the old bytes back. It holds none of the settings."""

    had_file: bool
    empty: dict[str, str]
    """The text of each object or list that we found empty, by the keys that lead to it."""
    had_skills: bool
    skill: str | None = None
    """The hash of our skill, if we put it in."""


def own_folder(host: Host) -> Path:
    """Give our state for the agent as a whole, as its hooks serve every project."""
    return state_outside(host.agent, host.home.resolve())


def read_hooks(path: Path) -> tuple[str | None, dict[str, Any]]:
    """Give the text of a file of hooks, and what it says. Refuses one that cannot be edited."""
    data = read_bytes(path, limits.CONFIG_BYTES)
    try:
        text = None if data is None else data.decode()
        settings = _parsed(text or "")
    except UnicodeDecodeError:
        raise _unusable(path, "is not UTF-8 text") from None
    except ValueError as error:
        raise _unusable(path, f"is not valid JSON ({error})") from None
    hooks = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if not isinstance(hooks, dict):
        raise _unusable(path, "is no object, or its hooks are none")
    if event := next((e for e in _PURPOSES if not isinstance(hooks.get(e, []), list)), None):
        raise _unusable(path, f"has a hooks.{event} that is no list")
    return text, settings


def plan_install(host: Host, setup: Setup, *, gate: bool = True) -> Plan:
    """Plan an install. A repeat renews what is ours, and leaves it in its place."""
    plan, path = Plan([], [], list(setup.warnings)), host.home / setup.file
    old, settings = read_hooks(path)
    earlier = load_record(_record_path(host), _Installation)
    text = old if old and old.removeprefix("\ufeff").strip() else _NEW_FILE
    for event, hook in hooks_for(host, setup).items():
        matcher = setup.matcher if event == BEFORE_A_TOOL else None
        if (gate or event != BEFORE_A_TOOL) and (
            new := _with_hook(text, event, hook, matcher)
        ) != text:
            verb = "renew the" if any(our_hooks(settings, event)) else "add a"
            plan.add(setup.file, f"{verb} {event} hook: {_PURPOSES[event]}")
            text = new
    if plan.changes:
        plan.steps.append(partial(write_atomically, path, text.encode()))
    if settings.get("disableAllHooks") is True:
        plan.warnings.append(f"No hook will run while {path} has disableAllHooks.")
    skill = _plan_skill(plan, host, setup, earlier.skill if earlier else None)
    if earlier and any(any(our_hooks(settings, event)) for event in _PURPOSES):
        record = _Installation(earlier.had_file, earlier.empty, earlier.had_skills, skill)
    else:
        had_skills = earlier.had_skills if earlier else (host.home / "skills").exists()
        record = _Installation(old is not None, _empty_parts(old, settings), had_skills, skill)
    plan.steps[:0] = [partial(save_record, _record_path(host), record), partial(start_watch, host)]
    return plan


def plan_uninstall(host: Host, setup: Setup) -> Plan:
    plan, path = Plan([], [], []), host.home / setup.file
    record = load_record(_record_path(host), _Installation) or _Installation(True, {}, True)
    text, settings = read_hooks(path)
    for event in (event for event in _PURPOSES if any(our_hooks(settings, event))):
        text = _without_hooks(text or "", event, record.empty)
        plan.add(setup.file, f"remove the {event} hook")
        if setup.if_hooks_move and _is_followed(settings, event):
            plan.warnings.append(setup.if_hooks_move)
    if plan.changes and text is not None:
        if _parsed(text) or record.had_file or path.is_symlink():
            text = text if _parsed(text) else record.empty.get("", text)
            plan.steps.append(partial(write_atomically, path, text.encode()))
        else:
            plan.steps.append(path.unlink)
    skill, found = host.home / SKILL, read_bytes(host.home / SKILL, limits.DOCUMENT_BYTES)
    if found is not None and digest(found) in (record.skill, digest(_skill_text(host, setup))):
        plan.add(SKILL, "remove the trim skill", partial(write_own_skill, host, skill, None))
        root = host.home / "skills" if record.had_skills else host.home
        plan.steps.append(partial(remove_empty, skill.parent, root))
    elif found is not None and record.skill:
        plan.warnings.append(f"{skill} has been edited, so it stays.")
    plan.steps.append(partial(_record_path(host).unlink, missing_ok=True))
    return plan


def _is_followed(settings: Mapping[str, Any], event: str) -> bool:
    """Tell whether another hook for an event comes after ours."""
    ours, groups = next(our_hooks(settings, event)), settings["hooks"][event]
    return bool(groups[ours.group + 1 :] or groups[ours.group]["hooks"][ours.position + 1 :])


def _plan_skill(plan: Plan, host: Host, setup: Setup, installed: str | None) -> str | None:
    """Plan to put our skill in, unless the owner has their own there. Give the hash of ours."""
    if not (text := _skill_text(host, setup)):
        return None
    path = host.home / SKILL
    found = read_bytes(path, limits.DOCUMENT_BYTES)
    if found not in (None, text) and digest(found or b"") != installed:
        plan.warnings.append(f"{path} is not as memtend wrote it, so it stays as it is.")
        return installed
    if found != text:
        summary = "offer the trim skill, with which the agent proposes and you decide"
        plan.add(SKILL, summary, partial(write_own_skill, host, path, text))
    return digest(text)


def _skill_text(host: Host, setup: Setup) -> bytes:
    template = setup.skill.read_text("utf-8") if setup.skill else ""
    return template.replace("{memtend}", command_for(host, "--agent", setup.agent)).encode()


def _with_hook(text: str, event: str, hook: Mapping[str, object], matcher: str | None) -> str:
    settings = _parsed(text)
    group = {"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]}
    if ours := next(our_hooks(settings, event), None):
        keys: list[str | int] = ["hooks", event, ours.group]
        found = settings["hooks"][event][ours.group]
        if len(found["hooks"]) == 1:
            return text if found == group else json_edit.with_value(text, keys, group)
        keys += ["hooks", ours.position]
        return text if ours.fields == hook else json_edit.with_value(text, keys, hook)
    if "hooks" not in settings:
        return json_edit.with_member(text, [], "hooks", {event: [group]})
    if event not in settings["hooks"]:
        return json_edit.with_member(text, ["hooks"], event, [group])
    return json_edit.with_member(text, ["hooks", event], None, group)


def _without_hooks(text: str, event: str, empty: Mapping[str, str]) -> str:
    """Take out our hooks for an event, and each list or object that was made only for them."""
    while ours := next(our_hooks(settings := _parsed(text), event), None):
        groups = settings["hooks"][event]
        keys: list[str | int] = ["hooks", event, ours.group, "hooks", ours.position]
        if len(groups[ours.group]["hooks"]) > 1:
            text = json_edit.without(text, keys)
        elif len(groups) > 1:
            text = json_edit.without(text, keys[:3])
        elif f"hooks.{event}" in empty:
            text = json_edit.with_source(text, keys[:2], empty[f"hooks.{event}"])
        elif len(settings["hooks"]) > 1:
            text = json_edit.without(text, keys[:2])
        elif "hooks" in empty:
            text = json_edit.with_source(text, keys[:1], empty["hooks"])
        else:
            text = json_edit.without(text, keys[:1])
    return text


def _empty_parts(text: str | None, settings: Mapping[str, Any]) -> dict[str, str]:
    if text is None or not settings:
        return {} if text is None else {"": text}
    hooks = settings.get("hooks")
    ways = [["hooks", event] for event in _PURPOSES if hooks and hooks.get(event) == []]
    ways += [["hooks"]] if hooks == {} else []
    return {".".join(keys): json_edit.source_of(text, keys) for keys in ways}


def _parsed(text: str) -> Any:
    text = text.removeprefix("\ufeff")
    return parse_json(text) if text.strip() else {}


def _record_path(host: Host) -> Path:
    return own_folder(host) / "install.json"


def _unusable(path: Path, problem: str) -> MemtendError:
    return MemtendError("ERR_CONFIG", f"{path} {problem}.", "Correct it. Nothing was changed.")
