"""Read Codex's calls that write files, and name the places that it loads from.

This runs on every call, so it imports only the standard library.
"""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from memtend.agent.codex.patch import BEGIN, edits_of, refused
from memtend.agent.hooks.calls import Call, Edit, Hook, Places
from memtend.agent.hooks.places import folders_around

NOTE_TOOL = "memoriesadd_ad_hoc_note"
"""What a hook is told is the name of the tool that `memories.dedicated_tools` offers."""
_MEMORY_FOLDERS = ("memories", "memories_v2")
_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md")
_SKILLS = (".agents/skills", ".codex/skills")
_FALLBACKS = "project_doc_fallback_filenames"
_RUNS_A_PATCH = r"(?:^|[\n;&|(])[ \t]*apply_?patch\b"
_ONLY_A_PATCH = (
    r"""\s*(?:cd +(?P<folder>'[^']*'|"[^"$`\\]*"|[\w./~-]+) *&& *)?apply_?patch *"""
    r"""(?:<< *['"]?(?P<end>\w+)['"]?[ \t]*\n(?P<document>.*)\n(?P=end)|'(?P<word>[^']*)')\s*"""
)


def _home() -> str:
    return os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex")


def _places(home: str, cwd: str) -> Places:
    memories = (os.path.join(home, folder) for folder in _MEMORY_FOLDERS)
    in_home = (os.path.join(home, name) for name in _INSTRUCTIONS)
    return Places(
        memory=(*memories, *in_home, *_INSTRUCTIONS, *_fallback_names(home, cwd)),
        skills=(os.path.join(home, "skills"), *_SKILLS),
    )


def _fallback_names(home: str, cwd: str) -> Iterator[str]:
    for folder in (home, *(os.path.join(top, ".codex") for top in folders_around(cwd))):
        names = _settings_with(_FALLBACKS, folder).get(_FALLBACKS)
        for name in names if isinstance(names, list) else ():
            if isinstance(name, str) and re.fullmatch(r"\.*[^./\\][^/\\]*", name.strip()):
                yield name.strip()


def _settings_with(key: str, folder: str) -> Mapping[str, object]:
    """Read a folder's config.toml if it mentions a key. Most do not, and parsing is slow."""
    with suppress(OSError, ValueError, RecursionError):
        with open(os.path.join(folder, "config.toml"), encoding="utf-8-sig") as file:
            text = file.read()
        if key in text:
            import tomllib

            return tomllib.loads(text)
    return {}


def _is_consolidation(call: Call, home: str) -> bool:
    """Tell whether it is Codex's background agent, which has no transcript and starts in memory.

    A call's own `cwd` would not tell, as any agent can name one. The hook runs in the session's.
    """
    folders = (os.path.realpath(os.path.join(home, folder)) for folder in _MEMORY_FOLDERS)
    return not call.transcript and os.path.realpath(os.curdir) in folders


def _edits(call: Call) -> list[Edit]:
    if call.tool == NOTE_TOOL:
        return _note(call.input.get("filename"), call.input.get("note"))
    command = call.input.get("command")
    if not isinstance(command, str):
        return []
    if call.tool == "apply_patch":
        return edits_of(command)
    is_patch = call.tool == "Bash" and BEGIN in command and re.search(_RUNS_A_PATCH, command)
    return _patch_in_shell(command) if is_patch else []


def _note(name: object, text: object) -> list[Edit]:
    if not (isinstance(name, str) and isinstance(text, str)):
        return []
    memories = _settings_with("version", _home()).get("memories")
    is_second = isinstance(memories, dict) and memories.get("version") == "v2"
    folder = os.path.join(_home(), "memories_v2" if is_second else "memories")
    path = os.path.join(folder, "extensions", "ad_hoc", "notes", os.path.basename(name))
    return [Edit(path, lambda _: text)]


def _patch_in_shell(command: str) -> list[Edit]:
    """Read a command that runs apply_patch. One that does more cannot be staged."""
    found = re.fullmatch(_ONLY_A_PATCH, command, re.DOTALL)
    if not found or (found["end"] and f"\n{found['end']}\n" in found["document"]):
        advice = "Send this patch through the apply_patch tool, and run the rest by itself."
        return refused(edits_of(command), advice)
    folder = os.path.expanduser((found["folder"] or "").strip("'\""))
    return edits_of(found["document"] or found["word"], folder)


HOOK = Hook("codex", _home, _places, _edits, "apply_patch", is_own_work=_is_consolidation)
