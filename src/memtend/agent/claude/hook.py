"""Read Claude Code's file tools, and name the places that it loads from. Standard library only."""

import json
import os
from collections.abc import Iterator, Mapping
from functools import partial

from memtend.agent.hooks.calls import Call, CannotApply, Edit, Hook, Places
from memtend.agent.hooks.places import folders_around

_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/rules")
_SKILL_FOLDERS = ("skills", "commands")
_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")
_STRAIGHT = str.maketrans("‘’“”", "''\"\"")


def _home() -> str:
    return os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude")


def _places(home: str, cwd: str) -> Places:
    inside = partial(os.path.join, home)
    own = inside("projects", "*", "memory"), inside("CLAUDE.md"), inside("rules")
    return Places(
        memory=(*own, *_chosen_folders(home, cwd), *_INSTRUCTIONS, ".claude/CLAUDE.md"),
        skills=(*map(inside, _SKILL_FOLDERS), *(f".claude/{name}" for name in _SKILL_FOLDERS)),
    )


def _chosen_folders(home: str, cwd: str) -> Iterator[str]:
    """Give each memory folder that a settings file names."""
    projects = (os.path.join(top, name) for top in folders_around(cwd) for name in _SETTINGS)
    for path in filter(os.path.isfile, (os.path.join(home, "settings.json"), *projects)):
        try:
            with open(path, "rb") as file:
                folder = os.path.expanduser(json.load(file)["autoMemoryDirectory"])
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            continue
        # One that holds the project would put all of its files behind the gate.
        if os.path.isabs(folder) and os.path.normpath(folder) not in folders_around(cwd):
            yield os.path.normpath(folder)


def _edits(call: Call) -> list[Edit]:
    path = call.input.get("file_path") or call.input.get("notebook_path")
    if not isinstance(path, str) or not path:
        return []
    if call.tool == "NotebookEdit":
        return [Edit(path, _not_by_cell)]
    if call.tool == "Write":
        return [Edit(path, partial(_written, call.input.get("content")))]
    if call.tool in ("Edit", "MultiEdit"):
        return [Edit(path, partial(_edited, call.input))]
    return []


def _not_by_cell(_: str | None) -> str:
    raise CannotApply("A change to this notebook waits for the user. Use Write to hand it to them.")


def _written(content: object, _: str | None) -> str:
    if not isinstance(content, str):
        raise CannotApply("The call has no content.")
    return content


def _edited(given: Mapping[str, object], text: str | None) -> str | None:
    steps = given.get("edits")
    for step in steps if isinstance(steps, list) and steps else [given]:
        old, new = step.get("old_string"), step.get("new_string")
        if not (isinstance(old, str) and isinstance(new, str)):
            raise CannotApply("The call needs an old_string and a new_string.")
        text = _replaced(text, old, new, is_everywhere=step.get("replace_all") is True)
    return text


def _replaced(text: str | None, old: str, new: str, *, is_everywhere: bool) -> str:
    """Make one replacement as the tool does: in either line ends, and with any kind of quotes."""
    if not old and not (text or "").strip():
        return new
    if text is None:
        raise CannotApply("The file does not exist. Use Write to make it.")
    text, old = text.replace("\r\n", "\n"), old.replace("\r\n", "\n")
    if old not in text and (at := text.translate(_STRAIGHT).find(old.translate(_STRAIGHT))) >= 0:
        old = text[at : at + len(old)]
    if not old or old not in text:
        raise CannotApply("The old_string is not in the file. Read it again.")
    if text.count(old) > 1 and not is_everywhere:
        raise CannotApply("The old_string is in the file more than once. Give more of it.")
    if not new and not old.endswith("\n") and f"\n{old}\n" in f"\n{text}" and not is_everywhere:
        old += "\n"  # a line that is deleted takes its end with it
    return text.replace(old, new)


HOOK = Hook("claude", _home, _places, _edits, file_tool="Write or Edit")
