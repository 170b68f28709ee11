"""Turn Hermes's general file tools back from what the gate guards."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from . import link, private

TOOLS = ("write_file", "patch")
_PATCH_HEADER = re.compile(r"^\s*\*\*\*\s*(Update|Add|Delete|Move)\s+File:\s*(.+)$", re.MULTILINE)
# Each place, and the switches that guard it. The gate's own files are guarded by either.
_BOTH = ("memory", "skills")
_PLACES = {
    "memories/MEMORY.md": ("memory",),
    "memories/USER.md": ("memory",),
    "skills": ("skills",),
    **dict.fromkeys(("pending", "memtend", "plugins/memtend", "config.yaml"), _BOTH),
    "scripts/memtend-tick.py": _BOTH,
}
_WAYS = {
    ("memory",): "Use the memory tool: changes to memory wait for the user's approval.",
    ("skills",): "Use skill_manage: changes to skills wait for the user's approval.",
    _BOTH: "It belongs to the write gate, which only the user changes.",
}
_log = logging.getLogger(__name__)


def refusal(args: dict[str, Any], task_id: str | None) -> str | None:
    """Refuse a file tool's write, or not. It never raises: Hermes would then run the write."""
    try:
        aimed = [(name, _guards(name, task_id or "default")) for name in _names(args)]
        if not any(guards for _, guards in aimed):
            return None
        is_on = _gate()
        for name, guards in aimed:
            if any(is_on[subsystem] for subsystem in guards):
                return f"{name} was not written. {_WAYS[guards]}"
    except Exception:
        _log.exception("memtend could not tell where a file tool is aimed")
        if not all(map(link.is_gate_plainly_off, _BOTH)):
            return "Not written: memtend could not check the path. Try an absolute one."
    return None


def _gate() -> dict[str, bool]:
    """Ask about the gate. That also copies memory, so recall finds what a write overwrites."""
    try:
        return dict(link.ask("look")["gate"])
    except link.FaultError:
        return {subsystem: not link.is_gate_plainly_off(subsystem) for subsystem in _BOTH}


def _names(args: dict[str, Any]) -> Iterator[str]:
    path, patch = args.get("path"), args.get("patch")
    if isinstance(path, str) and path:
        yield path
    for action, names in _PATCH_HEADER.findall(patch) if isinstance(patch, str) else ():
        yield from map(str.strip, names.split("->", 1) if action == "Move" else [names])


def _guards(name: str, task_id: str) -> tuple[str, ...]:
    home, path = link.home(), Path(os.path.realpath(_absolute(name, task_id)))
    for place, guards in _PLACES.items():
        if _is_inside(path, home / place):
            return guards
    is_in_skill = path.name == "SKILL.md" or any((f / "SKILL.md").exists() for f in path.parents)
    try:
        roots = list(private.skill_roots())
    except private.MissingError:
        return ("skills",) if is_in_skill else ()
    # A linked skill lies elsewhere. Listing the library is slow, so only a skill's file causes it.
    if is_in_skill:
        roots += _links(home / "skills", depth=3)
    return ("skills",) if any(_is_inside(path, root) for root in roots) else ()


def _absolute(name: str, task_id: str) -> str:
    """Resolve a path as Hermes does, which alone knows the folder that a task works in."""
    try:
        return str(private.resolve_path(name, task_id))
    except private.MissingError:
        if not os.path.isabs(name):
            raise
        return name


def _is_inside(path: Path, place: Path) -> bool:
    """Whether it lies inside, without regard to case, as on macOS and Windows."""
    return f"{path}{os.sep}".casefold().startswith(f"{os.path.realpath(place)}{os.sep}".casefold())


def _links(folder: Path | str, depth: int) -> Iterator[str]:
    for entry in list(os.scandir(folder)) if depth and os.path.isdir(folder) else ():
        if entry.is_symlink():
            yield entry.path
        elif entry.is_dir():
            yield from _links(entry.path, depth - 1)
